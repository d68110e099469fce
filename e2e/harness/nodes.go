package harness

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/catalogpod/catalogpod/hack/sandbox"
)

// PoolKey is the key of the label, and of the NoSchedule taint, that reserve
// a node for one namespace. Their value is the namespace's name.
const PoolKey = "e2e.catalogpod.dev/pool"

// AddNode adds a simulated node to the namespace's own pool until the spec
// ends, and returns its name. The pool's taint keeps other specs' pods away.
func (ns *Namespace) AddNode(changes ...func(*corev1.Node)) string {
	GinkgoHelper()
	node := sandbox.NewNode(UniqueName(ns.Name))
	node.Labels[PoolKey] = ns.Name
	node.Spec.Taints = []corev1.Taint{{Key: PoolKey, Value: ns.Name, Effect: corev1.TaintEffectNoSchedule}}
	for _, change := range changes {
		change(node)
	}
	nodes := Kube.CoreV1().Nodes()
	must(nodes.Create(ctx, node, metav1.CreateOptions{}))
	DeferCleanup(func() {
		ns.monitor.stop() // What becomes of pods without a node is not the controller's doing.
		Expect(nodes.Delete(ctx, node.Name, metav1.DeleteOptions{})).To(Succeed())
	})
	Eventually(func() []corev1.Taint { return must(nodes.Get(ctx, node.Name, metav1.GetOptions{})).Spec.Taints }).
		ShouldNot(ContainElement(HaveField("Key", corev1.TaintNodeNotReady)))
	return node.Name
}

// OnOwnNodes returns the settings that put a pod on a node from AddNode.
func (ns *Namespace) OnOwnNodes() operatorsv1alpha1.GrpcPodConfig {
	return operatorsv1alpha1.GrpcPodConfig{
		NodeSelector: map[string]string{PoolKey: ns.Name},
		Tolerations:  []corev1.Toleration{{Key: PoolKey, Value: ns.Name, Effect: corev1.TaintEffectNoSchedule}},
	}
}

// LoseNode silences the kubelet of a node from AddNode.
func (ns *Namespace) LoseNode(name string) {
	GinkgoHelper()
	ns.ExpectToLoseNode(name)
	Expect(sandbox.LoseNode(ctx, Kube, name)).To(Succeed())
}

// ExpectToLoseNode has the monitor count the node's pods as live no longer.
func (ns *Namespace) ExpectToLoseNode(name string) { ns.monitor.ledger.loseNode(name) }

// EditNode changes a node from AddNode.
func EditNode(name string, change func(*corev1.Node)) {
	GinkgoHelper()
	nodes := Kube.CoreV1().Nodes()
	Expect(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node := must(nodes.Get(ctx, name, metav1.GetOptions{}))
		change(node)
		_, err := nodes.Update(ctx, node, metav1.UpdateOptions{})
		return err
	})).To(Succeed())
}

// NodeTaint adds a taint, for AddNode or EditNode.
func NodeTaint(key string, effect corev1.TaintEffect) func(*corev1.Node) {
	return func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	}
}

// NodeCordoned cordons or uncordons, for AddNode or EditNode.
func NodeCordoned(cordoned bool) func(*corev1.Node) {
	return func(node *corev1.Node) { node.Spec.Unschedulable = cordoned }
}

// UntaintedNode returns a node that takes any pod.
func UntaintedNode() *corev1.Node {
	GinkgoHelper()
	nodes := must(Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})).Items
	i := slices.IndexFunc(nodes, func(node corev1.Node) bool { return len(node.Spec.Taints) == 0 })
	Expect(i).NotTo(Equal(-1), "the cluster needs a node without taints")
	return &nodes[i]
}

// LabelNode labels a node until the spec ends. Make the key with UniqueName.
func LabelNode(name, key, value string) {
	GinkgoHelper()
	patch := func(jsonValue string) error {
		body := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %s}}}`, key, jsonValue)
		_, err := Kube.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		return err
	}
	Expect(patch(fmt.Sprintf("%q", value))).To(Succeed())
	DeferCleanup(patch, "null")
}
