//go:build e2e

package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("The status", Simulated, func() {
	var ns *Namespace
	BeforeEach(func() { ns = NewNamespace() })

	It("shows the start of each of many rollouts", func() {
		ns.StartController()
		sources, _ := createRolledOutSources(ns, 30)
		held, slow, bad, last := sources[:28], sources[27], sources[28], sources[29]
		for _, source := range held {
			source.HoldNewPods()
			source.SetImage(Image("v2"))
		}
		bad.SetImage(MissingImage())
		for _, source := range held {
			source.HeldPod()
		}

		// In place of a deadline: the reconciles that made those pods end before a later edit has rolled out.
		old := last.RolledOutPod()
		last.SetImage(Image("v2"))
		last.ReplacementOf(old)
		for _, source := range held {
			Expect(source.Status()).To(And(BeServing(), BeRollingOut()), source.Name)
			Eventually(source.Events).Should(HaveEvent(v1alpha1.ReasonRollingOut, Image("v2")), source.Name)
		}

		By("showing the end of all but the slow one and the bad one")
		quick := held[:len(held)-1]
		for _, source := range quick {
			LetPodStart(source.HeldPod())
		}
		for _, source := range quick {
			Eventually(source.Events).Should(HaveEvent(v1alpha1.ReasonRolledOut, Image("v2")), source.Name)
		}
		Eventually(bad.Status).Should(And(BeServing(), BeStalled(v1alpha1.ReasonImagePullBackOff)))
		Expect(slow.Status()).To(And(BeServing(), BeRollingOut()))
		for _, source := range sources {
			Expect(source.Events()).NotTo(ContainElement(HaveField("Message", ContainSubstring("(rollout: "))), source.Name)
		}
	})

	It("is not Serving while the Service selects other pods and may not be patched", func(ctx SpecContext) {
		controller := ns.StartController()
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()
		changeSelector := func(dryRun ...string) error {
			_, err := Kube.CoreV1().Services(ns.Name).Patch(ctx, "cat", types.MergePatchType,
				[]byte(`{"spec": {"selector": {"extra": "label"}}}`), metav1.PatchOptions{DryRun: dryRun})
			return err
		}

		controller.Stop() // or it would mend the selector first
		source.AllowGaps()
		Expect(changeSelector()).To(Succeed())
		allow := ns.DenyWrites(admissionv1.Update, "services", func() error { return changeSelector(metav1.DryRunAll) })
		controller.Start()
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonObjectRefused, "Service", "denied for"))
		Expect(source.Status()).To(haveNoReadyPod())

		allow()
		Expect(source.RolledOutPod().UID).To(Equal(pod.UID))
	})

	It("is not Serving while a deletion in the foreground waits for a finalizer", func(ctx SpecContext) {
		const finalizer = "e2e.catalogpod.dev/keep"
		ns.StartController()
		source := ns.CreateReadySource("cat")

		source.DeleteBehindFinalizer(finalizer)
		Eventually(source.Status).Should(beUnreadyButNotStalled(v1alpha1.ReasonDeleting, finalizer))
		// Our objects do not block their owner's deletion, so the garbage collector may leave any of them until it is gone.
		now, all := metav1.DeleteOptions{}, metav1.ListOptions{}
		Expect([]error{
			client.IgnoreNotFound(Kube.CoreV1().Services(ns.Name).Delete(ctx, "cat", now)),
			client.IgnoreNotFound(Kube.CoreV1().ServiceAccounts(ns.Name).Delete(ctx, "cat", now)),
			Kube.CoreV1().Pods(ns.Name).DeleteCollection(ctx, now, all),
			Kube.NetworkingV1().NetworkPolicies(ns.Name).DeleteCollection(ctx, now, all),
		}).To(HaveEach(Succeed()))
		Eventually(ns.Objects).Should(BeEmpty())
		Eventually(source.Status).Should(And(haveNoReadyPod(), beUnreadyButNotStalled(v1alpha1.ReasonDeleting, finalizer)))
		Expect(source.PodsCreated()).To(Equal(1))
	})

	It("of an invalid policy does not wait for its many sources", func() {
		const field = "spec.defaults.memoryTarget"
		proxy := StartFaultProxy()
		ns.StartController(proxy.Flag)
		policy := ns.CreatePolicy(`defaults: {memoryTarget: 64Mi}`)
		sources, _ := createRolledOutSources(ns, 40) // more than twice the workers

		proxy.Inject(func(request ProxiedRequest) APIFault {
			if request.IsWrite() && strings.Contains(request.Path, "/catalogsources/") {
				return Unanswered
			}
			return NoAPIFault
		})
		policy.Patch(`defaults: {memoryTarget: 500m}`)
		Eventually(policy.Status).Should(BeStalled(v1alpha1.ReasonInvalidPolicy, field))
		Eventually(proxy.Writes).WithArguments(Unanswered).Should(BeNumerically(">", 0), "the sources should be held up")

		proxy.Inject(nil)
		for _, source := range sources {
			Eventually(source.Status).Should(And(BeServing(), BeStalled(v1alpha1.ReasonInvalidPolicy, policy.Name, field)), source.Name)
		}
	})

	Describe("cuts and cleans", func() {
		const escape = "\x1b[2J\nab "
		expectCleanText := func(source *Source) {
			GinkgoHelper()
			status := source.Status()
			Expect(testutil.CheckStatus(status.Generation, &status.CatalogSourceStatus)).To(BeEmpty())
		}

		// With a pod, a message takes another way to the status than with none.
		DescribeTable("what an error quotes", func(field, patch, value string) {
			served, unserved := ns.CreateSource("served"), ns.CreateSource("unserved")
			unserved.Patch(patch, toJSON(value))
			ns.StartController()
			served.RolledOutPod()
			served.Patch(patch, toJSON(value))

			for _, source := range []*Source{served, unserved} {
				Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonInvalidSpec, field), source.Name)
				Expect(source.Status().Reason).To(Equal(operatorsv1alpha1.CatalogSourceSpecInvalidError))
				Expect(source.Status().Message).To(ContainSubstring(field))
				expectCleanText(source)
			}
		},
			Entry("200 KB with escapes", "spec.sourceType", `{"spec": {"sourceType": %s}}`, strings.Repeat(escape, 25_000)),
			Entry("a key, which it does not escape", "spec.grpcPodConfig.nodeSelector",
				`{"spec": {"grpcPodConfig": {"nodeSelector": {%s: "a"}}}}`, escape),
		)

		It("an address of 900 KB", func() {
			ns.StartController()
			source := ns.CreateSource("cat", ServedAtAddress("catalog.test\x1b"+strings.Repeat("a", 900_000)+":50051"))

			Eventually(source.Status).Should(HaveCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonExternalAddress))
			Expect(source.Status().GRPCConnectionState).To(HaveField("Address", HavePrefix("catalog.test")))
			expectCleanText(source)
		})
	})
})

func haveNoReadyPod() OmegaMatcher {
	return HaveCondition(v1alpha1.ConditionServing, metav1.ConditionFalse, v1alpha1.ReasonNoReadyPod)
}

func beUnreadyButNotStalled(reason v1alpha1.Reason, words ...string) OmegaMatcher {
	return And(
		HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, words...),
		HaveCondition(v1alpha1.ConditionStalled, metav1.ConditionFalse, reason),
	)
}
