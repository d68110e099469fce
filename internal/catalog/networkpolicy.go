package catalog

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// labelReadsConfigMap marks the pods that need to reach the API server.
const labelReadsConfigMap = v1alpha1.KeyPrefix + "reads-configmap"

// NetworkPolicy lets calls in to all of the source's pods, replacements and checks too, and nothing out.
// One that is taken back from an earlier source of this name goes on selecting that one's pods.
func NetworkPolicy(src *source.Source) Resource {
	resource := networkPolicy(src, "-catalogpod", networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelOwner: string(src.UID)}},
		Ingress: []networkingv1.NetworkPolicyIngressRule{
			{Ports: []networkingv1.NetworkPolicyPort{port(corev1.ProtocolTCP, render.Port)}},
		},
	})
	mutate := resource.mutate
	resource.mutate = func(object Object) {
		policy := object.(*networkingv1.NetworkPolicy)
		former := formerOwners(src, policy)
		if mutate(policy); len(former) > 0 {
			policy.Spec.PodSelector = metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: v1alpha1.LabelOwner, Operator: metav1.LabelSelectorOpIn, Values: append(former, string(src.UID))},
			}}
		}
	}
	return resource
}

// egressPolicy lets the ConfigMap server out. It is a policy of its own so that, while
// a source changes kind, a pod that runs the tenant's image never shares that reach.
func egressPolicy(src *source.Source) Resource {
	return networkPolicy(src, "-catalogpod-egress", networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{
			MatchLabels: map[string]string{v1alpha1.LabelOwner: string(src.UID), labelReadsConfigMap: "true"},
		},
		Egress: toAPIServer(),
	})
}

// unpackPolicy lets OLM's bundle jobs out. OLM stops making it for a source that it
// does not serve, and takes it back unchanged if it is exactly as OLM would make it.
func unpackPolicy(src *source.Source) Resource {
	return networkPolicy(src, "-unpack-bundles", networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "operatorframework.io/bundle-unpack-ref", Operator: metav1.LabelSelectorOpExists},
			{Key: v1alpha1.LabelOLMManaged, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}},
		}},
		Egress: toAPIServer(),
	})
}

func networkPolicy(src *source.Source, suffix string, spec networkingv1.NetworkPolicySpec) Resource {
	spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress}
	return newResource(names.WithSuffix(src.Name, suffix), func(policy *networkingv1.NetworkPolicy) {
		policy.Labels[v1alpha1.LabelOLMSource] = names.Label(src.Name)
		policy.Spec = *spec.DeepCopy()
	})
}

// toAPIServer is wide open, because a NetworkPolicy cannot name the API server.
func toAPIServer() []networkingv1.NetworkPolicyEgressRule {
	var dns []networkingv1.NetworkPolicyPort
	for _, number := range []int32{53, 5353} {
		dns = append(dns, port(corev1.ProtocolTCP, number), port(corev1.ProtocolUDP, number))
	}
	return []networkingv1.NetworkPolicyEgressRule{{}, {Ports: dns}}
}

func port(protocol corev1.Protocol, number int32) networkingv1.NetworkPolicyPort {
	return networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
}
