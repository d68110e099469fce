package controller

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/rollout"
)

// applyPlan takes the pod steps. A refused pod is an outcome, and no error.
func (w *writer) applyPlan(ctx context.Context, desired *catalog.Desired) error {
	err := w.snapshot.Driver.Apply(ctx, podWriter{w, desired}, desired.Input, &desired.Plan)
	refused, wasRefused := errors.AsType[*rollout.RefusedError](err)
	switch {
	case !wasRefused:
		return err
	case desired.Plan.Polls():
		desired.TriedCandidate()
		w.recordCheck(ctx, nil, catalog.CheckRefused(refused.Problem))
	default:
		w.wakeAt = w.snapshot.Now
	}
	return nil
}

// podWriter implements rollout.Writer.
type podWriter struct {
	*writer
	desired *catalog.Desired
}

func (w podWriter) Now() time.Time { return w.clock.Now() }

func (w podWriter) Create(ctx context.Context, creation rollout.Creation) (types.UID, error) {
	pod := w.desired.NewPod(creation)
	switch err := w.create(ctx, pod); {
	case apierrors.IsAlreadyExists(err):
		return "", rollout.ErrNameTaken
	case catalog.IsRefusal(err):
		return "", &rollout.RefusedError{Problem: catalog.PodRefusal(err, pod.Spec.PriorityClassName)}
	case err != nil:
		return "", err
	}
	if creation.Check {
		w.desired.TriedCandidate()
	}
	ctrl.LoggerFrom(ctx).Info("Started a pod", "pod", pod.Name, "hash", creation.Hash, "check", creation.Check)
	return pod.UID, nil
}

func (w podWriter) Delete(ctx context.Context, deletion rollout.Deletion) error {
	pod := w.snapshot.Pod(deletion.Name)
	// A pod that goes for not being Ready must not go if it has just become so.
	if err := w.delete(ctx, pod, !deletion.Ready); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Deleted a pod", "pod", pod.Name, "because", "it "+string(deletion.Why))
	w.recordCheck(ctx, pod, catalog.CheckEnded(deletion))
	return nil
}

func (w podWriter) Promote(ctx context.Context, check rollout.Pod) error {
	pod := w.snapshot.Pod(check.Name)
	err := w.relabel(ctx, pod, w.desired.PodLabels(pod, false))
	if err == nil {
		w.recordCheck(ctx, pod, catalog.CheckPromoted(&check))
	}
	return err
}

func (w *writer) relabel(ctx context.Context, pod *corev1.Pod, labels map[string]string) error {
	relabelled := pod.DeepCopy()
	relabelled.Labels = labels
	return w.patch(ctx, pod, relabelled)
}

// recordCheck takes nil for no result.
func (w *writer) recordCheck(ctx context.Context, pod runtime.Object, check *catalog.CheckResult) {
	if check == nil {
		return
	}
	w.metrics.polls.WithLabelValues("pod", check.Result).Inc()
	w.snapshot.Poll.Failure = &check.Failure
	if check.Event != nil {
		w.announce(ctx, pod, *check.Event)
	}
}
