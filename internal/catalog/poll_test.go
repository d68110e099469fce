package catalog

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

func TestDueSpreadsSourcesOverATenthOfTheInterval(t *testing.T) {
	seconds := map[int64]bool{}
	for i := range 1000 {
		due := pollDue(types.UID(fmt.Sprint(i)), noon, 10*time.Minute)
		if wait := due.Sub(noon); wait < 10*time.Minute || wait > 11*time.Minute {
			t.Fatalf("source %d waits %s, want 10m to 11m", i, wait)
		}
		seconds[due.Unix()] = true
	}
	if len(seconds) != 60 {
		t.Errorf("polls fall in %d of the 60 seconds", len(seconds))
	}
}

func TestDueKeepsItsJitterWhenLastIsReadBackFromAStatus(t *testing.T) {
	precise := noon.Add(300 * time.Millisecond).In(time.FixedZone("east", 3600))
	before, after := pollDue("a", precise, time.Hour).Sub(precise), pollDue("a", noon, time.Hour).Sub(noon)
	if before != after {
		t.Errorf("the wait went from %s to %s", before, after)
	}
}

func TestDueWithoutAnInterval(t *testing.T) {
	if got := pollDue("a", noon, 0); !got.Equal(noon) {
		t.Errorf("got %s, want %s", got, noon)
	}
}

func TestAPollThatIsCalledOffKeepsTheFloor(t *testing.T) {
	w := serving(t, ModeAll, polledSpec)
	w.advance(time.Hour)
	w.Poll.CallOff(true, w.Now)
	if w.expectWake(30 * time.Second); Desire(w.Snapshot).Poll != nil {
		t.Error("it polls too soon")
	}
	if w.advance(time.Millisecond); Desire(w.Snapshot).Poll == nil {
		t.Error("it does not poll again")
	}
}
