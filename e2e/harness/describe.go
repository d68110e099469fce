package harness

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// describe reports the state of the namespace, for a spec that has failed.
func (ns *Namespace) describe() string {
	var lines []string
	for _, source := range ns.sources {
		if source.deleted {
			continue
		}
		status := source.Status()
		lines = append(lines, fmt.Sprintf("source %s, generation %d", source.Name, status.Generation))
		for _, c := range status.Conditions {
			lines = append(lines, fmt.Sprintf("  %s=%s at generation %d, %s: %s",
				c.Type, c.Status, c.ObservedGeneration, c.Reason, c.Message))
		}
		for _, event := range source.Events() {
			lines = append(lines, fmt.Sprintf("  event %s %s: %s", event.Type, event.Reason, event.Message))
		}
	}
	for _, pod := range must(Kube.CoreV1().Pods(ns.Name).List(ctx, metav1.ListOptions{})).Items {
		lines = append(lines, describePod(&pod))
	}
	return strings.Join(lines, "\n")
}

func describePod(pod *corev1.Pod) string {
	facts := []string{string(pod.Status.Phase), "node " + pod.Spec.NodeName, "hash " + pod.Labels[v1alpha1.LabelHash]}
	if isReady(pod) {
		facts = append(facts, "Ready")
	}
	if pod.DeletionTimestamp != nil {
		facts = append(facts, "terminating")
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil {
			facts = append(facts, container.Name+" "+waiting.Reason)
		}
	}
	return fmt.Sprintf("pod %s (%s)", pod.Name, strings.Join(facts, ", "))
}
