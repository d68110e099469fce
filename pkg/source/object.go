package source

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersionKind identifies CatalogSource.
var GroupVersionKind = schema.GroupVersionKind{Group: "operators.coreos.com", Version: "v1alpha1", Kind: "CatalogSource"}

// Object is a CatalogSource whose spec and status are still JSON.
//
// OLM's Go type fails or panics on some sources that its CRD admits, and one
// such source would stop an informer for the whole cluster. It also drops
// empty lists and maps when it encodes. Object does neither.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   json.RawMessage `json:"spec,omitempty"`
	Status json.RawMessage `json:"status,omitempty"`
}

// ObjectList is a list of CatalogSources.
type ObjectList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []Object `json:"items"`
}

// AddToScheme registers Object as the Go type of CatalogSource.
// A scheme can hold this type or OLM's, not both.
func AddToScheme(scheme *runtime.Scheme) error {
	version := GroupVersionKind.GroupVersion()
	scheme.AddKnownTypeWithName(GroupVersionKind, &Object{})
	scheme.AddKnownTypeWithName(version.WithKind(GroupVersionKind.Kind+"List"), &ObjectList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// DeepCopy returns a copy that shares nothing with o.
func (o *Object) DeepCopy() *Object {
	return &Object{
		TypeMeta: o.TypeMeta, ObjectMeta: *o.ObjectMeta.DeepCopy(), Spec: slices.Clone(o.Spec), Status: slices.Clone(o.Status),
	}
}

// DeepCopyObject implements runtime.Object.
func (o *Object) DeepCopyObject() runtime.Object { return o.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *ObjectList) DeepCopyObject() runtime.Object {
	list := &ObjectList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]Object, len(l.Items))}
	for i := range l.Items {
		list.Items[i] = *l.Items[i].DeepCopy()
	}
	return list
}
