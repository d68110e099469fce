package catalog

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// isOrphan says whether we made an object for a source of this name, and an orphaning delete or a
// restored backup has left it with no owner. A ServiceAccount or RBAC object never counts: taking
// one would give whoever names a source after it whatever it has been granted since.
func isOrphan(src *source.Source, object Object) bool {
	if len(object.GetOwnerReferences()) > 0 || object.GetLabels()[v1alpha1.LabelOLMManaged] != "true" {
		return false
	}
	switch object := object.(type) {
	case *corev1.Service:
		return maps.Equal(object.Spec.Selector, render.Selector(src))
	case *networkingv1.NetworkPolicy:
		ours := len(selectedOwners(object)) > 0
		unpack := src.Delegated && slices.Contains(unpackPolicy(src).Names, object.Name)
		return (ours || unpack) && object.Labels[v1alpha1.LabelOLMSource] == names.Label(src.Name)
	case *policyv1.PodDisruptionBudget:
		return object.Spec.Selector != nil && maps.Equal(object.Spec.Selector.MatchLabels, render.Selector(src))
	case *corev1.Pod:
		return object.Labels[v1alpha1.LabelOwner] != "" && StampOf(object).Number > 0
	default:
		return false
	}
}

// selectedOwners lists the UIDs of the sources whose pods a NetworkPolicy of ours selects.
func selectedOwners(policy *networkingv1.NetworkPolicy) []string {
	if uid := policy.Spec.PodSelector.MatchLabels[v1alpha1.LabelOwner]; uid != "" {
		return []string{uid}
	}
	for _, requirement := range policy.Spec.PodSelector.MatchExpressions {
		if requirement.Key == v1alpha1.LabelOwner && requirement.Operator == metav1.LabelSelectorOpIn {
			return slices.Clone(requirement.Values)
		}
	}
	return nil
}

func formerOwners(src *source.Source, policy *networkingv1.NetworkPolicy) []string {
	return slices.DeleteFunc(selectedOwners(policy), func(uid string) bool { return uid == string(src.UID) })
}

// FormerOwners lists the UIDs of earlier sources of this name, whose pods may be left.
func (s *Snapshot) FormerOwners() []string {
	if policy, has := s.Owned(NetworkPolicy(s.Source)).(*networkingv1.NetworkPolicy); has {
		return formerOwners(s.Source, policy)
	}
	return nil
}

// HasOrphans says whether there is anything to take back, or to delete once it is replaced.
func (s *Snapshot) HasOrphans() bool {
	return len(s.orphanedPods()) > 0 ||
		slices.ContainsFunc(s.Objects, func(object Object) bool { return isOrphan(s.Source, object) })
}

func (s *Snapshot) orphanedPods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.Strays), func(pod *corev1.Pod) bool { return !isOrphan(s.Source, pod) })
}

// strayWarning is about a pod behind the Service that is not ours to delete.
func (s *Snapshot) strayWarning() string {
	strays := slices.DeleteFunc(running(s.Strays), func(pod *corev1.Pod) bool { return isOrphan(s.Source, pod) })
	if len(strays) == 0 {
		return ""
	}
	return "pod " + slices.MinFunc(strays, byName).Name + " is behind the Service, but does not belong to this source: delete it"
}
