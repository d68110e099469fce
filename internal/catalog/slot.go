package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// slotTimeout is the default progress deadline. A source may set a longer one, but not at the cost of the others.
const slotTimeout = 15 * time.Minute

// awaitSlot pauses a rollout that the source's own inputs did not cause, until it has a rollout slot.
func (d *Desired) awaitSlot() *rollout.Problem {
	wanted := d.Wanted
	live := slices.DeleteFunc(slices.Clone(d.pods), func(pod rollout.Pod) bool { return !pod.Live() })
	if at := slices.IndexFunc(live, func(pod rollout.Pod) bool { return pod.Hash == wanted.Hash }); at >= 0 {
		d.onSlot = live[at].Slot // under way already
		return nil
	}
	sameInputs := d.lastKnownGood != nil && d.lastKnownGood.Record.Inputs == wanted.Record.Inputs ||
		slices.ContainsFunc(live, func(pod rollout.Pod) bool { return pod.Inputs == wanted.Record.Inputs })
	serving := d.anyPod((*rollout.Pod).Serving)
	if d.Role == RoleInPlace && d.s.Source.Config.InPlace == nil && len(live) == 0 && d.Record == "" && d.s.Serving() {
		sameInputs, serving = true, true // a policy has just opted it in
	}
	d.onSlot = sameInputs && d.s.HasSlot // under Recreate, the slot may be why the source is down
	if d.onSlot || !sameInputs || !serving {
		return nil
	}

	d.NeedsSlot = true
	target := d.Target()
	if refusal := target.Refusal(wanted.Hash); refusal != nil {
		return refusal // waiting to try again is no progress
	}
	limit := fmt.Sprintf("at most %d sources roll out such changes at once", d.s.Config.MaxFleetRollouts)
	if wanted.recreates() {
		limit = "under Recreate such changes roll out one source at a time, and stop while one that they took down is stalled"
	} else if d.mayOutrank() {
		limit = "such changes roll out one source at a time if they may raise the priority"
	}
	return &rollout.Problem{Reason: v1alpha1.ReasonWaitingForTurn, Message: "the change is not this source's own, and " + limit}
}

// keepSlot keeps the slot until the rollout ends or stalls, and for slotTimeout at most. A casualty keeps it through its stall.
func (d *Desired) keepSlot() {
	d.Casualty = d.onSlot && d.paused == nil && d.Wanted.recreates() && d.Plan.Problem != nil && !d.Plan.Serving &&
		(d.lastKnownGood == nil || d.lastKnownGood.Hash != d.Wanted.Hash) // or the rollout is long over
	if !d.onSlot || !d.s.HasSlot || d.Plan.Settled() || d.Plan.Problem != nil && !d.Casualty {
		return
	}
	since := cmp.Or(d.s.slotSince, d.s.Now)
	for _, pod := range d.pods { // for a restart
		if pod.Slot && pod.Hash == d.Wanted.Hash && pod.Created.Before(since) {
			since = pod.Created
		}
	}
	d.NeedsSlot = d.before(since.Add(slotTimeout))
}

// RollsOutAlone is true of a rollout with a gap, and of one that may preempt: two of those would count on the same victim.
func (d *Desired) RollsOutAlone() bool {
	return d.Wanted != nil && (d.Wanted.recreates() || d.mayOutrank())
}

// TookSlot says whether a source's pods are in a rollout for which an earlier process gave out a slot.
func TookSlot(pods []*corev1.Pod) bool {
	pods = running(pods)
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return StampOf(pod).Slot }) &&
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
			return !IsReady(pod) || pod.Labels[v1alpha1.LabelHash] != pods[0].Labels[v1alpha1.LabelHash]
		})
}
