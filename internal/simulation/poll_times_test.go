package simulation

import (
	"testing"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func TestATimedPollComesAtItsTime(t *testing.T) {
	w := alone(t, polled)
	w.Registry.MayBeAsked = true
	start := w.Source().CreationTimestamp.Time
	w.RunUntil("the registry is asked", 2*interval, func() bool { return w.Registry.Asked > 0 })
	w.require(w.Since(start) >= interval && w.Since(start) <= interval+interval/10, "it polls after %s", w.Since(start))
	w.require(w.podsMadeBy(w.waitForPoll) == 0 && w.Registry.Asked == 2, "the registry was asked %d times", w.Registry.Asked)

	w.Registry.MayBeAsked = false
	w.require(w.podsMadeBy(w.waitForPoll) == 1, "one poll starts one pod")
}

// lastPoll is the time that the source's status gives, or zero.
func (w *World) lastPoll() time.Time {
	if last := w.Status().LatestImageRegistryPoll; last != nil {
		return last.Time
	}
	return time.Time{}
}

// nextPoll lets time pass until the source is polled, and returns the time of that poll.
func (w *World) nextPoll() time.Time {
	w.t.Helper()
	before := w.lastPoll()
	w.RunUntil("the source is polled", 2*interval, func() bool { return w.lastPoll().After(before) })
	return w.lastPoll()
}

func TestTheScheduleOfPollsOutlastsARestart(t *testing.T) {
	for name, c := range map[string]struct {
		every, stopped, earliest, latest time.Duration
		words                            string
	}{
		"overdue":          {interval, 12 * time.Minute, 12 * time.Minute, 12*time.Minute + 5*time.Second, ""},
		"not yet due":      {interval, 5 * time.Minute, interval, interval + interval/10, ""},
		"never within 30s": {time.Second, 26 * time.Second, 30 * time.Second, 35 * time.Second, "polling every 30s"},
	} {
		t.Run(name, func(t *testing.T) {
			w := alone(t, Spec{Image: Image, Poll: c.every})
			w.expectNow(A, v1alpha1.ReasonRolledOut, c.words)
			w.Registry.MayBeAsked = true
			last := w.nextPoll()

			w.StopController()
			w.Run(c.stopped)
			w.StartController()
			after := w.nextPoll().Sub(last)
			w.require(after >= c.earliest && after <= c.latest, "the next poll comes after %s", after)
		})
	}
}

func TestAnEmptyUpdateStrategyIsNotPolled(t *testing.T) {
	for _, strategy := range []string{"{}", "{registryPoll: {}}"} {
		w := alone(t, Spec{Image: Image, Other: "updateStrategy: " + strategy})
		w.Run(24 * time.Hour)
		w.StartController()
		w.Settle()
		w.require(w.Count("create Pod", 0) == 1, "%s is polled", strategy)
	}
}

func TestAnIntervalThatCannotBeReadIsFifteenMinutes(t *testing.T) {
	w := alone(t, Spec{Image: Image, Other: "updateStrategy: {registryPoll: {interval: soon}}"})
	w.expectNow(A, v1alpha1.ReasonRolledOut, `"soon"`, "15m")
	w.require(w.Status().Reason == olm.CatalogSourceIntervalInvalidError, "OLM's reason is %q", w.Status().Reason)
	w.require(len(w.events("Warning CheckSettings", "interval", "15m")) > 0, "got the events %q", w.Events)

	w.Run(14 * time.Minute)
	w.require(w.Count("create Pod", 0) == 1, "it is polled too soon")
	w.require(w.podsMadeBy(func() { w.Run(3 * time.Minute) }) == 1, "it is not polled")
}
