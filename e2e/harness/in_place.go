package harness

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// OurPods is Pods, without those that OLM made.
func (s *Source) OurPods() []*corev1.Pod {
	GinkgoHelper()
	return slices.DeleteFunc(s.Pods(), func(pod *corev1.Pod) bool { return !madeByUs(pod) })
}

// OLMPods is Pods, without those that the controller made.
func (s *Source) OLMPods() []*corev1.Pod {
	GinkgoHelper()
	return slices.DeleteFunc(s.Pods(), madeByUs)
}

// InPlacePod is RolledOutPod for a source that is served in place, beside an idle pod of OLM's.
func (s *Source) InPlacePod() *corev1.Pod {
	GinkgoHelper()
	return s.InPlaceReplacementOf(&corev1.Pod{})
}

// InPlaceReplacementOf is ReplacementOf for such a source.
func (s *Source) InPlaceReplacementOf(old *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func(g Gomega) {
		g.Expect(s.Status()).To(BeRolledOut())
		pods = s.OurPods()
		g.Expect(NamesOf(pods)).To(HaveLen(1), "one pod of ours should remain")
		g.Expect(pods[0].UID).NotTo(Equal(old.UID), "pod %s should be replaced", old.Name)
		g.Expect(s.ServingPods()).To(BeOnly(pods[0]))
	}).Should(Succeed())
	return pods[0]
}
