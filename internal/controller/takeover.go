package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// listOLMPods asks the API server for OLM's pods that are not terminating. Older versions of OLM do not label them for our cache.
func (p *pass) listOLMPods(ctx context.Context) error {
	pods, err := gather.OLMPods(ctx, p.api, p.src)
	p.olmPods = slices.DeleteFunc(pods, terminating)
	return err
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// olmServes says whether a Ready pod of OLM's is behind the Service.
func (p *pass) olmServes(service *corev1.Service) bool {
	return service != nil && !objects.SelectsOurs(p.src, service) && slices.ContainsFunc(p.olmPods, observe.ServesForOLM)
}

// retireOLMPods ends a takeover. OLM's pods have no preStop, so they get the drain delay here, after the selector has changed.
func (p *pass) retireOLMPods(ctx context.Context, set *podSet, service *corev1.Service) error {
	if len(p.olmPods) == 0 || !p.selectsOurs(service) {
		return nil
	}
	if at := objects.TakenOverAt(service); !at.After(time.Now()) && p.now.Before(at.Add(p.config.Render.DrainDelay)) {
		p.wakeBy(at.Add(p.config.Render.DrainDelay))
		return nil
	}
	if _, err := set.List(ctx); err != nil || !set.serving() {
		return err
	}
	return p.deleteOLMPods(ctx)
}

func (p *pass) deleteOLMPods(ctx context.Context) error {
	if len(p.olmPods) == 0 {
		return nil
	}
	// A release that the cache has not seen may be what brought OLM's pod.
	var latest source.Object
	if err := p.api.Get(ctx, p.key, &latest); err != nil {
		return err
	}
	if latest.UID != p.src.UID || latest.Generation != p.src.Generation {
		return errStale
	}
	for _, pod := range p.olmPods {
		if err := p.delete(ctx, pod, false); err != nil {
			return err
		}
		ctrl.LoggerFrom(ctx).Info("Deleted OLM's pod", "pod", pod.Name)
	}
	p.olmPods = nil
	p.memory.driver.ForgetRefusals() // they may have been what filled a quota
	return nil
}

// standDownIfContested notices that OLM's catalog operator runs after all: it has made a pod
// since our NetworkPolicy, which is the first thing that we make. Two controllers would
// delete each other's pods for ever.
func (p *pass) standDownIfContested(ctx context.Context) (*status.Report, error) {
	stalled := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionStalled)
	wasContested := stalled != nil && stalled.Reason == string(v1alpha1.ReasonContested)
	if p.src.Delegated || len(p.olmPods) == 0 && !wasContested {
		return nil, nil
	}
	policy, err := gather.Owned(ctx, p.cache, p.src, objects.NetworkPolicy(p.src))
	if policy == nil {
		return nil, err
	}
	newer := func(pod *corev1.Pod) bool {
		return !terminating(pod) && policy.CreationTimestamp.Before(&pod.CreationTimestamp)
	}
	// It lasts through the moments when OLM is between pods.
	if !slices.ContainsFunc(p.olmPods, newer) && (!wasContested || stalled.LastTransitionTime.Before(&policy.CreationTimestamp)) {
		return nil, nil
	}

	service, err := p.findService(ctx)
	if !wasContested && service != nil && service.Labels[objects.LabelOLMServiceHash] != "" {
		// One last write: OLM never looks at the selector of a Service that has its hash.
		service, err = p.returnService(ctx, service)
	}
	err = errors.Join(err, p.removeBudget(ctx)) // nobody would lift it
	return &status.Report{
		Reason: v1alpha1.ReasonContested, Serving: p.olmServes(service),
		Message: "OLM's catalog operator is running and has made a pod for this source, so catalogpod leaves it alone. " +
			"Run catalogpod with --manage=delegated, or stop that operator and delete NetworkPolicy " + policy.Name,
	}, err
}
