package catalog

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Resource is one owned resource of a source, other than a pod.
type Resource struct {
	// Names are tried in order, until one is the source's or free.
	Names []string
	// Name is the one that the rest of a Desired counts on.
	Name string
	// Standalone is true if no other write depends on this one.
	Standalone bool
	// Optional is true if its refusal is only worth a warning.
	Optional bool

	kind reflect.Type
	// mutate sets what we need of the object, and leaves the rest to others.
	mutate func(Object)
}

// ResourceRefusal is a write of a resource that the API server turned down.
type ResourceRefusal struct {
	Message string
	At      time.Time
	// Generation is the source's. A later one is worth another try at once.
	Generation int64
}

// Refuse records that a write of the resource was turned down. The next decisions work around it.
func (s *Snapshot) Refuse(resource Resource, err error) {
	if s.Refused == nil {
		s.Refused = map[string]ResourceRefusal{}
	}
	s.Refused[resource.Key()] = ResourceRefusal{
		Message: "the " + resource.Kind() + " was refused: " + err.Error(), At: s.Now, Generation: s.Source.Generation,
	}
}

func newResource[T Object](names []string, mutate func(T)) Resource {
	return Resource{Names: names, kind: reflect.TypeFor[T]().Elem(), mutate: func(object Object) {
		object.SetLabels(with(object.GetLabels(), v1alpha1.LabelOLMManaged, "true"))
		mutate(object.(T))
	}}
}

// Resources lists all that the source may own, and that the controller may read.
func (s *Snapshot) Resources() []Resource {
	src := s.Source
	all := []Resource{
		s.service(serviceState{}), NetworkPolicy(src), unpackPolicy(src), egressPolicy(src), PodDisruptionBudget(src, nil),
		ServiceAccount(src, source.KindImage), ServiceAccount(src, source.KindConfigMap),
	}
	if s.Config.Can.ServeConfigMaps {
		all = append(all, configMapRole(src, nil), configMapRoleBinding(src, "", ""))
	}
	return all
}

// Kind is the resource's kind, such as Service.
func (r Resource) Kind() string { return r.kind.Name() }

// Key tells a source's resources apart.
func (r Resource) Key() string { return r.Kind() + "/" + r.Names[0] }

// Empty returns an object of the resource's kind, to read into.
func (r Resource) Empty() Object { return reflect.New(r.kind).Interface().(Object) }

// New returns the object to create.
func (r Resource) New(src *source.Source, name string) Object {
	object := r.Empty()
	object.SetName(name)
	object.SetNamespace(src.Namespace)
	object.SetOwnerReferences([]metav1.OwnerReference{render.Owner(src)})
	r.mutate(object)
	return object
}

// Mutated returns a copy of an object, changed as little as it must be, or nil if it needs no change.
func (r Resource) Mutated(object Object) Object {
	mutated := object.DeepCopyObject().(Object)
	r.mutate(mutated)
	if reflect.DeepEqual(object, mutated) || equality.Semantic.DeepEqual(object, mutated) { // the first is much faster
		return nil
	}
	return mutated
}

func (r Resource) withOwner(src *source.Source) Resource {
	mutate := r.mutate
	r.mutate = func(object Object) {
		object.SetOwnerReferences([]metav1.OwnerReference{render.Owner(src)})
		mutate(object)
	}
	return r
}

// neededByPods says whether a refusal of the resource pauses a rollout. That of a patch to the Service does not:
// it comes only once the new pod is Ready, so that pod would be made and dropped for ever.
func (r Resource) neededByPods(current Object) bool {
	return !r.Standalone && (r.Kind() != "Service" || current == nil)
}

// Owned returns the source's object for a resource, or an orphan that is to be taken back, or nil.
func (s *Snapshot) Owned(resource Resource) Object {
	for _, name := range resource.Names {
		if object := s.named(resource, name); object != nil && (IsOwned(s.Source, object) || isOrphan(s.Source, object)) {
			return object
		}
	}
	return nil
}

func (s *Snapshot) named(resource Resource, name string) Object {
	for _, object := range slices.Backward(s.Objects) { // a namesake from the API server outdates a cached one
		if object.GetName() == name && reflect.TypeOf(object).Elem() == resource.kind {
			return object
		}
	}
	return nil
}

// nameOf returns the name of the source's own object, or else the first that is not known to be taken.
func (s *Snapshot) nameOf(resource Resource) string {
	if object := s.Owned(resource); object != nil {
		return object.GetName()
	}
	free := slices.IndexFunc(resource.Names, func(name string) bool { return s.named(resource, name) == nil })
	return resource.Names[max(free, 0)]
}

// IsOwned says whether any owner reference names the source: OLM's are not all controller references.
func IsOwned(src *source.Source, object metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == src.UID })
}

// Owners lists the names of the CatalogSources that an object belongs to.
func Owners(object metav1.Object) []string {
	var owners []string
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == source.GroupVersionKind.Kind {
			owners = append(owners, owner.Name)
		}
	}
	return owners
}

func with(m map[string]string, key, value string) map[string]string {
	if m == nil {
		m = map[string]string{}
	}
	m[key] = value
	return m
}
