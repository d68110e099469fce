package controller

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/fleet"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// eventCheckSettings is the reason of an event about settings that work, but probably not as meant.
const eventCheckSettings = "CheckSettings"

// report tells users, policies and metrics how the source stands.
func (p *pass) report(ctx context.Context, report *status.Report) error {
	if report == nil {
		p.summaries.Set(p.key, &fleet.Summary{})
		return nil
	}
	p.wakeBy(p.memory.damper.Damp(report, p.now))
	before := slices.Clone(p.status.Conditions)
	report.SetConditions(&p.status.Conditions, p.src.Generation)
	p.recordPoll()
	if now := metav1.NewTime(p.now); p.config.Mode == config.ModeAll && report.Reason != v1alpha1.ReasonContested {
		status.SetConfigMap(p.status, p.facts.ConfigMap, now)
		report.SetOLMFields(p.status, p.src.Address, now)
	}
	defer p.summarize(report) // even if the status cannot be written, or one source would freeze its policies' counts
	p.timeRollout(report)
	if p.putOff(before, report) {
		return nil
	}
	if err := p.writeStatus(ctx); err != nil {
		return err
	}
	p.memory.poll.at, p.memory.pollFailure = time.Time{}, nil

	p.announceChanges(ctx, before, report)
	return nil
}

func (p *pass) writeStatus(ctx context.Context) error {
	patch, err := status.Patch(p.object, p.status)
	if patch == nil {
		return err
	}
	written := &source.Object{ObjectMeta: metav1.ObjectMeta{Namespace: p.key.Namespace, Name: p.key.Name}}
	if err := p.api.Status().Patch(ctx, written, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	p.wrote(ctx, "Wrote the status", written, written.ResourceVersion)
	return nil
}

// announceChanges compares with the stored conditions, so that a restart repeats no event.
func (p *pass) announceChanges(ctx context.Context, before []metav1.Condition, report *status.Report) {
	condition := func(conditions []metav1.Condition, kind string) metav1.Condition {
		return *cmp.Or(meta.FindStatusCondition(conditions, kind), &metav1.Condition{})
	}
	was := condition(before, v1alpha1.ConditionReady)
	news := was.Reason != string(report.Reason) || !strings.HasPrefix(was.Message, report.Subject) ||
		condition(before, v1alpha1.ConditionStalled).Message != condition(p.status.Conditions, v1alpha1.ConditionStalled).Message
	untold := p.takeUntold(report)
	switch {
	case !news && untold == "" || report.Reason == v1alpha1.ReasonWaitingForTurn:
	case report.Stalled():
		p.announce(ctx, nil, corev1.EventTypeWarning, string(report.Reason), report.Message+untold)
	default:
		p.announce(ctx, nil, corev1.EventTypeNormal, string(report.Reason), report.Summary()+untold)
	}

	if is := condition(p.status.Conditions, v1alpha1.ConditionReady); was.Message != is.Message {
		fresh := slices.DeleteFunc(slices.Clone(report.Warnings), func(warning string) bool { return strings.Contains(was.Message, warning) })
		if len(fresh) > 0 {
			p.announce(ctx, nil, corev1.EventTypeWarning, eventCheckSettings, strings.Join(fresh, "; "))
		}
	}
}

func (p *pass) announce(ctx context.Context, related runtime.Object, kind, reason, message string) {
	message = text.Line(message, status.MaxMessage)
	ctrl.LoggerFrom(ctx).Info(reason, "message", message)
	p.events.Eventf(p.object, related, kind, reason, "Serve", "%s", message)
}

func (p *pass) timeRollout(report *status.Report) {
	since := &p.memory.unreadySince
	if !report.Ready() {
		*since = cmp.Or(*since, p.now)
	} else if !since.IsZero() {
		p.metrics.RolloutSeconds.Observe(p.now.Sub(*since).Seconds())
		*since = time.Time{}
	}
}

func (p *pass) summarize(report *status.Report) {
	summary := &fleet.Summary{Reason: report.Reason, Serving: report.Serving, Ready: report.Ready(), Stalled: report.Stalled()}
	for _, policy := range resolve.Selecting(p.facts.Policies, p.facts.NamespaceLabels, p.src.Labels) {
		summary.Policies = append(summary.Policies, fleet.VersionOf(policy))
	}
	for _, pod := range p.pods {
		if !terminating(pod) {
			p.classes = append(p.classes, pod.Spec.PriorityClassName)
		}
	}
	slices.Sort(p.classes)
	summary.Classes = slices.Compact(p.classes)
	p.summaries.Set(p.key, summary)
}

// errorPatience is how long passes may fail before the status says so. Most errors pass by themselves.
const errorPatience = 15 * time.Second

// fail notes a pass that did not get to its end, and returns a delay that grows as the trouble lasts.
func (p *pass) fail(ctx context.Context, cause error) time.Duration {
	p.memory.failingSince = cmp.Or(p.memory.failingSince, p.now)
	lasted := p.now.Sub(p.memory.failingSince)
	if err := p.timeDrain(ctx); err != nil {
		ctrl.LoggerFrom(ctx).V(1).Info("Could not keep the budget", "cause", err.Error())
	}
	// A conflict says that the cache is behind, and then so would this report be.
	if lasted > errorPatience && p.facts != nil && p.config.Manages(p.src) && !apierrors.IsConflict(cause) {
		p.turns.Return(p.key)
		p.status, _ = status.Of(p.object)
		err := p.report(ctx, &status.Report{
			Reason: v1alpha1.ReasonObjectRefused, Message: text.Line(cause.Error(), status.MaxMessage),
			Serving: slices.ContainsFunc(p.pods, func(pod *corev1.Pod) bool { return observe.Ready(pod) && !terminating(pod) }),
		})
		if err != nil {
			ctrl.LoggerFrom(ctx).V(1).Info("Could not report the failure", "cause", err.Error())
		}
	}
	return min(max(lasted, 100*time.Millisecond), maxRetryDelay)
}
