package controller

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// serve runs the pods of a source that is ours.
func (p *pass) serve(ctx context.Context) (*status.Report, error) {
	settings, unresolved := p.facts.Resolve(p.src, p.invalid)
	service, err := p.findService(ctx)
	if err != nil {
		return nil, err
	}
	if unresolved != nil && len(p.pods) == 0 && !p.hasServed(service) {
		return &status.Report{Reason: unresolved.Reason, Message: unresolved.Message, Serving: p.olmServes(service)}, nil
	}

	set, err := p.prepare(ctx, settings, service)
	if err != nil {
		return nil, err
	}
	held := cmp.Or(unresolved, p.refused)
	if service, err = p.keepService(ctx, set, service); err != nil {
		return nil, err
	}
	// A refused patch holds nothing. It comes only once the new pod is Ready, so that pod would be made and dropped for ever.
	if service == nil {
		held = cmp.Or(held, p.refused)
	}
	if held == nil {
		held = p.awaitTier(set)
	}
	if held == nil {
		held = p.awaitTurn(set)
	}

	next, err := set.step(ctx, held != nil)
	if err != nil {
		return nil, err
	}
	p.needsTurn = set.keepsTurn(&next)
	if err := p.keepBudget(ctx, set, held != nil); err != nil {
		return nil, err
	}
	if held == nil && set.wanted.recreates() && set.crowded(next.Problem) {
		err = p.deleteOLMPods(ctx)
	} else {
		err = p.retireOLMPods(ctx, set, service)
	}
	if err != nil {
		return nil, err
	}
	if held == nil && next.Done {
		if err := p.removeOtherKind(ctx); err != nil {
			return nil, err
		}
	}
	return p.judge(ctx, set, service, cmp.Or(held, p.refused), &next), nil
}

// hold keeps up the pods that serve, and changes nothing else.
func (p *pass) hold(ctx context.Context, service *corev1.Service, reason v1alpha1.Reason, message string) (*status.Report, error) {
	set, err := p.prepare(ctx, nil, service)
	if err != nil {
		return nil, err
	}
	// A source that we served with no OLM about has yet to get the label that makes OLM keep its Service.
	if p.selectsOurs(service) {
		if _, err := ensure(ctx, p, objects.Service(p.src, objects.ServiceState{Name: service.Name})); err != nil {
			return nil, err
		}
	}
	next, err := set.step(ctx, true)
	if err != nil {
		return nil, err
	}
	serving := next.Serving && p.selectsOurs(service) || p.olmServes(service)
	return &status.Report{Reason: reason, Message: message, Serving: serving}, p.keepBudget(ctx, set, true)
}

// findService returns the source's Service as the cache has it, or nil.
func (p *pass) findService(ctx context.Context) (*corev1.Service, error) {
	return gather.Owned(ctx, p.cache, p.src, objects.Service(p.src, objects.ServiceState{}))
}

func (p *pass) selectsOurs(service *corev1.Service) bool {
	return service != nil && objects.SelectsOurs(p.src, service)
}

func (p *pass) hasServed(service *corev1.Service) bool {
	return p.memory.lastServed != "" || service != nil && service.Annotations[v1alpha1.AnnotationLastServed] != ""
}

// keepService records the wanted settings as soon as they have a Ready pod, and so before the old pod goes.
func (p *pass) keepService(ctx context.Context, set *podSet, service *corev1.Service) (*corev1.Service, error) {
	// Whether OLM has pods decides the selector, so a cache's word will not do.
	if len(p.olmPods) > 0 || service != nil && !objects.SelectsOurs(p.src, service) {
		if err := p.listOLMPods(ctx); err != nil {
			return nil, err
		}
	}
	if set.wanted != nil && slices.ContainsFunc(set.seen, func(pod plan.Pod) bool { return pod.Serving() && pod.Hash == set.wanted.hash }) {
		p.memory.lastServed = set.wanted.record.String()
	}
	state := objects.ServiceState{
		LastServed: p.memory.lastServed, Ready: set.serving(), Now: p.now,
		HasOLMPods: len(p.olmPods) > 0, OLMReady: slices.ContainsFunc(p.olmPods, observe.ServesForOLM),
	}
	if last := p.status.RegistryServiceStatus; last != nil {
		state.Name = last.ServiceName
	}
	service, err := ensure(ctx, p, objects.Service(p.src, state))
	if service != nil {
		status.SetService(p.status, service)
	}
	return service, err
}
