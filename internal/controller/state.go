package controller

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/rollout"
)

// state is what one reconcile of a source leaves for the next. It only saves
// requests and time: every promise holds when a restart loses it.
type state struct {
	uid          types.UID
	memory       catalog.Memory
	expectations expectations
	damper       catalog.Damper
	// answer brings a registry's answer, while one is awaited: whether the tag is known to be unchanged.
	answer chan bool
	check  *check

	failingSince, unreadySince time.Time
}

// recall gives a snapshot its memory, unless that was of an earlier source of the same name.
func (s *state) recall(snapshot *catalog.Snapshot) {
	if s.uid != snapshot.Source.UID {
		*s = state{uid: snapshot.Source.UID}
	}
	snapshot.Memory = s.memory
}

// failure returns nil for no error.
func (s *state) failure(err error, now time.Time) *catalog.Failure {
	if err == nil {
		return nil
	}
	return &catalog.Failure{Err: err, Since: cmp.Or(s.failingSince, now)}
}

// requeue asks for the next reconcile that no watch would bring: at wakeAt unless that is zero, or after a back-off.
func (s *state) requeue(ctx context.Context, err error, wakeAt, now time.Time) (ctrl.Result, error) {
	if err == nil {
		if s.failingSince = (time.Time{}); wakeAt.IsZero() {
			return ctrl.Result{}, nil
		}
		return ctrl.Result{RequeueAfter: max(wakeAt.Sub(now), time.Millisecond)}, nil
	}
	switch s.failingSince = cmp.Or(s.failingSince, now); {
	case errors.Is(ctx.Err(), context.Canceled): // the process is stopping
		return ctrl.Result{}, nil
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), errors.Is(err, rollout.ErrNameTaken), errors.Is(err, errNotCollected),
		errors.Is(err, errCacheFilling):
		ctrl.LoggerFrom(ctx).V(1).Info("Overtaken by a change", "cause", err.Error())
		return ctrl.Result{RequeueAfter: min(max(now.Sub(s.failingSince), minRetryDelay), maxRetryDelay)}, nil
	default:
		return ctrl.Result{}, err
	}
}

// states needs a lock only for the map: a source is in one worker at a time.
type states struct{ bySource sync.Map }

func (s *states) of(key client.ObjectKey) *state {
	known, found := s.bySource.Load(key)
	if !found {
		known = &state{}
		s.bySource.Store(key, known)
	}
	return known.(*state)
}

func (s *states) forget(key client.ObjectKey) { s.bySource.Delete(key) }
