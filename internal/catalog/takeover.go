package catalog

import (
	"slices"
	"time"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// TakeoverStep is how far we are in taking a source from OLM's pods. It is empty when OLM has none.
type TakeoverStep string

// The steps of a takeover, in their usual order.
const (
	// TakeoverAwaitPod leaves the Service as it is until our pod is Ready.
	TakeoverAwaitPod TakeoverStep = "AwaitPod"
	// TakeoverMoveService points the Service at our pod.
	TakeoverMoveService TakeoverStep = "MoveService"
	// TakeoverDrain gives OLM's pods the drain delay, since they have no preStop.
	TakeoverDrain TakeoverStep = "Drain"
	// TakeoverDeletePods deletes them.
	TakeoverDeletePods TakeoverStep = "DeletePods"
	// TakeoverRevert points the Service back at OLM's pod, if ours fails before that is deleted.
	TakeoverRevert TakeoverStep = "Revert"
)

func (d *Desired) takeoverStep() TakeoverStep {
	ready, moved := d.anyPod((*rollout.Pod).Serving), d.s.selectsOurs()
	switch {
	case len(running(d.s.OLMPods)) == 0:
		return ""
	case !ready && moved && slices.ContainsFunc(d.s.OLMPods, ServesForOLM):
		return TakeoverRevert
	case !ready:
		return TakeoverAwaitPod
	case !moved:
		return TakeoverMoveService
	case d.draining():
		return TakeoverDrain
	default:
		return TakeoverDeletePods
	}
}

// draining is true for the drain delay after the Service has moved. A time to come is from a wrong clock, or from a tenant.
func (d *Desired) draining() bool {
	at := d.s.takenOverAt()
	return !at.After(d.s.Now) && d.before(at.Add(d.s.Config.Render.DrainDelay))
}

// ensureService asks for the Service, with the selector that the takeover has come to.
func (d *Desired) ensureService() {
	d.Takeover, d.NeedsList = d.takeoverStep(), d.NeedsList || d.s.MayHaveOLMPods()
	state := serviceState{Selector: render.Selector(d.s.Source), BesideOLM: d.besideOLM()}
	state.Annotations = map[string]string{
		v1alpha1.AnnotationLastServed: d.Record, annotationContent: d.Content.String(), annotationInPlace: "", annotationRetiring: "",
	}
	switch d.Takeover {
	case TakeoverAwaitPod:
		state.Selector = nil
	case TakeoverMoveService:
		state.Annotations[annotationTakenOver] = d.s.Now.UTC().Format(time.RFC3339Nano)
	case TakeoverRevert:
		state.Selector = olmSelector(d.s.Source)
	default:
	}
	d.ensure(d.s.service(state))
}

// retireOLMPods ends a takeover. Only under Recreate do OLM's pods go first, and only for room.
func (d *Desired) retireOLMPods() {
	forRoom := d.paused == nil && d.Wanted.recreates() && d.crowded(d.Plan.Problem)
	if forRoom || d.Takeover == TakeoverDeletePods && d.Plan.Serving {
		d.deletePods(d.s.OLMPods)
	}
}

// MayHaveOLMPods says whether OLM's pods bear on the source, so that a live list must look for them too.
func (s *Snapshot) MayHaveOLMPods() bool {
	return len(running(s.OLMPods)) > 0 || s.Service() != nil && !s.selectsOurs() || !s.Config.Manages(s.Source)
}
