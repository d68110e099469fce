package controller

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// ownedKinds are what any source may own, and configMapKinds what a ConfigMap source owns besides.
func ownedKinds() []client.Object {
	return []client.Object{&corev1.Pod{}, &corev1.Service{}, &corev1.ServiceAccount{}, &networkingv1.NetworkPolicy{}, &policyv1.PodDisruptionBudget{}}
}

func configMapKinds() []client.Object { return []client.Object{&rbacv1.Role{}, &rbacv1.RoleBinding{}} }

// cacheOptions keep memory in step with the number of sources, not with the size of the cluster.
func cacheOptions(namespaces []string, informers informerFactory) cache.Options {
	options := cache.Options{
		ByObject:                     map[client.Object]cache.ByObject{},
		NewInformer:                  informers.new,
		DefaultTransform:             slim,
		DefaultUnsafeDisableDeepCopy: new(true), // whatever writes copies first
	}
	for _, kind := range slices.Concat(ownedKinds(), configMapKinds()) {
		options.ByObject[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{v1alpha1.LabelOLMManaged: "true"})}
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range namespaces {
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	return options
}

// slim drops what nothing reads. Writes are patches, so they cannot lose it.
func slim(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	switch object := cached.(type) {
	case *corev1.Pod:
		observe.SlimPod(object)
	case *corev1.Node:
		observe.SlimNode(object)
	case *source.Object:
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation)
	case *corev1.Namespace:
		object.Annotations = nil
	case *metav1.PartialObjectMetadata: // a ConfigMap, whose annotations may repeat its body
		object.Annotations, object.Labels, object.OwnerReferences = nil, nil, nil
	}
	return cached, nil
}

const (
	// indexOwner finds pods by the name of their source.
	indexOwner = "owner"
	// indexStray finds pods that belong to no source, by the source whose Service selects them.
	indexStray = "stray"
	// indexNode finds pods by the nodes that they run on or keep off.
	indexNode = "node"
	// indexConfigMap finds sources by the ConfigMap that they serve.
	indexConfigMap = "configMap"
	// indexTroubled finds, under "true", the nodes that are lost or draining.
	indexTroubled = "troubled"
)

func strayOf(pod client.Object) []string {
	if name := pod.GetLabels()[v1alpha1.LabelSource]; name != "" && len(objects.Owners(pod)) == 0 {
		return []string{name}
	}
	return nil
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &corev1.Pod{}, indexOwner, func(pod client.Object) []string { return objects.Owners(pod) }),
		indexer.IndexField(ctx, &corev1.Pod{}, indexStray, strayOf),
		indexer.IndexField(ctx, &corev1.Pod{}, indexNode, func(object client.Object) []string {
			pod := object.(*corev1.Pod)
			return append(observe.Stamp(pod).Avoids, pod.Spec.NodeName)
		}),
		indexer.IndexField(ctx, &source.Object{}, indexConfigMap, func(object client.Object) []string {
			// Only the spec: the annotations do not name the ConfigMap, and are slower to decode.
			if src, _ := source.Decode(&source.Object{Spec: object.(*source.Object).Spec}); src.Kind == source.KindConfigMap {
				return []string{src.Content.ConfigMap}
			}
			return nil
		}),
		indexer.IndexField(ctx, &corev1.Node{}, indexTroubled, func(node client.Object) []string {
			if observe.Node(node.(*corev1.Node)) == observe.NodeHealthy {
				return nil
			}
			return []string{"true"}
		}),
	)
}
