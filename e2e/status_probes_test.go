//go:build e2e

package e2e

import (
	"path/filepath"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
)

var _ = It("The status of the controller is unready while it may not watch pods", Simulated, func(ctx SpecContext) {
	const home = "catalogpod-system"
	cluster := SwitchToOwnCluster(sandbox.Options{})
	Expect(cluster.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--validate=false",
		"--filename=deploy/install-all.yaml")).Error().NotTo(HaveOccurred())
	token, err := Kube.CoreV1().ServiceAccounts(home).
		CreateToken(ctx, "catalogpod", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	Expect(err).NotTo(HaveOccurred())
	account, kubeconfig := rest.AnonymousClientConfig(Config), filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	account.BearerToken = token.Status.Token
	Expect(sandbox.WriteKubeconfig(account, kubeconfig)).To(Succeed())

	role, err := Kube.RbacV1().ClusterRoles().Get(ctx, "catalogpod-sources", metav1.GetOptions{})
	Expect(err).NotTo(HaveOccurred())
	grant := func(rules []rbacv1.PolicyRule) {
		GinkgoHelper()
		changed := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: role.Name}, Rules: rules}
		Expect(Kube.RbacV1().ClusterRoles().Update(ctx, changed, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	}

	ns := NewNamespace()
	controller := StartController("--kubeconfig="+kubeconfig, "--log-format=json")
	source := ns.CreateSource("cat")
	pod := source.RolledOutPod()
	readyz := func() (string, error) { return controller.Probe("/readyz") }
	unready := func() error { _, err := readyz(); return err }

	grant(withoutWatchOfPods(role.Rules))
	Expect(cluster.RestartAPIServer(ctx)).To(Succeed()) // a watch that is open outlasts its right
	Eventually(func() []string { return linesOf(controller.Log()) }).Should(ContainElement(And(
		ContainSubstring("A right is missing"), MatchRegexp(`cannot (watch|list) resource \\"pods\\"`))))
	Eventually(unready).Should(MatchError(ContainSubstring("500")))
	Expect(controller.Probe("/healthz")).To(Equal("ok"), "a restart would not help")

	By("recovering by itself when the right is back")
	grant(role.Rules)
	Eventually(readyz).WithTimeout(2 * time.Minute).Should(Equal("ok")) // a watch backs off for up to a minute

	// The monitor's watch broke too. It must be back first, or it would miss what the controller does.
	AnnotatePod(pod, "e2e.catalogpod.dev/seen-after", "restart")
	Expect(source.Gaps()).To(BeZero())
	source.SetImage(Image("v2"))
	source.ReplacementOf(pod)
})

func withoutWatchOfPods(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	without := func(words []string, word string) []string {
		return slices.DeleteFunc(slices.Clone(words), func(other string) bool { return other == word })
	}
	var narrowed []rbacv1.PolicyRule
	for _, rule := range rules {
		if slices.Contains(rule.Resources, "pods") {
			pods := rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: []string{"pods"}, Verbs: without(rule.Verbs, "watch")}
			narrowed, rule.Resources = append(narrowed, pods), without(rule.Resources, "pods")
		}
		if len(rule.Resources) > 0 {
			narrowed = append(narrowed, rule)
		}
	}
	return narrowed
}
