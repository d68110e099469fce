package harness

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Every spec relies on the ledger to fail it, so the ledger must be seen to.
func TestLedger(t *testing.T) {
	owned := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Name: name, UID: types.UID(name),
			Labels:          map[string]string{v1alpha1.LabelSource: "cat", v1alpha1.LabelOwner: "source"},
			OwnerReferences: []metav1.OwnerReference{{Kind: "CatalogSource", Name: "cat", UID: "source"}},
		}
	}
	pod := func(name string, changes ...func(*corev1.Pod)) *corev1.Pod {
		pod := &corev1.Pod{ObjectMeta: owned(name)}
		for _, change := range changes {
			change(pod)
		}
		return pod
	}
	ready := func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
	terminating := func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} }
	unselected := func(pod *corev1.Pod) { delete(pod.Labels, v1alpha1.LabelSource) }
	failed := func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }
	onLostNode := func(pod *corev1.Pod) { pod.Spec.NodeName = "lost" }
	olms := func(pod *corev1.Pod) { delete(pod.Labels, v1alpha1.LabelOwner) }
	runs := func(image string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Spec.Containers = []corev1.Container{{Image: image}}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{ImageID: "catalog@" + Digest("2")}}
		}
	}
	service := func(selector map[string]string) *corev1.Service {
		return &corev1.Service{ObjectMeta: owned("service"), Spec: corev1.ServiceSpec{Selector: selector}}
	}
	policy := func(port int32) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: owned("policy"), Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelOwner: "source"}},
			Ingress: []networkingv1.NetworkPolicyIngressRule{
				{Ports: []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(port))}}},
			},
		}}
	}
	at := func(version string, object metav1.Object) metav1.Object {
		object.SetResourceVersion(version)
		return object
	}
	toB := map[string]string{"only": "b"}
	onlyB := func(pod *corev1.Pod) { delete(pod.Labels, v1alpha1.LabelSource); pod.Labels["only"] = "b" }

	const gap, shutOut = "no Ready pod", "no NetworkPolicy"
	type changes = []metav1.Object
	for name, tc := range map[string]struct {
		changes changes // after pod a serves
		want    string
	}{
		"new pod first":           {changes: changes{pod("b"), pod("b", ready), pod("a", ready, terminating)}},
		"old pod first":           {changes: changes{pod("b"), pod("a", ready, terminating), pod("b", ready)}, want: gap},
		"new pod outside Service": {changes: changes{pod("b", ready, unselected), pod("a", ready, terminating)}, want: gap},
		"two spares":              {changes: changes{pod("b"), pod("c")}, want: "3 live pods"},
		"dead pods do not count":  {changes: changes{pod("b", failed), pod("c", terminating), pod("d", onLostNode), pod("e")}},
		"selector first, heard last": {
			changes: changes{pod("b", ready, onlyB), at("2", pod("a", ready, terminating)), at("1", service(toB))},
		},
		"selector last, heard first": {
			changes: changes{pod("b", ready, onlyB), at("2", service(toB)), at("1", pod("a", ready, terminating))}, want: gap,
		},
		"other content": {changes: changes{pod("b", ready, runs("catalog:v1"))}, want: "other content in b"},
		"from a candidate": {changes: changes{pod("b", unselected, runs("catalog:v1")),
			pod("b", ready, runs("catalog:v1"))}},
		"from an undo":                {changes: changes{pod("b", ready, runs("catalog@"+Digest("2")))}},
		"policy for another port":     {changes: changes{policy(80)}, want: shutOut},
		"pod that no policy selects":  {changes: changes{pod("b", ready, olms)}, want: shutOut},
		"the same, outside a Service": {changes: changes{pod("b", ready, olms, unselected)}},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger()
			l.loseNode("lost")
			l.requireAdmission("source")
			l.put(policy(50051))
			l.put(service(map[string]string{v1alpha1.LabelSource: "cat"}))
			l.put(pod("a", ready))
			for _, change := range tc.changes {
				l.put(change)
			}
			if g := NewWithT(t); tc.want == "" {
				g.Expect(l.violations()).To(BeEmpty())
			} else {
				g.Expect(l.violations()).To(ConsistOf(ContainSubstring(tc.want)))
			}
		})
	}
}
