package controller

import (
	"context"
	"errors"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// leaveToAddress handles a source that someone else serves, and removes what it had when we did.
func (p *pass) leaveToAddress(ctx context.Context) (*status.Report, error) {
	external := &status.Report{Reason: v1alpha1.ReasonExternalAddress, Message: "served at " + p.src.Address + ", with no pod of ours"}
	service, err := p.findService(ctx)
	if err != nil {
		return nil, err
	}
	if service != nil && objects.Reaches(p.src.Address, service) {
		if len(p.pods) == 0 && !p.hasServed(service) {
			return external, nil // what OLM left behind is what serves
		}
		lost := gather.LostImage()
		return p.hold(ctx, service, lost.Reason, lost.Message)
	}

	p.memory.lastServed = ""
	err = errors.Join(remove(ctx, p, objects.Service(p.src, objects.ServiceState{})), p.removeBudget(ctx))
	running := false
	for _, pod := range append(p.pods, p.olmPods...) {
		err = errors.Join(err, p.delete(ctx, pod, false))
		if !terminating(pod) {
			running = true
		} else if p.now.Before(pod.DeletionTimestamp.Time) {
			running = true
			p.wakeBy(pod.DeletionTimestamp.Time)
		}
	}
	if running {
		return external, err // the NetworkPolicy keeps the pods in until they stop
	}
	return external, errors.Join(err,
		remove(ctx, p, objects.Account(p.src, source.KindImage)),
		p.removeConfigMapAccess(ctx),
		remove(ctx, p, objects.UnpackPolicy(p.src)),
		remove(ctx, p, objects.NetworkPolicy(p.src)),
	)
}
