package catalog

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// On a full cluster the scheduler preempts for a pod of higher priority, and does not spare the pod that it replaces.
// A PodDisruptionBudget makes it take other victims.
// Where there would be none it ignores that, so there the pod keeps off the node.

func priorityOf(pod *corev1.Pod) int32 { return ptr.Deref(pod.Spec.Priority, 0) }

// mayOutrank is true unless a new pod would surely have the priority of those that serve.
func (d *Desired) mayOutrank() bool {
	class := d.Wanted.Pod.PriorityClassName
	return slices.ContainsFunc(d.s.servingPods(), func(pod *corev1.Pod) bool {
		if d.s.Config.Can.ReadClasses {
			now := d.s.Classes.Find(class)
			return now == nil && (class != "" || priorityOf(pod) < 0) || now != nil && now.Value > priorityOf(pod)
		}
		return pod.Spec.PriorityClassName != class || d.restarted() // a restart is how a class's new value is taken up
	})
}

// outranksServing is true of a pod that may preempt for as long as it has no node.
func (s *Snapshot) outranksServing(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && !terminating(pod) && !IsFinished(pod) &&
		slices.ContainsFunc(s.servingPods(), func(serving *corev1.Pod) bool { return priorityOf(serving) < priorityOf(pod) })
}

// pdbTimeout is how long a pod waits for the disruption controller, by when the scheduler has seen the budget too.
const pdbTimeout = 5 * time.Second

// guardAgainstPreemption holds a plan's new pod back until it is safe to create, and says whether the budget must cover all pods.
func (d *Desired) guardAgainstPreemption() (needsPDB bool) {
	needsPDB = slices.ContainsFunc(d.s.Pods, d.s.outranksServing)
	if d.Plan.Create == nil || d.paused != nil || d.Plan.Create.Hash != d.Wanted.Hash || !d.mayOutrank() {
		return needsPDB
	}
	dryRun := d.dryRun()
	if dryRun != nil && dryRun.Refusal != nil && dryRun.At.Before(d.s.Now) { // by now it may be admitted
		d.askDryRun(dryRun.SawNodes)
	}
	if dryRun == nil || d.DryRun != nil {
		d.Plan.Create, d.Plan.Collect = nil, nil
		return needsPDB
	}
	if !slices.ContainsFunc(d.s.servingPods(), dryRun.outranks) {
		return needsPDB
	}

	d.Plan.Create.Spares = dryRun.Endangered
	pdb, _ := d.s.Owned(PodDisruptionBudget(d.s.Source, nil)).(*policyv1.PodDisruptionBudget)
	holds := pdb != nil && pdb.Status.ObservedGeneration == pdb.Generation && pdb.Status.DisruptionsAllowed == 0 &&
		pdb.Spec.MinAvailable != nil && pdb.Spec.MinAvailable.IntValue() >= len(d.s.servingPods())
	if d.pdbAwaitedSince = cmp.Or(d.s.pdbAwaitedSince, d.s.Now); !holds && d.before(d.pdbAwaitedSince.Add(pdbTimeout)) {
		d.Plan.Create, d.Plan.Collect = nil, nil
	}
	return true
}

// freeSparingPods has a pending pod replaced once it need no longer keep off a node.
func (d *Desired) freeSparingPods() {
	for i := range d.pods {
		pod := &d.pods[i]
		if len(pod.Spares) == 0 || !pod.Live() || pod.Problem == nil || pod.Hash != d.Wanted.Hash ||
			d.s.Pod(pod.Name).Spec.NodeName != "" {
			continue
		}
		pod.Problem = &rollout.Problem{
			Reason: v1alpha1.ReasonNoRoom, Crowded: true, Since: pod.Problem.Since,
			Message: pod.Problem.Message + " It keeps off " + listSome(pod.Spares) + ", where it would preempt the pod that serves",
		}
		dryRun := d.dryRun()
		pod.Hampered = pod.Hampered || slices.ContainsFunc(pod.Spares, func(node string) bool {
			serves := slices.ContainsFunc(d.s.servingPods(), func(serving *corev1.Pod) bool { return serving.Spec.NodeName == node })
			return !serves || dryRun != nil && dryRun.Refusal == nil && !slices.Contains(dryRun.Endangered, node)
		})
	}
}

// fits says whether a pod has room on a node beside those of its neighbours that stay.
func fits(pod *corev1.Pod, node *corev1.Node, neighbours []corev1.Pod, stays func(*corev1.Pod) bool) bool {
	used := requestsOf(pod)
	needed := used.DeepCopy()
	for i := range neighbours {
		other := &neighbours[i]
		if IsFinished(other) || terminating(other) || !stays(other) {
			continue
		}
		if avoids(pod.Spec.Affinity, other.Labels) || avoids(other.Spec.Affinity, pod.Labels) {
			return false
		}
		for name, quantity := range requestsOf(other) {
			quantity.Add(used[name])
			used[name] = quantity
		}
	}
	for name, quantity := range needed {
		if total := used[name]; !quantity.IsZero() && total.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	return true
}

func requestsOf(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return requests
}

// avoids says whether a required anti-affinity selects a pod with these labels.
func avoids(affinity *corev1.Affinity, podLabels map[string]string) bool {
	if affinity == nil || affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		func(term corev1.PodAffinityTerm) bool {
			selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
			return err == nil && selector.Matches(labels.Set(podLabels))
		})
}
