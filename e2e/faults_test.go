//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Faults", Simulated, func() {
	var (
		ns         *Namespace
		controller *Controller
	)

	BeforeEach(func() {
		ns = NewNamespace()
		controller = ns.StartController()
	})

	It("a pod on a lost node is replaced elsewhere, though it never goes", func() {
		lost := ns.AddNode()
		tolerant := ns.OnOwnNodes()
		tolerant.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		sources := []*Source{
			ns.CreateSource("plain", WithPodConfig(ns.OnOwnNodes())),
			ns.CreateSource("polled", WithPodConfig(ns.OnOwnNodes()), PolledEvery("10m")),
			ns.CreateSource("tolerant", WithPodConfig(tolerant)),
			ns.CreateSource("terminating", WithPodConfig(ns.OnOwnNodes())),
			ns.CreateSource("recreating", WithPodConfig(ns.OnOwnNodes()), WithAnnotation(v1alpha1.AnnotationConfig, "strategy: Recreate")),
		}
		pods := make([]*corev1.Pod, len(sources))
		for i, source := range sources {
			pods[i] = source.RolledOutPod()
			source.AllowGaps()
		}
		spare := ns.AddNode()

		controller.Stop() // or it would delete the pod first
		ns.LoseNode(lost)
		DeletePod(pods[3])
		controller.Start()

		for i, source := range sources {
			Expect(source.ReplacementOf(pods[i]).Spec.NodeName).To(Equal(spare), source.Name)
			Expect(ns.Objects()).To(ContainElement("Pod/" + pods[i].Name))
			pods[i] = source.RolledOutPod()
		}

		By("noticing the next loss while it runs")
		last := ns.AddNode()
		ns.LoseNode(spare)
		for i, source := range sources {
			Expect(source.ReplacementOf(pods[i]).Spec.NodeName).To(Equal(last), source.Name)
		}
	})

	It("the status gives the pod's own reason, and clears when that pod recovers", func() {
		faulty := func(fault sandbox.Fault) *Source {
			return ns.CreateSource(string(fault), WithAnnotation(sandbox.AnnotationFault, string(fault)))
		}
		stalls := map[*Source]OmegaMatcher{
			faulty(sandbox.FaultPull):  BeStalled(v1alpha1.ReasonImagePullBackOff, Image("v1"), "not found"),
			faulty(sandbox.FaultCrash): BeStalled(v1alpha1.ReasonCrashLoopBackOff, "simulated crash"),
			faulty(sandbox.FaultOOM):   BeStalled(v1alpha1.ReasonOOMKilled, "registry-server"),

			ns.CreateSource("homeless", WithPodConfig(ns.OnOwnNodes())): BeStalled(v1alpha1.ReasonUnschedulable, "nodes are available"),
		}
		for source, stall := range stalls {
			Eventually(source.Status).Should(And(stall,
				HaveCondition(v1alpha1.ConditionServing, metav1.ConditionFalse, v1alpha1.ReasonNoReadyPod)))
			SetPodFault(source.PodOtherThan(), sandbox.FaultNone)
		}
		ns.AddNode()
		for source := range stalls {
			source.RolledOutPod()
			Expect(source.Status().Conditions).
				To(ContainElement(And(HaveField("Type", v1alpha1.ConditionStalled), HaveField("Message", ""))))
			Expect(source.PodsCreated()).To(Equal(1))
		}
	})

	It("extracted content that crashes the server leaves the old pod serving, and its termination message in the status", func() {
		source := ns.CreateSource("cat")
		old := source.RolledOutPod()

		source.Annotate(sandbox.AnnotationFault, string(sandbox.FaultCrash))
		source.PatchPodConfig(`{"extractContent": {"catalogDir": "/configs", "cacheDir": "/stale"}}`)
		Eventually(source.Status).
			Should(BeStalled(v1alpha1.ReasonCrashLoopBackOff, "registry-server", "the catalog could not be loaded"))
		Expect(source.ServingPods()).To(BeOnly(old))
	})

	DescribeTable("no room for a second pod names Recreate, which then works",
		func(crowd func(*Source), words string) {
			ns.AddNode(func(node *corev1.Node) { node.Status.Allocatable[corev1.ResourceMemory] = resource.MustParse("1Gi") })
			source := ns.CreateSource("cat", WithPodConfig(ns.OnOwnNodes()))
			old := source.RolledOutPod()

			crowd(source)
			Eventually(source.Status).Should(And(BeServing(),
				HaveCondition(v1alpha1.ConditionStalled, metav1.ConditionTrue, "", words, "strategy: Recreate")))
			Expect(source.ServingPods()).To(BeOnly(old))

			source.AllowGaps()
			source.Annotate(v1alpha1.AnnotationConfig, "strategy: Recreate")
			old = source.ReplacementOf(old)

			source.SetImage(Image("v3"))
			Expect(imagesInOrder(source.ReplacementOf(old))).To(ConsistOf(Image("v3")))
		},
		Entry("under a quota", func(source *Source) {
			ns.ImposeQuota(corev1.ResourcePods, "1")
			source.SetImage(Image("v2"))
			Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonNoRoom))
		}, "exceeded quota"),
		Entry("with anti-affinity", func(source *Source) {
			source.PatchPodConfig(`{"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
				{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"olm.catalogSource": "cat"}}}]}}}`)
			Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonNoRoom))
		}, "anti-affinity"),
		Entry("on a full node", func(source *Source) { source.PatchPodConfig(`{"memoryTarget": "1000Mi"}`) }, "Insufficient memory"),
	)
})
