// Package observe reads what the cluster says about pods, nodes and refused writes.
package observe

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/poll"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// AnnotationStamp holds a pod's plan.Stamp as JSON.
const AnnotationStamp = v1alpha1.KeyPrefix + "stamp"

// Surroundings is what a pod's state depends on besides the pod.
type Surroundings struct {
	// Node returns the state of a node, by name.
	Node func(name string) NodeState
	// ProtectFromDrain counts pods on draining nodes as leaving.
	ProtectFromDrain bool
	// AccountSecrets are the pull secrets that a pod created now would get from its account.
	AccountSecrets []string
	Now            time.Time
}

// nodeLag is how long a node that a pod is bound to may be unknown before it counts as deleted.
const nodeLag = time.Minute

// Pod returns the planner's view of one of our pods.
func Pod(pod *corev1.Pod, around Surroundings) plan.Pod {
	seen := plan.Pod{
		Name:            pod.Name,
		UID:             pod.UID,
		ResourceVersion: pod.ResourceVersion,
		Hash:            pod.Labels[v1alpha1.LabelHash],
		Stamp:           Stamp(pod),
		Created:         pod.CreationTimestamp.Time,
		UnreadySince:    pod.CreationTimestamp.Time,
		Ready:           Ready(pod),
		Check:           pod.Labels[v1alpha1.LabelCheck] != "",
		Finished:        Finished(pod),
		Leaving:         condition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue,
		Image:           catalogDigest(pod),
	}
	if pod.DeletionTimestamp != nil {
		seen.GoneBy = pod.DeletionTimestamp.Time
	}
	if pod.Spec.NodeName != "" {
		node := around.Node(pod.Spec.NodeName)
		lost := node == NodeLost || node == NodeUnknown && around.Now.Sub(seen.Created) > nodeLag
		seen.Lost = lost && !seen.Ready
		seen.Leaving = seen.Leaving || lost || node == NodeDraining && around.ProtectFromDrain
	}
	if !seen.Ready {
		if since := condition(pod, corev1.PodReady).LastTransitionTime; since.After(seen.Created) {
			seen.UnreadySince = since.Time
		}
		seen.Problem = Problem(pod)
		seen.Hampered = hampered(pod, &seen, around)
	}
	return seen
}

// hampered finds a pod that keeps off a node that has recovered, or that cannot pull and lacks a secret.
// It goes by what the pod was given, not by its spec: admission may have changed that, and would again.
func hampered(pod *corev1.Pod, seen *plan.Pod, around Surroundings) bool {
	if seen.Problem == nil {
		return false
	}
	if pod.Spec.NodeName == "" {
		return slices.ContainsFunc(seen.Avoids, func(node string) bool { return around.Node(node) == NodeHealthy })
	}
	return seen.Problem.Reason == v1alpha1.ReasonImagePullBackOff &&
		slices.ContainsFunc(around.AccountSecrets, func(secret string) bool { return !slices.Contains(seen.Secrets, secret) })
}

// Ours tells a pod that catalogpod made from one that OLM made for the same source.
func Ours(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelOwner] != "" || pod.Annotations[AnnotationStamp] != ""
}

// LabelOLMPoll names the source on the pod that OLM starts to poll it.
const LabelOLMPoll = "catalogsource.operators.coreos.com/update"

// OLMs says whether OLM made the pod to serve or to poll a source.
func OLMs(pod *corev1.Pod) bool {
	return !Ours(pod) && (pod.Labels[v1alpha1.LabelOLMSource] != "" || pod.Labels[LabelOLMPoll] != "")
}

// Stamp returns what a pod remembers of its creation. A damaged stamp reads as an empty one.
func Stamp(pod *corev1.Pod) plan.Stamp {
	var stamp plan.Stamp
	err := json.Unmarshal([]byte(pod.Annotations[AnnotationStamp]), &stamp)
	if err != nil || stamp.Number > 1<<30 || stamp.Content > stamp.Number {
		return plan.Stamp{}
	}
	return stamp
}

// Ready says whether the pod passes its probes. A terminating pod often still does.
func Ready(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// ServesForOLM says whether one of OLM's pods is Ready, and neither on its way out nor for a poll.
func ServesForOLM(pod *corev1.Pod) bool {
	return Ready(pod) && pod.DeletionTimestamp == nil && pod.Labels[v1alpha1.LabelOLMSource] != ""
}

// MinorStep says whether a change leaves a pod on its way to Ready, or on its way out, with nothing to act on
// or to report. A check pod's start has none: it is dropped as soon as its image is known.
func MinorStep(before, after *corev1.Pod) bool {
	starting := func(pod *corev1.Pod) bool {
		return !Ready(pod) && Problem(pod) == nil && pod.DeletionTimestamp == nil && pod.Labels[v1alpha1.LabelCheck] == "" &&
			condition(pod, corev1.DisruptionTarget).Status != corev1.ConditionTrue
	}
	// Under a finalizer, a step may be the last news that the pod has stopped.
	stopping := before.DeletionTimestamp != nil && after.DeletionTimestamp != nil && len(after.Finalizers) == 0
	return before.UID == after.UID && maps.Equal(before.Labels, after.Labels) && (stopping || starting(before) && starting(after))
}

// Finished says whether the pod has ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// catalogDigest finds containers by name, since admission may add others.
func catalogDigest(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == render.ExtractContainer || status.Name == render.ServerContainer {
			return poll.Digest(status.ImageID)
		}
	}
	return ""
}
