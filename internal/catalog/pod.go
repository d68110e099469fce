package catalog

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// annotationStamp holds a pod's rollout.Stamp as JSON.
const annotationStamp = v1alpha1.KeyPrefix + "stamp"

// surroundings is what a pod's state depends on besides the pod.
type surroundings struct {
	// Node returns the state of a node, by name.
	Node func(name string) NodeState
	// ProtectFromDrain counts pods on draining nodes as leaving.
	ProtectFromDrain bool
	// AccountSecrets are the pull secrets that a pod created now would get from its ServiceAccount.
	AccountSecrets []string
	Now            time.Time
}

// nodeLag is how long a node that a pod is bound to may be unknown before it counts as deleted.
const nodeLag = time.Minute

// observePod returns the planner's view of one of our pods.
func observePod(pod *corev1.Pod, around surroundings) rollout.Pod {
	seen := rollout.Pod{
		Name:         pod.Name,
		UID:          pod.UID,
		Hash:         pod.Labels[v1alpha1.LabelHash],
		Stamp:        StampOf(pod),
		Created:      pod.CreationTimestamp.Time,
		UnreadySince: pod.CreationTimestamp.Time,
		Ready:        IsReady(pod),
		Check:        pod.Labels[v1alpha1.LabelCheck] != "",
		Finished:     IsFinished(pod),
		Leaving:      disrupted(pod),
		Digest:       catalogDigest(pod),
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
		seen.Problem = ProblemOf(pod)
		if seen.Problem != nil && !seen.Finished && (pod.Spec.NodeName == "" || failsToPull(&seen)) {
			seen.Problem.Since = seen.UnreadySince
		}
		seen.Hampered = hampered(pod, &seen, around)
	}
	return seen
}

// hampered finds a pod that keeps off a node that has recovered or is gone, or that cannot pull and lacks a secret.
// It goes by what the pod was given, not by its spec: admission may have changed that, and would again.
func hampered(pod *corev1.Pod, seen *rollout.Pod, around surroundings) bool {
	if seen.Problem == nil {
		return false
	}
	if pod.Spec.NodeName == "" {
		return slices.ContainsFunc(seen.Avoids, func(node string) bool {
			return around.Node(node) == NodeHealthy || around.Node(node) == NodeUnknown
		})
	}
	return seen.Problem.Reason == v1alpha1.ReasonImagePullBackOff &&
		slices.ContainsFunc(around.AccountSecrets, func(secret string) bool { return !slices.Contains(seen.Secrets, secret) })
}

// MadeByUs tells a pod that catalogpod made from one that OLM made for the same source.
func MadeByUs(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelOwner] != "" || pod.Annotations[annotationStamp] != ""
}

// LabelOLMPoll names the source on the pod that OLM starts to poll it.
const LabelOLMPoll = "catalogsource.operators.coreos.com/update"

// MadeByOLM says whether OLM made the pod to serve or to poll a source.
func MadeByOLM(pod *corev1.Pod) bool {
	return !MadeByUs(pod) && (pod.Labels[v1alpha1.LabelOLMSource] != "" || pod.Labels[LabelOLMPoll] != "")
}

// StampOf returns what a pod remembers of its creation. A damaged stamp reads as an empty one.
func StampOf(pod *corev1.Pod) rollout.Stamp {
	var stamp rollout.Stamp
	err := json.Unmarshal([]byte(pod.Annotations[annotationStamp]), &stamp)
	if err != nil || stamp.Number > 1<<30 || stamp.Content > stamp.Number || stamp.Pin != "" && !isDigest(stamp.Pin) {
		return rollout.Stamp{}
	}
	return stamp
}

// IsReady says whether the pod passes its probes. A terminating pod often still does.
func IsReady(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// readySince is when a Ready pod became so. A container that restarts quickly may leave the condition as it was.
func readySince(pod *corev1.Pod) time.Time {
	since := condition(pod, corev1.PodReady).LastTransitionTime.Time
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil && running.StartedAt.After(since) {
			since = running.StartedAt.Time
		}
	}
	return since
}

// ServesForOLM says whether one of OLM's pods is Ready, and neither on its way out nor for a poll.
func ServesForOLM(pod *corev1.Pod) bool {
	return IsReady(pod) && pod.DeletionTimestamp == nil && pod.Labels[v1alpha1.LabelOLMSource] != ""
}

// IsFinished says whether the pod has ended for good.
func IsFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func servesForUs(pod *corev1.Pod) bool {
	return IsReady(pod) && !terminating(pod) && pod.Labels[v1alpha1.LabelCheck] == ""
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// running returns the pods that have not been deleted.
func running(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), terminating)
}

func byName(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) }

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
			return digestOf(status.ImageID)
		}
	}
	return ""
}

func catalogImage(pod *corev1.Pod) string {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == render.ExtractContainer || container.Name == render.ServerContainer {
			return container.Image
		}
	}
	return ""
}
