//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/procgroup"
	"github.com/catalogpod/catalogpod/hack/sandbox"
)

var _ = Describe("The controller process", func() {
	It("answers probes, exports metrics, logs JSON and exits cleanly on SIGTERM", func() {
		ns := NewNamespace()
		controller := ns.StartController("--log-format=json")
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()

		Expect(controller.Probe("/healthz")).To(Equal("ok"))
		Expect(controller.Probe("/readyz")).To(Equal("ok"))
		Eventually(controller.Metrics).Should(MatchRegexp(`(?m)^catalogsource_ready\{name="cat",namespace=%q\} 1$`, ns.Name))

		controller.Stop()
		Expect(source.ServingPods()).To(BeOnly(pod))
		Expect(linesOf(controller.Log())).To(HaveEach(Satisfy(func(line string) bool { return json.Valid([]byte(line)) })))
	})

	It("hands over to the standby when the leader stops", func(ctx SpecContext) {
		ns := NewNamespace()
		holder := func(g Gomega) string {
			leases, err := Kube.CoordinationV1().Leases(ns.Name).List(ctx, metav1.ListOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(leases.Items).To(ConsistOf(HaveField("Spec.HolderIdentity", HaveValue(Not(BeEmpty())))))
			return *leases.Items[0].Spec.HolderIdentity
		}
		flags := []string{"--leader-elect", "--leader-election-namespace=" + ns.Name}
		leader := ns.StartController(flags...)
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()
		first := holder(Default)

		standby := ns.StartController(flags...)
		started := time.Now()
		Eventually(func() (*coordinationv1.Lease, error) {
			return Kube.CoordinationV1().Leases(ns.Name).Get(ctx, "catalogpod", metav1.GetOptions{})
		}).Should(HaveField("Spec.RenewTime.Time", BeTemporally(">", started)))
		source.AwaitReconcile()
		Expect(holder(Default)).To(Equal(first))
		Expect(standby.Metrics()).NotTo(ContainSubstring("catalogsource_ready{"), "a standby should reconcile nothing")

		leader.Stop()
		Eventually(holder).ShouldNot(Equal(first))
		source.SetImage(Image("v2"))
		source.ReplacementOf(pod)
		Expect(source.PodsCreated()).To(Equal(2))
	})

	It("serves only the namespaces that it is given", func() {
		one, two, other := NewNamespace(), NewNamespace(), NewNamespace()
		ignored := other.CreateSource("cat")
		StartController("--namespaces=" + one.Name + "," + two.Name)

		one.CreateReadySource("cat")
		two.CreateReadySource("cat")
		Expect(other.Objects()).To(BeEmpty())
		Expect(ignored.Status().Conditions).To(BeEmpty())
	})

	It("serves every namespace by default", Serial, func() {
		StartController()
		for range 2 {
			source := NewNamespace().CreateSource("cat")
			old := source.RolledOutPod()
			source.SetImage(Image("v2"))
			Expect(source.ReplacementOf(old).Spec.Containers).To(ContainElement(HaveField("Image", Image("v2"))))
		}
	})

	It("prints its version", func() {
		process := Run("version", "--client")
		Expect(ExitCodeOf(process)).To(BeZero())
		Expect(linesOf(process.Log())).To(ConsistOf(Not(BeEmpty())))
	})

	Describe("fails with one line", func() {
		failureWith := func(kubeconfig string) []string {
			GinkgoHelper()
			process := Run("controller", "--kubeconfig="+kubeconfig, "--poll-registries=",
				"--health-probe-bind-address=0", "--metrics-bind-address=0")
			Expect(ExitCodeOf(process)).To(BeNumerically(">", 0))
			return linesOf(process.Log())
		}

		It("when the cluster is unreachable", func() {
			closed, err := procgroup.FreePorts(1)
			Expect(err).NotTo(HaveOccurred())
			address := fmt.Sprint("127.0.0.1:", closed[0])
			kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
			Expect(sandbox.WriteKubeconfig(&rest.Config{Host: "https://" + address}, kubeconfig)).To(Succeed())

			Expect(failureWith(kubeconfig)).To(ConsistOf(ContainSubstring(address)))
		})

		It("when the CatalogSource CRD is missing", Simulated, func(ctx SpecContext) {
			bare, err := sandbox.Start(ctx, sandbox.Options{WithoutCRDs: true})
			Expect(err).NotTo(HaveOccurred())
			DeferCleanup(bare.Stop)

			Expect(failureWith(bare.Kubeconfig())).To(ConsistOf(MatchRegexp(`(?i)catalogsource`)))
		})
	})
})

func linesOf(output string) []string { return strings.Split(strings.TrimSpace(output), "\n") }
