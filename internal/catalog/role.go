package catalog

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Role is what we are to a source: who serves it, and how.
type Role string

// The roles. A new way of serving is a new role, with a case in Role, Desire and Status, and a file for its steps.
const (
	// RoleNone leaves a source that is OLM's untouched.
	RoleNone Role = "None"
	// RoleServe runs the source's pods, after a takeover if OLM ran them.
	RoleServe Role = "Serve"
	// RoleHandBack serves until OLM does, and then removes what was ours.
	RoleHandBack Role = "HandBack"
	// RoleAddress is for a source that someone else serves, at spec.address.
	RoleAddress Role = "Address"
	// RoleContested stands down before an OLM that should not be running.
	RoleContested Role = "Contested"
	// RoleDeleting leaves a source to the garbage collector.
	RoleDeleting Role = "Deleting"
)

// Role decides who serves the source.
func (s *Snapshot) Role() Role {
	switch {
	case s.Source.DeletionTimestamp != nil || s.Namespace.DeletionTimestamp != nil:
		return RoleDeleting
	case !s.Config.Manages(s.Source) && s.wasOurs():
		return RoleHandBack
	case !s.Config.Manages(s.Source):
		return RoleNone
	case s.Source.Kind == source.KindAddress:
		return RoleAddress
	case s.contested():
		return RoleContested
	default:
		return RoleServe
	}
}

// wasOurs looks for our NetworkPolicy, which is made before any pod and removed after the last.
func (s *Snapshot) wasOurs() bool {
	return s.Owned(NetworkPolicy(s.Source)) != nil || len(s.Pods) > 0 || HasConditions(s.Stored.Conditions)
}

// contested notices that OLM's catalog operator runs after all: it has made a pod since
// our NetworkPolicy. Two controllers would delete each other's pods for ever.
func (s *Snapshot) contested() bool {
	policy := s.Owned(NetworkPolicy(s.Source))
	if s.Source.Delegated || policy == nil {
		return false
	}
	since := policy.GetCreationTimestamp()
	if slices.ContainsFunc(running(s.OLMPods), func(pod *corev1.Pod) bool { return since.Before(&pod.CreationTimestamp) }) {
		return true
	}
	// It lasts through the moments when OLM is between pods.
	stalled := meta.FindStatusCondition(s.Stored.Conditions, v1alpha1.ConditionStalled)
	return stalled != nil && stalled.Reason == string(v1alpha1.ReasonContested) && !stalled.LastTransitionTime.Before(&since)
}
