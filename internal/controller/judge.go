package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// judge says how a source that we serve stands. The first thing that is wrong gives the reason.
// Messages stay the same from pass to pass, because each new one is a write.
func (p *pass) judge(ctx context.Context, set *podSet, service *corev1.Service, held *plan.Problem, next *plan.Plan) *status.Report {
	report := &status.Report{Serving: service != nil && next.Serving || p.olmServes(service)}
	if set.wanted != nil {
		report.Subject, report.Warnings = status.Subject(p.src, &set.wanted.Pod.Content, set.wanted.hash), append(set.warnings(), p.strays(ctx)...)
		report.PollFailure = p.lastPollFailure(report.Subject)
	}
	switch problem := cmp.Or(held, gather.AddressMismatch(p.src, service), next.Problem); {
	case problem != nil:
		report.Reason, report.Message = problem.Reason, text.Line(problem.Message, status.MaxMessage-len(recreateAdvice))
		if held == nil {
			report.Message += set.advice(problem)
		}
	case len(p.olmPods) > 0:
		report.Reason, report.Message = v1alpha1.ReasonRollingOut, "taking over from OLM's pod"
	case !next.Done:
		report.Reason, report.Message = v1alpha1.ReasonRollingOut, set.progress(next)
	case set.wanted.Replicas == 1:
		report.Reason, report.Message = v1alpha1.ReasonRolledOut, "1 pod is Ready"
	default:
		report.Reason, report.Message = v1alpha1.ReasonRolledOut, fmt.Sprintf("%d pods are Ready", set.wanted.Replicas)
	}
	return report
}

const recreateAdvice = ". If there is no room for a pod beside the old one, set `strategy: Recreate` in the " +
	v1alpha1.AnnotationConfig + " annotation, at the cost of a gap"

// advice is what only the controller can add to the cluster's own words.
func (s *podSet) advice(problem *plan.Problem) string {
	switch {
	case !s.wanted.recreates() && s.crowded(problem):
		return recreateAdvice
	case problem.Reason == v1alpha1.ReasonPriorityClassNotFound && !s.config.Can.KeepTiers && s.facts.Tier(s.wanted.Pod.PriorityClassName) != nil:
		return ". That is a tier's class: install the controller with rbac.priorityTiers=true"
	default:
		return ""
	}
}

// crowded says whether an old pod may be what keeps the new one out.
func (s *podSet) crowded(problem *plan.Problem) bool {
	if problem == nil || len(s.olmPods) == 0 && !s.hasOldPod() {
		return false
	}
	return problem.Reason == v1alpha1.ReasonNoRoom || problem.Reason == v1alpha1.ReasonUnschedulable && strings.Contains(problem.Message, "Insufficient")
}

func (s *podSet) hasOldPod() bool {
	return slices.ContainsFunc(s.seen, func(pod plan.Pod) bool { return pod.Live() && pod.Hash != s.wanted.hash })
}

// progress says why pods are being started.
func (s *podSet) progress(next *plan.Plan) string {
	if s.fallback == nil {
		return "starting"
	}
	if changed := served.Changed(s.fallback.record, s.wanted.record); len(changed) > 0 && s.fallback.hash != s.wanted.hash {
		return "changed: " + strings.Join(changed, ", ")
	}
	contents := sets.New[int]()
	for _, pod := range s.seen {
		if pod.Serving() {
			contents.Insert(pod.Content)
		}
	}
	switch {
	case s.hasOldPod():
		return "replacing pods that were made from other settings"
	case next.Promote != nil || contents.Len() > 1:
		return "the tag has moved"
	default:
		return "waiting for a pod to be Ready"
	}
}

func (s *podSet) warnings() []string {
	var warnings []string
	for _, warning := range s.wanted.Warnings {
		warnings = append(warnings, warning.String())
	}
	if !s.config.Can.ReadClasses {
		return warnings
	}
	var stale []string
	for i, pod := range s.pods {
		if s.seen[i].Serving() && s.seen[i].Hash == s.wanted.hash {
			stale = append(stale, s.facts.Classes.StalePriority(pod, s.wanted.Pod.PriorityClassName))
		}
	}
	if first := cmp.Or(slices.Sorted(slices.Values(stale))...); first != "" {
		warnings = append(warnings, fmt.Sprintf("%s; to replace it, run `catalogpod restart %s -n %s`", first, s.src.Name, s.src.Namespace))
	}
	return warnings
}

// strays warns of pods that an orphaning delete or a restored backup left behind the Service. They are not ours to delete.
func (p *pass) strays(ctx context.Context) []string {
	var pods corev1.PodList
	logFailure(ctx, p.cache.List(ctx, &pods, client.InNamespace(p.src.Namespace), client.MatchingFields{indexStray: names.Label(p.src.Name)}))
	if len(pods.Items) == 0 {
		return nil
	}
	first := slices.MinFunc(pods.Items, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return []string{"pod " + first.Name + " is behind the Service, but does not belong to this source: delete it"}
}
