// Package text makes words from users and clusters safe to store and to show.
package text

import (
	"strings"
	"unicode"
)

const ellipsis = "…"

// Line returns s as one line of printable characters, cut to at most limit bytes.
func Line(s string, limit int) string {
	s = printable(s)
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// Tail is Line, but keeps the end, where a termination message gives the cause.
func Tail(s string, limit int) string {
	s = printable(s)
	if len(s) <= limit {
		return s
	}
	return ellipsis + strings.ToValidUTF8(s[len(s)-limit+len(ellipsis):], "")
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.Join(strings.Fields(s), " "))
}
