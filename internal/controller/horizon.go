package controller

import (
	"context"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// podHorizon tells when the cache has caught up with the pods that earlier processes made.
// Until then, each source's first rollout must begin with a list.
type podHorizon struct {
	// stores are the cache's pods: one store, or one for each namespace. They are all added before the start.
	stores []toolscache.Store
	// version is that of the cluster's pods at a moment after this process became the leader.
	version atomic.Pointer[string]
	// blind is set for good once the cache may be missing a pod.
	blind atomic.Bool
}

// follow adds an informer of pods that has not started.
func (h *podHorizon) follow(pods toolscache.SharedInformer) {
	h.stores = append(h.stores, pods.GetStore())
	_, err := pods.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(last any) {
		// One that leaves the cache undeleted has lost the label that the cache selects.
		if pod, known := last.(*corev1.Pod); !known || pod.DeletionTimestamp == nil && pod.Labels[v1alpha1.LabelOwner] != "" {
			h.blind.Store(true)
		}
	}})
	if err != nil {
		h.blind.Store(true)
	}
}

// mark must be called in the leader. It sets no version if a pod has lost the label that the cache selects.
func (h *podHorizon) mark(ctx context.Context, api client.Reader, namespaces []string) {
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	unlabelled := &client.ListOptions{Raw: &metav1.ListOptions{LabelSelector: v1alpha1.LabelOwner + "," + v1alpha1.LabelOLMManaged + "!=true"}}
	var version string
	for _, namespace := range namespaces {
		hidden := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		if err := api.List(ctx, hidden, client.InNamespace(namespace), unlabelled); err != nil || len(hidden.Items) > 0 {
			ctrl.LoggerFrom(ctx).V(1).Info("Each source's first rollout will list its pods", "hiddenPods", len(hidden.Items), "cause", err)
			return
		}
		version = hidden.ResourceVersion // of the whole cluster, whatever the namespace
	}
	h.version.Store(&version)
}

// reached turns true once each store has had a change or a bookmark since the mark. Bookmarks come every minute.
func (h *podHorizon) reached() bool {
	version := h.version.Load()
	return version != nil && !h.blind.Load() && !slices.ContainsFunc(h.stores, func(store toolscache.Store) bool {
		order, unordered := resourceversion.CompareResourceVersion(store.LastStoreSyncResourceVersion(), *version)
		return order < 0 || unordered != nil
	})
}
