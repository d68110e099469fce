// Package preview says what some files would bring about, and changes nothing.
package preview

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/manifest"
	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// noUID stands in for the UID of a source that is not stored.
const noUID = "00000000-0000-0000-0000-000000000000"

// Objects returns what a controller with default flags would make for the sources, in a cluster
// that has only what the files have. kubernetes is needed only for an image template.
func Objects(set *manifest.Set, kubernetes *version.Version) ([]client.Object, error) {
	controller, scheme := config.Default(), gather.Scheme()
	var all []client.Object
	for _, written := range set.Sources {
		src, invalid := source.Decode(written.Object)
		if src.Kind == source.KindAddress {
			continue
		}
		if kubernetes == nil && src.Content.HasVariables() {
			return nil, written.From.Errorf(src.ImageField.String(), "the image depends on the version of Kubernetes: give --kube-version")
		}
		src.UID = noUID
		facts := &gather.Facts{ConfigMap: &metav1.ObjectMeta{}, Cluster: resolve.Cluster{KubernetesVersion: kubernetes, GlobalNamespace: controller.GlobalNamespace}}
		set.Suppose(src, facts)
		settings, problem := facts.Resolve(src, invalid)
		if problem != nil {
			return nil, written.From.Errorf("", "%s (only the policies in the files count)", problem.Message)
		}
		all = append(all, objectsOf(src, settings, names.ServiceOn(kubernetes, src.Name)[0], controller.Render)...)
	}
	for _, object := range all {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return nil, fmt.Errorf("naming the kind of %s: %w", object.GetName(), err)
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
	}
	return all, nil
}

func objectsOf(src *source.Source, settings *resolve.Settings, service string, options render.Options) []client.Object {
	account := first(src, objects.Account(src, src.Kind))
	all := []client.Object{first(src, objects.NetworkPolicy(src)), account}
	if src.Delegated {
		all = append(all, first(src, objects.UnpackPolicy(src)))
	}
	if src.Kind == source.KindConfigMap {
		role := first(src, objects.Role(src, []string{settings.Pod.ConfigMap}))
		all = append(all, role, first(src, objects.RoleBinding(src, role.Name, account.Name)), first(src, objects.EgressPolicy(src)))
	}
	all = append(all, objects.Service(src, objects.ServiceState{}).New(src, service))
	if settings.Replicas > 1 || settings.DrainProtected() {
		all = append(all, first(src, objects.Budget(src, objects.BudgetState{Replicas: settings.Replicas})))
	}
	rendered := render.Pod(src, &settings.Pod, account.Name, options)
	for i := range settings.Replicas {
		all = append(all, pod(src, rendered, settings, i+1))
	}
	return all
}

func first[T client.Object](src *source.Source, piece objects.Piece[T]) T {
	return piece.New(src, piece.Names[0])
}

func pod(src *source.Source, rendered *corev1.Pod, settings *resolve.Settings, number int) *corev1.Pod {
	return objects.Pod(src, rendered, settings, plan.Creation{Hash: rendered.Labels[v1alpha1.LabelHash], Stamp: plan.Stamp{Number: number}})
}
