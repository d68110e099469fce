package catalog

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// annotationLiftAt is when a PodDisruptionBudget stops holding up the drain that is under way.
const annotationLiftAt = v1alpha1.KeyPrefix + "lift-at"

// PodDisruptionBudget is the source's. Its failures keep no pod from starting, and theirs do not keep it from being lifted.
func PodDisruptionBudget(src *source.Source, mutate func(*policyv1.PodDisruptionBudget)) Resource {
	resource := newResource(names.WithSuffix(src.Name, "-catalogpod"), mutate)
	resource.Standalone = true
	return resource
}

// ensurePodDisruptionBudget lets a drain take one pod at a time, and never the last, until the drain has waited too long.
// It is for a source that has several replicas or is protected from drains. guarded has it cover all that serve.
func (d *Desired) ensurePodDisruptionBudget(guarded bool) {
	t := d.Wanted
	if d.paused != nil {
		t = cmp.Or(d.lastKnownGood, d.Wanted)
	}
	if t == nil || t.Replicas == 1 && !t.DrainProtected() && !guarded {
		d.remove(PodDisruptionBudget(d.s.Source, nil))
		return
	}
	selector, minAvailable := render.Selector(d.s.Source), max(t.Replicas-1, 1)
	if guarded { // the pod that serves may be OLM's
		selector, minAvailable = d.s.Service().Spec.Selector, len(d.s.servingPods())
	}
	liftAt := d.liftAt(minAvailable)
	d.ensure(PodDisruptionBudget(d.s.Source, func(pdb *policyv1.PodDisruptionBudget) {
		pdb.Spec = policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			// Any other form needs a scale subresource, which CatalogSource lacks.
			MinAvailable:               new(intstr.FromInt(minAvailable)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		}
		lift(pdb, liftAt, d.s.Now)
	}))
}

// timeDrain is what a drain is owed even when the source's settings could not be loaded.
func (d *Desired) timeDrain() {
	pdb, has := d.s.Owned(PodDisruptionBudget(d.s.Source, nil)).(*policyv1.PodDisruptionBudget)
	if has && pdb.Spec.MinAvailable != nil {
		liftAt := d.liftAt(cmp.Or(pdb.Spec.MinAvailable.IntValue(), v1alpha1.MaxReplicas)) // one that is lifted stays so
		d.ensure(PodDisruptionBudget(d.s.Source, func(pdb *policyv1.PodDisruptionBudget) { lift(pdb, liftAt, d.s.Now) }))
	}
}

// liftAt is when the drain that the budget blocks will have waited too long, or zero if it blocks none.
func (d *Desired) liftAt(minAvailable int) time.Time {
	draining := func(pod *corev1.Pod) bool {
		return !IsFinished(pod) && d.s.nodeState(pod.Spec.NodeName) == NodeDraining
	}
	serving := d.s.servingPods()
	if !slices.ContainsFunc(slices.Concat(running(d.s.Pods), serving), draining) || len(serving) > minAvailable {
		return time.Time{}
	}
	at := d.s.Now.Add(d.s.Config.MaxDrainWait)
	if pdb := d.s.Owned(PodDisruptionBudget(d.s.Source, nil)); pdb != nil {
		if stored, err := time.Parse(time.RFC3339Nano, pdb.GetAnnotations()[annotationLiftAt]); err == nil && stored.Before(at) {
			at = stored
		}
	}
	d.before(at)
	return at
}

func lift(pdb *policyv1.PodDisruptionBudget, at, now time.Time) {
	if at.IsZero() {
		delete(pdb.Annotations, annotationLiftAt)
		return
	}
	pdb.Annotations = with(pdb.Annotations, annotationLiftAt, at.UTC().Format(time.RFC3339Nano))
	if !now.Before(at) {
		pdb.Spec.MinAvailable = new(intstr.FromInt(0))
	}
}

// maxAvoided keeps a pod small while much of a cluster is being drained.
const maxAvoided = 100

// nodesToAvoid names the lost and draining nodes whose taints would not keep a pod with these tolerations off,
// first those that the source has pods on. It names no more, since Karpenter adds no node for a pod that names any.
func (s *Snapshot) nodesToAvoid(tolerations []corev1.Toleration) []string {
	var own, others []string
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		switch {
		case s.nodeState(name) == NodeHealthy, repels(s.Nodes[name], tolerations):
		case slices.ContainsFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == name }):
			own = append(own, name)
		default:
			others = append(others, name)
		}
	}
	nodes := slices.Concat(own, others)
	return nodes[:min(len(nodes), maxAvoided)]
}

// repels counts a cordon as its taint, as the scheduler does before that is added.
func repels(node *corev1.Node, tolerations []corev1.Toleration) bool {
	taints := slices.Clone(node.Spec.Taints)
	if node.Spec.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	binding := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), taints, tolerations, binding, true)
	return repelled
}
