package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// cheapPagesSince is the first version whose API server answers paged lists from its memory, and not from etcd.
var cheapPagesSince = version.MajorMinor(1, 34)

// The objects of some kinds are so much larger than what we keep that their pages set the peak of memory.
const pageSize, bulkyPageSize = 250, 50

// informerFactory makes the cache's informers.
type informerFactory struct {
	// paged fills a cache sooner than a streamed list would, and with less memory than a whole one.
	paged   bool
	horizon *podHorizon
}

func (f informerFactory) new(lister toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if f.paged {
		lister = pagedLister{inPages(toolscache.ToListerWatcherWithContext(lister), pageSizeOf(kind))}
	}
	informer := toolscache.NewSharedIndexInformer(lister, kind, resync, indexers)
	if _, pods := kind.(*corev1.Pod); pods {
		f.horizon.follow(informer)
	}
	return informer
}

func pageSizeOf(kind runtime.Object) int64 {
	switch kind.(type) {
	case *corev1.Node, *metav1.PartialObjectMetadata:
		return bulkyPageSize
	default:
		return pageSize
	}
}

// inPages slims each page as it comes. It joins them itself, because an informer
// whose first list was short asks for every later one whole.
func inPages(lister toolscache.ListerWatcherWithContext, size int64) *toolscache.ListWatch {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := lister.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			_, err := slim(item)
			return err
		})
	})
	return &toolscache.ListWatch{
		WatchFuncWithContext: lister.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.Limit, options.ResourceVersion = size, "" // the API server ignores the limit under "0"
			list, _, err := pages.ListWithAlloc(ctx, options)
			return list, err
		},
	}
}

type pagedLister struct{ *toolscache.ListWatch }

// IsWatchListSemanticsUnSupported keeps the informer from streaming the list instead.
func (pagedLister) IsWatchListSemanticsUnSupported() bool { return true }
