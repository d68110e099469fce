package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Failure is the error that ended a reconcile, and the time since which every one has ended in an error.
type Failure struct {
	Err   error
	Since time.Time
}

// failureTimeout is how long reconciles may fail before the status says so. Most errors pass by themselves.
const failureTimeout = 5 * time.Second

// Lasts says whether there is a failure that has not passed by itself.
func (f *Failure) Lasts(now time.Time) bool { return f != nil && now.Sub(f.Since) >= failureTimeout }

// Status says how a source stands, from its snapshot and what is left to do about it. failure may be nil.
// The result is nil if the stored status should stay for now.
// Messages stay the same from one reconcile to the next, because each new one is a write.
func Status(s *Snapshot, d *Desired, failure *Failure) *Report {
	if failure != nil && !failure.Lasts(s.Now) {
		return nil
	}
	var report *Report
	switch {
	case d.Role == RoleNone, d.Role == RoleDeleting && !HasConditions(s.Stored.Conditions):
		return &Report{}
	case d.Role == RoleDeleting && s.Source.DeletionTimestamp == nil:
		return nil // its namespace is going, and it is next
	case d.Role == RoleDeleting:
		report = reportOf(v1alpha1.ReasonDeleting, "the source is deleted, and waits for the finalizers "+
			strings.Join(s.Source.Finalizers, ", "))
	case d.Role == RoleUninstalled:
		report = reportOf(v1alpha1.ReasonUninstalled, "catalogpod has been uninstalled, so nothing replaces this source's pods or "+
			"keeps its status. Install it again or, where OLM runs, run `catalogpod release "+s.Source.Name+" -n "+s.Source.Namespace+"`")
	case d.Role == RoleDeclined:
		report = s.declinedReport()
	case d.Role == RoleContested:
		report = s.contestedReport()
	case s.Incomplete:
		report = storedStall(s)
	case d.Role == RoleServe, d.Role == RoleInPlace:
		report = d.servingReport()
	default:
		report = d.leavingReport()
	}
	if failure != nil {
		report.fail(failure.Err)
	}
	report.Serving, report.PollFailure = s.Serving(), d.pollFailure()
	report.Rejected, report.redial = d.Content.Rejected != nil && report.Subject != "", d.redial && d.Role == RoleServe
	return report
}

func reportOf(reason v1alpha1.Reason, message string) *Report {
	return &Report{Reason: reason, Message: text.Line(message, MaxMessage)}
}

func (s *Snapshot) contestedReport() *Report {
	message := "OLM's catalog operator is running and has made a pod for this source, so catalogpod leaves it alone. " +
		"Run catalogpod with --manage=delegated, or stop that operator"
	if s.Config.Mode != ModeAll {
		message = "something keeps changing the Service's selector back, so catalogpod leaves it alone. " +
			"Run `catalogpod release " + s.Source.Name + " -n " + s.Source.Namespace + "`, or stop whatever does that"
	}
	return reportOf(v1alpha1.ReasonContested, message+" and delete NetworkPolicy "+s.nameOf(NetworkPolicy(s.Source)))
}

func (s *Snapshot) externalReport() *Report {
	return reportOf(v1alpha1.ReasonExternalAddress, "served at "+text.Line(s.Source.Address, MaxMessage/2)+", with no pod of ours")
}

// storedStall keeps a stall that could not be looked at again.
func storedStall(s *Snapshot) *Report {
	stalled := meta.FindStatusCondition(s.Stored.Conditions, v1alpha1.ConditionStalled)
	if stalled == nil || stalled.ObservedGeneration != s.Source.Generation {
		return &Report{}
	}
	return reportOf(v1alpha1.Reason(stalled.Reason), stalled.Message)
}

// fail makes an error the reason, unless the source is stalled anyway. Only a refusal is a stall.
func (r *Report) fail(err error) {
	switch message := text.Line(err.Error(), MaxMessage); {
	case IsRefusal(err) && (!r.Stalled() || r.Reason == v1alpha1.ReasonObjectRefused):
		r.Reason, r.Message = v1alpha1.ReasonObjectRefused, message
	case r.Stalled():
		r.Failure = message
	default:
		r.Reason, r.Message = v1alpha1.ReasonRetrying, message
	}
}

// leavingReport is for a hand-back, and for a source that someone else serves.
func (d *Desired) leavingReport() *Report {
	switch problem := cmp.Or(d.Unresolved, d.refused, d.paused); {
	case problem != nil:
		return reportOf(problem.Reason, problem.Message)
	case d.Role == RoleAddress:
		return d.s.externalReport()
	case d.HandBack == HandBackCleanUp && !d.Acts(), d.s.Source.Kind == source.KindAddress:
		return &Report{}
	default:
		return reportOf(v1alpha1.ReasonHandingBack, "our pod is stopping")
	}
}

// servingReport gives the reason of the first thing that is wrong.
func (d *Desired) servingReport() *Report {
	service := d.s.Service()
	report := &Report{Reason: v1alpha1.ReasonRollingOut}
	switch problem := cmp.Or(d.paused, d.refused, AddressMismatch(d.s.Source, service), d.rejection(), d.heldBack, d.Plan.Problem); {
	case problem != nil:
		report.Reason, report.Message = problem.Reason, text.Line(problem.Message, MaxMessage-len(recreateAdvice))
		if d.paused == nil && d.Wanted != nil {
			report.Message += d.advice(problem)
			report.Patient = d.awaits(problem)
		}
	case service != nil && service.DeletionTimestamp != nil:
		report.Message = text.Line("the Service is deleted, and cannot be made again while it has the finalizers "+
			strings.Join(service.Finalizers, ", "), MaxMessage)
	case d.InPlace == InPlaceAwaitOLM:
		report.Message = "waiting for OLM to make the Service: if this lasts, see status.message, and that its catalog operator runs"
	case d.Takeover != "", d.Role == RoleInPlace && d.InPlace != InPlaceServe && slices.ContainsFunc(d.s.OLMPods, d.s.hasCalls):
		report.Message = "taking over from OLM's pod"
	case !d.Plan.Settled():
		report.Message = d.progress()
	case !d.s.Serving():
		report.Message = "waiting for the Service to select a Ready pod"
	case d.Wanted.Replicas == 1:
		report.Reason, report.Message = v1alpha1.ReasonRolledOut, "1 pod is Ready"
	default:
		report.Reason, report.Message = v1alpha1.ReasonRolledOut, fmt.Sprintf("%d pods are Ready", d.Wanted.Replicas)
	}
	if d.Wanted != nil {
		report.Subject, report.Warnings = Subject(d.s.Source, &d.Wanted.Pod.Content, d.Wanted.Hash), d.warnings()
	}
	return report
}

func (d *Desired) hasOldPod() bool {
	return d.anyPod(func(pod *rollout.Pod) bool { return pod.Live() && pod.Hash != d.Wanted.Hash })
}

// progress says why pods are being started.
func (d *Desired) progress() string {
	if d.lastKnownGood == nil {
		return "starting"
	}
	outdated := d.anyPod(func(pod *rollout.Pod) bool { return pod.Serving() && pod.Digest != d.keptDigest() })
	switch changed := d.Changed(); {
	case len(changed) > 0 && d.lastKnownGood.Hash != d.Wanted.Hash:
		return "changed: " + strings.Join(changed, ", ")
	case d.hasOldPod():
		return "replacing pods that were made from other settings"
	case outdated && d.undo != nil:
		return "going back to " + d.undo.to.Digest
	case d.Plan.Promote != nil || outdated:
		return "the tag has moved"
	default:
		return "waiting for a pod to be Ready"
	}
}

// Changed names the wanted settings that differ from the last known good ones.
func (d *Desired) Changed() []string {
	if record := ParseRecord(d.Record); record != nil && d.Wanted != nil {
		return changedSettings(record, d.Wanted.Record)
	}
	return nil
}

func (d *Desired) warnings() []string {
	var warnings []string
	for _, warning := range d.Wanted.Warnings {
		warnings = append(warnings, warning.String())
	}
	warnings = append(warnings, d.Wanted.dropped...)
	if stale := d.stalePriority(); stale != "" {
		src := d.s.Source
		warnings = append(warnings, fmt.Sprintf("%s; to replace it, run `catalogpod restart %s -n %s`", stale, src.Name, src.Namespace))
	}
	if warnings = append(warnings, d.contentWarnings()...); d.unrecorded != "" {
		warnings = append(warnings, "the content has no revision, since "+text.Line(d.unrecorded, maxQuote))
	}
	if old := d.s.OLMTooOld(); old != nil {
		warnings = append(warnings, old.Message+": hand the source back only to a newer one, with `catalogpod release --force`")
	}
	if stray := d.s.strayWarning(); stray != "" {
		warnings = append(warnings, stray)
	}
	if d.Role == RoleInPlace && d.s.olmPodRefused() {
		warnings = append(warnings, "OLM cannot create its own pod: see status.message. If OLM restarts before that is "+
			"corrected, it does not dial this catalog, and Subscriptions to it fail")
	}
	return warnings
}
