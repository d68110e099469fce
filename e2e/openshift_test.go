//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = It("Where each namespace has its own user ids, OpenShift's install file works and the usual one does not", Simulated,
	func(ctx SpecContext) {
		const home = "catalogpod-system"
		cluster := SwitchToOwnCluster(sandbox.Options{})
		kubectl := func(args ...string) {
			GinkgoHelper()
			Expect(cluster.Kubectl(ctx, args...)).Error().NotTo(HaveOccurred())
		}
		// install returns the flags with which the Deployment's command runs here, since the sandbox runs no Deployment.
		install := func(flavour string) []string {
			kubectl("apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=deploy/install-"+flavour+".yaml")
			kubectl("annotate", "namespaces", "--all", "--overwrite", "openshift.io/sa.scc.uid-range=1000660000/10000")
			deployment, err := Kube.AppsV1().Deployments(home).Get(ctx, "catalogpod", metav1.GetOptions{})
			Expect(err).NotTo(HaveOccurred())
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "controller"}, Spec: deployment.Spec.Template.Spec}
			Eventually(func() (*corev1.Pod, error) {
				return Kube.CoreV1().Pods(home).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			}).ShouldNot(BeNil())
			return append(slices.DeleteFunc(pod.Spec.Containers[0].Args[1:], func(arg string) bool {
				return strings.Contains(arg, "bind-address") || strings.HasPrefix(arg, "--metrics") || arg == "--leader-elect"
			}), "--poll-registries=")
		}
		ns := NewNamespace()
		kubectl("apply", "--filename=e2e/testdata/uid-range.yaml")
		usual := install("delegated")
		stranger := BystanderPod("stranger")
		stranger.Spec.SecurityContext = &corev1.PodSecurityContext{RunAsUser: new(int64(1001))}
		Eventually(func() error {
			_, err := Kube.CoreV1().Pods(ns.Name).Create(ctx, stranger, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		}).Should(MatchError(ContainSubstring("outside the namespace's range")))

		source := ns.CreateSource("cat", nodes.Adopted(ns, Image("v1")), WithPodConfig(olm.GrpcPodConfig{
			SecurityContextConfig: olm.Restricted, ExtractContent: &olm.ExtractContentConfig{CatalogDir: "/configs"},
		}))
		controller := StartController(usual...)
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonPodRefused, "outside the namespace's range"))
		controller.Stop()

		flags := install("openshift")
		Expect(flags).To(ContainElement("--global-namespace=openshift-marketplace"))
		StartController(flags...)
		pod := source.RolledOutPod()
		source.Annotate(v1alpha1.AnnotationImage, Image("v2"))
		source.ReplacementOf(pod)
	})
