package nodes

import (
	"fmt"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Adopted makes a new source an adopted one, with this image.
func Adopted(ns *harness.Namespace, image string) harness.Option {
	return func(source *operatorsv1alpha1.CatalogSource) {
		harness.WithAnnotation(v1alpha1.AnnotationImage, image)(source)
		source.Spec.Image, source.Spec.Address = "", fmt.Sprintf("%s.%s.svc:50051", source.Name, ns.Name)
	}
}

// BeReady matches a pod that is Ready.
func BeReady() OmegaMatcher {
	return HaveField("Status.Conditions",
		ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", corev1.ConditionTrue))))
}

// PodOfOLM waits until the source has one pod, which is OLM's and serves, and returns it.
func PodOfOLM(source *harness.Source) *corev1.Pod {
	ginkgo.GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func(g Gomega) {
		pods = source.Pods()
		g.Expect(harness.NamesOf(pods)).To(HaveLen(1))
		g.Expect(pods[0].Labels).NotTo(HaveKey(v1alpha1.LabelOwner), "the pod should be OLM's")
		g.Expect(pods[0]).To(BeReady())
		g.Expect(source.ServingPods()).To(harness.BeOnly(pods[0]))
	}).Should(Succeed())
	return pods[0]
}
