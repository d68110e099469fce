//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/e2e/nodes/demo"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("A real catalog answers", nodes.Label, func() {
	var ns *Namespace

	BeforeEach(func() { ns = NewNamespace() })

	serve := func(config operatorsv1alpha1.GrpcPodConfig) *corev1.Pod {
		GinkgoHelper()
		source := ns.CreateSource("cat", nodes.Adopted(ns, Image("v2")), WithPodConfig(config))
		pod := source.RolledOutPod()
		nodes.StartProbe(source).AwaitBundle(2)
		return pod
	}
	extract := func(cacheDir string) operatorsv1alpha1.GrpcPodConfig {
		return operatorsv1alpha1.GrpcPodConfig{
			ExtractContent: &operatorsv1alpha1.ExtractContentConfig{CatalogDir: demo.CatalogDir, CacheDir: cacheDir},
		}
	}

	It("from extracted content and its cache", func() {
		Expect(serve(extract(demo.CacheDir)).Spec.Containers[0].Args).To(ContainElement(HavePrefix("--cache-dir=")))
	})

	It("with a memoryTarget of 1G", func() {
		pod := serve(operatorsv1alpha1.GrpcPodConfig{MemoryTarget: new(resource.MustParse("1G"))})
		Expect(pod.Spec.Containers[0].Env).To(ContainElement(HaveField("Name", "GOMEMLIMIT")))
	})

	DescribeTable("in a restricted namespace",
		func(ctx SpecContext, config operatorsv1alpha1.GrpcPodConfig) {
			patch := []byte(`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`)
			Expect(Kube.CoreV1().Namespaces().Patch(ctx, ns.Name, types.MergePatchType, patch, metav1.PatchOptions{})).
				Error().NotTo(HaveOccurred())
			Expect(serve(config).Spec.SecurityContext.RunAsNonRoot).To(HaveValue(BeTrue()))
		},
		Entry("from its own image", operatorsv1alpha1.GrpcPodConfig{}),
		Entry("from extracted content", extract("")),
	)

	It("from an image that only the node still has, once the pull policy allows it", func() {
		image := nodes.OwnImage(Image("v2"))
		source := ns.CreateSource("cat", nodes.Adopted(ns, image))
		first := source.RolledOutPod()
		nodes.DeleteImage(image)

		source.PatchPodConfig(`{"nodeSelector": {%q: %q}}`, corev1.LabelHostname, first.Spec.NodeName)
		Eventually(source.Status).Should(beReadyAndSay("the tag could not be pulled or run, so pods run sha256:"))

		By("making a source that has no digest to fall back on")
		fresh := ns.CreateSource("fresh", nodes.Adopted(ns, image), WithPodConfig(operatorsv1alpha1.GrpcPodConfig{
			NodeSelector: map[string]string{corev1.LabelHostname: first.Spec.NodeName},
		}))
		Eventually(fresh.Status).Should(BeStalled(v1alpha1.ReasonImagePullBackOff, image))
		fresh.Annotate(v1alpha1.AnnotationConfig, "imagePullPolicy: IfNotPresent")
		fresh.RolledOutPod()
		nodes.StartProbe(fresh).AwaitBundle(2)
	})
})
