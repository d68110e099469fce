// Package status turns the outcome of a reconcile into a source's conditions and OLM's status fields.
package status

import (
	"cmp"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// MaxMessage is the longest message in a status or an event, in bytes. It is the API's limit for events.
const MaxMessage = 1024

// Report is how a source stands.
type Report struct {
	// Reason decides the Ready and Stalled conditions.
	Reason  v1alpha1.Reason
	Message string
	// Subject names the image and hash that were judged: an annotation edit does not raise the generation.
	Subject string
	// Warnings follow the Ready condition's message.
	Warnings []string
	// PollFailure is why the last poll could not tell whether the tag has moved. It is the last warning.
	PollFailure string
	Serving     bool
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

// NamesImage says whether a message's Subject is about this image, as the source wrote it.
func NamesImage(message, image string) bool { return strings.HasPrefix(message, image+",") }

var subjectEnd = regexp.MustCompile(`, hash ([0-9a-f]{16}): `)

// SubjectHash returns the hash in a message's Subject, if it has one.
func SubjectHash(message string) string {
	if match := subjectEnd.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// Summary is the message after its subject.
func (r *Report) Summary() string {
	if r.Subject == "" {
		return r.Message
	}
	return r.Subject + ": " + r.Message
}

// Ready says whether the current settings are fully rolled out.
func (r *Report) Ready() bool {
	return r.Reason == v1alpha1.ReasonRolledOut || r.Reason == v1alpha1.ReasonExternalAddress
}

// Stalled says whether Ready needs someone to change something.
func (r *Report) Stalled() bool {
	switch r.Reason {
	case v1alpha1.ReasonRollingOut, v1alpha1.ReasonWaitingForTurn, v1alpha1.ReasonHandingBack, v1alpha1.ReasonRetrying, v1alpha1.ReasonDeleting:
		return false
	default:
		return !r.Ready()
	}
}

const warningMark, pollFailed = ". Warning: ", "the last poll failed: "

// StoredPollFailure returns the PollFailure of the last report, if that was on the same subject.
func StoredPollFailure(conditions []metav1.Condition, subject string) string {
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	if ready == nil || !strings.HasPrefix(ready.Message, subject) {
		return ""
	}
	parts := strings.Split(ready.Message, warningMark+pollFailed)
	if len(parts) == 1 {
		return ""
	}
	return parts[len(parts)-1]
}

// SetProgress sets Ready and Stalled, and leaves other conditions alone.
func (r *Report) SetProgress(conditions *[]metav1.Condition, generation int64) {
	ready := append([]string{r.Summary()}, r.Warnings...)
	if r.PollFailure != "" {
		ready = append(ready, pollFailed+r.PollFailure)
	}
	set(conditions, generation, v1alpha1.ConditionReady, statusOf(r.Ready()), r.Reason, strings.Join(ready, warningMark))

	stalled := ""
	if r.Stalled() {
		stalled = r.Message
	}
	set(conditions, generation, v1alpha1.ConditionStalled, statusOf(r.Stalled()), r.Reason, stalled)
}

// SetConditions sets a source's three conditions.
func (r *Report) SetConditions(conditions *[]metav1.Condition, generation int64) {
	switch {
	case r.Reason == v1alpha1.ReasonExternalAddress:
		set(conditions, generation, v1alpha1.ConditionServing, metav1.ConditionUnknown, r.Reason, "the address is not ours, and is never dialled")
	case r.Serving:
		set(conditions, generation, v1alpha1.ConditionServing, metav1.ConditionTrue, v1alpha1.ReasonPodReady, "a Ready pod is behind the Service")
	default:
		set(conditions, generation, v1alpha1.ConditionServing, metav1.ConditionFalse, v1alpha1.ReasonNoReadyPod, "no Ready pod is behind the Service")
	}
	r.SetProgress(conditions, generation)
}

// HasConditions says whether catalogpod has reported on a source.
func HasConditions(conditions []metav1.Condition) bool {
	serving := meta.FindStatusCondition(conditions, v1alpha1.ConditionServing)
	if serving == nil {
		return false
	}
	reason := v1alpha1.Reason(serving.Reason)
	return reason == v1alpha1.ReasonPodReady || reason == v1alpha1.ReasonNoReadyPod || reason == v1alpha1.ReasonExternalAddress
}

// RemoveConditions takes back what SetConditions set.
func RemoveConditions(conditions *[]metav1.Condition) {
	for _, kind := range []string{v1alpha1.ConditionServing, v1alpha1.ConditionReady, v1alpha1.ConditionStalled} {
		meta.RemoveStatusCondition(conditions, kind)
	}
}

func set(conditions *[]metav1.Condition, generation int64, kind string, status metav1.ConditionStatus, reason v1alpha1.Reason, message string) {
	// Messages are cut before they are joined, so only a crowd of warnings gets cut here.
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: kind, Status: status, Reason: string(reason), Message: text.Line(message, 4*MaxMessage), ObservedGeneration: generation,
	})
}

func statusOf(yes bool) metav1.ConditionStatus {
	if yes {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}
