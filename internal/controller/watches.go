package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/catalogpod/catalogpod/internal/fleet"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

const (
	workers          = 16
	reconcileTimeout = time.Minute
	// maxRetryDelay bounds the wait for a cure that no watch announces.
	maxRetryDelay = 30 * time.Second
	// recheckDelay is that wait where the cause is known, and no back-off applies.
	recheckDelay = 10 * time.Second
)

func controllerOptions(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   reconcileTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, maxRetryDelay),
	}
}

// watch wakes a source whenever something that it depends on changes.
func (r *sourceReconciler) watch(ctx context.Context, mgr ctrl.Manager) error {
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("catalogsource").WithOptions(controllerOptions(workers)).
		WatchesRawSource(ctrlsource.Func(func(ctx context.Context, q queue) error {
			r.lifetime, r.wake = ctx, func(key client.ObjectKey) { q.Add(reconcile.Request{NamespacedName: key}) }
			r.turns = fleet.NewTurns(r.config.MaxFleetRollouts, r.wake)
			go r.horizon.mark(ctx, r.api, r.config.Namespaces)
			return nil
		}))
	// Asked for now, the caches fill together and before the election, so that a new leader starts at once.
	for _, w := range r.watches() {
		informer, err := mgr.GetCache().GetInformer(ctx, w.kind)
		if err != nil {
			return err
		}
		b.WatchesRawSource(&ctrlsource.Informer{Informer: informer, Handler: w.handler, Predicates: w.only})
	}

	built, err := b.Build(r)
	// Most clusters have many ConfigMaps and no source that reads one.
	r.watchConfigMaps = sync.OnceValue(func() error {
		return built.Watch(ctrlsource.Kind[client.Object](mgr.GetCache(), gather.ConfigMapMetadata(), handler.EnqueueRequestsFromMapFunc(r.sourcesOfConfigMap)))
	})
	return err
}

type kindWatch struct {
	kind    client.Object
	handler handler.EventHandler
	only    []predicate.Predicate
}

func (r *sourceReconciler) watches() []kindWatch {
	var watches []kindWatch
	add := func(kind client.Object, handler handler.EventHandler, only ...predicate.Predicate) {
		watches = append(watches, kindWatch{kind, handler, only})
	}
	sources := &sourceEvents{}
	add(&source.Object{}, sources)
	add(&corev1.Node{}, sources.promptly(r.sourcesOnNode), nodeStateChanged())
	add(&corev1.Namespace{}, inBackground(r.sourcesInNamespace), namespaceChanged())

	owned := ownedKinds()
	if r.config.Can.ServeConfigMaps {
		owned = append(owned, configMapKinds()...)
	}
	for _, kind := range owned {
		add(kind, gatherPodSteps(sources.promptly(owners)))
	}
	if r.config.Can.ReadPolicies {
		add(&v1alpha1.CatalogPodPolicy{}, inBackground(r.sourcesUnderPolicy), predicate.GenerationChangedPredicate{})
	}
	if r.config.Can.ReadClasses {
		add(&schedulingv1.PriorityClass{}, inBackground(r.sourcesOfClass))
	}
	return watches
}

func nodeStateChanged() predicate.Funcs {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return observe.Node(e.ObjectOld.(*corev1.Node)) != observe.Node(e.ObjectNew.(*corev1.Node))
	}}
}

func namespaceChanged() predicate.Funcs {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels())
	}}
}

func owners(_ context.Context, object client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, name := range append(objects.Owners(object), strayOf(object)...) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
	}
	return requests
}

func (r *sourceReconciler) sourcesOnNode(ctx context.Context, node client.Object) []reconcile.Request {
	var pods corev1.PodList
	logFailure(ctx, r.cache.List(ctx, &pods, client.MatchingFields{indexNode: node.GetName()}))
	var requests []reconcile.Request
	for i := range pods.Items {
		requests = append(requests, owners(ctx, &pods.Items[i])...)
	}
	return requests
}

func (r *sourceReconciler) sourcesInNamespace(ctx context.Context, namespace client.Object) []reconcile.Request {
	if !r.config.Watches(namespace.GetName()) {
		return nil
	}
	return r.sourcesWhere(ctx, namespace.GetName(), func(*source.Object) bool { return true })
}

func (r *sourceReconciler) sourcesUnderPolicy(ctx context.Context, object client.Object) []reconcile.Request {
	policy := *object.(*v1alpha1.CatalogPodPolicy)
	if policy.Spec.AllowedPriorityClasses != nil {
		policy.Spec.Selector = nil // that list binds whole namespaces
	}
	selects := selection(ctx, r.cache, &policy)
	return r.sourcesWhere(ctx, "", func(src *source.Object) bool { return selects(src.Namespace, src.Labels) })
}

func (r *sourceReconciler) sourcesOfClass(ctx context.Context, object client.Object) []reconcile.Request {
	class, summaries := object.(*schedulingv1.PriorityClass), r.summaries.All()
	return r.sourcesWhere(ctx, "", func(src *source.Object) bool {
		summary := summaries[client.ObjectKeyFromObject(src)]
		return summary == nil || slices.Contains(summary.Classes, class.Name) || summary.Reason == v1alpha1.ReasonInvalidPolicy ||
			class.GlobalDefault && (slices.Contains(summary.Classes, "") || len(summary.Policies) > 0) // tiers start from the default
	})
}

func (r *sourceReconciler) sourcesOfConfigMap(ctx context.Context, configMap client.Object) []reconcile.Request {
	var sources source.ObjectList
	logFailure(ctx, r.cache.List(ctx, &sources, client.InNamespace(configMap.GetNamespace()), client.MatchingFields{indexConfigMap: configMap.GetName()}))
	return requestsFor(sources.Items)
}

func (r *sourceReconciler) sourcesWhere(ctx context.Context, namespace string, affected func(*source.Object) bool) []reconcile.Request {
	var sources source.ObjectList
	logFailure(ctx, r.cache.List(ctx, &sources, client.InNamespace(namespace)))
	return requestsFor(slices.DeleteFunc(sources.Items, func(src source.Object) bool { return !affected(&src) }))
}

func requestsFor(sources []source.Object) []reconcile.Request {
	requests := make([]reconcile.Request, len(sources))
	for i := range sources {
		requests[i] = requestFor(&sources[i])
	}
	return requests
}

// selection returns a test of whether the policy selects a source. It looks each namespace up once.
func selection(ctx context.Context, cache client.Reader, policy *v1alpha1.CatalogPodPolicy) func(namespace string, sourceLabels map[string]string) bool {
	policies, labelsOf := []v1alpha1.CatalogPodPolicy{*policy}, map[string]map[string]string{}
	return func(name string, sourceLabels map[string]string) bool {
		if _, known := labelsOf[name]; !known {
			var namespace corev1.Namespace
			logFailure(ctx, client.IgnoreNotFound(cache.Get(ctx, client.ObjectKey{Name: name}, &namespace)))
			labelsOf[name] = namespace.Labels
		}
		return len(resolve.Selecting(policies, labelsOf[name], sourceLabels)) > 0
	}
}

// logFailure is for reads of the cache that have nobody to return an error to. They fail only as the process ends.
func logFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Could not read the cache")
	}
}
