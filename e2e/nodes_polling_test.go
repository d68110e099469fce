//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/e2e/nodes/demo"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("A polled tag", nodes.Label, func() {
	// The shortest interval is 30 s.
	const poll = 2 * time.Minute
	var (
		ns     *Namespace
		tag    string
		source *Source
	)

	BeforeEach(func() {
		ns, tag = NewNamespace(), nodes.OwnImage(Image("v1"))
		source = ns.CreateReadySource("cat", nodes.Adopted(ns, tag))
	})

	startPolling := func() { source.Patch(`{"spec": {"updateStrategy": {"registryPoll": {"interval": "30s"}}}}`) }

	It("keeps its pod until it moves, and loses no call", func() {
		first, probe := source.RolledOutPod(), nodes.StartProbe(source)
		startPolling()
		Eventually(source.PodsCreated, poll, time.Second).Should(BeNumerically(">", 1), "a check pod should start")
		Eventually(source.Pods).Should(BeOnly(first))

		nodes.MoveTag(tag, Image("v2"))
		Eventually(source.ServingPods, poll, time.Second).ShouldNot(BeOnly(first))
		source.ReplacementOf(first)
		probe.AwaitBundle(2)
		probe.ExpectNoLostCall()
	})

	It("gives a Subscription an InstallPlan, and another when it moves", func(ctx SpecContext) {
		groups := OLM.OperatorsV1().OperatorGroups(ns.Name)
		group, err := groups.Create(ctx, &operatorsv1.OperatorGroup{
			ObjectMeta: metav1.ObjectMeta{Name: "own"},
			Spec:       operatorsv1.OperatorGroupSpec{TargetNamespaces: []string{ns.Name}},
		}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		// OLM's other operator, which does not run here, would write this.
		group.Status = operatorsv1.OperatorGroupStatus{Namespaces: group.Spec.TargetNamespaces, LastUpdated: new(metav1.Now())}
		Expect(groups.UpdateStatus(ctx, group, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())

		Expect(OLM.OperatorsV1alpha1().Subscriptions(ns.Name).Create(ctx, &operatorsv1alpha1.Subscription{
			ObjectMeta: metav1.ObjectMeta{Name: demo.Package},
			Spec: &operatorsv1alpha1.SubscriptionSpec{
				CatalogSource: source.Name, CatalogSourceNamespace: ns.Name, Package: demo.Package, Channel: demo.Channel,
			},
		}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())

		plans := func() (*operatorsv1alpha1.InstallPlanList, error) {
			return OLM.OperatorsV1alpha1().InstallPlans(ns.Name).List(ctx, metav1.ListOptions{})
		}
		install := func(bundle int) OmegaMatcher {
			return HaveField("Items", ContainElement(And(
				HaveField("Spec.ClusterServiceVersionNames", ConsistOf(demo.Bundle(bundle))),
				HaveField("Status.Phase", operatorsv1alpha1.InstallPlanPhaseComplete),
			)))
		}
		Eventually(plans, poll, time.Second).Should(install(1))

		nodes.MoveTag(tag, Image("v2"))
		startPolling()
		Eventually(plans, poll, time.Second).Should(install(2))
		Expect(source.RolledOutPod().Labels).To(HaveKey(v1alpha1.LabelOwner), "the pod should be ours")
	})
})
