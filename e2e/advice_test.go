//go:build e2e

package e2e

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// The advice about room, priority, content and Contested is followed in the specs of those.
var _ = Describe("Following the status's advice brings a source back:", Simulated, func() {
	var ns *Namespace
	BeforeEach(func() { ns = NewNamespace() })

	// follow has a source that serves go wrong, and expects no gap on the way back.
	follow := func(source *Source, goWrong func(), advice OmegaMatcher, obey func()) {
		GinkgoHelper()
		Eventually(source.Status).Should(BeRolledOut())
		goWrong()
		Eventually(source.Status).Should(And(BeServing(), advice))
		obey()
		Eventually(source.Status).Should(And(BeRolledOut(), Not(advice)))
	}

	It("setting resources", func() {
		ns.StartController()
		source := ns.CreateSource("cat")
		follow(source, func() { ns.ImposeQuota(corev1.ResourceLimitsMemory, "1Gi"); source.SetImage(Image("v2")) },
			BeStalled(v1alpha1.ReasonPodRefused, "Set resources"),
			func() { source.Annotate(v1alpha1.AnnotationConfig, "resources: {limits: {memory: 100Mi}}") })
	})

	It("setting securityContextConfig", func() {
		ns.StartController()
		source := ns.CreateSource("cat")
		source.PatchPodConfig(`{"securityContextConfig": "legacy"}`)
		follow(source, func() { ns.EnforcePodSecurity("restricted"); source.SetImage(Image("v2")) },
			BeStalled(v1alpha1.ReasonPodRefused, "Set securityContextConfig: restricted"),
			func() { source.PatchPodConfig(`{"securityContextConfig": "restricted"}`) })
	})

	It("setting the address, and the image annotation", func() {
		ns.StartController("--manage=delegated")
		address := ownServiceAddress(ns, "cat")
		source := ns.CreateSource("cat", adoptedAt(address))
		follow(source, func() { source.Patch(`{"spec": {"address": "elsewhere:50051"}}`) },
			BeStalled(v1alpha1.ReasonAddressMismatch, "set it to "+address), func() { source.Patch(`{"spec": {"address": %q}}`, address) })
		follow(source, func() { source.Patch(`{"metadata": {"annotations": {%q: null}}}`, v1alpha1.AnnotationImage) },
			BeStalled(v1alpha1.ReasonInvalidSpec, "set the "+v1alpha1.AnnotationImage),
			func() { source.Annotate(v1alpha1.AnnotationImage, Image("v1")) })
	})

	It("resuming", func() {
		ns.StartPublishingController()
		source := ns.CreateSource("cat")
		follow(source, func() { Expect(ns.CLI("pause", "cat")).To(ExitWith(0)); source.SetImage(Image("v2")) },
			BeStalled(v1alpha1.ReasonPaused, "catalogpod resume"), func() { Expect(ns.CLI("resume", "cat")).To(ExitWith(0)) })
	})

	It("adding a node, where another workload's anti-affinity is in the way", func(ctx context.Context) {
		node := ns.AddNode()
		ns.StartController()
		source := ns.CreateSource("cat", WithPodConfig(ns.OnOwnNodes()))
		follow(source, func() {
			pod := BystanderPod("hostile")
			pod.Spec.NodeName, pod.Spec.Affinity = node, &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{}},
				},
			}}
			Expect(Kube.CoreV1().Pods(ns.Name).Create(ctx, pod, metav1.CreateOptions{})).Error().To(Succeed())
			Eventually(func() (*corev1.Pod, error) {
				return Kube.CoreV1().Pods(ns.Name).Get(ctx, pod.Name, metav1.GetOptions{})
			}).
				Should(HaveField("Status.Phase", corev1.PodRunning))
			source.SetImage(Image("v2"))
		}, And(BeStalled(v1alpha1.ReasonUnschedulable, "another workload's pods"), Not(BeStalled("", "Recreate"))),
			func() { ns.AddNode() })
	})

	It("adopting, where OLM's idle pod fills the quota", func() {
		ns.StartPublishingController("--manage=delegated")
		source := ns.CreateSource("cat")
		source.AsOLM().Serve()
		source.Annotate(v1alpha1.AnnotationConfig, "inPlace: true")
		source.InPlacePod()
		source.AsOLM().StartPod()
		follow(source, func() {
			ns.ImposeQuota(corev1.ResourcePods, "2")
			source.Annotate(v1alpha1.AnnotationConfig, "{inPlace: true, replicas: 2}")
			source.AllowReplicas(2)
		}, BeStalled(v1alpha1.ReasonNoRoom, "catalogpod adopt"), func() { ns.CLI("adopt", "cat") })
	})
})
