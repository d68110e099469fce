package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/render"
)

// pullBackOff is how long a kubelet waits after a pull has failed, or a container has crashed.
const pullBackOff = 10 * time.Second

// runPods lets each pod take its next step: bind, pull and start, become Ready, or go.
func (w *World) runPods() {
	for _, listed := range List[*corev1.Pod](w) {
		pod := Get[*corev1.Pod](w, listed.Name)
		switch {
		case pod == nil, finished(pod), w.Random.Float64() < w.Faults.Slowness:
		case pod.Spec.NodeName == "":
			w.schedule(pod)
		case nodeLost(Get[*corev1.Node](w, pod.Spec.NodeName)):
		case pod.DeletionTimestamp != nil:
			w.erase(pod)
		case len(pod.Spec.Containers) == 0, ready(pod), w.now.Before(w.nextTry[pod.UID]):
		case len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].State.Running == nil:
			w.startContainers(pod)
		case Runs(pod) != Hangs:
			w.setReady(pod, true)
		}
	}
}

// startContainers pulls the catalog's image and starts it.
func (w *World) startContainers(pod *corev1.Pod) {
	var statuses []corev1.ContainerStatus
	started := true
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
		if started {
			status = w.startContainer(pod, &container)
			started = status.State.Running != nil
		}
		statuses = append(statuses, status)
	}
	if !started {
		w.nextTry[pod.UID] = w.now.Add(pullBackOff)
	}
	inits := len(pod.Spec.InitContainers)
	if !equality.Semantic.DeepEqual(statuses, slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)) {
		Change(w, pod, func(pod *corev1.Pod) {
			pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, w.addressOf(pod)
			pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = statuses[:inits], statuses[inits:]
		})
	}
}

func (w *World) startContainer(pod *corev1.Pod, container *corev1.Container) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	content := Content("1")
	switch {
	case container.Name == render.ExtractContainer && Runs(pod) != "": // an init container does not pull again
		content = Runs(pod)
	case container.Name == catalogContainer(pod).Name:
		content = w.pull(pod.Spec.NodeName, container)
	case container.Image == w.Registry.Lacks:
		content = ""
	}
	switch content {
	case "":
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: container.Image + ": not found"}
		return status
	case Crashes:
		status.RestartCount, status.State.Waiting = 2, &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
	default:
		status.RestartCount = w.restarts[pod.UID]
		status.State.Running = &corev1.ContainerStateRunning{}
	}
	status.ImageID = "registry.test/catalog@" + content.Digest()
	if w.ReportsPlatformDigests && ContentOf(container.Image) != "" {
		status.ImageID = status.ImageID[:len(status.ImageID)-1] + "9"
	}
	return status
}

// pull goes by the container's pull policy. A node keeps what it has pulled under its tag and under its digest.
func (w *World) pull(node string, container *corev1.Container) Content {
	onNode, reference := w.nodeImages[node], container.Image
	if named := ContentOf(reference); named != "" {
		reference = named.Digest()
	}
	if content := onNode[reference]; container.ImagePullPolicy == corev1.PullNever ||
		container.ImagePullPolicy == corev1.PullIfNotPresent && content != "" {
		return content
	}
	content := w.Registry.pull(container.Image)
	if content != "" {
		onNode[reference], onNode[content.Digest()] = content, content
	}
	return content
}

// ForgetImages empties every node's store of images.
func (w *World) ForgetImages() {
	for _, images := range w.nodeImages {
		clear(images)
	}
}

func (w *World) nodeTime() metav1.Time { return metav1.NewTime(w.timestamp().Add(w.NodeClockSkew)) }

func (w *World) setReady(pod *corev1.Pod, isReady bool) {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: w.nodeTime()}
	if isReady {
		condition.Status = corev1.ConditionTrue
		w.tell("%s is Ready with %s", pod.Name, Runs(pod))
	}
	Change(w, pod, func(pod *corev1.Pod) { pod.Status.Conditions = []corev1.PodCondition{condition} })
}

// FailProbe makes a pod not Ready for a while, and leaves its container running.
func (w *World) FailProbe(pod *corev1.Pod, length time.Duration) {
	w.tell("%s fails its probe", pod.Name)
	w.setReady(pod, false)
	w.nextTry[pod.UID] = w.now.Add(length)
}

// RestartContainer ends a pod's container, as a crash or a reboot does. The kubelet then pulls that container's image again.
func (w *World) RestartContainer(pod *corev1.Pod) {
	if len(pod.Status.ContainerStatuses) == 0 || finished(pod) || nodeLost(Get[*corev1.Node](w, pod.Spec.NodeName)) {
		return
	}
	w.tell("the container of %s restarts", pod.Name)
	w.restarts[pod.UID]++
	w.setReady(pod, false)
	w.startContainers(Get[*corev1.Pod](w, pod.Name))
}

// Fail ends a pod as a kubelet that is short of resources does.
func (w *World) Fail(pod *corev1.Pod) { w.Finish(pod, corev1.PodFailed, "Evicted") }

// Finish leaves a pod Failed or Succeeded.
func (w *World) Finish(pod *corev1.Pod, phase corev1.PodPhase, reason string) {
	w.tell("%s ends as %s", pod.Name, phase)
	Change(w, pod, func(pod *corev1.Pod) { pod.Status.Phase, pod.Status.Reason, pod.Status.Conditions = phase, reason, nil })
}

// LoseNode sets whether a node has stopped answering.
func (w *World) LoseNode(name string, lost bool) {
	w.tell("%s lost: %t", name, lost)
	node := Get[*corev1.Node](w, name)
	Change(w, node, func(node *corev1.Node) {
		node.Status.Conditions = nil
		if lost {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		}
	})
	for _, pod := range w.podsOn(node) {
		if lost && ready(pod) {
			w.setReady(pod, false)
		}
	}
}

func nodeLost(node *corev1.Node) bool { return len(node.Status.Conditions) > 0 }

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

func ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// answers says whether a Service that selects the pod sends it calls.
func answers(pod *corev1.Pod) bool { return ready(pod) && pod.DeletionTimestamp == nil }

func catalogContainer(pod *corev1.Pod) *corev1.Container {
	if inits := pod.Spec.InitContainers; len(inits) > 0 && inits[len(inits)-1].Name == render.ExtractContainer {
		return &inits[len(inits)-1]
	}
	return &pod.Spec.Containers[0]
}

// Runs returns the content that a pod has pulled, or "".
func Runs(pod *corev1.Pod) Content {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == catalogContainer(pod).Name {
			return ContentOf(status.ImageID)
		}
	}
	return ""
}
