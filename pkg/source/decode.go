package source

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/catalogpod/catalogpod/internal/decode"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

const (
	// MinPollInterval is the floor under spec.updateStrategy.registryPoll.interval.
	MinPollInterval = 30 * time.Second
	// DefaultPollInterval stands in for an interval that makes no sense.
	DefaultPollInterval = 15 * time.Minute
	// MaxConfigBytes is the largest catalogpod.dev/config annotation.
	MaxConfigBytes = 16 << 10
)

// IntervalField is the path of the poll interval.
var IntervalField = field.NewPath("spec", "updateStrategy", "registryPoll", "interval")

type spec struct {
	SourceType    string   `json:"sourceType"`
	Image         string   `json:"image"`
	Address       string   `json:"address"`
	ConfigMap     string   `json:"configMap"`
	Secrets       []string `json:"secrets"`
	GrpcPodConfig struct {
		v1alpha1.PodConfig
		ExtractContent *ExtractContent `json:"extractContent"`
	} `json:"grpcPodConfig"`
	UpdateStrategy struct {
		RegistryPoll struct {
			Interval string `json:"interval"`
		} `json:"registryPoll"`
	} `json:"updateStrategy"`
}

// Decode reads a source. It checks shapes; resolve.Resolve checks values.
// With errors, the result still says whose the source is and what could be read.
func Decode(object *Object) (*Source, field.ErrorList) {
	var wire spec
	errs := decode.JSON(object.Spec, &wire, field.NewPath("spec"))
	s := &Source{
		ObjectMeta:            object.ObjectMeta,
		Address:               wire.Address,
		PodConfig:             wire.GrpcPodConfig.PodConfig,
		PriorityClassOverride: object.Annotations[v1alpha1.AnnotationPriorityClass],
		Content:               Content{Secrets: wire.Secrets, RestartedAt: object.Annotations[v1alpha1.AnnotationRestartedAt]},
	}

	switch wire.SourceType {
	case "grpc":
		errs = append(errs, s.readGRPC(&wire)...)
	case "configmap", "internal":
		errs = append(errs, s.readConfigMap(&wire)...)
	default:
		errs = append(errs,
			field.NotSupported(field.NewPath("spec", "sourceType"), wire.SourceType, []string{"grpc", "configmap", "internal"}))
	}
	if s.Kind == KindAddress {
		return s, errs
	}
	config := object.Annotations[v1alpha1.AnnotationConfig]
	return s, append(errs, decode.StrictYAML(config, MaxConfigBytes, &s.Config, AnnotationField(v1alpha1.AnnotationConfig))...)
}

var knownVariables = strings.NewReplacer("{kube_major_version}", "", "{kube_minor_version}", "", "{kube_patch_version}", "")

func (s *Source) readGRPC(wire *spec) field.ErrorList {
	adoptedImage, annotated := s.Annotations[v1alpha1.AnnotationImage]
	switch template := s.Annotations[v1alpha1.AnnotationImageTemplate]; {
	case annotated && wire.Image == "":
		s.Delegated = true
		s.Content.Image, s.ImageField = adoptedImage, AnnotationField(v1alpha1.AnnotationImage)
	case wire.Image != "" && strings.ContainsAny(knownVariables.Replace(template), "{}"):
		s.Content.Image, s.ImageField = wire.Image, field.NewPath("spec", "image")
		s.warn(AnnotationField(v1alpha1.AnnotationImageTemplate), "has no effect, so spec.image serves: "+
			"the only variables are {kube_major_version}, {kube_minor_version} and {kube_patch_version}")
	case template != "":
		s.Content.Image, s.ImageField = template, AnnotationField(v1alpha1.AnnotationImageTemplate)
	case wire.Image != "":
		s.Content.Image, s.ImageField = wire.Image, field.NewPath("spec", "image")
	case wire.Address != "":
		s.Kind = KindAddress
		return nil
	default:
		return field.ErrorList{field.Required(field.NewPath("spec", "image"), "a grpc source needs an image or an address")}
	}
	if annotated && !s.Delegated {
		s.warn(AnnotationField(v1alpha1.AnnotationImage), "has no effect while spec.image is set")
	}
	s.Kind = KindImage
	s.Content.ExtractContent = wire.GrpcPodConfig.ExtractContent
	s.readInterval(wire.UpdateStrategy.RegistryPoll.Interval)
	return s.readRequests()
}

func (s *Source) readConfigMap(wire *spec) field.ErrorList {
	s.Kind = KindConfigMap
	s.Content.ConfigMap = wire.ConfigMap
	if wire.GrpcPodConfig.ExtractContent != nil {
		s.warn(field.NewPath("spec", "grpcPodConfig", "extractContent"), "has no effect on a ConfigMap source")
	}
	if wire.ConfigMap == "" {
		return field.ErrorList{field.Required(field.NewPath("spec", "configMap"), "a "+wire.SourceType+" source needs one")}
	}
	return nil
}

func (s *Source) readInterval(text string) {
	if s.HasRegistryPoll = text != ""; text == "" || strings.Contains(s.Content.Image, "@") { // a digest cannot move
		return
	}
	switch interval, err := time.ParseDuration(text); {
	case err != nil || interval < 0:
		s.PollInterval = DefaultPollInterval
		s.warn(IntervalField, fmt.Sprintf("%.64q is not a duration such as 10m; polling every 15m", text))
	case interval < MinPollInterval:
		s.PollInterval = MinPollInterval
		s.warn(IntervalField, fmt.Sprintf("%.64q is below the floor; polling every %s", text, MinPollInterval))
	default:
		s.PollInterval = interval
	}
}
