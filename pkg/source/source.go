// Package source decodes CatalogSources one at a time, keeping unset and empty apart.
package source

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Source is what a CatalogSource asks for.
type Source struct {
	metav1.ObjectMeta

	Kind Kind
	// Delegated is set for adopted sources: they name their image in our annotation, so OLM only dials them.
	Delegated bool
	// Address is spec.address.
	Address string
	Content Content
	// ImageField is where Content.Image was written.
	ImageField *field.Path

	// PodConfig is from spec.grpcPodConfig.
	PodConfig v1alpha1.PodConfig
	// Config is from the catalogpod.dev/config annotation.
	Config v1alpha1.Config
	// PriorityClassOverride is from the operatorframework.io/priorityclass annotation.
	PriorityClassOverride string
	// PollInterval is zero for a source that is not polled.
	PollInterval time.Duration
	// HasRegistryPoll is true if the spec has an interval, even for an image that cannot move.
	HasRegistryPoll bool
	// Requests are from the annotations that steer the content.
	Requests Requests

	Warnings []Warning
}

// Kind says where a catalog comes from.
type Kind string

const (
	// KindImage is served by a pod, from an image.
	KindImage Kind = "image"
	// KindConfigMap is served by a pod, from a ConfigMap.
	KindConfigMap Kind = "configmap"
	// KindAddress is served by someone else, and has no pod.
	KindAddress Kind = "address"
)

// Content is what a pod serves. Only the source can set it. One of Image and ConfigMap is set.
type Content struct {
	// Image may hold Kubernetes version variables.
	Image          string          `json:"image,omitempty"`
	ConfigMap      string          `json:"configMap,omitempty"`
	ExtractContent *ExtractContent `json:"extractContent,omitempty"`
	Secrets        []string        `json:"secrets,omitempty"`
	RestartedAt    string          `json:"restartedAt,omitempty"`
}

// HasVariables says whether the image depends on the version of Kubernetes.
func (c *Content) HasVariables() bool { return strings.Contains(c.Image, "{kube_") }

// ExtractContent serves the files of an image with our opm, in place of the image's own.
type ExtractContent struct {
	CatalogDir string `json:"catalogDir"`
	CacheDir   string `json:"cacheDir,omitempty"`
}

// Warning is something that works, but probably not as its author meant.
type Warning struct {
	Field   *field.Path
	Message string
}

func (w Warning) String() string { return w.Field.String() + ": " + w.Message }

// AnnotationField is the path of an annotation, for errors and warnings.
func AnnotationField(key string) *field.Path {
	return field.NewPath("metadata", "annotations").Key(key)
}

func (s *Source) warn(path *field.Path, message string) {
	s.Warnings = append(s.Warnings, Warning{Field: path, Message: message})
}
