package controller

import (
	"cmp"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// crowdPatience is how long a rollout in a crowd may go unreported.
const crowdPatience = 30 * time.Second

// newStartReports bounds the reports that rollouts have begun. In a crowd they compete with the pods for the API server.
func newStartReports() *rate.Limiter { return rate.NewLimiter(1, 10) }

// putOff lets a rollout in a crowd report only its end, if that comes soon. Bad news is never put off, nor is
// the end of it, and what stays stored is of an older generation, so that nobody takes it for current.
func (p *pass) putOff(before []metav1.Condition, report *status.Report) bool {
	was := meta.FindStatusCondition(before, v1alpha1.ConditionReady)
	newOrEdited := was == nil || was.Status == metav1.ConditionTrue && was.ObservedGeneration != p.src.Generation
	servesAsBefore := report.Serving == meta.IsStatusConditionTrue(before, v1alpha1.ConditionServing)
	until := p.memory.unreadySince.Add(crowdPatience)
	if report.Reason != v1alpha1.ReasonRollingOut || !newOrEdited || !servesAsBefore || !p.now.Before(until) {
		return false
	}
	if p.memory.untold == "" && p.startReports.Allow() {
		return false
	}
	p.memory.untold = cmp.Or(p.memory.untold, report.Message)
	p.wakeBy(until)
	return true
}

// takeUntold returns what an event should add to this report, about one that was put off.
func (p *pass) takeUntold(report *status.Report) string {
	untold := p.memory.untold
	p.memory.untold = ""
	if untold == "" || untold == report.Message {
		return ""
	}
	return " (rollout: " + untold + ")"
}
