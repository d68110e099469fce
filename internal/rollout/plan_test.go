package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// Unless a case says otherwise, one replica of B is wanted, and the deadline is 10m.
func TestNext(t *testing.T) {
	afterA := Input{LastKnownGood: "A"}
	polled := Input{PollInterval: time.Minute}
	for _, c := range []struct {
		name string
		in   Input
		pods string
		want string
	}{
		{"a new source", Input{}, "", "create B"},
		{"nothing to do", Input{}, "B1 ready", "serving; done"},
		{"an edit starts a pod", afterA, "A1 ready", "create B; serving"},
		{"the old pod waits for the new", afterA, "A1 ready, B2", "serving; wake in 10m0s"},
		{"and goes when that is Ready", afterA, "A1 ready, B2 ready", "delete A1; serving; done"},
		{"a second edit takes the first one's place", afterA, "A1 ready, C2", "delete C2; create B; serving"},
		{"an undone edit keeps the pod that serves", Input{}, "B1 ready, C2 stuck", "delete C2; serving; done"},
		{"a terminating pod is neither serving nor counted", afterA, "A1 ready terminating, B2 terminating", "create B"},

		{"a bad edit stalls", afterA, "A1 ready, B2 stuck", "serving; ImagePullBackOff"},
		{"so does a silent pod", afterA, "A1 ready, B2 age=10m", "serving; ProgressDeadlineExceeded"},
		{"what served is started again", afterA, "A1 failed, B2 stuck", "create A for B failures=1; collect A1; ImagePullBackOff"},
		{"but not while the edit may be good", afterA, "A1 failed, B2", "collect A1; wake in 30s"},
		{"unless it is slow", afterA, "B2 age=30s", "create A for B; wake in 9m30s"},
		{"a stuck pod gives way to a draining pod's last known good", afterA, "A1 ready leaving, B2 stuck",
			"delete B2; create A for B; serving; ImagePullBackOff"},
		{"that pod has until its deadline", afterA, "A1 ready leaving, A3 for=B age=1m", "serving; wake in 9m0s"},
		{"and then gives way in turn", afterA, "A1 ready leaving, A3 for=B age=10m", "delete A3; create B; serving"},
		{"or at once to a new edit", afterA, "A1 ready leaving, A3 for=C", "delete A3; create B; serving"},
		{"a broken pod does not crowd out its replacement", afterA, "A1 stuck, B2 crowded", "delete A1"},

		{"a refusal is waited out", Input{Refusals: refused("B", 1)}, "A1 ready", "serving; NoRoom; wake in 30s"},
		{"unless a pod has gone since", Input{Refusals: refused("B", 2)}, "A1 ready", "create B; serving"},
		{"no room is no problem while room is coming free", Input{Refusals: refused("B", 1)}, "A1 terminating", "wake in 20s"},
		{"a refused edit restores what served", Input{LastKnownGood: "A", Refusals: refused("B", 0)}, "",
			"create A for B; NoRoom; wake in 30s"},
		{"a last known good pod that quota refused gets the place that was freed for it",
			Input{LastKnownGood: "A", Refusals: refusedLastKnownGood("B", 2, 1)},
			"A1 ready leaving", "create A for B; serving; ImagePullBackOff"},
		{"even beside a pod that is starting", Input{LastKnownGood: "A", Replicas: 2, Refusals: refusedLastKnownGood("B", 2, 1)},
			"B2", "create A for B; ImagePullBackOff; wake in 10m0s"},
		{"but not ahead of a new edit", Input{LastKnownGood: "A", Refusals: refusedLastKnownGood("C", 2, 1)},
			"A1 ready leaving", "create B; serving"},
		{"a stuck pod gives up the only place in a quota", Input{LastKnownGood: "A", Refusals: refusedLastKnownGood("B", 1, 1)},
			"B2 stuck", "delete B2; ImagePullBackOff; wake in 30s"},
		{"which is held for the last known good", Input{LastKnownGood: "A", Refusals: refusedLastKnownGood("B", 0, 6)},
			"", "ImagePullBackOff; wake in 30s"},
		{"until it is plain that it does not fit", Input{LastKnownGood: "A", Refusals: refusedLastKnownGood("B", 0, 7)},
			"", "create B; ImagePullBackOff; wake in 30s"},
		{"even then it keeps the spare", Input{LastKnownGood: "A", Replicas: 2, Refusals: refusedLastKnownGood("B", 2, 7)},
			"A1 ready, B2 stuck", "serving; ImagePullBackOff; wake in 30s"},
		{"a stuck pod gives up the only node", afterA, "B2 stuck, A3 crowded for=B", "delete B2; ImagePullBackOff; wake in 1m0s"},
		{"one that has recovered does not", afterA, "B2, A3 crowded for=B", "wake in 1m0s"},
		{"the node is held for a while", afterA, "A3 crowded for=B", "wake in 1m0s"},
		{"and no longer than that", afterA, "A3 crowded for=B age=1m", "create B"},

		{"replicas roll one at a time", Input{Replicas: 3}, "A1 ready, A2 ready, A3 ready, B4", "serving; wake in 10m0s"},
		{"each Ready pod retires one", Input{Replicas: 3}, "A1 ready, A2 ready, A3 ready, B4 ready", "delete A3; create B; serving"},
		{"fewer replicas keep the Ready and the old", Input{}, "B1, B2 ready, B3 ready", "delete B3; delete B1; serving; done"},

		{"Recreate deletes first", Input{Recreate: true}, "A1 ready", "delete A1"},
		{"and waits", Input{Recreate: true}, "A1 terminating", "wake in 20s"},
		{"but not for a lost node", Input{Recreate: true}, "A1 terminating lost", "create B"},
		{"and restores nothing", Input{Recreate: true, LastKnownGood: "A"}, "B2 stuck", "ImagePullBackOff"},

		{"a pause keeps what serves", Input{Hash: paused, LastKnownGood: "A", Recreate: true},
			"C1 ready, B2", "delete B2; serving; done"},
		{"and replaces it if it dies", Input{Hash: paused, LastKnownGood: "A"}, "A1 failed", "create A failures=1; collect A1"},
		{"if it can", Input{Hash: paused}, "A1 failed", "collect A1"},

		{"a lost pod is replaced", Input{}, "B1 lost", "create B"},
		{"and stays while that is not Ready", Input{}, "B1 lost, B2 stuck", "ImagePullBackOff"},
		{"unless it takes its room", Input{}, "B1 lost age=30s, B2 crowded", "delete B1; NoRoom"},
		{"for more than a moment", Input{}, "B1 lost, B2 crowded", "NoRoom; wake in 30s"},
		{"and no longer", Input{}, "B1 lost, B2 ready", "delete B1; serving; done"},
		{"a hampered pod is replaced", Input{}, "B1 stuck hampered", "delete B1; create B"},
		{"a draining pod serves until it is replaced", Input{}, "B1 ready leaving", "create B; serving"},
		{"and no longer", Input{}, "B1 ready leaving, B2 ready", "delete B1; serving; done"},
		{"a first failure is replaced at once", Input{}, "B1 failed", "create B failures=1; collect B1"},
		{"later ones back off", Input{}, "B4 failed failures=3", "PodFailed; wake in 20s"},
		{"up to a limit", Input{}, "B4 failed failures=99", "PodFailed; wake in 5m0s"},
		{"and are then replaced", Input{}, "B4 failed failures=3 age=20s", "create B failures=4; collect B4"},
		{"a failed last known good pod backs off at once", afterA, "B2 stuck, A3 failed for=B", "ImagePullBackOff; wake in 1m20s"},
		{"so does a pod that is gone", Input{}, "B4 failed gone failures=3", "PodFailed; wake in 20s"},
		{"and leaves nothing to collect", Input{}, "B4 failed gone", "create B failures=1"},
		{"a long life ends the run", Input{}, "B4 failed failures=3 age=1h", "create B failures=1; collect B4"},

		{"a poll starts a check", Input{PollInterval: time.Minute, CheckDue: true}, "B1 ready", "create B check; serving; done"},
		{"after any rollout", Input{PollInterval: time.Minute, CheckDue: true}, "A1 ready", "create B; serving"},
		{"and only one", Input{PollInterval: time.Minute, CheckDue: true}, "B1 ready, B2 check", "serving; done; wake in 10m0s"},
		{"the same image ends it", polled, "B1 ready image=x, B2 check image=x", "delete B2; serving; done"},
		{"another is promoted once Ready", polled, "B1 ready image=x, B2 check ready image=y", "promote B2; serving"},
		{"so is an unknown one", polled, "B1 ready, B2 check ready", "promote B2; serving"},
		{"and outdates the rest", Input{Replicas: 2}, "B1 ready, B2 ready, B3 ready content=3",
			"delete B2; create B content=3; serving"},
		{"a stuck check ends before the next poll", polled, "B1 ready, B2 check stuck age=1m", "delete B2; serving; done"},
		{"a slow one at its deadline", polled, "B1 ready, B2 check age=1m", "serving; done; wake in 9m0s"},
		{"a check gives way to a replacement", polled, "B1 ready leaving, B2 check", "delete B2; create B; serving"},
		{"and to an edit", polled, "A1 ready, A2 check ready", "delete A2; create B; serving"},
		{"and goes when polling does", Input{}, "B1 ready, B2 check ready", "delete B2; serving; done"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := c.in
			in.Hash, in.Replicas = strings.TrimPrefix(cmp.Or(in.Hash, "B"), paused), cmp.Or(in.Replicas, 1)
			in.Deadline, in.Now, in.Pods = 10*time.Minute, now, parsePods(t, c.pods)
			for range 2 { // the order of a cache must not matter
				if got := describe(Next(in)); got != c.want {
					t.Fatalf("with %s\n got: %s\nwant: %s", c.pods, got, c.want)
				}
				slices.Reverse(in.Pods)
			}
		})
	}
}

const paused = "paused"

var cannotPull = &Problem{Reason: v1alpha1.ReasonImagePullBackOff}

func refused(hash string, footprint int) map[string]Refusal {
	return map[string]Refusal{
		hash: {Problem: Problem{Reason: v1alpha1.ReasonNoRoom}, RetryAt: now.Add(30 * time.Second), Footprint: footprint},
	}
}

func refusedLastKnownGood(stalled string, footprint, count int) map[string]Refusal {
	refusal := refused("A", footprint)["A"]
	refusal.StalledHash, refusal.Stall, refusal.Count = stalled, cannotPull, count
	return map[string]Refusal{"A": refusal}
}

// parsePods reads pods such as "A1 ready, B2 stuck": a hash, a number, and states.
func parsePods(t *testing.T, text string) []Pod {
	var pods []Pod
	for words := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		states := strings.Fields(words)
		pod := Pod{Name: states[0], Hash: states[0][:1], Created: now}
		pod.Number, _ = strconv.Atoi(states[0][1:])
		for _, state := range states[1:] {
			state, value, _ := strings.Cut(state, "=")
			number, _ := strconv.Atoi(value)
			age, _ := time.ParseDuration(value)
			set, known := map[string]func(){
				"ready":       func() { pod.Ready = true },
				"check":       func() { pod.Check = true },
				"gone":        func() { pod.Gone = true },
				"lost":        func() { pod.Lost = true },
				"leaving":     func() { pod.Leaving = true },
				"hampered":    func() { pod.Hampered = true },
				"terminating": func() { pod.GoneBy = now.Add(20 * time.Second) },
				"stuck":       func() { pod.Problem = cannotPull },
				"crowded":     func() { pod.Problem = &Problem{Reason: v1alpha1.ReasonNoRoom} },
				"failed":      func() { pod.Finished, pod.Problem = true, &Problem{Reason: v1alpha1.ReasonPodFailed} },
				"age":         func() { pod.Created = now.Add(-age) },
				"image":       func() { pod.Digest = value },
				"for":         func() { pod.StalledHash = value },
				"content":     func() { pod.Content = number },
				"failures":    func() { pod.Failures = number },
			}[state]
			if !known {
				t.Fatalf("unknown state %q", state)
			}
			set()
		}
		pod.UnreadySince = pod.Created
		pods = append(pods, pod)
	}
	return pods
}

func describe(p Plan) string {
	var parts []string
	when := func(yes bool, text string) string {
		if yes {
			return text
		}
		return ""
	}
	if p.Promote != nil {
		parts = append(parts, "promote "+p.Promote.Name)
	}
	for _, deletion := range p.Delete {
		parts = append(parts, "delete "+deletion.Name)
	}
	if c := p.Create; c != nil {
		parts = append(parts, "create "+c.Hash+when(c.Check, " check")+when(c.StalledHash != "", " for "+c.StalledHash)+
			when(c.Content > 0, fmt.Sprint(" content=", c.Content))+when(c.Failures > 0, fmt.Sprint(" failures=", c.Failures)))
	}
	for _, deletion := range p.Collect {
		parts = append(parts, "collect "+deletion.Name)
	}
	parts = append(parts, when(p.Serving, "serving"), when(p.Done, "done"))
	if p.Problem != nil {
		parts = append(parts, string(p.Problem.Reason))
	}
	parts = append(parts, when(!p.WakeAt.IsZero(), "wake in "+p.WakeAt.Sub(now).String()))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
