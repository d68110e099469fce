package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/fleet"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/metrics"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/poll"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// sourceReconciler holds what all sources share.
type sourceReconciler struct {
	config *config.Controller
	// cache may be stale, and what it returns must not be changed. api is the API server itself.
	cache      *gather.Reader
	api        client.Client
	events     events.EventRecorder
	registries *poll.Registries
	summaries  *fleet.Summaries
	metrics    *metrics.Metrics
	memories   memories
	horizon    *podHorizon

	startReports *rate.Limiter

	// These are set as the watches start.
	lifetime        context.Context
	wake            func(client.ObjectKey)
	turns           *fleet.Turns
	watchConfigMaps func() error

	turnsResumed sync.Once
}

// pass is one reconcile of one source.
type pass struct {
	*sourceReconciler
	memory *memory
	now    time.Time
	key    client.ObjectKey

	object  *source.Object
	src     *source.Source
	invalid field.ErrorList
	facts   *gather.Facts
	// pods are those that we made, and olmPods those that OLM did.
	pods, olmPods []*corev1.Pod
	// caughtUp is true if they were read from a cache that had seen all that earlier processes did.
	caughtUp bool

	// status starts as the stored one, and is written once, at the end.
	status *olm.CatalogSourceStatus
	// refused is the first of the source's objects that the API server turned down.
	refused *plan.Problem
	// classes are the PriorityClasses that the source needs.
	classes []string
	// needsTurn keeps the source's fleet turn, or its place in the queue, beyond this pass.
	needsTurn bool
	wakeAt    time.Time
}

// errStale ends a pass that was overtaken by a change.
var errStale = errors.New("the cache is behind")

// Reconcile brings one source a step closer to what it asks for.
func (r *sourceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	r.turnsResumed.Do(func() { r.resumeTurns(ctx) })

	p := &pass{sourceReconciler: r, key: request.NamespacedName, now: time.Now(), object: &source.Object{}}
	if err := r.cache.Get(ctx, p.key, p.object); apierrors.IsNotFound(err) {
		r.forget(p.key) // the garbage collector does the rest
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	p.memory = r.memories.of(p.object)
	if wait := p.memory.writes.wait(ctx, r.cache, p.now); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	// Our last status may have reached the cache only after the source was read. Its event brings another pass.
	if latest := (&source.Object{}); r.cache.Get(ctx, p.key, latest) == nil && latest.ResourceVersion != p.object.ResourceVersion {
		return ctrl.Result{}, nil
	}

	switch err := p.run(ctx); {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctrl.Result{}, nil // the process is stopping
	case errors.Is(err, errStale), apierrors.IsConflict(err), apierrors.IsNotFound(err), errors.Is(err, rollout.ErrNameTaken):
		ctrl.LoggerFrom(ctx).V(1).Info("Overtaken by a change", "cause", err.Error())
		return ctrl.Result{RequeueAfter: p.fail(ctx, err)}, nil
	case err != nil:
		p.fail(ctx, err)
		return ctrl.Result{}, err
	}
	p.memory.failingSince = time.Time{}
	if p.wakeAt.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(time.Until(p.wakeAt), time.Millisecond)}, nil
}

func (p *pass) run(ctx context.Context) error {
	p.src, p.invalid = source.Decode(p.object)
	if p.object.DeletionTimestamp != nil {
		p.forget(p.key)
		return p.removeBudget(ctx) // a finalizer can keep it from the garbage collector, and nobody would lift it
	}
	if err := p.gather(ctx); err != nil {
		return err
	}
	report, err := p.act(ctx)
	if err != nil {
		return err
	}
	if !p.needsTurn {
		p.turns.Return(p.key)
	}
	return p.report(ctx, report)
}

func (p *pass) gather(ctx context.Context) (err error) {
	p.status, _ = status.Of(p.object)
	p.caughtUp = p.horizon.reached()
	if p.pods, p.olmPods, err = gather.Pods(ctx, p.cache, p.src, client.MatchingFields{indexOwner: p.src.Name}); err != nil {
		return err
	}
	if p.src.Kind == source.KindConfigMap && p.config.Can.ServeConfigMaps {
		if err := p.watchConfigMaps(); err != nil {
			return err
		}
	}
	if p.facts, err = p.cache.Facts(ctx, p.src); err != nil {
		return err
	}
	if p.facts.KubernetesVersion != nil {
		p.wakeBy(p.now.Add(config.VersionTTL))
	}
	return nil
}

// act returns how the source stands afterwards, or nil if that is not for us to say.
func (p *pass) act(ctx context.Context) (*status.Report, error) {
	switch {
	case p.facts.Namespace.DeletionTimestamp != nil:
		return nil, nil // nothing can be created, and everything is about to go
	case !p.config.Manages(p.src):
		return p.handBack(ctx)
	case p.src.Kind == source.KindAddress:
		return p.leaveToAddress(ctx)
	}
	if report, err := p.standDownIfContested(ctx); report != nil || err != nil {
		return report, err
	}
	return p.serve(ctx)
}

func (r *sourceReconciler) forget(key client.ObjectKey) {
	r.memories.forget(key)
	r.turns.Return(key)
	r.summaries.Set(key, nil)
}

// wakeBy asks for another pass no later than t, unless t is zero.
func (p *pass) wakeBy(t time.Time) {
	if !t.IsZero() && (p.wakeAt.IsZero() || t.Before(p.wakeAt)) {
		p.wakeAt = t
	}
}
