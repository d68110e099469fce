package catalog

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// EarlyEnd is a pod that others deleted or evicted soon after it was made. A finished pod
// stays as the record of its own back-off. This one cannot, so the planner is shown it as finished.
type EarlyEnd struct {
	Name     string      `json:"name"`
	Hash     string      `json:"hash"`
	Number   int         `json:"number"`
	Failures int         `json:"failures"`
	Created  metav1.Time `json:"created"`
	// Eviction is the cause, if there was one. Healthy is true of a Ready pod that was simply deleted.
	Eviction string `json:"eviction,omitempty"`
	Healthy  bool   `json:"healthy,omitempty"`
}

const (
	// settledAfter is the age from which a Ready pod's end is no failure, whoever ends it.
	settledAfter = time.Minute
	// healthyLeeway lets a user delete five healthy pods in a row, and wait for none of their replacements.
	healthyLeeway = 4
)

// youngPod is one that may yet end early, as it was at the last reconcile.
type youngPod struct {
	EarlyEnd
	uid   types.UID
	ready bool
}

// youngPods leaves out what we have deleted, since that is not live.
func (d *Desired) youngPods() (young []youngPod) {
	for _, pod := range d.pods {
		if pod.Live() && !isPoll(&pod) && !disrupted(d.s.Pod(pod.Name)) && d.s.Now.Sub(pod.Created) < rollout.ProvenAfter {
			end := EarlyEnd{Name: pod.Name, Hash: pod.Hash, Number: pod.Number, Failures: pod.Failures,
				Created: metav1.NewTime(pod.Created)}
			young = append(young, youngPod{end, pod.UID, pod.Ready})
		}
	}
	return young
}

func disrupted(pod *corev1.Pod) bool {
	return condition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue
}

// noteEarlyEnds looks at what has become of the young pods.
// It keeps the latest end of the wanted pod, and of the last known good.
func (d *Desired) noteEarlyEnds() {
	latest := map[string]EarlyEnd{}
	for _, end := range slices.Concat(d.Content.EarlyEnds, d.s.earlyEnds) {
		latest[end.Hash] = end
	}
	for _, young := range d.s.young {
		end, pod := young.EarlyEnd, d.s.Pod(young.Name)
		switch {
		case pod == nil || pod.UID != young.uid:
			d.NeedsList, end.Healthy = true, young.ready // the cache may not have it yet
		case disrupted(pod):
			cause := condition(pod, corev1.DisruptionTarget)
			end.Eviction = cmp.Or(quote(cause.Reason, cause.Message), "no cause is given")
		case terminating(pod) && !slices.Contains(d.s.DeletedByUs, pod.UID):
			end.Healthy = young.ready || IsReady(pod)
		default:
			continue
		}
		if young.ready && d.s.Now.Sub(end.Created.Time) > settledAfter {
			delete(latest, end.Hash)
		} else if latest[end.Hash].Number <= end.Number {
			latest[end.Hash] = end
		}
	}

	d.earlyEnds, d.Content.EarlyEnds = nil, nil
	for _, t := range d.templates() {
		end, ended := latest[t.Hash]
		delete(latest, t.Hash)
		if !ended || end.Created.After(d.s.Now.Add(time.Minute)) || end.Number > 1<<30 { // from a wrong clock, or from a tenant
			continue
		}
		if d.earlyEnds = append(d.earlyEnds, end); end.Failures > 0 { // the first of a run is not worth a write
			d.Content.EarlyEnds = append(d.Content.EarlyEnds, end)
		}
	}
}

// withEarlyEnds returns the planner's pods.
func (d *Desired) withEarlyEnds() []rollout.Pod {
	pods := slices.Clip(d.pods)
	for _, end := range d.earlyEnds {
		message := "was deleted by someone else"
		if end.Eviction != "" {
			message = "was evicted (" + text.Line(end.Eviction, maxQuote) + ")"
		}
		pods = append(pods, rollout.Pod{
			Hash: end.Hash, Stamp: rollout.Stamp{Number: end.Number, Failures: end.Failures}, Created: end.Created.Time,
			Finished: true, Gone: true, Leeway: healthyLeeway * count(end.Healthy),
			Problem: &rollout.Problem{
				Reason:  v1alpha1.ReasonPodFailed,
				Message: "new pods keep ending early, so each waits longer: pod " + text.Line(end.Name, 128) + " " + message,
			},
		})
	}
	return pods
}
