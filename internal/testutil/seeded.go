package testutil

import (
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
)

// Run calls test once for each seed, and stops at the first that fails.
// TEST_SEED chooses the first seed, and TEST_RUNS how many follow it.
func Run(t *testing.T, runs uint64, test func(*rand.Rand)) {
	t.Helper()
	seed := setting(t, "TEST_SEED", 1)
	defer func() {
		if t.Failed() {
			t.Logf("repeat this run with TEST_SEED=%d TEST_RUNS=1", seed)
		}
	}()
	for end := seed + setting(t, "TEST_RUNS", runs); seed != end; seed++ {
		if test(rand.New(rand.NewPCG(seed, 0))); t.Failed() {
			return
		}
	}
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func setting(t *testing.T, name string, otherwise uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}
