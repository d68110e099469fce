//go:build e2e

package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/procgroup"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = It("With only the RBAC and flags of the install file, the controller leads, "+
	"rolls out and guards its metrics", Simulated, func(ctx SpecContext) {
	const home = "catalogpod-system"
	cluster := SwitchToOwnCluster(sandbox.Options{})
	kubectl := func(args ...string) string {
		GinkgoHelper()
		output, err := cluster.Kubectl(ctx, append(args, "--namespace="+home)...)
		Expect(err).NotTo(HaveOccurred())
		return output
	}
	tokenOf := func(account string) string {
		GinkgoHelper()
		request, err := Kube.CoreV1().ServiceAccounts(home).
			CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		return request.Status.Token
	}
	kubectl("apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=deploy/install-all.yaml")
	for _, account := range []string{"reader", "stranger"} {
		kubectl("create", "serviceaccount", account)
	}
	kubectl("create", "clusterrolebinding", "reader", "--clusterrole=catalogpod-metrics-reader", "--serviceaccount="+home+":reader")

	// The sandbox runs no Deployment, so its command runs here, on loopback.
	var args []string
	argsJSON := kubectl("get", "deployment", "catalogpod", "--output=jsonpath={.spec.template.spec.containers[0].args}")
	Expect(json.Unmarshal([]byte(argsJSON), &args)).To(Succeed())
	args = slices.DeleteFunc(args[1:], func(arg string) bool { return strings.Contains(arg, "bind-address") })
	ports, err := procgroup.FreePorts(1)
	Expect(err).NotTo(HaveOccurred())
	metrics, kubeconfig := fmt.Sprint("127.0.0.1:", ports[0]), filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	account := rest.AnonymousClientConfig(Config)
	account.BearerToken = tokenOf("catalogpod")
	Expect(sandbox.WriteKubeconfig(account, kubeconfig)).To(Succeed())
	ns := NewNamespace()
	controller := StartController(append(args, "--kubeconfig="+kubeconfig, "--leader-election-namespace="+home,
		"--metrics-bind-address="+metrics, "--poll-registries=")...)

	By("rolling out an edit and a policy")
	source := ns.CreateSource("cat")
	pod := source.RolledOutPod()
	Expect(Kube.CoordinationV1().Leases(home).Get(ctx, "catalogpod", metav1.GetOptions{})).
		To(HaveField("Spec.HolderIdentity", HaveValue(Not(BeEmpty()))))
	source.SetImage(Image("v2"))
	pod = source.ReplacementOf(pod)
	policy := ns.CreatePolicy(`defaults: {protectFromDrain: true, priorityClassName: %s}`, clusterCritical)
	pod = source.ReplacementOf(pod)
	Eventually(policy.Status).Should(policyRolledOut("1 of 1"))
	Expect(ns.Objects()).To(ContainElement("PodDisruptionBudget/cat-catalogpod"))
	Eventually(source.Events).Should(HaveEvent(v1alpha1.ReasonRolledOut))

	By("serving metrics only to those who may read them")
	scrape := func(token string) (string, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+metrics+"/metrics", nil)
		if err != nil {
			return "", err
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		selfSigned := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
		response, err := selfSigned.RoundTrip(request)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return response.Status + "\n" + string(body), err
	}
	const metric = "catalogsource_ready{"
	Eventually(scrape).WithArguments(tokenOf("reader")).Should(And(HavePrefix("200"), ContainSubstring(metric)))
	Expect(scrape("")).To(And(HavePrefix("401"), Not(ContainSubstring(metric))))
	Expect(scrape(tokenOf("stranger"))).To(And(HavePrefix("403"), Not(ContainSubstring(metric))))

	By("naming the optional right that a ConfigMap source needs")
	configMap := ns.CreateSource("configmap", func(s *operatorsv1alpha1.CatalogSource) {
		s.Spec = operatorsv1alpha1.CatalogSourceSpec{SourceType: operatorsv1alpha1.SourceTypeConfigmap, ConfigMap: "bundles"}
	})
	Eventually(configMap.Status).Should(BeStalled(v1alpha1.ReasonConfigMapUnavailable, "rbac.configMapSources=true"))
	const withItsConfigMap = `{apiVersion: v1, kind: ConfigMap, metadata: {name: bundles}}
---
{apiVersion: operators.coreos.com/v1alpha1, kind: CatalogSource, metadata: {name: configmap}, ` +
		`spec: {sourceType: configmap, configMap: bundles}}`
	Expect(ns.CLIWithInput(withItsConfigMap, "plan", "-f", "-", "--controller-namespace="+home)).
		To(ExitWith(3, "rbac.configMapSources=true"))

	By("naming the one that tiers need")
	policy.Patch(`{defaults: {priorityClassName: null}, priorityTiers: {}}`)
	Eventually(policy.Status).Should(BeStalled(v1alpha1.ReasonObjectRefused, "rbac.priorityTiers=true"))
	Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonPriorityClassNotFound, policy.Name+"-medium-100"), BeServing()))
	Expect(source.Pods()).To(BeOnly(pod))

	By("never being refused for want of a right")
	controller.Stop()
	Expect(linesOf(controller.Log())).NotTo(ContainElement(ContainSubstring("system:serviceaccount:" + home + ":catalogpod")))
	Expect(Kube.CoreV1().ConfigMaps(home).Get(ctx, "catalogpod", metav1.GetOptions{})).To(HaveField("Data", Not(BeEmpty())))
})
