package catalog

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// DryRunQuery asks what admission makes of a pod, and how it would fare on the nodes of the pods that serve.
type DryRunQuery struct {
	Pod *corev1.Pod

	serving   []*corev1.Pod
	admission string
	seeNodes  bool
}

// DryRun is the answer.
type DryRun struct {
	Hash, Admission string
	At              time.Time
	// Refusal is nil for a pod that is admitted, with this Priority.
	Refusal  *rollout.Problem
	Priority int32
	// quota is the refusal, if a quota is the cause.
	quota string

	// The rest is known if SawNodes is true. Endangered names the nodes on which the pod could get
	// room only by preempting a serving pod. FitsInstead is true if it would fit on one, were the source's pods gone.
	SawNodes    bool
	Endangered  []string
	FitsInstead bool
}

func (d *Desired) lastDryRun() *DryRun {
	if last := d.s.DryRun; last != nil && last.Hash == d.Wanted.Hash && last.Admission == d.admission() {
		return last
	}
	return nil
}

// dryRun returns that of the wanted pod, and asks for another if it is old. It is nil until there is one.
func (d *Desired) dryRun() *DryRun {
	last := d.lastDryRun()
	if last == nil || !d.before(last.At.Add(RecheckDelay)) {
		d.askDryRun(last != nil && last.SawNodes)
	}
	return last
}

func (d *Desired) askDryRun(seeNodes bool) {
	if d.Wanted.account != nil { // admission needs the ServiceAccount
		pod := d.NewPod(rollout.Creation{Hash: d.Wanted.Hash})
		pod.GenerateName, pod.Name = pod.Name+"-", ""
		d.DryRun = &DryRunQuery{Pod: pod, serving: d.s.servingPods(), admission: d.admission(), seeNodes: seeNodes}
	}
}

// awaitAdmission keeps the old pods under Recreate, unless a dry run admits the new one or lacks only the room that they take.
func (d *Desired) awaitAdmission() *rollout.Problem {
	replaces := d.anyPod(func(pod *rollout.Pod) bool { return pod.Live() && !pod.Check && pod.Hash != d.Wanted.Hash })
	if !d.Wanted.recreates() || !replaces {
		return nil
	}
	switch dryRun := d.dryRun(); {
	case dryRun == nil:
		return &rollout.Problem{Reason: v1alpha1.ReasonRollingOut, Message: "trying the new pod in a dry run"}
	case dryRun.Refusal != nil && !dryRun.Refusal.Crowded:
		return dryRun.Refusal
	default:
		return nil
	}
}

// Answer is for a pod that admission has turned down, or with a nil error has left as admitted. It names the nodes to see.
func (q *DryRunQuery) Answer(admitted *corev1.Pod, refusal error, now time.Time) (answer *DryRun, nodes []string) {
	answer = &DryRun{Hash: q.Pod.Labels[v1alpha1.LabelHash], Admission: q.admission, At: now, Priority: priorityOf(admitted)}
	if refusal != nil {
		if answer.Refusal = new(PodRefusal(refusal, q.Pod.Spec.PriorityClassName)); answer.Refusal.Crowded {
			answer.quota = refusal.Error()
		}
	}
	answer.SawNodes = q.seeNodes || slices.ContainsFunc(q.serving, answer.outranks)
	for _, pod := range q.serving {
		if answer.SawNodes {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	return answer, slices.Compact(slices.Sorted(slices.Values(nodes)))
}

// OverQuota says whether SeeOwnPods is needed.
func (r *DryRun) OverQuota() bool { return r.quota != "" }

// SeeOwnPods takes the whole of the pods that Recreate would stop, and so finds whether that would free enough of the quota.
func (r *DryRun) SeeOwnPods(pods []corev1.Pod) {
	r.Refusal.Crowded = fitsQuotaWithout(r.quota, pods)
}

func (r *DryRun) outranks(pod *corev1.Pod) bool {
	return r.Refusal == nil && priorityOf(pod) < r.Priority
}

// See adds one of those nodes, with all the pods on it.
func (r *DryRun) See(src *source.Source, admitted *corev1.Pod, node *corev1.Node, neighbours []corev1.Pod) {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(admitted).Match(node)
	if !selected || repels(node, admitted.Spec.Tolerations) {
		return
	}
	// Other catalogs' pods are no victims: in a fleet rollout they have budgets too.
	noVictim := func(pod *corev1.Pod) bool {
		return !r.outranks(pod) || pod.Labels[v1alpha1.LabelSource] != "" || pod.Labels[v1alpha1.LabelOLMSource] != ""
	}
	atRisk := slices.ContainsFunc(neighbours, func(pod corev1.Pod) bool { return IsOwned(src, &pod) && r.outranks(&pod) })
	if atRisk && !fits(admitted, node, neighbours, noVictim) {
		r.Endangered = append(r.Endangered, node.Name)
	}
	stays := func(pod *corev1.Pod) bool { return !IsOwned(src, pod) && noVictim(pod) }
	r.FitsInstead = r.FitsInstead || fits(admitted, node, neighbours, stays)
}
