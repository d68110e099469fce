package testutil

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

var word = regexp.MustCompile(`"[^"]*"|[\w./-]+`)

// Mutate returns one of the examples with up to two words replaced, mostly so that it still parses.
func Mutate(r *rand.Rand, examples ...string) string {
	text := Pick(r, examples...)
	for range r.IntN(3) {
		words := word.FindAllStringIndex(text, -1)
		if len(words) == 0 {
			break
		}
		at := Pick(r, words...)
		other := Pick(r, append(word.FindAllString(Pick(r, examples...), -1), "")...)
		odd := Pick(r, "null", "{}", "[]", "[null]", `""`, "0", "-1", "true", "1e99999999999999999999", `"\u0000\n"`, "*a",
			"\xff", "\n---\n", `"`+strings.Repeat("x", 2000)+`"`)
		text = text[:at[0]] + Pick(r, other, odd) + text[at[1]:]
	}
	return text
}
