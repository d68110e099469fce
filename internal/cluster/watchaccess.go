package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// WatchAccess notices an informer that has lost its right to list or watch. Its cache would go stale, and still count as synced.
type WatchAccess struct {
	mu     sync.Mutex
	denied map[toolscache.ListerWatcherWithContext]error
}

// Err names the RBAC permissions that are missing, if any are.
func (w *WatchAccess) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var all error
	for _, err := range w.denied {
		all = errors.Join(all, err)
	}
	return all
}

func (w *WatchAccess) newInformer(
	lister toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers,
) toolscache.SharedIndexInformer {
	inner, outer := toolscache.ToListerWatcherWithContext(lister), &toolscache.ListWatch{}
	outer.ListWithContextFunc = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		list, err := inner.ListWithContext(ctx, options)
		if err != nil { // a list that works says nothing of the watch that follows
			w.note(outer, err)
		}
		return list, err
	}
	outer.WatchFuncWithContext = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		events, err := inner.WatchWithContext(ctx, options)
		w.note(outer, err)
		return events, err
	}
	return toolscache.NewSharedIndexInformer(outer, kind, resync, indexers)
}

func (w *WatchAccess) note(informer toolscache.ListerWatcherWithContext, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err == nil:
		delete(w.denied, informer)
	case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
		if w.denied[informer] == nil {
			ctrllog.Log.Error(err, "A right is missing, so the controller is not ready")
		}
		if w.denied == nil {
			w.denied = map[toolscache.ListerWatcherWithContext]error{}
		}
		w.denied[informer] = err
	}
}
