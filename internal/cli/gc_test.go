package cli

import "testing"

func TestGCPercent(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 100, 4: 100, 8: 100, 16: 50, 32: 35, 64: 35, 65: 70, 1 << 20: 70} {
		if got := gcPercent(liveMiB << 20); got != want {
			t.Errorf("with %d MiB live: got %d, want %d", liveMiB, got, want)
		}
	}
}
