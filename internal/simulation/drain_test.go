package simulation

import (
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// protected is at rest under a policy that sets protectFromDrain.
func protected(t *testing.T) *World {
	t.Helper()
	w := alone(t, plain)
	w.SetPolicy("drains", "defaults: {protectFromDrain: true}")
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.require(w.budget().Spec.MinAvailable.IntValue() == 1 && w.underBudget(w.OurPods()[0]), "the pod is not protected")
	return w
}

func TestADrainThatIsCalledOffLeavesThePodThatServed(t *testing.T) {
	w := protected(t)
	pod := w.OurPods()[0]
	w.Cordon(true, Nodes...)
	w.Settle()
	w.expectStalled(A, v1alpha1.ReasonUnschedulable)

	w.Cordon(false, Nodes...)
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.expectOnly(pod)
}

func TestAPodDisruptionBudgetIsLiftedWhenADrainHasWaitedTooLong(t *testing.T) {
	for _, loads := range []bool{true, false} {
		w := onOneNode(t, 10, "replicas: 3")
		w.FailProbe(w.OurPods()[2], time.Hour) // from now on the budget blocks
		for _, step := range []struct {
			length   time.Duration
			draining bool
			want     int
		}{
			{time.Minute, false, 2}, {w.Config.MaxDrainWait - time.Second, true, 2}, {30 * time.Second, true, 0},
			{time.Minute, false, 2}, {time.Minute, true, 2}, // the next drain waits afresh
		} {
			w.CacheFails = !loads && step.draining
			w.Cordon(step.draining, Nodes[0])
			w.Run(step.length)
			w.require(w.budget().Spec.MinAvailable.IntValue() == step.want, "%+v: got %v", step, w.budget().Spec.MinAvailable)
		}
	}
}

func TestAPodDisruptionBudgetIsLiftedWhileTheReplacementsCreateKeepsFailing(t *testing.T) {
	w := protected(t)
	pod := w.OurPods()[0]
	w.failEach("create Pod")
	w.Cordon(true, pod.Spec.NodeName)
	w.Run(w.Config.MaxDrainWait + time.Minute)
	w.require(w.budget().Spec.MinAvailable.IntValue() == 0, "the drain still waits")
	w.require(w.Serves() == A && selects(w.budget().Spec.Selector.MatchLabels, pod), "the budget has no healthy pod")
	w.expectOnly(pod)
}

func TestADeletedSourceThatAFinalizerKeepsHoldsUpNoDrain(t *testing.T) {
	w := protected(t)
	Change(w, w.Source(), func(object *source.Object) {
		object.DeletionTimestamp, object.Finalizers = new(w.timestamp()), []string{"example.com/stuck"}
	})
	w.Settle()
	w.require(len(List[*policyv1.PodDisruptionBudget](w)) == 0, "the PodDisruptionBudget stays")
}
