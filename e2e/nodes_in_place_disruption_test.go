//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("In place,", nodes.Label, func() {
	var (
		ns     *Namespace
		source *Source
		olms   *corev1.Pod
	)

	BeforeEach(func() {
		ns = NewNamespace()
		source = ns.CreateSource("cat")
		olms = nodes.PodOfOLM(source)
	})

	// A gate is a node label that pods wait for, since real ones start faster than a spec can act.
	setGate := func(gate, state string) { LabelNode(olms.Spec.NodeName, gate, state) }
	gateOurPods := func() string {
		gate := UniqueName("gate")
		ns.CreatePolicy(`defaults: {nodeSelector: {%s: open}}`, gate)
		return gate
	}
	gateAllPods := func() string {
		GinkgoHelper()
		gate := UniqueName("gate")
		source.ReplacePodConfig(`{"nodeSelector": {"` + gate + `": "open"}}`)
		waiting := ContainElement(HaveField("Spec.NodeSelector", HaveKey(gate)))
		Eventually(source.OurPods).Should(waiting)
		Eventually(source.OLMPods).Should(waiting)
		return gate
	}

	DescribeTable("no call is lost when each step is interrupted by a restart of", Serial,
		func(restart func()) {
			probe := nodes.StartProbe(source)

			By("opting in")
			gate := gateOurPods()
			policy := nodes.OptIn(ns)
			Eventually(source.OurPods).ShouldNot(BeEmpty())
			restart()
			setGate(gate, "open")

			By("taking the traffic, within the drain delay")
			Eventually(source.Service).Should(HaveField("Spec.Selector", HaveKey(v1alpha1.LabelSource)))
			restart()
			pod := source.InPlacePod()
			Expect(nodes.IdlePodOfOLM(source).UID).NotTo(Equal(olms.UID), "held connections should be moved")

			By("an edit")
			gate = gateAllPods()
			restart()
			setGate(gate, "open")
			pod = source.InPlaceReplacementOf(pod)

			By("opting out, while OLM has no Ready pod")
			gate = gateAllPods()
			policy.Delete()
			restart()
			Expect(source.ServingPods()).To(BeOnly(pod))
			setGate(gate, "open")
			nodes.AwaitHandBack(source)
			probe.ExpectNoLostCall()
		},
		Entry("OLM's catalog operator", nodes.RestartOLM),
		Entry("the controller", nodes.RestartController),
	)

	It("no call is lost to kubectl drain under protectFromDrain", Serial, func(ctx SpecContext) {
		ns.CreatePolicy(`defaults: {protectFromDrain: true}`)
		nodes.OptIn(ns)
		pod := source.InPlacePod()
		Eventually(func() (any, error) {
			return Kube.PolicyV1().PodDisruptionBudgets(ns.Name).List(ctx, metav1.ListOptions{})
		}).Should(HaveField("Items", ConsistOf(HaveField("Status.CurrentHealthy", BeEquivalentTo(1)))))
		probe := nodes.StartProbe(source)

		nodes.Drain(pod.Spec.NodeName)
		Expect(source.InPlaceReplacementOf(pod).Spec.NodeName).NotTo(Equal(pod.Spec.NodeName))
		probe.ExpectNoLostCall()
	})

	It("OLM's pod takes the calls when our only pod is deleted", func() {
		gate := gateOurPods()
		setGate(gate, "open")
		nodes.OptIn(ns)
		pod, idle, probe := source.InPlacePod(), nodes.IdlePodOfOLM(source), nodes.StartProbe(source)
		setGate(gate, "closed") // Or our replacement would take them.

		source.AllowGaps()
		began := time.Now()
		DeletePod(pod)
		Eventually(source.ServingPods).Should(BeOnly(idle))
		switched := time.Since(began)
		probe.Outcome() // Our pod answers until it is gone.
		probe.AwaitAnswer()
		nodes.Figure("the Service selects OLM's pod after %.1f s; %s", switched.Seconds(), probe.Outcome())
	})
})
