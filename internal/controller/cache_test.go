package controller

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/gather"
)

// kubectl repeats a ConfigMap's body in an annotation, where a metadata-only watch still brings it.
func TestNoConfigMapBodyIsCached(t *testing.T) {
	configMap := gather.ConfigMapMetadata()
	configMap.ResourceVersion = "7"
	configMap.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"data": {"packages": "..."}}`}
	if _, err := cacheOptions(nil, informerFactory{}).DefaultTransform(configMap); err != nil || configMap.Annotations != nil || configMap.ResourceVersion != "7" {
		t.Errorf("got %+v, %v", configMap, err)
	}
}
