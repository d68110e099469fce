//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("A source", func() {
	var (
		ns         *Namespace
		controller *Controller
		source     *Source
		pod        *corev1.Pod
	)

	BeforeEach(func() {
		ns = NewNamespace()
		controller = ns.StartController()
		source = ns.CreateSource("cat")
		pod = source.RolledOutPod()
	})

	It("gets a pod, a Service and a ServiceAccount under OLM's names", func() {
		Expect(ns.Objects()).To(ContainElements("Pod/"+pod.Name, "Service/cat", "ServiceAccount/cat"))
		Expect(source.Service().Spec.Ports).To(ConsistOf(HaveField("Port", BeEquivalentTo(50051))))
		Expect(pod.Spec.ServiceAccountName).To(Equal("cat"))
		Expect(pod.Spec.Containers).To(ContainElement(HaveField("Image", Image("v1"))))
		Expect(pod.Labels).To(And(
			HaveKeyWithValue(v1alpha1.LabelOLMSource, "cat"),
			HaveKeyWithValue(v1alpha1.LabelOLMManaged, "true"),
			HaveKeyWithValue(v1alpha1.LabelHash, Not(BeEmpty())),
		))
	})

	DescribeTable("keeps its pod through an edit that changes no pod",
		func(patch string) {
			source.Patch("%s", patch)
			// The status of the new generation shows that the edit has been reconciled.
			Expect(source.RolledOutPod().UID).To(Equal(pod.UID))
			Expect(source.PodsCreated()).To(Equal(1))
		},
		Entry("displayName and priority", `{"spec": {"displayName": "Renamed", "priority": 7}}`),
		Entry("unset to empty", `{"spec": {"grpcPodConfig": {"priorityClassName": "", "tolerations": []}}}`),
	)

	It("is not written to, and keeps its pod, when the controller restarts", func() {
		versions := func() []string {
			return []string{source.Raw().GetResourceVersion(), source.Service().ResourceVersion}
		}
		controller.Stop()
		before := versions()

		controller.Start()
		Eventually(controller.SourceReconciles).Should(BeNumerically(">", 0))
		ns.CreateReadySource("later") // By now the new process has been through its queue.

		Expect(versions()).To(Equal(before))
		Expect(source.Pods()).To(BeOnly(pod))
		Expect(source.PodsCreated()).To(Equal(1))
	})

	It("gets an edit that was made while the controller was down", func() {
		controller.Kill()
		source.SetImage(Image("v2"))
		controller.Start()

		Expect(source.ReplacementOf(pod).Spec.Containers).To(ContainElement(HaveField("Image", Image("v2"))))
	})

	It("keeps its old pod while the new one starts, even if the controller is killed", Simulated, func() {
		source.Annotate(sandbox.AnnotationStartDelay, "1h")
		source.SetImage(Image("v2"))
		Eventually(source.Pods).Should(HaveLen(2))
		Eventually(source.Status).Should(And(BeRollingOut(), BeServing()))

		controller.Kill()
		controller.Start()
		source.AwaitReconcile()
		Expect(source.ServingPods()).To(BeOnly(pod))

		for _, starting := range source.Pods() {
			AnnotatePod(starting, sandbox.AnnotationStartDelay, "0s")
		}
		source.ReplacementOf(pod)
		Expect(source.PodsCreated()).To(Equal(2))
	})

	It("ends at the last of several quick edits", func() {
		for _, key := range []string{"a", "b", "c", "d", "e"} {
			source.PatchPodConfig(`{"tolerations": [{"key": %q, "operator": "Exists"}]}`, key)
		}
		Expect(ownTolerations(source.ReplacementOf(pod))).To(ConsistOf(HaveField("Key", "e")))
	})

	It("gets a new pod when its pod is deleted", func() {
		source.AllowGaps()
		DeletePod(pod)

		source.ReplacementOf(pod)
		Expect(source.Gaps()).To(Equal(1), "the monitor should see a real gap")
	})

	It("takes everything with it when it is deleted", func() {
		source.SetImage(MissingImage())
		Eventually(source.Pods).Should(HaveLen(2))
		Eventually(controller.Metrics).Should(ContainSubstring(`name="cat"`))

		source.Delete()
		// Until it sees the deletion, the controller may make again what the garbage collector takes.
		Eventually(controller.Metrics).ShouldNot(ContainSubstring(`name="cat"`))
		Eventually(ns.Objects).Should(BeEmpty())
		Consistently(ns.Objects).Should(BeEmpty())
	})
})
