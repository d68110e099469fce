//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Ordered, to share one source: OLM takes longer to start it than most of these take to run.
var _ = Describe("In place, no call is lost", nodes.Label, Ordered, ContinueOnFailure, func() {
	var (
		source *Source
		pod    *corev1.Pod
		probe  *nodes.Probe
	)

	BeforeAll(func() {
		ns := NewNamespace()
		source = ns.CreateSource("cat")
		nodes.PodOfOLM(source)
		nodes.OptIn(ns)
	})

	edit := func(image, podConfig string) {
		GinkgoHelper()
		source.Patch(`{"spec": {"image": %q, "grpcPodConfig": %s}}`, image, podConfig)
	}

	BeforeEach(func() {
		edit(Image("v1"), "null")
		pod = source.InPlacePod()
		probe = nodes.StartProbe(source)
		probe.AwaitBundle(1)
	})

	It("across 10 good edits", func() {
		for i, edit := range goodEdits(source, pod, source.SetImage) {
			By(fmt.Sprint("edit ", i+1))
			edit()
			pod = source.InPlaceReplacementOf(pod)
		}
		probe.AwaitBundle(2)
		probe.ExpectNoLostCall()
	})

	DescribeTable("to a bad edit or its repair:",
		func(podConfig, image string, reason v1alpha1.Reason, words ...string) {
			edit(image, podConfig)
			Eventually(source.Status).Should(And(BeStalled(reason, words...), BeServing()))
			Expect(probe.Outcome().Failed()).To(BeZero())
			Expect(source.ServingPods()).To(BeOnly(pod))

			edit(Image("v2"), "null")
			source.InPlaceReplacementOf(pod)
			probe.AwaitBundle(2)
			probe.ExpectNoLostCall()
		},
		badEdits(),
	)
})
