package harness

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry/reconciler"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/lib/kubernetes/pkg/util/hash"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/lib/ownerutil"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// OLMStandIn plays OLM's catalog operator for one source, a step at a time,
// with OLM's own builders wherever it exports them.
type OLMStandIn struct{ source *Source }

// AsOLM returns the source's stand-in.
func (s *Source) AsOLM() OLMStandIn { return OLMStandIn{source: s} }

// Serve makes everything that OLM makes for a new source, and returns the pod once it serves.
func (o OLMStandIn) Serve() *corev1.Pod {
	GinkgoHelper()
	pod := o.StartPod()
	service := must(Kube.CoreV1().Services(o.source.Namespace).Create(ctx, o.Service(), metav1.CreateOptions{}))
	patch := fmt.Appendf(nil, `{"status": {"registryService": %s}}`, must(json.Marshal(operatorsv1alpha1.RegistryServiceStatus{
		Protocol: "grpc", ServiceName: service.Name, ServiceNamespace: service.Namespace, Port: "50051", CreatedAt: metav1.Now(),
	})))
	must(OLM.OperatorsV1alpha1().CatalogSources(service.Namespace).
		Patch(ctx, o.source.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"))
	Eventually(o.source.ServingPods).Should(BeOnly(pod))
	return pod
}

// StartPod creates OLM's pod, after whichever of its policies and its ServiceAccount are missing.
func (o OLMStandIn) StartPod() *corev1.Pod {
	GinkgoHelper()
	source := o.stored()
	for _, policy := range []*networkingv1.NetworkPolicy{
		reconciler.DesiredGRPCServerNetworkPolicy(source, o.labels()), o.UnpackPolicy(),
	} {
		_, err := Kube.NetworkingV1().NetworkPolicies(source.Namespace).Create(ctx, policy, metav1.CreateOptions{})
		Expect(client.IgnoreAlreadyExists(err)).To(Succeed())
	}
	account := &corev1.ServiceAccount{ObjectMeta: o.objectMeta()}
	ownerutil.AddOwner(account, source, true, true)
	_, err := Kube.CoreV1().ServiceAccounts(source.Namespace).Create(ctx, account, metav1.CreateOptions{})
	Expect(client.IgnoreAlreadyExists(err)).To(Succeed())
	return o.create(o.Pod())
}

// StartPollPod creates the pod with which OLM looks for a new image.
func (o OLMStandIn) StartPollPod() *corev1.Pod {
	GinkgoHelper()
	pod := o.Pod()
	pod.Labels[reconciler.CatalogSourceLabelKey], pod.Labels[reconciler.CatalogSourceUpdateKey] = "", o.source.Name
	return o.create(pod)
}

// Service returns the Service that OLM wants.
func (o OLMStandIn) Service() *corev1.Service {
	GinkgoHelper()
	service := &corev1.Service{ObjectMeta: o.objectMeta()}
	service.Spec.Selector = o.labels()
	service.Spec.Ports = []corev1.ServicePort{{Name: "grpc", Port: 50051, TargetPort: intstr.FromInt32(50051)}}
	service.Labels[reconciler.ServiceHashLabelKey] = must(hash.DeepHashObject(&service.Spec))
	ownerutil.AddOwner(service, o.stored(), false, false)
	return service
}

// UnpackPolicy returns the NetworkPolicy that OLM wants for its bundle jobs.
func (o OLMStandIn) UnpackPolicy() *networkingv1.NetworkPolicy {
	GinkgoHelper()
	return reconciler.DesiredUnpackBundlesNetworkPolicy(o.stored())
}

// ExpectToKeepService fails unless OLM, given the source now, would leave its Service in place.
func (o OLMStandIn) ExpectToKeepService() {
	GinkgoHelper()
	wanted, service := o.Service(), o.source.Service()
	Expect(service.Name).To(Equal(wanted.Name))
	Expect(service.Labels).To(Equal(wanted.Labels))
	Expect(o.source.Status().RegistryServiceStatus).To(And(
		HaveField("ServiceName", wanted.Name), HaveField("ServiceNamespace", wanted.Namespace),
		HaveField("Port", "50051"), HaveField("Protocol", "grpc"),
	))
}

// Pod returns the pod that OLM wants.
func (o OLMStandIn) Pod() *corev1.Pod {
	GinkgoHelper()
	source := o.stored()
	pod := must(reconciler.Pod(source, "registry-server", "", "", source.Spec.Image,
		&corev1.ServiceAccount{ObjectMeta: o.objectMeta()}, o.labels(), source.Annotations, 5, 10, 1001, operatorsv1alpha1.Legacy))
	ownerutil.AddOwner(pod, source, false, true)
	return pod
}

func (o OLMStandIn) create(pod *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	return must(Kube.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{}))
}

func (o OLMStandIn) labels() map[string]string {
	return map[string]string{reconciler.CatalogSourceLabelKey: o.source.Name, v1alpha1.LabelOLMManaged: "true"}
}

func (o OLMStandIn) objectMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name: o.source.Name, Namespace: o.source.Namespace, Labels: map[string]string{v1alpha1.LabelOLMManaged: "true"},
	}
}

func (o OLMStandIn) stored() *operatorsv1alpha1.CatalogSource {
	GinkgoHelper()
	return must(OLM.OperatorsV1alpha1().CatalogSources(o.source.Namespace).Get(ctx, o.source.Name, metav1.GetOptions{}))
}
