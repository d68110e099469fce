package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/onsi/ginkgo/v2"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/catalogpod/catalogpod/e2e/harness"
)

// RecordWrites returns a function that lists the source as it is now, and after each later write.
func RecordWrites(source *harness.Source) func() []*unstructured.Unstructured {
	ginkgo.GinkgoHelper()
	var writes list[*unstructured.Unstructured]
	first := source.Raw()
	writes.add(first)
	onWritesSince(first, writes.add)
	return writes.get
}

// StandInForMarketplace reverts every change to the source's spec and annotations until the spec ends, as OpenShift's
// marketplace operator does to its default sources. It returns a function that lists the changes that it has reverted.
func StandInForMarketplace(source *harness.Source) func() []string {
	ginkgo.GinkgoHelper()
	guarded := func(object *unstructured.Unstructured) string {
		return fmt.Sprintf(`[{"op": "add", "path": "/spec", "value": %s}, {"op": "add", "path": "/metadata/annotations", "value": %s}]`,
			must(json.Marshal(object.Object["spec"])), must(json.Marshal(object.GetAnnotations())))
	}
	original := source.Raw()
	revert := guarded(original)

	var reverted list[string]
	last := revert
	onWritesSince(original, func(object *unstructured.Unstructured) {
		// A status written before the revert lands shows the same change again.
		if now := guarded(object); now != last {
			if last = now; now != revert {
				must(sourcesIn(source.Namespace).Patch(ctx, source.Name, types.JSONPatchType, []byte(revert), metav1.PatchOptions{}))
				reverted.add(now)
			}
		}
	})
	return reverted.get
}

// onWritesSince calls handle, in a goroutine, with every later version of a source until the spec ends.
func onWritesSince(source *unstructured.Unstructured, handle func(*unstructured.Unstructured)) {
	ginkgo.GinkgoHelper()
	watching, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	ginkgo.DeferCleanup(func() {
		cancel()
		running.Wait()
	})
	events := must(sourcesIn(source.GetNamespace()).Watch(watching, metav1.ListOptions{
		FieldSelector: "metadata.name=" + source.GetName(), ResourceVersion: source.GetResourceVersion(),
	}))
	running.Go(func() {
		defer ginkgo.GinkgoRecover()
		for event := range events.ResultChan() {
			if event.Type == watch.Modified {
				handle(event.Object.(*unstructured.Unstructured))
			}
		}
		if watching.Err() == nil {
			ginkgo.Fail("the watch of the source ended early, so a write could go unseen")
		}
	})
}

func sourcesIn(namespace string) dynamic.ResourceInterface {
	sources := operatorsv1alpha1.SchemeGroupVersion.WithResource("catalogsources")
	return dynamic.NewForConfigOrDie(harness.Config).Resource(sources).Namespace(namespace)
}

// list is a slice that goroutines may share.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) get() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}
