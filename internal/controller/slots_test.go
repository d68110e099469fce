package controller

import (
	"path"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSlots(t *testing.T) {
	for name, c := range map[string]struct{ inherited, steps string }{
		"a slot is kept": {"", "a gets, b gets, a gets, c waits"},
		"waiters are woken in order, once": {"",
			"a gets, b gets, c waits, d waits, c waits, a frees c, e waits, c gets, c frees d, d frees e, e frees"},
		"a waiter may leave":                  {"", "a gets, b gets, c waits, d waits, c frees, a frees d"},
		"releasing nothing frees nothing":     {"", "a gets, b gets, c frees, d waits"},
		"one that is inherited may be over":   {"a b", "a frees, c gets"},
		"a namespace that holds none is next": {"", "a gets, b gets, c waits, x/d waits, a frees d"},
		"one gap at a time":                   {"", "r1 gets, r2 waits, a gets, a frees, r1 frees r2"},
		"a casualty stops its namespace":      {"", "r1 gets, r2 waits, x/r3 waits, r1 falls r3, x/r3 frees, r1 frees r2"},
		"and two stop all":                    {"", "r1 gets, r1 falls, x/r2 gets, x/r2 falls, y/r3 waits, a gets, r1 frees r3"},
		"a restart may find too many":         {"a b c", "c gets, d waits, a frees, b frees d"},
	} {
		t.Run(name, func(t *testing.T) {
			var woken string
			var inherited []client.ObjectKey
			for name := range strings.FieldsSeq(c.inherited) {
				inherited = append(inherited, client.ObjectKey{Namespace: ".", Name: name})
			}
			s := &slots{
				limit: 2, wake: func(source client.ObjectKey) { woken += source.Name },
				inherited: func() []client.ObjectKey { return inherited },
			}
			// A step is a source, what it does, and whom that wakes. Those that start with r are under Recreate.
			for step := range strings.SplitSeq(c.steps, ", ") {
				words := append(strings.Fields(step), "")
				source := client.ObjectKey{Namespace: path.Dir(words[0]), Name: path.Base(words[0])}
				if woken = ""; words[1] == "frees" || words[1] == "falls" {
					s.release(source, words[1] == "falls")
				} else if got := s.take(source, source.Name[0] == 'r'); got != (words[1] == "gets") {
					t.Fatalf("%s: take says %t", step, got)
				}
				if woken != words[2] || s.has(source) != (words[1] == "gets") {
					t.Fatalf("%s: woke %q, and the holders are %v", step, woken, s.holders)
				}
			}
		})
	}
}

func TestSummariesTellOnlyOfChanges(t *testing.T) {
	var s summaries
	cat, gold := client.ObjectKey{Name: "cat"}, func() *summary { return &summary{PriorityClasses: []string{"gold"}} }
	for i, step := range []struct {
		entry   *summary
		changes bool
	}{{nil, false}, {gold(), true}, {gold(), false}, {nil, true}} {
		if s.set(cat, step.entry); s.changed.Swap(false) != step.changes || (s.all()[cat] == nil) != (step.entry == nil) {
			t.Errorf("step %d: got %v", i, s.all())
		}
	}
}
