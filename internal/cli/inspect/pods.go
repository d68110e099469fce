package inspect

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Pod is one of a source's pods, in short.
type Pod struct {
	Name string `json:"name"`
	// Role is serving, not serving, check (a candidate), OLM's, or OLM's (idle) beside a source that is served in place.
	Role string `json:"role"`
	// State is Ready, Starting, Terminating or the reason that the pod is stuck.
	State             string      `json:"state"`
	Hash              string      `json:"hash"`
	Node              string      `json:"node,omitempty"`
	PriorityClassName string      `json:"priorityClassName,omitempty"`
	Priority          int32       `json:"priority"`
	Created           metav1.Time `json:"created"`
}

// The states and roles of a Pod that others act on.
const (
	PodReady       = "Ready"
	PodTerminating = "Terminating"
	RoleCheck      = "check"
	RoleOLM        = "OLM's"
	RoleIdle       = "OLM's (idle)"
)

// PodSummaries lists our pods and OLM's, oldest first.
func (s *Source) PodSummaries() []Pod {
	pods := slices.Concat(s.OLMPods, s.Pods)
	summaries := make([]Pod, len(pods))
	for i, pod := range pods {
		summary := Pod{
			Name: pod.Name, Role: "serving", State: "Starting", Hash: pod.Labels[v1alpha1.LabelHash], Node: pod.Spec.NodeName,
			PriorityClassName: pod.Spec.PriorityClassName, Priority: ptr.Deref(pod.Spec.Priority, 0), Created: pod.CreationTimestamp,
		}
		switch {
		case pod.Labels[v1alpha1.LabelCheck] != "" || pod.Labels[catalog.LabelOLMPoll] != "":
			summary.Role = RoleCheck
		case s.Idle(pod):
			summary.Role = RoleIdle
		case !catalog.MadeByUs(pod):
			summary.Role = RoleOLM
		case !catalog.IsReady(pod):
			summary.Role = "not serving"
		}
		switch problem := catalog.ProblemOf(pod); {
		case pod.DeletionTimestamp != nil:
			summary.State = PodTerminating
		case catalog.IsReady(pod):
			summary.State = PodReady
		case problem != nil:
			summary.State = string(problem.Reason)
		}
		summaries[i] = summary
	}
	slices.SortFunc(summaries, func(a, b Pod) int { return cmp.Or(a.Created.Compare(b.Created.Time), cmp.Compare(a.Name, b.Name)) })
	return summaries
}
