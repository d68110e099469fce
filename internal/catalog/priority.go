package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// PriorityClasses are those of a cluster.
type PriorityClasses []schedulingv1.PriorityClass

// Find returns the class that admission gives a pod that names this one, or nil.
// For no name that is the default class, and of several the lowest.
func (classes PriorityClasses) Find(name string) *schedulingv1.PriorityClass {
	var found *schedulingv1.PriorityClass
	for i := range classes {
		class := &classes[i]
		if class.Name == name || name == "" && class.GlobalDefault && (found == nil || class.Value < found.Value) {
			found = class
		}
	}
	return found
}

// DefaultValue is the priority of a pod that names no class.
func (classes PriorityClasses) DefaultValue() int32 {
	if class := classes.Find(""); class != nil {
		return class.Value
	}
	return 0
}

// CheckTier finds a class that has a tier's name and another value.
func (classes PriorityClasses) CheckTier(tier resolve.TierClass) error {
	if class := classes.Find(tier.Name); class != nil && class.Value != tier.Value {
		return fmt.Errorf("someone else's PriorityClass %s has the value %d: delete it, or give the tier another value",
			tier.Name, class.Value)
	}
	return nil
}

// stalePriority says how a pod's priority, which is fixed at admission, differs
// from what its class would give it today. It returns "" if it does not.
func (classes PriorityClasses) stalePriority(pod *corev1.Pod, className string) string {
	value := ptr.Deref(pod.Spec.Priority, 0)
	has := fmt.Sprintf("pod %s has priority %d", pod.Name, value)
	switch class := classes.Find(className); {
	case className == "" && value != classes.DefaultValue():
		return fmt.Sprintf("%s, but the cluster's default is now %d", has, classes.DefaultValue())
	case className == "":
		return ""
	case class == nil:
		return fmt.Sprintf("%s, but PriorityClass %s is gone, and must exist before a new pod can", has, className)
	case value != class.Value:
		return fmt.Sprintf("%s, but PriorityClass %s is now %d", has, className, class.Value)
	default:
		return ""
	}
}

// stalePriority is that of the first serving pod that has one.
func (d *Desired) stalePriority() string {
	for _, pod := range slices.SortedFunc(slices.Values(running(d.s.Pods)), byName) {
		serves := IsReady(pod) && pod.Labels[v1alpha1.LabelCheck] == "" && pod.Labels[v1alpha1.LabelHash] == d.Wanted.Hash
		stale := d.s.Classes.stalePriority(pod, d.Wanted.Pod.PriorityClassName)
		if stale != "" && serves && d.s.Config.Can.ReadClasses {
			return stale
		}
	}
	return ""
}

// tierTimeout is how long the PriorityClass of a new tier may be missing before the source tries, and is refused.
const tierTimeout = 10 * time.Second

// awaitTier spares a source a refusal while its policy's reconciler is creating that PriorityClass.
func (d *Desired) awaitTier() *rollout.Problem {
	class := d.Wanted.Pod.PriorityClassName
	if !d.s.Config.Can.KeepTiers || d.s.Classes.Find(class) != nil || d.s.Tier(class) == nil {
		return nil
	}
	if d.tierMissingSince = cmp.Or(d.s.TierMissingSince, d.s.Now); !d.before(d.tierMissingSince.Add(tierTimeout)) {
		return nil
	}
	return &rollout.Problem{Reason: v1alpha1.ReasonRollingOut, Message: "waiting for PriorityClass " + class + " to be created"}
}
