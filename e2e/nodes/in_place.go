package nodes

import (
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// OptIn applies the policy that has the namespace's sources served in place.
func OptIn(ns *harness.Namespace) *harness.Policy {
	ginkgo.GinkgoHelper()
	return ns.ApplyPolicyExample("in-place.yaml")
}

// IdlePodOfOLM waits until OLM has one pod, which is Ready and not behind the Service, and returns it.
func IdlePodOfOLM(source *harness.Source) *corev1.Pod {
	ginkgo.GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func(g Gomega) {
		pods = source.OLMPods()
		g.Expect(harness.NamesOf(pods)).To(HaveLen(1))
		g.Expect(pods[0]).To(BeReady())
		g.Expect(harness.NamesOf(source.ServingPods())).NotTo(ContainElement(pods[0].Name))
	}).Should(Succeed())
	return pods[0]
}

// AwaitHandBack waits until OLM alone serves the source, and our conditions are gone.
func AwaitHandBack(source *harness.Source) {
	ginkgo.GinkgoHelper()
	PodOfOLM(source)
	ours := BeElementOf(v1alpha1.ConditionServing, v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionPollFailed)
	Eventually(source.Status).ShouldNot(HaveField("Conditions", ContainElement(HaveField("Type", ours))))
}
