package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// MaxMessage is the longest message in a status or an event, in bytes. It is the API's limit for events.
const MaxMessage = 1024

// Report is how a source or a policy stands. One with no reason is of a source that is not ours.
type Report struct {
	// Reason decides the Ready and Stalled conditions.
	Reason  v1alpha1.Reason
	Message string
	// Subject names the image and hash that the report is about: an annotation edit does not raise the generation.
	Subject string
	// Warnings follow the Ready condition's message.
	Warnings []string
	// PollFailure is why the last poll could not tell whether the tag has moved.
	PollFailure string
	// Failure is an error that goes on beside a stall.
	Failure string
	Serving bool
	// Patient is true while the reason is yet to count as a stall.
	Patient bool
	// Rejected is true while new content is, whatever the reason says.
	Rejected bool
	// redial clears status.registryService, which makes OLM dial an adopted source again.
	redial bool
}

// Subject names what a pod serves, and its hash. It starts with the image as the
// source wrote it and a comma, which is what GitOps health checks look for.
func Subject(src *source.Source, content *source.Content, hash string) string {
	what := cmp.Or(src.Content.Image, "ConfigMap "+content.ConfigMap)
	if content.Image != src.Content.Image {
		what += ", now " + content.Image
	}
	return text.Line(what, 2*MaxMessage) + ", hash " + hash
}

// SameSubject says whether a Ready condition is about the same image and hash as this report.
func (r *Report) SameSubject(ready *metav1.Condition) bool {
	return strings.HasPrefix(ready.Message, r.Subject)
}

// Ready says whether the current settings are fully rolled out.
func (r *Report) Ready() bool {
	return r.Reason == v1alpha1.ReasonRolledOut || r.Reason == v1alpha1.ReasonExternalAddress
}

// Stalled says whether Ready needs someone to change something.
func (r *Report) Stalled() bool {
	switch r.Reason {
	case "", v1alpha1.ReasonRollingOut, v1alpha1.ReasonWaitingForTurn, v1alpha1.ReasonHandingBack,
		v1alpha1.ReasonRetrying, v1alpha1.ReasonDeleting:
		return false
	default:
		return !r.Ready() && !r.Patient
	}
}

func (r *Report) summary() string {
	if r.Subject == "" {
		return r.Message
	}
	return r.Subject + ": " + r.Message
}

// readyMessage's parts are cut before they are joined, so only a crowd of warnings gets cut here.
func (r *Report) readyMessage() string {
	parts := append([]string{r.summary()}, r.Warnings...)
	if r.Failure != "" {
		parts = append(parts, "retrying after: "+r.Failure)
	}
	if r.PollFailure != "" {
		parts = append(parts, "the last poll failed: "+r.PollFailure)
	}
	return text.Line(strings.Join(parts, ". Warning: "), 4*MaxMessage)
}

func (r *Report) stall() string {
	if !r.Stalled() {
		return ""
	}
	return text.Line(r.Message, MaxMessage)
}

// SetProgress sets Ready and Stalled, and leaves other conditions alone.
func (r *Report) SetProgress(conditions *[]metav1.Condition, generation int64, now time.Time) {
	set := setter(conditions, generation, now)
	set(v1alpha1.ConditionReady, statusOf(r.Ready()), r.Reason, r.readyMessage())
	set(v1alpha1.ConditionStalled, statusOf(r.Stalled()), r.Reason, r.stall())
}

// SetConditions sets a source's conditions, or removes them from one that is not ours.
func (r *Report) SetConditions(conditions *[]metav1.Condition, generation int64, now time.Time) {
	if r.Reason == "" {
		for _, kind := range []string{
			v1alpha1.ConditionServing, v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionPollFailed,
		} {
			meta.RemoveStatusCondition(conditions, kind)
		}
		return
	}
	set := setter(conditions, generation, now)
	switch {
	case r.Reason == v1alpha1.ReasonExternalAddress:
		set(v1alpha1.ConditionServing, metav1.ConditionUnknown, r.Reason, "the address is not ours, and is never dialled")
	case r.Reason == v1alpha1.ReasonUninstalled:
		set(v1alpha1.ConditionServing, metav1.ConditionUnknown, r.Reason, "no controller looks")
	case r.Serving:
		set(v1alpha1.ConditionServing, metav1.ConditionTrue, v1alpha1.ReasonPodReady, "a Ready pod is behind the Service")
	default:
		set(v1alpha1.ConditionServing, metav1.ConditionFalse, v1alpha1.ReasonNoReadyPod, "no Ready pod is behind the Service")
	}
	r.SetProgress(conditions, generation, now)
	if r.PollFailure == "" {
		meta.RemoveStatusCondition(conditions, v1alpha1.ConditionPollFailed)
	} else {
		set(v1alpha1.ConditionPollFailed, metav1.ConditionTrue, v1alpha1.ReasonCheckPodFailed, text.Line(r.PollFailure, MaxMessage))
	}
}

// HasConditions says whether catalogpod has reported on a source.
func HasConditions(conditions []metav1.Condition) bool {
	serving := meta.FindStatusCondition(conditions, v1alpha1.ConditionServing)
	if serving == nil {
		return false
	}
	return slices.Contains([]v1alpha1.Reason{
		v1alpha1.ReasonPodReady, v1alpha1.ReasonNoReadyPod, v1alpha1.ReasonExternalAddress, v1alpha1.ReasonUninstalled,
	}, v1alpha1.Reason(serving.Reason))
}

type conditionSetter func(kind string, status metav1.ConditionStatus, reason v1alpha1.Reason, message string)

func setter(conditions *[]metav1.Condition, generation int64, now time.Time) conditionSetter {
	return func(kind string, status metav1.ConditionStatus, reason v1alpha1.Reason, message string) {
		meta.SetStatusCondition(conditions, metav1.Condition{
			Type: kind, Status: status, Reason: string(reason), Message: message,
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now),
		})
	}
}

func statusOf(yes bool) metav1.ConditionStatus {
	if yes {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
