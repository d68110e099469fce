package catalog

import (
	"slices"
	"strings"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

const recreateAdvice = ". If there is no room for a pod beside the old one, set `strategy: Recreate` in the " +
	v1alpha1.AnnotationConfig + " annotation, at the cost of a gap"

// AdvisesRecreate is true of a message that was written before the source had that strategy.
func AdvisesRecreate(message string) bool { return strings.Contains(message, recreateAdvice) }

const adoptAdvice = ". If there is no room for a pod beside OLM's, adopt the source with `catalogpod adopt`: then OLM runs none"

// advice is what only we can add to the cluster's own words.
func (d *Desired) advice(problem *rollout.Problem) string {
	switch {
	case d.Role == RoleInPlace && d.crowded(problem) && (d.Wanted.recreates() || !d.hasOldPod()):
		return adoptAdvice
	case d.fitsInstead(problem):
		return recreateAdvice
	case problem.Reason == v1alpha1.ReasonPriorityClassNotFound && !d.s.Config.Can.KeepTiers &&
		d.s.Tier(d.Wanted.Pod.PriorityClassName) != nil:
		return ". That is a tier's class: install the controller with rbac.priorityTiers=true"
	default:
		return ""
	}
}

// crowded says whether an old pod may be what keeps the new one out.
func (d *Desired) crowded(problem *rollout.Problem) bool {
	return problem != nil && problem.Crowded && (len(running(d.s.OLMPods)) > 0 || d.hasOldPod())
}

// fitsInstead says whether the new pod would fit where an old one is. Otherwise Recreate would take the catalog down.
// The answer is only for advice, so an old one will do.
func (d *Desired) fitsInstead(problem *rollout.Problem) bool {
	if d.Wanted == nil || d.Wanted.recreates() || !d.crowded(problem) {
		return false
	}
	dryRun := d.lastDryRun()
	if dryRun == nil || !dryRun.SawNodes {
		d.askDryRun(true)
	}
	return dryRun != nil && dryRun.FitsInstead && (dryRun.Refusal == nil || dryRun.Refusal.Crowded)
}

// blameAntiAffinity tells a rule that the source's own pods meet, which Recreate would get round, from any other.
func (d *Desired) blameAntiAffinity(problem *rollout.Problem) *rollout.Problem {
	if problem == nil || problem.Reason != v1alpha1.ReasonNoRoom {
		return problem
	}
	for _, t := range d.templates() {
		for _, pod := range slices.Concat(d.s.Pods, d.s.OLMPods) {
			if avoids(t.Pod.Affinity, pod.Labels) {
				return problem
			}
		}
	}
	return &rollout.Problem{
		Reason: v1alpha1.ReasonUnschedulable, Since: problem.Since,
		Message: problem.Message + " A required anti-affinity between it and another workload's pods keeps it off: " +
			"change that rule, or add a node",
	}
}

// awaits is true until stallAfter has passed, for a problem that often passes by itself.
func (d *Desired) awaits(problem *rollout.Problem) bool {
	return problem != nil && !problem.Since.IsZero() && d.Wanted != nil && d.Wanted.StallAfter > 0 &&
		d.before(problem.Since.Add(d.Wanted.StallAfter))
}
