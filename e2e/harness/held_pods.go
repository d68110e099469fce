package harness

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/hack/sandbox"
)

// HoldNewPods keeps each simulated pod that the source gets from now on unready until LetPodStart.
// If the next change is to another kind of object, call AwaitReconcile first.
func (s *Source) HoldNewPods() {
	GinkgoHelper()
	s.Annotate(sandbox.AnnotationStartDelay, "1h")
}

// HeldPod waits until the source has one pod that runs and is not Ready, and returns it.
func (s *Source) HeldPod() *corev1.Pod {
	GinkgoHelper()
	var held []*corev1.Pod
	Eventually(func() []string {
		held = slices.DeleteFunc(s.Pods(), func(pod *corev1.Pod) bool { return isReady(pod) || pod.Status.Phase != corev1.PodRunning })
		return NamesOf(held)
	}).Should(HaveLen(1), "source %s should have one pod that is starting", s.Name)
	return held[0]
}

// LetPodStart makes a held pod Ready.
func LetPodStart(pod *corev1.Pod) {
	GinkgoHelper()
	AnnotatePod(pod, sandbox.AnnotationStartDelay, "1ms")
	SetPodCondition(pod, corev1.PodReady, corev1.ConditionTrue, "")
}
