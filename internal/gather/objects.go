package gather

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Scheme knows Kubernetes' kinds, ours, and CatalogSource as source.Object.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme, source.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// Owned returns the object that the source has for this piece, or nil.
func Owned[T client.Object](ctx context.Context, reader client.Reader, src *source.Source, piece objects.Piece[T]) (T, error) {
	var none T
	for _, name := range piece.Names {
		object := piece.Blank()
		err := reader.Get(ctx, client.ObjectKey{Namespace: src.Namespace, Name: name}, object)
		if client.IgnoreNotFound(err) != nil {
			return none, err
		}
		if err == nil && objects.Owned(src, object) {
			return object, nil
		}
	}
	return none, nil
}

// Pods lists the source's pods among those that the options select: the ones that we made, and the ones that OLM did.
func Pods(ctx context.Context, reader client.Reader, src *source.Source, options ...client.ListOption) (ours, olms []*corev1.Pod, err error) {
	var list corev1.PodList
	if err := reader.List(ctx, &list, append(options, client.InNamespace(src.Namespace))...); err != nil {
		return nil, nil, err
	}
	for i := range list.Items {
		switch pod := &list.Items[i]; {
		case !objects.Owned(src, pod):
		case observe.Ours(pod):
			ours = append(ours, pod)
		case observe.OLMs(pod):
			olms = append(olms, pod)
		}
	}
	return ours, olms, nil
}

// OLMPods lists the pods that OLM has made for the source, to serve it or to poll.
func OLMPods(ctx context.Context, reader client.Reader, src *source.Source) ([]*corev1.Pod, error) {
	var all []*corev1.Pod
	for _, label := range []string{v1alpha1.LabelOLMSource, observe.LabelOLMPoll} {
		_, pods, err := Pods(ctx, reader, src, client.MatchingLabels{label: names.Label(src.Name)})
		if err != nil {
			return nil, fmt.Errorf("listing OLM's pods: %w", err)
		}
		all = append(all, pods...)
	}
	return all, nil
}
