package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LabelSimulated is "true" on the nodes whose kubelet kwok plays.
const LabelSimulated = keyPrefix + "simulated"

// NewNode returns a roomy node that turns Ready once it is created. It has no
// address, so that nothing can try to dial it.
func NewNode(name string) *corev1.Node {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("1k"),
		corev1.ResourceMemory: resource.MustParse("4Ti"),
		corev1.ResourcePods:   resource.MustParse("20k"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			LabelSimulated:         "true",
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity.DeepCopy()},
	}
}

func (s *Sandbox) addDefaultNodes(ctx context.Context) error {
	infra := NewNode("infra-1")
	infra.Labels["role"] = "infra"
	infra.Spec.Taints = []corev1.Taint{{Key: "role", Value: "infra", Effect: corev1.TaintEffectNoSchedule}}

	for _, node := range []*corev1.Node{NewNode("worker-1"), NewNode("worker-2"), infra} {
		if _, err := s.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return s.await(ctx, "the nodes", func(ctx context.Context) error {
		nodes, err := s.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, node := range nodes.Items {
			if hasTaint(&node, corev1.TaintNodeNotReady) {
				return fmt.Errorf("%s is not ready", node.Name)
			}
		}
		return nil
	})
}

// LoseNode does at once what a cluster does when a kubelet has been silent for
// too long: the node turns Unknown and unreachable, and its pods not Ready.
// From then on none of its pods starts or finishes terminating.
func LoseNode(ctx context.Context, cluster kubernetes.Interface, name string) error {
	nodes := cluster.CoreV1().Nodes()
	now := time.Now().UTC().Format(time.RFC3339)
	silenced := fmt.Appendf(nil, `{"metadata": {"labels": {%q: null}}, "status": {"conditions": [{
		"type": "Ready", "status": "Unknown", "lastTransitionTime": %q,
		"reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}]}}`, LabelSimulated, now)
	if _, err := nodes.PatchStatus(ctx, name, silenced); err != nil {
		return err
	}
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		return err == nil && hasTaint(node, corev1.TaintNodeUnreachable), err
	}); err != nil {
		return fmt.Errorf("waiting for %s to be tainted: %w", name, err)
	}

	// The node controller marks pods only if it was the one to notice the silence.
	pods, err := cluster.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + name})
	if err != nil {
		return err
	}
	notReady := fmt.Appendf(nil, `{"status": {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": %q}]}}`, now)
	var errs []error
	for _, pod := range pods.Items {
		_, err := cluster.CoreV1().Pods(pod.Namespace).
			Patch(ctx, pod.Name, types.StrategicMergePatchType, notReady, metav1.PatchOptions{}, "status")
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return errors.Join(errs...)
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}
