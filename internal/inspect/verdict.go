package inspect

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// State is how far a source is with its current settings.
type State string

// The states of a source.
const (
	StateReady       State = "Ready"
	StateProgressing State = "Progressing"
	StateStalled     State = "Stalled"
	// StatePending means that the controller has not reported on these settings yet.
	StatePending State = "Pending"
	// StateUnmanaged means that it never will.
	StateUnmanaged State = "Unmanaged"
)

// Verdict is a State and its cause.
type Verdict struct {
	State   State           `json:"state"`
	Reason  v1alpha1.Reason `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
}

func (v Verdict) String() string {
	if v.Reason == "" || v.Reason == v1alpha1.ReasonRolledOut {
		return string(v.State)
	}
	return string(v.State) + " (" + string(v.Reason) + ")"
}

var pending = Verdict{State: StatePending, Message: "the controller has not reported on the current settings yet"}

// reported is the verdict of the conditions alone, which may be about earlier annotations or policies.
func reported(src *source.Source, manager Manager, conditions []metav1.Condition) Verdict {
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	switch {
	case manager == ManagerNone:
		return Verdict{State: StateUnmanaged, Message: "the controller does not watch this namespace"}
	case manager == ManagerOLM && !status.HasConditions(conditions):
		return Verdict{State: StateUnmanaged, Message: "the source is OLM's"}
	case ready == nil || ready.ObservedGeneration != src.Generation:
		return pending
	}
	report := status.Report{Reason: v1alpha1.Reason(ready.Reason)}
	verdict := Verdict{State: StateProgressing, Reason: report.Reason, Message: ready.Message}
	if report.Ready() {
		verdict.State = StateReady
	} else if report.Stalled() {
		verdict.State = StateStalled
	}
	return verdict
}

// Verdict believes the conditions only as far as they are about the settings that the source has now.
// Editing an annotation or a policy does not raise the generation, and editing replicas or
// strategy does not even change the hash, so the pods have to bear the conditions out.
func (s *Source) Verdict() Verdict {
	verdict := reported(s.Source, s.Manager, s.Conditions)
	// Losing its image annotation makes a source OLM's, but the controller still answers for it.
	lostImage := s.Manager == ManagerOLM && s.Kind == source.KindAddress && (s.Problem != nil || status.HasConditions(s.Conditions))
	switch {
	case s.Manager != ManagerUs && !lostImage:
		return verdict
	case s.Problem != nil:
		return Verdict{State: StateStalled, Reason: s.Problem.Reason, Message: s.Problem.Message}
	case s.Kind == source.KindAddress && verdict.Reason != v1alpha1.ReasonExternalAddress && verdict.Reason != v1alpha1.ReasonInvalidSpec:
		return pending // it has just lost its image annotation
	case s.Kind == source.KindAddress:
		return verdict
	}

	hash := status.SubjectHash(verdict.Message)
	if hash == "" && s.standsWithoutSubject(verdict) {
		return verdict
	}
	if hash == "" || !s.isCurrent(hash) || !s.bornOut(verdict, hash) {
		return pending
	}
	return verdict
}

// standsWithoutSubject says whether a report that names no hash can be about settings that we could resolve.
func (s *Source) standsWithoutSubject(verdict Verdict) bool {
	switch verdict.Reason {
	case v1alpha1.ReasonContested, v1alpha1.ReasonObjectRefused:
		return true
	case v1alpha1.ReasonInvalidPolicy, v1alpha1.ReasonPriorityClassNotAllowed, v1alpha1.ReasonConfigMapUnavailable:
		return !s.exact
	default:
		return s.doubted != nil && s.doubted.Reason == verdict.Reason && strings.Contains(verdict.Message, s.doubted.Message)
	}
}

// isCurrent says whether a hash is that of the current settings. When we cannot be sure
// of reaching the controller's hash, its record of the source's own inputs has to do.
func (s *Source) isCurrent(hash string) bool {
	if hash == s.Hash || s.exact {
		return hash == s.Hash
	}
	inputs := served.New(s.Source, s.Settings).Inputs
	return slices.ContainsFunc(s.seen, func(pod plan.Pod) bool {
		return pod.Hash == hash && (pod.Inputs == inputs || pod.Serving() && s.LastServed != nil && s.LastServed.Inputs == inputs)
	})
}

// bornOut says whether planning with the pods as they are comes to the same verdict.
func (s *Source) bornOut(verdict Verdict, hash string) bool {
	in := s.input()
	in.Hash = hash
	if s.policiesUnknown && s.Config.Replicas == nil && s.LastServed != nil && s.LastServed.Replicas != nil {
		in.Replicas = int(*s.LastServed.Replicas) // from a policy that we cannot see
	}
	switch verdict.Reason {
	case v1alpha1.ReasonRolledOut:
		next := plan.Next(in)
		return next.Done && !slices.ContainsFunc(next.Delete, func(d plan.Deletion) bool { return !d.Check }) &&
			!slices.ContainsFunc(s.OLMPods, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	case v1alpha1.ReasonRollingOut, v1alpha1.ReasonWaitingForTurn, v1alpha1.ReasonAddressMismatch, v1alpha1.ReasonObjectRefused:
		return true
	case v1alpha1.ReasonPriorityClassNotFound, v1alpha1.ReasonPodRefused, v1alpha1.ReasonNoRoom:
		if class := s.Settings.Pod.PriorityClassName; verdict.Reason == v1alpha1.ReasonPriorityClassNotFound && class != "" && s.Facts.Classes.Find(class) != nil {
			return false
		}
		// A refusal leaves no pod to look at. It stands for as long as a pod is still to be created.
		in.Refusals = map[string]plan.Refusal{hash: {Problem: plan.Problem{Reason: verdict.Reason}, RetryAt: in.Now.Add(time.Hour)}}
	default:
	}
	return plan.Next(in).Problem != nil
}

// Untouched says whether nothing of ours is left on the source, as when it has been handed back.
func (s *Source) Untouched() bool {
	return !status.HasConditions(s.Conditions) && !slices.ContainsFunc(s.seen, func(pod plan.Pod) bool { return pod.Live() })
}
