//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("The command line: adopt and release", func() {
	var ns *Namespace
	BeforeEach(func() { ns = NewNamespace() })

	// startOLMPod plays OLM's part.
	startOLMPod := func(ctx SpecContext, source *Source) {
		GinkgoHelper()
		ns.AwaitDefaultServiceAccount()
		_, err := Kube.CoreV1().Pods(ns.Name).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				GenerateName: source.Name + "-",
				Labels:       map[string]string{v1alpha1.LabelOLMSource: source.Name, v1alpha1.LabelOLMManaged: "true"},
				OwnerReferences: []metav1.OwnerReference{
					{APIVersion: "operators.coreos.com/v1alpha1", Kind: "CatalogSource", Name: source.Name, UID: source.UID},
				},
			},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "registry-server", Image: Image("v1")}}},
		}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
	}

	It("takes a source over, hands it back, and leaves it as it was", func(ctx SpecContext) {
		ns.StartPublishingController("--manage=delegated", "--drain-delay=1s")
		source := ns.CreateSource("cat", WithAnnotation("note", "kept"))
		source.ReplacePodConfig(`{"nodeSelector": {}, "tolerations": [], "priorityClassName": ""}`)
		startOLMPod(ctx, source)
		before := source.Raw()

		Expect(ns.CLI("adopt", "cat", "--dry-run")).To(ExitWith(0, "dry run", `"image":null`))
		Expect(source.Raw()).To(Equal(before))

		Expect(ns.CLI("adopt", "cat")).To(ExitWith(0, "cat adopted", "cat: Ready"))
		Expect(source.Status()).To(BeRolledOut())
		Expect(source.ServingPods()).To(ConsistOf(HaveField("Labels", HaveKey(v1alpha1.LabelOwner))))
		Expect(source.Raw().Object["spec"]).To(And(Not(HaveKey("image")), HaveKeyWithValue("address", "cat."+ns.Name+".svc:50051")))
		Expect(ns.CLI("adopt", "cat")).To(ExitWith(0, "cat unchanged"))

		Expect(ns.CLI("release", "cat", "--timeout=0")).To(ExitWith(4, "cat released", "out of time"))
		Eventually(source.Status).Should(HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonHandingBack))
		startOLMPod(ctx, source)
		Expect(ns.CLI("release", "cat")).To(ExitWith(0, "the source is OLM's"))
		Expect(source.Status().Conditions).To(BeEmpty())
		Expect(source.Raw().Object["spec"]).To(Equal(before.Object["spec"]))
		Expect(source.Raw().GetAnnotations()).To(Equal(before.GetAnnotations()))
	})

	It("does not call a release under Recreate done while OLM has no pod", Simulated, func() {
		ns.StartPublishingController("--manage=delegated")
		source := ns.CreateSource("cat", WithAnnotation(v1alpha1.AnnotationConfig, "strategy: Recreate"))
		Expect(ns.CLI("adopt", "cat")).To(ExitWith(0))

		source.AllowGaps()
		output := gbytes.NewBuffer()
		release, err := gexec.Start(ns.CLICommand("release", "cat"), output, output)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { release.Kill() })
		Eventually(output).Should(gbytes.Say("(?s)the catalog is down until.*the source is OLM's"))

		olms := source.AsOLM().StartPod()
		Eventually(release).Should(gexec.Exit(0))
		Expect(output).To(gbytes.Say("pod %s: Ready", olms.Name))
	})

	It("moves an image template and restores it, with a real image in spec.image", Simulated, func() {
		ns.StartPublishingController()
		template := Image("v{kube_major_version}")
		source := ns.CreateSource("cat", WithImage(Image("old")), WithAnnotation(v1alpha1.AnnotationImageTemplate, template))

		Expect(ns.CLI("adopt", "cat")).To(ExitWith(0))
		Expect(source.Raw().GetAnnotations()).To(Equal(map[string]string{v1alpha1.AnnotationImage: template}))

		Expect(ns.CLI("release", "cat")).To(ExitWith(0, "cat: Ready"))
		Expect(source.Raw().GetAnnotations()).To(Equal(map[string]string{v1alpha1.AnnotationImageTemplate: template}))
		Expect(source.Raw().Object["spec"]).To(HaveKeyWithValue("image", Image("v1")))
	})

	It("adopts all that it can, and points each at its own Service", func(ctx SpecContext) {
		ns.StartPublishingController("--manage=delegated")
		_, err := Kube.CoreV1().Services(ns.Name).Create(ctx, &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Name: "taken"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		adoptable := []*Source{ns.CreateSource("cat-1.2"), ns.CreateSource("taken"), ns.CreateSource("1st")}
		invalid := ns.CreateSource("invalid", WithAnnotation(v1alpha1.AnnotationConfig, "replicas: 9"))
		ns.CreateSource("external", func(s *operatorsv1alpha1.CatalogSource) { s.Spec.Image, s.Spec.Address = "", "127.0.0.1:1" })

		Expect(ns.CLI("adopt", "--all")).To(ExitWith(3,
			"external skipped", "invalid was not adopted", "between 1 and 5", "1 of 5 sources failed"))

		for _, source := range adoptable {
			Expect(source.Status()).To(BeRolledOut())
			Expect(source.Raw().Object["spec"]).
				To(HaveKeyWithValue("address", fmt.Sprintf("%s.%s.svc:50051", source.Service().Name, ns.Name)))
		}
		Expect(invalid.Raw().Object["spec"]).To(HaveKey("image"))
		Expect(ns.CLI("adopt", "external")).To(ExitWith(1, "served by someone else"))
	})

	It("changes nothing unless a controller serves the namespace", func(ctx SpecContext) {
		source := ns.CreateSource("cat")
		before := source.Raw()
		Expect(ns.CLI("adopt", "cat")).To(ExitWith(1, "no controller has run", "--force"))

		By("leaving the ConfigMap as the chart makes it")
		empty := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "catalogpod"}}
		Expect(Kube.CoreV1().ConfigMaps(ns.Name).Create(ctx, empty, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
		Expect(ns.CLI("adopt", "cat")).To(ExitWith(1, "no controller has run", "--force"))
		Expect(ns.CLI("status")).To(ExitWith(0, "assuming the defaults"))

		controller := ns.StartPublishingController("--manage=delegated", "--leader-elect")
		other := NewNamespace()
		other.CreateSource("cat")
		Expect(ns.CLI("adopt", "cat", "--namespace", other.Name)).To(ExitWith(1, "does not watch namespace "+other.Name))

		controller.Stop()
		Expect(ns.CLI("adopt", "cat")).To(ExitWith(1, "the controller is not running"))
		Expect(source.Raw()).To(Equal(before))

		Expect(ns.CLI("adopt", "cat", "--force", "--wait=false")).
			To(ExitWith(0, "Warning: the controller is not running", "cat adopted"))
	})
})
