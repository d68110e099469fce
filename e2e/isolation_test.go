//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/crds"
	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Nobody else is harmed by", Simulated, func() {
	It("a stored policy whose weight does not fit its type", func(ctx SpecContext) {
		Expect(DryRunPolicy("policy", `weight: 9999999999`)).To(MatchError(ContainSubstring("weight")))
		cluster, unbounded := SwitchToOwnCluster(sandbox.Options{}), filepath.Join(GinkgoT().TempDir(), "crd.yaml")
		Expect(os.WriteFile(unbounded, regexp.MustCompile(`(?m)^ *(maximum|format): (2147483647|int32)\n`).
			ReplaceAll([]byte(crds.CatalogPodPolicy), nil), 0o600)).To(Succeed())
		Expect(cluster.Kubectl(ctx, "replace", "--validate=false", "--filename="+unbounded)).Error().To(Succeed())
		Eventually(DryRunPolicy).WithArguments("policy", `weight: 9999999999`).Should(Succeed())

		ns := NewNamespace()
		controller := ns.StartController()
		odd := ns.CreatePolicy(`{weight: 9999999999, selector: {matchLabels: {no: such}}}`)
		Eventually(odd.Status).Should(BeStalled(v1alpha1.ReasonInvalidPolicy, "spec.weight"))
		ns.CreatePolicy(`allowedPriorityClasses: []`)
		controller.Restart()
		source := ns.CreateReadySource("cat")
		source.PatchPodConfig(`{"priorityClassName": "system-node-critical"}`)
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonPriorityClassNotAllowed))
	})

	It("a node that evicts each new pod, also across a restart", func() {
		ns := NewNamespace()
		ns.AddNode(NodeTaint("evicts", corev1.TaintEffectNoExecute))
		controller, config := ns.StartController(), ns.OnOwnNodes()
		config.Tolerations = append(config.Tolerations, corev1.Toleration{
			Key: "evicts", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(0)),
		})
		began, source := time.Now(), ns.CreateSource("cat", WithPodConfig(config))
		source.AllowGaps()
		for _, pods := range []int{2, 3, 4} { // after 0, 5 and 10 s
			Eventually(source.PodsCreated).Should(BeNumerically(">=", pods))
			Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonPodFailed, "keep ending early", "DeletionByTaintManager"))
			controller.Restart()
		}
		Expect(time.Since(began)).To(BeNumerically(">", 13*time.Second))
		source.PatchPodConfig(`{"nodeSelector": null, "tolerations": null}`)
		source.RolledOutPod()
	})

	It("a pod webhook that hangs in a namespace of many sources", func(ctx SpecContext) {
		hanging, other := NewNamespace(), NewNamespace()
		hanging.AwaitDefaultServiceAccount()
		stop, err := sandbox.HangPodCreates(ctx, Kube, hanging.Name)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(stop)
		for i := range 40 {
			hanging.CreateSource(fmt.Sprint("cat-", i))
		}
		hanging.StartController("--namespaces=" + other.Name)
		Eventually(hanging.Objects).Should(ContainElement(HavePrefix("Service/")))
		other.CreateReadySource("cat")
		services := slices.DeleteFunc(hanging.Objects(), func(object string) bool { return !strings.HasPrefix(object, "Service/") })
		Expect(len(services)).To(BeNumerically("<", 40), "it should not have waited until each of the others had timed out")
	})

	It("deleted sources that leave pods in a rollout", func(ctx SpecContext) {
		ns := NewNamespace()
		controller := ns.StartController("--max-fleet-rollouts=1")
		gone := ns.CreateReadySource("gone")
		gone.HoldNewPods()
		gone.AwaitReconcile()
		policy := ns.CreatePolicy(`defaults: {memoryTarget: 64Mi}`)
		pod := gone.HeldPod()
		setFinalizers := func(list string) error {
			_, err := Kube.CoreV1().Pods(ns.Name).
				Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"metadata": {"finalizers": `+list+`}}`), metav1.PatchOptions{})
			return err
		}
		Expect(setFinalizers(`["example.com/stuck"]`)).To(Succeed())
		gone.Delete()
		Eventually(gone.Pods).Should(BeEmpty())
		controller.Restart()
		other := ns.CreateSource("other")
		old := other.RolledOutPod()
		policy.Patch(`defaults: {memoryTarget: 65Mi}`)
		other.ReplacementOf(old)
		Expect(setFinalizers("null")).To(Succeed())
	})

	DescribeTable("an annotation that a pod may not have", func(key, value string) {
		ns := NewNamespace()
		ns.StartController()
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()
		source.Annotate(key, value)
		Eventually(source.Status).Should(beReadyAndSay("pods do not get the annotation " + key))
		source.AllowGaps()
		DeletePod(pod)
		source.ReplacementOf(pod)
	}, Entry("a deletion cost", corev1.PodDeletionCost, "high"), Entry("a huge one", "note", strings.Repeat("x", 262_100)))

	It("a leader that is paused between its list and its delete", func() {
		ns, proxy := NewNamespace(), StartFaultProxy()
		controller := ns.StartController(proxy.Flag)
		source := ns.CreateSource("cat")
		old := source.RolledOutPod()
		source.HoldNewPods()
		source.SetImage(Image("v2"))
		next := source.HeldPod()
		Eventually(source.Status).Should(BeRollingOut())

		paused := proxy.AfterWrites(1, func() { controller.Signal(syscall.SIGSTOP) }) // it records the new pod, and would then delete
		LetPodStart(next)
		Eventually(paused).Should(BeClosed())
		DeletePod(next)
		Consistently(source.ServingPods, 11*time.Second, time.Second).Should(BeOnly(old))
		controller.Signal(syscall.SIGCONT)
		source.HeldPod()
		Expect(source.ServingPods()).To(BeOnly(old))
	})
})
