package controller

import (
	"context"
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/fleet"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// policyReconciler keeps a policy's status and its tiers' classes. The sources apply the policy themselves.
type policyReconciler struct {
	config    *config.Controller
	cache     *gather.Reader
	api       client.Client
	summaries *fleet.Summaries
}

// recountDelay gathers the news of many sources into one status write. A count visits
// every source, so the delay grows with the fleet to keep its share of the CPU level.
func (r *policyReconciler) recountDelay() time.Duration {
	return max(time.Second, time.Duration(r.summaries.Len())*time.Millisecond)
}

func (r *policyReconciler) watch(mgr ctrl.Manager) error {
	if !r.config.Can.ReadPolicies {
		return nil
	}
	var stale atomic.Bool
	r.summaries.Changed = func() { stale.Store(true) }
	b := ctrl.NewControllerManagedBy(mgr).Named("catalogpodpolicy").WithOptions(controllerOptions(1)).
		For(&v1alpha1.CatalogPodPolicy{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(ctrlsource.Func(func(ctx context.Context, q queue) error {
			go wait.DelayFunc(r.recountDelay).Until(ctx, true, true, func(ctx context.Context) (bool, error) { //nolint:errcheck // it ends only with ctx
				if stale.Swap(false) {
					for _, request := range r.allPolicies(ctx, nil) {
						q.Add(request)
					}
				}
				return false, nil
			})
			return nil
		}))
	if r.config.Can.ReadClasses {
		b.Watches(&schedulingv1.PriorityClass{}, handler.EnqueueRequestsFromMapFunc(r.allPolicies))
	}
	return b.Complete(r)
}

func (r *policyReconciler) allPolicies(ctx context.Context, _ client.Object) []reconcile.Request {
	policies, err := r.cache.Policies(ctx)
	logFailure(ctx, err)
	requests := make([]reconcile.Request, len(policies))
	for i := range policies {
		requests[i].Name = policies[i].Name
	}
	return requests
}

// Reconcile brings one policy's classes and status up to date.
func (r *policyReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	policy := &v1alpha1.CatalogPodPolicy{}
	if err := r.cache.Get(ctx, request.NamespacedName, policy); err != nil || policy.DeletionTimestamp != nil || !r.concerns(ctx, policy) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	classes, err := r.cache.Classes(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	count, err := r.count(ctx, policy)
	if err != nil {
		return ctrl.Result{}, err
	}

	var result ctrl.Result
	report := count.report()
	if errs := resolve.ValidatePolicy(policy, classes.DefaultValue()); len(errs) > 0 {
		report = &status.Report{Reason: v1alpha1.ReasonInvalidPolicy, Message: (&resolve.Error{Fields: errs}).Error()}
	} else if err := r.keepTiers(ctx, policy, classes, count); err != nil {
		report = &status.Report{Reason: v1alpha1.ReasonObjectRefused, Message: err.Error()}
		result.RequeueAfter = recheckDelay
	} else {
		report.Warnings = tierWarnings(policy, classes.DefaultValue())
	}
	if count.unjudged > 0 {
		return result, nil // their summaries will wake us
	}

	updated := policy.DeepCopy()
	updated.Status.Matched, updated.Status.UpToDate, updated.Status.Stalled = count.matched, count.upToDate, int32(len(count.stalled)) //nolint:gosec // a count of sources
	report.SetProgress(&updated.Status.Conditions, policy.Generation)
	if equality.Semantic.DeepEqual(policy.Status, updated.Status) {
		return result, nil
	}
	// The whole status, so that counts of zero are written too.
	patch, err := json.Marshal(map[string]any{"metadata": map[string]string{"resourceVersion": policy.ResourceVersion}, "status": updated.Status})
	if err == nil {
		err = r.api.Status().Patch(ctx, updated, client.RawPatch(types.MergePatchType, patch))
	}
	if err != nil && !apierrors.IsConflict(err) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// Once more, in case the next count is compared with a cache that lacks this write.
	return ctrl.Result{RequeueAfter: r.recountDelay()}, nil
}

// concerns leaves a policy to other controllers if it selects none of this one's namespaces.
func (r *policyReconciler) concerns(ctx context.Context, policy *v1alpha1.CatalogPodPolicy) bool {
	anySource := *policy
	anySource.Spec.Selector = nil
	selects := selection(ctx, r.cache, &anySource)
	return len(r.config.Namespaces) == 0 || slices.ContainsFunc(r.config.Namespaces, func(namespace string) bool { return selects(namespace, nil) })
}
