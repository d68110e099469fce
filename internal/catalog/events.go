package catalog

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// The reasons of events that no condition has.
const (
	// eventCheckSettings is about settings that work, but probably not as meant.
	eventCheckSettings = "CheckSettings"
	eventNewContent    = "NewContent"
	eventPollFailed    = "PollFailed"
)

// Event is an event to send about a source.
type Event struct{ Type, Reason, Message string }

// Events announces what the stored conditions do not say already, so that a restart repeats no event.
func (r *Report) Events(stored []metav1.Condition) []Event {
	was := func(kind string) *metav1.Condition {
		return cmp.Or(meta.FindStatusCondition(stored, kind), &metav1.Condition{})
	}
	ready := was(v1alpha1.ConditionReady)
	news := ready.Reason != string(r.Reason) || !r.SameSubject(ready) || was(v1alpha1.ConditionStalled).Message != r.stall()

	var events []Event
	switch {
	case !news || r.Reason == "" || r.Reason == v1alpha1.ReasonWaitingForTurn:
	case r.Stalled() || r.Reason == v1alpha1.ReasonRetrying:
		events = append(events, Event{corev1.EventTypeWarning, string(r.Reason), r.Message})
	default:
		events = append(events, Event{corev1.EventTypeNormal, string(r.Reason), r.summary()})
	}
	fresh := slices.DeleteFunc(slices.Clone(r.Warnings), func(warning string) bool {
		return strings.Contains(ready.Message, warning)
	})
	if len(fresh) > 0 && ready.Message != r.readyMessage() {
		events = append(events, Event{corev1.EventTypeWarning, eventCheckSettings, strings.Join(fresh, "; ")})
	}
	return events
}
