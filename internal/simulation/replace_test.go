package simulation

import (
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// startSlowly lets a new pod's container start, and keeps it from becoming Ready for a while.
func (w *World) startSlowly(pod *corev1.Pod, length time.Duration) {
	w.t.Helper()
	w.RunUntil("its container runs", time.Minute, func() bool { return Runs(Get[*corev1.Pod](w, pod.Name)) != "" })
	w.FailProbe(pod, length)
}

func TestAPodThatHasEndedIsReplacedAndClearedAway(t *testing.T) {
	for _, spec := range []Spec{plain, polled} {
		for _, phase := range []corev1.PodPhase{corev1.PodFailed, corev1.PodSucceeded} {
			w := alone(t, spec)
			dead := w.OurPods()[0]
			w.Finish(dead, phase, "OutOfmemory")
			next := w.nextPod(dead)
			w.expect(A, v1alpha1.ReasonRolledOut)
			w.expectOnly(next)
			w.require(w.Count("create Pod", 0) == 2, "%d pods were made", w.Count("create Pod", 0))
			w.require(len(w.events("Warning PodFailed")) == 0, "the first replacement backs off")
		}
	}
}

func TestReplacementsThatFailTooStartEverLaterUntilAnEdit(t *testing.T) {
	w := alone(t, plain)
	pod := w.OurPods()[0]
	for _, wait := range []time.Duration{0, 5 * time.Second, 10 * time.Second} {
		w.Finish(pod, corev1.PodFailed, "OutOfmemory")
		if wait == 10*time.Second {
			w.StartController()
		}
		next := w.nextPod(pod)
		after := next.CreationTimestamp.Sub(pod.CreationTimestamp.Time)
		w.require(after >= wait, "%s comes after %s, and not %s", next.Name, after, wait)
		pod = next
	}
	w.Finish(pod, corev1.PodFailed, "OutOfmemory")
	w.Run(time.Second)
	w.expectStalled("", v1alpha1.ReasonPodFailed, "OutOfmemory")

	w.require(w.podsMadeBy(func() { w.editImage(B); w.Run(0) }) == 1, "the edit waits for the back-off")
	next := w.nextPod(pod)
	w.expect(B, v1alpha1.ReasonRolledOut)
	w.expectOnly(next)
	w.require(w.Count("create Pod", 0) == 5, "%d pods were made", w.Count("create Pod", 0))
}

func TestADisruptedPodServesUntilItsReplacementDoesAndStaysIfThatIsCalledOff(t *testing.T) {
	w := alone(t, plain)
	pod := w.OurPods()[0]
	disrupt := func(status corev1.ConditionStatus, reason string) {
		Change(w, pod, func(pod *corev1.Pod) {
			isReady := pod.Status.Conditions[0]
			pod.Status.Conditions = []corev1.PodCondition{isReady, {Type: corev1.DisruptionTarget, Status: status, Reason: reason}}
		})
	}

	disrupt(corev1.ConditionTrue, "EvictionByEvictionAPI")
	w.startSlowly(w.nextPod(pod), time.Hour)
	w.neverDown(time.Minute)
	disrupt(corev1.ConditionFalse, "")
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.expectOnly(pod)

	disrupt(corev1.ConditionTrue, "PreemptionByScheduler")
	next := w.nextPod(pod)
	w.neverDown(time.Minute)
	w.expectNow(A, v1alpha1.ReasonRolledOut)
	w.expectOnly(next)
}

func TestASlowStartIsReportedAtItsDeadlineAndMayStillFinish(t *testing.T) {
	const deadline = 30 * time.Second
	w := alone(t, plain, "progressDeadline: 30s")
	old := w.OurPods()[0]
	w.editImage(B)
	slow := w.nextPod(old)
	w.startSlowly(slow, 200*time.Second)

	w.RunUntil("the source stalls", 2*deadline, func() bool { return w.reason() != v1alpha1.ReasonRollingOut })
	w.expectStalled(A, v1alpha1.ReasonProgressDeadlineExceeded, slow.Name, "30s")
	w.require(w.Since(slow.CreationTimestamp.Time) >= deadline, "it stalls before the deadline")

	w.neverDown(200 * time.Second)
	w.expect(B, v1alpha1.ReasonRolledOut)
	w.expectOnly(slow)
}

func TestTheLastKnownGoodOutlivesTheService(t *testing.T) {
	w := alone(t, plain)
	old := w.OurPods()[0]
	w.SetImage("registry.test/missing:v1")
	w.Settle()
	w.expectStalled(A, v1alpha1.ReasonImagePullBackOff)

	w.Delete(w.Service())
	w.RunUntil("the Service is back", time.Minute, func() bool { return w.Service() != nil })
	w.Delete(old)
	w.StartController()
	w.expect(A, v1alpha1.ReasonImagePullBackOff)
	serving := w.ServingPods()
	w.require(len(serving) == 1 && maps.Equal(serving[0].Labels, old.Labels), "other settings serve")
	w.require(serving[0].Spec.Containers[0].Image == Image+"@"+A.Digest(), "it runs %s", serving[0].Spec.Containers[0].Image)
}
