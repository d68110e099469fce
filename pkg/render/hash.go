package render

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// hash decides when a pod is replaced. A change to what it returns replaces
// every catalog pod in every cluster, so tests pin its values.
func hash(spec *corev1.PodSpec, settings *resolve.Pod) string {
	return names.Hash(struct {
		Spec             *corev1.PodSpec   `json:"spec"`
		Labels           map[string]string `json:"labels,omitempty"`
		ConfigMapVersion string            `json:"configMapVersion,omitempty"`
		RestartedAt      string            `json:"restartedAt,omitempty"`
	}{spec, settings.Labels, settings.ConfigMapVersion, settings.RestartedAt})
}
