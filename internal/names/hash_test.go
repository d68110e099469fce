package names_test

import (
	"encoding/json"
	"testing"

	"github.com/catalogpod/catalogpod/internal/names"
)

func TestOnlyValuesCount(t *testing.T) {
	const want = "c6abeb2975e0ce4e" // the start of the SHA-256 of the first text
	for text, same := range map[string]bool{
		`{"a":[{"n":9007199254740993}],"b":""}`:                   true,
		`{"b":"","a":[{"n":9007199254740993,"x":null}],"y":null}`: true,
		`{"a":[{"n":9007199254740992}],"b":""}`:                   false,
		`{"a":[{"n":9007199254740993}]}`:                          false,
	} {
		if got, again := names.Hash(json.RawMessage(text)), names.Hash(json.RawMessage(text)); (got == want) != same || again != got {
			t.Errorf("%s gives %s, and then %s", text, got, again)
		}
	}
}
