//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/e2e/nodes/demo"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("No call is lost", nodes.Label, func() {
	var (
		source *Source
		pod    *corev1.Pod
		probe  *nodes.Probe
	)

	BeforeEach(func() {
		ns := NewNamespace()
		source = ns.CreateSource("cat", nodes.Adopted(ns, Image("v1")))
		pod = source.RolledOutPod()
		probe = nodes.StartProbe(source)
	})

	setImage := func(image string) { source.Annotate(v1alpha1.AnnotationImage, image) }

	It("across 10 good edits", func() {
		for i, edit := range goodEdits(source, pod, setImage) {
			By(fmt.Sprint("edit ", i+1))
			edit()
			pod = source.ReplacementOf(pod)
		}

		probe.AwaitBundle(2)
		probe.ExpectNoLostCall()
		Expect(source.PodsCreated()).To(Equal(11))
	})

	DescribeTable("to a bad edit or its repair:",
		func(podConfig, image string, reason v1alpha1.Reason, words ...string) {
			const patch = `{"metadata": {"annotations": {%q: %q}}, "spec": {"grpcPodConfig": %s}}`
			source.Patch(patch, v1alpha1.AnnotationImage, image, podConfig)
			Eventually(source.Status).Should(And(BeStalled(reason, words...), BeServing()))
			Expect(probe.Outcome().Failed()).To(BeZero())
			Expect(source.ServingPods()).To(BeOnly(pod))

			source.Patch(patch, v1alpha1.AnnotationImage, Image("v2"), "null")
			source.ReplacementOf(pod)
			probe.AwaitBundle(2)
			probe.ExpectNoLostCall()
		},
		badEdits(),
	)
})

// goodEdits returns 10 edits that each replace the source's pod, beginning with this one. The last brings bundle 2.
func goodEdits(source *Source, pod *corev1.Pod, setImage func(string)) []func() {
	GinkgoHelper()
	class := UniqueName("class")
	CreatePriorityClass(class, 100)
	podConfig := func(format string, args ...any) func() {
		return func() { source.PatchPodConfig(format, args...) }
	}
	moveTo := func(node string) func() {
		return podConfig(`{"nodeSelector": {%q: %q}}`, corev1.LabelHostname, node)
	}
	return []func(){
		moveTo(nodes.OtherThan(pod.Spec.NodeName)),
		moveTo(pod.Spec.NodeName),
		podConfig(`{"nodeSelector": null}`),
		podConfig(`{"tolerations": [{"key": "role", "operator": "Exists"}]}`),
		podConfig(`{"priorityClassName": %q}`, class),
		podConfig(`{"priorityClassName": ""}`),
		podConfig(`{"memoryTarget": "64Mi"}`),
		podConfig(`{"securityContextConfig": "restricted"}`),
		// The CRDs of older OLMs require cacheDir.
		podConfig(`{"extractContent": {"catalogDir": %q, "cacheDir": %q}}`, demo.CatalogDir, demo.CacheDir),
		func() { setImage(Image("v2")) },
	}
}

// badEdits returns entries of a grpcPodConfig and an image, then the reason and the words of the stall that they cause.
func badEdits() []TableEntry {
	extractCache := fmt.Sprintf(`{"extractContent": {"catalogDir": %q, "cacheDir": %q}}`, demo.CatalogDir, demo.CacheDir)
	return []TableEntry{
		Entry("no such priority class", `{"priorityClassName": "gold"}`, Image("v1"), v1alpha1.ReasonPriorityClassNotFound, "gold"),
		Entry("no such node", `{"nodeSelector": {"disk": "tape"}}`, Image("v1"), v1alpha1.ReasonUnschedulable),
		Entry("no such image", `{}`, MissingImage(), v1alpha1.ReasonImagePullBackOff, MissingImage()),
		Entry("an invalid toleration", `{"tolerations": [{"key": "role", "operator": "Exists", "value": "infra"}]}`, Image("v1"),
			v1alpha1.ReasonInvalidSpec, "tolerations"),
		Entry("a stale cache", extractCache, Image("stale"), v1alpha1.ReasonCrashLoopBackOff, "integrity check failed"),
	}
}
