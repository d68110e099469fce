package harness

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// EnforcePodSecurity sets the namespace's Pod Security level, and waits until admission knows whether it is restricted.
func (ns *Namespace) EnforcePodSecurity(level string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": %q}}}`, level)
	Expect(Kube.CoreV1().RESTClient().Patch(types.MergePatchType).Resource("namespaces").Name(ns.Name).Body(patch).
		WarningHandler(rest.NoWarnings{}). // about the pods that are there already
		Do(ctx).Error()).To(Succeed())
	if level == "restricted" {
		Eventually(func() error {
			_, err := AdmitPod(ns.Name, "")
			return err
		}).Should(MatchError(ContainSubstring("violates PodSecurity")))
	} else {
		Eventually(AdmitPod).WithArguments(ns.Name, "").ShouldNot(BeNil())
	}
}

// DenyWrites has admission refuse an operation on a resource, quoting the object's UID, until undo is called.
// probe must try that operation as a dry run.
func (ns *Namespace) DenyWrites(operation admissionv1.OperationType, resource string, probe func() error) (undo func()) {
	GinkgoHelper()
	named := metav1.ObjectMeta{Name: UniqueName(ns.Name)}
	admission := Kube.AdmissionregistrationV1()
	must(admission.ValidatingAdmissionPolicies().Create(ctx, &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: ns.matching(operation, resource),
			Validations:      []admissionv1.Validation{{Expression: "false", MessageExpression: `"denied for " + object.metadata.uid`}},
		},
	}, metav1.CreateOptions{}))
	deleteAfterSpec(admission.ValidatingAdmissionPolicies().Delete, named.Name)
	must(admission.ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: named, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: named.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}, metav1.CreateOptions{}))
	deleteAfterSpec(admission.ValidatingAdmissionPolicyBindings().Delete, named.Name)

	Eventually(probe).Should(MatchError(ContainSubstring("denied for")), "admission should pick up the policy")
	return func() {
		Expect(admission.ValidatingAdmissionPolicyBindings().Delete(ctx, named.Name, metav1.DeleteOptions{})).To(Succeed())
	}
}

func (ns *Namespace) matching(operation admissionv1.OperationType, resource string) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: ns.Name}},
		ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{operation},
			Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}}},
	}
}

// MutateNewPods has admission apply a JSON patch, written in CEL, to the namespace's new pods until the spec ends.
func (ns *Namespace) MutateNewPods(patch string) {
	GinkgoHelper()
	const mark = "mutated"
	named := metav1.ObjectMeta{Name: ns.Name}
	admission := Kube.AdmissionregistrationV1()
	jsonPatch := func(expression string) admissionv1.Mutation {
		return admissionv1.Mutation{
			PatchType: admissionv1.PatchTypeJSONPatch, JSONPatch: &admissionv1.JSONPatch{Expression: expression},
		}
	}
	must(admission.MutatingAdmissionPolicies().Create(ctx, &admissionv1.MutatingAdmissionPolicy{
		ObjectMeta: named, Spec: admissionv1.MutatingAdmissionPolicySpec{
			MatchConstraints:   ns.matching(admissionv1.Create, "pods"),
			ReinvocationPolicy: admissionv1.NeverReinvocationPolicy,
			Mutations: []admissionv1.Mutation{
				jsonPatch(patch), jsonPatch(`[JSONPatch{op: "add", path: "/spec/hostname", value: "` + mark + `"}]`),
			},
		},
	}, metav1.CreateOptions{}))
	deleteAfterSpec(admission.MutatingAdmissionPolicies().Delete, ns.Name)
	must(admission.MutatingAdmissionPolicyBindings().Create(ctx, &admissionv1.MutatingAdmissionPolicyBinding{
		ObjectMeta: named, Spec: admissionv1.MutatingAdmissionPolicyBindingSpec{PolicyName: ns.Name},
	}, metav1.CreateOptions{}))
	deleteAfterSpec(admission.MutatingAdmissionPolicyBindings().Delete, ns.Name)

	Eventually(func() (*corev1.Pod, error) {
		return Kube.CoreV1().Pods(ns.Name).Create(ctx, BystanderPod("probe"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}).Should(HaveField("Spec.Hostname", mark), "admission should pick up the policy")
}

// BystanderPod returns a pod that has nothing to do with any source.
func BystanderPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: Image("v1")}}},
	}
}

// PutCatalogConfigMap creates an empty catalog in a ConfigMap, or gives it a new version, and returns it.
func (ns *Namespace) PutCatalogConfigMap(name string) *corev1.ConfigMap {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q},
		"data": {"customResourceDefinitions": "[]", "clusterServiceVersions": "[]", "packages": "[] # %s"}}`,
		name, UniqueName("version"))
	return must(Kube.CoreV1().ConfigMaps(ns.Name).
		Patch(ctx, name, types.ApplyPatchType, patch, metav1.PatchOptions{FieldManager: "e2e"}))
}

// ServedFromConfigMap makes a source of type configmap.
func ServedFromConfigMap(name string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) {
		source.Spec.SourceType, source.Spec.Image, source.Spec.ConfigMap = operatorsv1alpha1.SourceTypeConfigmap, "", name
	}
}

// ServedAtAddress makes a source that someone else serves.
func ServedAtAddress(address string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) { source.Spec.Image, source.Spec.Address = "", address }
}

// WithSpecSecrets sets spec.secrets.
func WithSpecSecrets(names ...string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) { source.Spec.Secrets = names }
}

// GiveAccountPullSecret makes this the only pull secret of a ServiceAccount.
func (ns *Namespace) GiveAccountPullSecret(account, secret string) {
	GinkgoHelper()
	patch := fmt.Appendf(nil, `{"imagePullSecrets": [{"name": %q}]}`, secret)
	must(Kube.CoreV1().ServiceAccounts(ns.Name).Patch(ctx, account, types.MergePatchType, patch, metav1.PatchOptions{}))
}

// PodOtherThan waits until the source has exactly one pod besides these, Ready or not, and returns it.
func (s *Source) PodOtherThan(known ...*corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	var others []*corev1.Pod
	Eventually(func() []string {
		others = slices.DeleteFunc(s.Pods(), func(pod *corev1.Pod) bool {
			return slices.ContainsFunc(known, func(k *corev1.Pod) bool { return k.UID == pod.UID })
		})
		return NamesOf(others)
	}).Should(HaveLen(1), "source %s should have one pod besides %v", s.Name, NamesOf(known))
	return others[0]
}

// AnnotateAndAwait sets an annotation and waits until the controller has seen it, for a
// spec whose next change is to another object and could otherwise be seen first.
func (s *Source) AnnotateAndAwait(key, value string) {
	GinkgoHelper()
	s.Annotate(key, value)
	s.AwaitReconcile()
}
