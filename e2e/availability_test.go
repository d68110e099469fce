//go:build e2e

package e2e

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Availability", Simulated, func() {
	var ns *Namespace
	BeforeEach(func() { ns = NewNamespace() })

	const budgetName = "cat-catalogpod"
	budget := func(ctx context.Context) (*policyv1.PodDisruptionBudget, error) {
		return Kube.PolicyV1().PodDisruptionBudgets(ns.Name).Get(ctx, budgetName, metav1.GetOptions{})
	}
	// keeps matches a PodDisruptionBudget as the disruption controller sees it.
	keeps := func(desired, healthy int32) OmegaMatcher {
		return And(HaveField("Status.DesiredHealthy", desired), HaveField("Status.CurrentHealthy", healthy))
	}
	evict := func(ctx context.Context, pod *corev1.Pod) error {
		eviction := &policyv1.Eviction{
			TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
		}
		return Kube.CoreV1().RESTClient().Post().Namespace(ns.Name).Resource("pods").Name(pod.Name).SubResource("eviction").
			MaxRetries(0).Body(eviction).Do(ctx).Error()
	}
	refusedByBudget := MatchError(ContainSubstring("disruption budget"))
	nodesOf := func(pods []*corev1.Pod) (nodes []string) {
		for _, pod := range pods {
			nodes = append(nodes, pod.Spec.NodeName)
		}
		return nodes
	}
	// onAnyOwnNode tolerates every taint, so that only the controller keeps a pod off a node.
	onAnyOwnNode := func() Option {
		config := ns.OnOwnNodes()
		config.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		return WithPodConfig(config)
	}

	It("replicas are spread over nodes, rolled one at a time, scaled and given a PodDisruptionBudget", func(ctx SpecContext) {
		nodes := []string{ns.AddNode(), ns.AddNode(), ns.AddNode()}
		ns.StartController()
		source := ns.CreateSource("cat", WithPodConfig(ns.OnOwnNodes()))
		first := source.RolledOutPod()
		Expect(ns.Objects()).NotTo(ContainElement("PodDisruptionBudget/" + budgetName))

		source.AllowReplicas(3)
		source.Annotate(v1alpha1.AnnotationConfig, "replicas: 3")
		pods := source.RolledOutPods(3)
		Expect(pods).To(ContainElement(HaveField("UID", first.UID)), "scaling replaces nothing")
		Expect(nodesOf(pods)).To(ConsistOf(nodes))
		Eventually(budget).WithArguments(ctx).Should(keeps(2, 3))

		By("rolling out")
		instants := ns.RecordInstants()
		source.SetImage(Image("v2"))
		pods = source.RolledOutPods(3)
		Expect(pods).To(HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", BeImage(Image("v2")))))))
		Expect(nodesOf(pods)).To(ConsistOf(nodes))

		By("stalling on a bad edit, and undoing it")
		source.SetImage(MissingImage())
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonImagePullBackOff))
		source.SetImage(Image("v2"))
		Expect(NamesOf(source.RolledOutPods(3))).To(Equal(NamesOf(pods)))
		for _, instant := range instants() {
			Expect(len(instant.ReadyPods("cat"))).To(BeNumerically(">=", 3))
		}

		By("letting evictions take one pod at a time")
		source.HoldNewPods()
		source.AwaitReconcile()
		Eventually(evict).WithArguments(ctx, pods[0]).Should(Succeed())
		Expect(evict(ctx, pods[1])).To(refusedByBudget)
		LetPodStart(source.HeldPod())
		Eventually(evict).WithArguments(ctx, pods[1]).Should(Succeed())
		LetPodStart(source.HeldPod())

		By("scaling to the most, and back to one")
		source.AllowReplicas(5)
		source.Patch(`{"metadata": {"annotations": {%q: "replicas: 5", %q: null}}}`,
			v1alpha1.AnnotationConfig, sandbox.AnnotationStartDelay)
		pods = source.RolledOutPods(5)
		Eventually(budget).WithArguments(ctx).Should(keeps(4, 5))
		source.Annotate(v1alpha1.AnnotationConfig, "replicas: 1")
		Expect(NamesOf(pods)).To(ContainElement(source.RolledOutPod().Name))
		Eventually(ns.Objects).ShouldNot(ContainElement("PodDisruptionBudget/" + budgetName))
	})

	DescribeTable("protectFromDrain holds an eviction until the replacement is Ready on another node",
		func(ctx SpecContext, drain func(*corev1.Node)) {
			draining := ns.AddNode()
			ns.CreatePolicy(`defaults: {protectFromDrain: true}`)
			ns.CreatePolicy(`{weight: 1, selector: {matchLabels: {unprotected: "yes"}}, defaults: {protectFromDrain: false}}`)
			ns.StartController()
			source := ns.CreateSource("cat", onAnyOwnNode())
			unprotected := ns.CreateSource("unprotected", onAnyOwnNode(), withSourceLabel("unprotected"))
			old, staying := source.RolledOutPod(), unprotected.RolledOutPod()
			Eventually(budget).WithArguments(ctx).Should(keeps(1, 1))
			Expect(evict(ctx, old)).To(refusedByBudget)

			source.HoldNewPods()
			source.AwaitReconcile()
			EditNode(draining, drain)
			Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonUnschedulable), BeServing()))
			other := ns.AddNode()
			next := source.HeldPod()
			Expect(next.Spec.NodeName).To(Equal(other))
			Expect(evict(ctx, old)).To(refusedByBudget)

			LetPodStart(next)
			Expect(source.ReplacementOf(old).UID).To(Equal(next.UID))
			Eventually(budget).WithArguments(ctx).Should(keeps(1, 1))

			By("leaving an unprotected pod to the drain, and keeping its replacement off the node too")
			Expect(unprotected.Pods()).To(BeOnly(staying))
			unprotected.AllowGaps()
			Expect(evict(ctx, staying)).To(Succeed())
			replacement := unprotected.ReplacementOf(staying)
			Expect(replacement.Spec.NodeName).To(Equal(other))
			Expect(toJSON(replacement.Spec.Affinity)).To(ContainSubstring(draining))
		},
		Entry("from a cordoned node", NodeCordoned(true)),
		Entry("from a node that cluster-autoscaler marks", NodeTaint("ToBeDeletedByClusterAutoscaler", corev1.TaintEffectNoSchedule)),
		Entry("from a node that Karpenter marks", NodeTaint("karpenter.sh/disrupted", corev1.TaintEffectNoSchedule)),
	)

	It("the example's two replicas both leave a draining node, and two serve throughout", func() {
		draining := ns.AddNode()
		ns.StartController()
		source := ns.CreateReadySource("cat", WithPodConfig(ns.OnOwnNodes()))
		source.AllowReplicas(2)
		ns.ApplyPolicyExample("availability.yaml")
		source.RolledOutPods(2)
		others := []string{ns.AddNode(), ns.AddNode()}

		instants := ns.RecordInstants()
		EditNode(draining, NodeCordoned(true))
		Eventually(source.Pods).Should(WithTransform(nodesOf, And(HaveLen(2), HaveEach(BeElementOf(others)))))
		source.RolledOutPods(2)
		for _, instant := range instants() {
			Expect(len(instant.ReadyPods("cat"))).To(BeNumerically(">=", 2))
		}
	})

	DescribeTable("a PodDisruptionBudget is lifted after --max-drain-wait, so that a drain finishes",
		func(ctx SpecContext, defaults string, replicas int, restart bool) {
			const wait = 5 * time.Second
			node := ns.AddNode()
			controller := ns.StartController("--max-drain-wait=" + wait.String())
			source := ns.CreateReadySource("cat", WithPodConfig(ns.OnOwnNodes()))
			source.AllowReplicas(replicas)
			ns.CreatePolicy(`defaults: %s`, defaults)
			pods := source.RolledOutPods(replicas)
			Eventually(budget).WithArguments(ctx).Should(keeps(1, int32(replicas)))

			source.AllowGaps()
			cordoned := time.Now()
			EditNode(node, NodeCordoned(true))
			if restart {
				Eventually(budget).WithArguments(ctx).Should(HaveField("Annotations", Not(BeEmpty())))
				controller.Kill()
				before, err := budget(ctx)
				Expect(err).NotTo(HaveOccurred())
				controller.Start()
				Eventually(budget).WithArguments(ctx).
					Should(And(keeps(0, 1), HaveField("Annotations", before.Annotations)), "the wait should not start again")
			}
			if replicas > 1 {
				Consistently(budget, wait+time.Second).WithArguments(ctx).Should(keeps(1, 2))
			}
			for i, pod := range pods {
				if i > 0 {
					cordoned = time.Now()
				}
				Eventually(evict).WithArguments(ctx, pod).Should(Succeed())
			}
			Expect(time.Since(cordoned)).To(BeNumerically(">=", wait-time.Second), "the wait should start when the budget first blocks")

			By("protecting the pods again afterwards")
			EditNode(node, NodeCordoned(false))
			source.RolledOutPods(replicas)
			Eventually(budget).WithArguments(ctx).Should(And(keeps(1, int32(replicas)), HaveField("Annotations", BeEmpty())))
		},
		Entry("for a protected pod, across a restart", `{protectFromDrain: true}`, 1, true),
		Entry("for two replicas", `{replicas: 2}`, 2, false),
	)
})
