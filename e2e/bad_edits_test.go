//go:build e2e

package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("A bad edit", func() {
	var (
		ns     *Namespace
		source *Source
		old    *corev1.Pod
	)

	BeforeEach(func() {
		ns = NewNamespace()
		ns.StartController()
		source = ns.CreateSource("cat")
		old = source.RolledOutPod()
	})

	stallsWhileTheOldPodServes := func(reason v1alpha1.Reason, words ...string) {
		GinkgoHelper()
		Eventually(source.Status).Should(And(BeStalled(reason, words...), BeServing()))
		Eventually(source.Events).Should(HaveWarning(reason, words...))
		source.AwaitReconcile()
		Expect(source.ServingPods()).To(BeOnly(old))
	}

	It("naming no priority class stalls until the class is created", func() {
		class := UniqueName("late")
		source.PatchPodConfig(`{"priorityClassName": %q}`, class)
		stallsWhileTheOldPodServes(v1alpha1.ReasonPriorityClassNotFound, class)

		CreatePriorityClass(class, 100)
		Expect(source.ReplacementOf(old).Spec.PriorityClassName).To(Equal(class))
	})

	It("selecting no node stalls until a node gets the label", func() {
		label, node := UniqueName("late"), UntaintedNode().Name
		source.PatchPodConfig(`{"nodeSelector": {%q: "yes"}}`, label)
		stallsWhileTheOldPodServes(v1alpha1.ReasonUnschedulable, "didn't match Pod's node affinity/selector")

		LabelNode(node, label, "yes")
		Expect(source.ReplacementOf(old).Spec.NodeName).To(Equal(node))
	})

	It("selecting no node stalls until such a node appears", Simulated, func() {
		source.ReplacePodConfig(toJSON(ns.OnOwnNodes()))
		stallsWhileTheOldPodServes(v1alpha1.ReasonUnschedulable)

		node := ns.AddNode()
		Expect(source.ReplacementOf(old).Spec.NodeName).To(Equal(node))
	})

	It("with an invalid toleration stalls until it is corrected", func() {
		source.PatchPodConfig(`{"tolerations": [{"key": "role", "operator": "Exists", "value": "infra"}]}`)
		stallsWhileTheOldPodServes(v1alpha1.ReasonInvalidSpec, "tolerations")

		source.PatchPodConfig(`{"tolerations": [{"key": "role", "operator": "Equal", "value": "infra"}]}`)
		Expect(ownTolerations(source.ReplacementOf(old))).To(ConsistOf(HaveField("Value", "infra")))
	})

	It("naming a missing image stalls until it is corrected", func() {
		source.SetImage(MissingImage())
		stallsWhileTheOldPodServes(v1alpha1.ReasonImagePullBackOff, MissingImage())

		source.SetImage(Image("v2"))
		Expect(source.ReplacementOf(old).Spec.Containers).To(ContainElement(HaveField("Image", Image("v2"))))
	})

	It("naming a missing image stalls until the image is pushed", Simulated, func() {
		source.SetImage(MissingImage())
		stallsWhileTheOldPodServes(v1alpha1.ReasonImagePullBackOff)

		waiting := slices.DeleteFunc(source.Pods(), func(pod *corev1.Pod) bool { return pod.UID == old.UID })
		Expect(waiting).To(HaveLen(1))
		SetPodFault(waiting[0], sandbox.FaultNone)
		Expect(source.ReplacementOf(old).UID).To(Equal(waiting[0].UID))
	})

	It("naming an image that crashes stalls with its termination message", Simulated, func() {
		source.SetImage(CrashingImage())
		stallsWhileTheOldPodServes(v1alpha1.ReasonCrashLoopBackOff, "simulated crash")
	})

	It("naming an image that runs out of memory stalls and says so", Simulated, func() {
		source.SetImage(OOMImage())
		stallsWhileTheOldPodServes(v1alpha1.ReasonOOMKilled)
	})

	It("that is undone leaves the pod that served all along", func() {
		source.SetImage(MissingImage())
		stallsWhileTheOldPodServes(v1alpha1.ReasonImagePullBackOff)

		source.SetImage(Image("v1"))
		Expect(source.RolledOutPod().UID).To(Equal(old.UID))
	})
})
