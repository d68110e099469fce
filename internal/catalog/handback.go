package catalog

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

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
		if d.hasServed() || d.s.hasAnythingOfOurs() { // or else only our conditions are to go
			d.leaveToAddress()
		}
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
		d.deletePods(slices.Concat(d.s.Pods, d.s.orphanedPods()))
	default:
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
	case slices.ContainsFunc(slices.Concat(s.Pods, s.orphanedPods()), answers):
		return HandBackDeletePods
	default:
		return HandBackCleanUp
	}
}

// awaitsOLMPod is true while OLM's pod is not Ready, and there is something to lose by not waiting.
func (d *Desired) awaitsOLMPod() bool {
	s := d.s
	if !s.selectsOurs() || d.olmIsReady() || s.makesRoomForOLM() || s.Config.Overdue {
		return false
	}
	stuck := func(pod *corev1.Pod) bool { return !IsFinished(pod) && ProblemOf(pod) != nil }
	comingBack := s.InPlaceMark() == "" && d.Record != "" && len(s.Pods) > 0 && !slices.ContainsFunc(running(s.Pods), stuck)
	return comingBack || slices.ContainsFunc(s.Pods, servesForUs)
}

// olmReactionTime is how long after an edit OLM may yet delete the pod that it has.
const olmReactionTime = 5 * time.Second

func (d *Desired) olmIsReady() bool {
	edited := d.s.editedAt()
	return slices.ContainsFunc(d.s.OLMPods, func(pod *corev1.Pod) bool {
		mayGo := d.s.InPlaceMark() != "" && pod.CreationTimestamp.Time.Before(edited) && d.before(edited.Add(olmReactionTime))
		return ServesForOLM(pod) && !mayGo
	})
}

func (s *Snapshot) editedAt() time.Time {
	ready := meta.FindStatusCondition(s.Stored.Conditions, v1alpha1.ConditionReady)
	if ready != nil && ready.ObservedGeneration != s.Source.Generation && s.editedTo != s.Source.Generation {
		return s.Now
	}
	return s.EditedAt
}

// makesRoomForOLM has our pod go first under Recreate. Where OLM has had a
// pod beside ours, or may not be there at all, that takes a sign of no room.
func (s *Snapshot) makesRoomForOLM() bool {
	crowded := func(pod *corev1.Pod) bool { problem := ProblemOf(pod); return problem != nil && problem.Crowded }
	noRoom := s.olmPodRefused() || slices.ContainsFunc(running(s.OLMPods), crowded)
	return recreates(s.Source, s.Service()) && (noRoom || s.InPlaceMark() == "" && !s.Config.Stopped)
}

// passOnSecrets puts spec.secrets where OLM's pod takes them from. OLM does that only for a ServiceAccount that it creates.
// New ones make OLM replace its pod, which must not be the one that serves.
func (d *Desired) passOnSecrets() {
	account := olmServiceAccount(d.s.Source)
	olmServes := !d.s.selectsOurs() && slices.ContainsFunc(d.s.OLMPods, ServesForOLM)
	if d.s.Source.Kind == source.KindImage && d.s.Owned(account) != nil && !olmServes {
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
	d.removeRevisions(nil)
	// OLM uses a resource's first name, and any other is a substitute of ours.
	account, unpack := ServiceAccount(src, source.KindImage), unpackPolicy(src)
	account.Names, unpack.Names = account.Names[1:], unpack.Names[1:]
	d.remove(account, unpack, PodDisruptionBudget(src, nil), egressPolicy(src), NetworkPolicy(src))
}
