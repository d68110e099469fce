package catalog

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// HandBackStep is how far we are in giving a source back to OLM.
type HandBackStep string

// The steps of a hand-back, in order.
const (
	// HandBackAwaitPod serves until OLM's pod is Ready.
	HandBackAwaitPod HandBackStep = "AwaitPod"
	// HandBackMoveService points the Service at OLM's pod.
	HandBackMoveService HandBackStep = "MoveService"
	// HandBackDeletePods deletes ours, and waits while they answer: until then they need their NetworkPolicy.
	HandBackDeletePods HandBackStep = "DeletePods"
	// HandBackCleanUp removes what OLM does not use, and then our conditions.
	HandBackCleanUp HandBackStep = "CleanUp"
)

func (d *Desired) handBack() {
	if d.s.Source.Kind == source.KindAddress {
		d.leaveToAddress()
		return
	}
	if d.s.Source.Kind == "" && !d.s.Config.Stopped { // OLM will make no pod for it either
		_, d.Unresolved = d.s.Resolve()
		d.pause(d.Unresolved)
		return
	}

	d.NeedsList = true
	d.passOnSecrets()
	if d.HandBack = d.handBackStep(); d.HandBack == HandBackAwaitPod {
		d.wakeIn(RecheckDelay) // in case the cache cannot see OLM's pod
		d.pause(&rollout.Problem{
			Reason:  v1alpha1.ReasonHandingBack,
			Message: "the source is OLM's again, and our pod serves until OLM's is Ready" + d.whyOLMIsLate(),
		})
		return
	}
	d.Record = "" // by a later takeover, OLM may serve something newer
	switch d.HandBack {
	case HandBackMoveService:
		d.returnService()
	case HandBackDeletePods:
		d.deletePods(d.s.Pods)
	default:
		d.deletePods(d.s.orphanedPods())
		d.removeWhatOLMDoesNotUse()
	}
}

func (d *Desired) handBackStep() HandBackStep {
	s, service := d.s, d.s.Service()
	answers := func(pod *corev1.Pod) bool {
		return !terminating(pod) || IsReady(pod) && d.before(pod.DeletionTimestamp.Time)
	}
	switch {
	case d.awaitsOLMPod():
		return HandBackAwaitPod
	case service != nil && returnedService(s.Source).Mutated(service) != nil:
		return HandBackMoveService
	case slices.ContainsFunc(s.Pods, answers):
		return HandBackDeletePods
	default:
		return HandBackCleanUp
	}
}

// awaitsOLMPod is true while OLM's pod is not Ready, and there is something to lose by not waiting.
func (d *Desired) awaitsOLMPod() bool {
	s := d.s
	// Under Recreate, OLM's pod may have no room beside ours.
	if !s.selectsOurs() || slices.ContainsFunc(s.OLMPods, ServesForOLM) || recreates(s.Source, s.Service()) || s.Config.Overdue {
		return false
	}
	stuck := func(pod *corev1.Pod) bool { return !isFinished(pod) && ProblemOf(pod) != nil }
	comingBack := s.InPlaceMark() == "" && d.Record != "" && len(s.Pods) > 0 && !slices.ContainsFunc(running(s.Pods), stuck)
	return comingBack || slices.ContainsFunc(s.Pods, servesForUs)
}

// passOnSecrets puts spec.secrets where OLM's pod takes them from. OLM does that only for a ServiceAccount that it creates.
func (d *Desired) passOnSecrets() {
	account := olmServiceAccount(d.s.Source)
	if d.s.Source.Kind == source.KindImage && d.s.Owned(account) != nil {
		d.ensure(account)
	}
}

func (d *Desired) whyOLMIsLate() string {
	pods := running(d.s.OLMPods)
	if len(pods) == 0 {
		return ". OLM has made none yet: if this lasts, see status.message, and that its catalog operator runs" + recreateAdvice
	}
	if problem := ProblemOf(slices.MinFunc(pods, byName)); problem != nil {
		return ". Its " + problem.Message
	}
	return ""
}

func (d *Desired) returnService() {
	d.Record = ""
	d.ensure(returnedService(d.s.Source))
}

func (d *Desired) removeWhatOLMDoesNotUse() {
	src := d.s.Source
	if service := d.s.Service(); service != nil && service.Name != names.OLMService(src.Name) && !Reaches(src.Address, service) {
		d.remove(d.s.service(serviceState{}))
	}
	// OLM uses a resource's first name, and any other is a substitute of ours.
	account, unpack := ServiceAccount(src, source.KindImage), unpackPolicy(src)
	account.Names, unpack.Names = account.Names[1:], unpack.Names[1:]
	d.remove(account, unpack, PodDisruptionBudget(src, nil), egressPolicy(src), NetworkPolicy(src))
}
