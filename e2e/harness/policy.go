package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Policy is a CatalogPodPolicy that lasts until the spec ends. It is written as
// YAML, so that empty and unknown fields reach the API server.
type Policy struct{ Name string }

// PolicyCounts are the numbers in a policy's status.
type PolicyCounts struct{ Matched, UpToDate, Stalled int32 }

// CreatePolicy creates a policy whose spec is formatted like fmt.Sprintf. It
// selects only this namespace, unless it has a namespaceSelector.
func (ns *Namespace) CreatePolicy(spec string, args ...any) *Policy {
	GinkgoHelper()
	return ns.createPolicy(policyObject(UniqueName("policy"), fmt.Sprintf(spec, args...)))
}

// ApplyPolicyExample creates the objects in a file of examples/policies, all confined to this namespace.
func (ns *Namespace) ApplyPolicyExample(file string) *Policy {
	GinkgoHelper()
	content := must(os.ReadFile(filepath.Join(must(sandbox.RepositoryRoot()), "examples", "policies", file)))
	var policy *Policy
	for document := range strings.SplitSeq(string(content), "\n---\n") {
		object := &unstructured.Unstructured{}
		Expect(yaml.UnmarshalStrict([]byte(document), &object.Object)).To(Succeed())
		if object.GetKind() != "CatalogPodPolicy" {
			object.SetNamespace(ns.Name)
			Expect(must(client.New(Config, client.Options{})).
				Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict))).To(Succeed())
			continue
		}
		Expect(dryRunPolicy(object)).To(Succeed())
		object.SetName(UniqueName(object.GetName()))
		unstructured.RemoveNestedField(object.Object, "spec", "namespaceSelector")
		policy = ns.createPolicy(object)
	}
	return policy
}

// DryRunPolicy returns the API server's verdict on a policy, and stores nothing.
func DryRunPolicy(name, spec string) error {
	GinkgoHelper()
	return dryRunPolicy(policyObject(name, spec))
}

func dryRunPolicy(object *unstructured.Unstructured) error {
	_, err := policyClient().Create(ctx, object, metav1.CreateOptions{
		DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict,
	})
	return err
}

func (ns *Namespace) createPolicy(object *unstructured.Unstructured) *Policy {
	GinkgoHelper()
	if _, found, _ := unstructured.NestedMap(object.Object, "spec", "namespaceSelector"); !found {
		Expect(unstructured.SetNestedField(object.Object, ns.Name,
			"spec", "namespaceSelector", "matchLabels", corev1.LabelMetadataName)).To(Succeed())
	}
	must(policyClient().Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}))
	policy := &Policy{Name: object.GetName()}
	DeferCleanup(func() {
		ns.monitor.stop() // The spec has not asked for the rollouts that follow.
		policy.Delete()
	})
	return policy
}

// Patch merges YAML, formatted like fmt.Sprintf, into the spec.
func (p *Policy) Patch(spec string, args ...any) {
	GinkgoHelper()
	patch := must(policyObject(p.Name, fmt.Sprintf(spec, args...)).MarshalJSON())
	must(policyClient().Patch(ctx, p.Name, types.MergePatchType, patch,
		metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}))
}

// Delete deletes the policy, if it is still there.
func (p *Policy) Delete() {
	GinkgoHelper()
	Expect(client.IgnoreNotFound(policyClient().Delete(ctx, p.Name, metav1.DeleteOptions{}))).To(Succeed())
}

// Stored returns the policy as it is now.
func (p *Policy) Stored() *v1alpha1.CatalogPodPolicy {
	GinkgoHelper()
	policy := &v1alpha1.CatalogPodPolicy{}
	stored := must(policyClient().Get(ctx, p.Name, metav1.GetOptions{}))
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, policy)).To(Succeed())
	return policy
}

// Status returns the policy's conditions, for HaveCondition and BeStalled.
func (p *Policy) Status() Status {
	GinkgoHelper()
	policy := p.Stored()
	status := Status{Generation: policy.Generation}
	status.Conditions = policy.Status.Conditions
	return status
}

// Counts returns the rest of the status.
func (p *Policy) Counts() PolicyCounts {
	GinkgoHelper()
	status := p.Stored().Status
	return PolicyCounts{Matched: status.Matched, UpToDate: status.UpToDate, Stalled: status.Stalled}
}

// Classes returns the values of the PriorityClasses that the policy owns or owned, by name.
func (p *Policy) Classes() map[string]int32 {
	GinkgoHelper()
	values := map[string]int32{}
	for _, class := range must(Kube.SchedulingV1().PriorityClasses().List(ctx, metav1.ListOptions{})).Items {
		if owner := metav1.GetControllerOf(&class); owner != nil && owner.Name == p.Name {
			values[class.Name] = class.Value
		}
	}
	return values
}

func policyObject(name, spec string) *unstructured.Unstructured {
	GinkgoHelper()
	var fields map[string]any
	Expect(yaml.UnmarshalStrict([]byte(spec), &fields)).To(Succeed())
	object := &unstructured.Unstructured{Object: map[string]any{"spec": fields}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("CatalogPodPolicy"))
	object.SetName(name)
	return object
}

func policyClient() dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(Config).Resource(v1alpha1.GroupVersion.WithResource("catalogpodpolicies"))
}
