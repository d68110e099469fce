package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
)

// kubectl repeats a ConfigMap's body in an annotation, where a metadata-only watch still brings it.
func TestNoConfigMapBodyIsCached(t *testing.T) {
	configMap := ConfigMapMetadata()
	configMap.ResourceVersion = "7"
	configMap.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"data": {"packages": "..."}}`}
	_, err := CacheOptions(&catalog.Config{}, &WatchAccess{}).DefaultTransform(configMap)
	if err != nil || configMap.Annotations != nil || configMap.ResourceVersion != "7" {
		t.Errorf("got %+v, %v", configMap, err)
	}
}
