package controller

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// handBack leaves a source that is OLM's. One that we never served is not touched at all.
func (p *pass) handBack(ctx context.Context) (*status.Report, error) {
	policy, err := gather.Owned(ctx, p.cache, p.src, objects.NetworkPolicy(p.src))
	if err != nil || policy == nil && len(p.pods) == 0 && !status.HasConditions(p.status.Conditions) {
		return nil, err
	}
	p.src.Delegated = true // so that our pods do not get the label for which OLM would delete them

	service, err := p.findService(ctx)
	if err != nil {
		return nil, err
	}
	switch p.src.Kind {
	case source.KindAddress:
		if report, err := p.leaveToAddress(ctx); err != nil || report.Reason != v1alpha1.ReasonExternalAddress {
			return report, err
		}
	case source.KindImage, source.KindConfigMap:
		if err := errors.Join(p.passOnSecrets(ctx), p.listOLMPods(ctx)); err != nil {
			return nil, err
		}
		if p.awaitsOLMPod(service) {
			p.wakeBy(p.now.Add(recheckDelay)) // in case the cache cannot see OLM's pod
			return p.hold(ctx, service, v1alpha1.ReasonHandingBack, "the source is OLM's again, and our pod serves until OLM's is Ready"+p.whyOLMIsLate())
		}
		if service, err = p.returnService(ctx, service); err != nil {
			return nil, err
		}
		if gone, err := p.removePods(ctx); err != nil || !gone {
			return &status.Report{Reason: v1alpha1.ReasonHandingBack, Message: "our pod is stopping", Serving: p.olmServes(service)}, err
		}
		if err := p.removeWhatOLMDoesNotUse(ctx, service); err != nil {
			return nil, err
		}
	default: // OLM will make no pod for it either
		_, unresolved := p.facts.Resolve(p.src, p.invalid)
		return p.hold(ctx, service, unresolved.Reason, unresolved.Message)
	}
	status.RemoveConditions(&p.status.Conditions)
	return nil, p.writeStatus(ctx)
}

// passOnSecrets puts spec.secrets where OLM's pod takes them from. OLM does that only for an account that it creates.
func (p *pass) passOnSecrets(ctx context.Context) error {
	account, err := gather.Owned(ctx, p.cache, p.src, objects.Account(p.src, source.KindImage))
	if account == nil || account.Name != p.src.Name || p.src.Kind != source.KindImage {
		return err
	}
	_, err = edit(ctx, p, account, func(account *corev1.ServiceAccount) {
		account.ImagePullSecrets = objects.WithSecrets(account.ImagePullSecrets, p.src.Content.Secrets)
	})
	return err
}

// awaitsOLMPod is false under Recreate, where OLM's pod may have no room beside ours.
func (p *pass) awaitsOLMPod(service *corev1.Service) bool {
	if len(p.pods) == 0 || !p.selectsOurs(service) || slices.ContainsFunc(p.olmPods, observe.ServesForOLM) {
		return false
	}
	return !served.Recreates(p.src, service)
}

func (p *pass) whyOLMIsLate() string {
	if len(p.olmPods) == 0 {
		return ". OLM has made none yet: if this lasts, see status.message, and that its catalog operator runs" + recreateAdvice
	}
	if problem := observe.Problem(p.olmPods[0]); problem != nil {
		return ". Its " + problem.Message
	}
	return ""
}

// returnService also forgets what last served: by a later takeover, OLM may serve something newer.
func (p *pass) returnService(ctx context.Context, service *corev1.Service) (*corev1.Service, error) {
	p.memory.lastServed = ""
	if service == nil {
		return nil, nil
	}
	return edit(ctx, p, service, func(service *corev1.Service) { objects.ReturnToOLM(p.src, service) })
}

// removePods deletes our pods, and says whether they have stopped answering: until then they need their NetworkPolicy.
func (p *pass) removePods(ctx context.Context) (bool, error) {
	pods, _, err := gather.Pods(ctx, p.api, p.src, client.MatchingLabels{v1alpha1.LabelOwner: string(p.src.UID)})
	if err != nil {
		return false, err
	}
	gone := true
	for _, pod := range pods {
		if err := p.delete(ctx, pod, false); err != nil {
			return false, err
		}
		if !terminating(pod) {
			gone = false
		} else if observe.Ready(pod) && p.now.Before(pod.DeletionTimestamp.Time) {
			gone = false
			p.wakeBy(pod.DeletionTimestamp.Time)
		}
	}
	return gone, nil
}

func (p *pass) removeWhatOLMDoesNotUse(ctx context.Context, service *corev1.Service) error {
	var err error
	if service != nil && service.Name != names.OLMService(p.src.Name) && !objects.Reaches(p.src.Address, service) {
		err = p.delete(ctx, service, false)
	}
	// OLM uses an object's first name, and any other is a substitute of ours.
	account, unpack := objects.Account(p.src, source.KindImage), objects.UnpackPolicy(p.src)
	account.Names, unpack.Names = account.Names[1:], unpack.Names[1:]
	return errors.Join(err,
		remove(ctx, p, account),
		remove(ctx, p, unpack),
		p.removeBudget(ctx),
		remove(ctx, p, objects.EgressPolicy(p.src)),
		remove(ctx, p, objects.NetworkPolicy(p.src)),
	)
}
