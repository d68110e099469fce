//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("kubectl drain", nodes.Label, Serial, func() {
	var ns *Namespace

	BeforeEach(func() { ns = NewNamespace() })

	drainLosesNoCall := func(ctx SpecContext, source *Source, replicas int) {
		GinkgoHelper()
		Eventually(func() (any, error) {
			return Kube.PolicyV1().PodDisruptionBudgets(ns.Name).List(ctx, metav1.ListOptions{})
		}).
			Should(HaveField("Items", ConsistOf(HaveField("Status.CurrentHealthy", BeEquivalentTo(replicas)))))
		Eventually(source.Status).Should(BeRolledOut())
		node, probe := source.ServingPods()[0].Spec.NodeName, nodes.StartProbe(source)

		nodes.Drain(node)
		Eventually(source.ServingPods).Should(And(HaveLen(replicas), HaveEach(HaveField("Spec.NodeName", Not(Equal(node))))))
		probe.ExpectNoLostCall()
	}

	It("loses no call to one pod under protectFromDrain", func(ctx SpecContext) {
		ns.CreatePolicy(`defaults: {protectFromDrain: true}`)
		drainLosesNoCall(ctx, ns.CreateSource("cat", nodes.Adopted(ns, Image("v1"))), 1)
	})

	It("loses no call to two replicas", func(ctx SpecContext) {
		source := ns.CreateSource("cat", nodes.Adopted(ns, Image("v1")))
		source.AllowReplicas(2)
		source.Annotate(v1alpha1.AnnotationConfig, "replicas: 2")
		drainLosesNoCall(ctx, source, 2)
	})
})
