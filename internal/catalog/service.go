package catalog

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

const (
	// labelOLMServiceHash keeps OLM from replacing a Service when the source becomes its own.
	labelOLMServiceHash = "olm.service-spec-hash"
	// annotationTakenOver is when the Service stopped selecting OLM's pods.
	annotationTakenOver = v1alpha1.KeyPrefix + "taken-over-at"
)

// ourAnnotations are all that we put on a Service.
var ourAnnotations = []string{
	v1alpha1.AnnotationLastServed, annotationTakenOver, annotationInPlace, annotationContent, annotationRetiring,
}

// serviceState is what varies in a source's Service. A zero field leaves the Service as it is.
type serviceState struct {
	Selector map[string]string
	// Annotations are set, or removed where the value is empty.
	Annotations map[string]string
	BesideOLM   bool
}

// service is how clients reach the source. One that has had its second name keeps it.
func (s *Snapshot) service(state serviceState) Resource {
	src, candidates := s.Source, names.Service(s.Source.Name)
	if last := s.Stored.RegistryServiceStatus; last != nil && len(candidates) > 1 && candidates[1] == last.ServiceName {
		slices.Reverse(candidates)
	}
	return newResource(candidates, func(service *corev1.Service) {
		if state.Selector != nil {
			service.Spec.Selector = state.Selector
		} else if len(service.Spec.Selector) == 0 {
			service.Spec.Selector = olmSelector(src)
		}
		shapePort(service)
		if state.BesideOLM && service.Labels[labelOLMServiceHash] == "" {
			service.Labels[labelOLMServiceHash] = olmServiceHash(src)
		}
		for key, value := range state.Annotations {
			if service.Annotations = with(service.Annotations, key, value); value == "" {
				delete(service.Annotations, key)
			}
		}
	})
}

// Service returns the source's Service, or nil.
func (s *Snapshot) Service() *corev1.Service {
	service, _ := s.Owned(s.service(serviceState{})).(*corev1.Service)
	return service
}

// ServiceOrNext returns the Service that the source has, or would get under this version of Kubernetes. nil is the latest.
func (s *Snapshot) ServiceOrNext(kubernetes *version.Version) *corev1.Service {
	if service := s.Service(); service != nil {
		return service
	}
	resource := s.service(serviceState{Selector: render.Selector(s.Source), BesideOLM: s.Source.Delegated})
	resource.Names = names.ServiceOn(kubernetes, s.Source.Name)
	return resource.New(s.Source, s.nameOf(resource)).(*corev1.Service)
}

// record returns the last known good settings as they are stored, or "".
func (s *Snapshot) record() string {
	return cmp.Or(s.serviceAnnotation(v1alpha1.AnnotationLastServed), s.LastKnownGood)
}

func (s *Snapshot) serviceAnnotation(key string) string {
	if service := s.Service(); service != nil {
		return service.Annotations[key]
	}
	return ""
}

func shapePort(service *corev1.Service) {
	spec := &service.Spec
	spec.PublishNotReadyAddresses = false
	if spec.Type == corev1.ServiceTypeExternalName {
		spec.Type, spec.ExternalName = corev1.ServiceTypeClusterIP, ""
	}
	want := corev1.ServicePort{
		Name: "grpc", Protocol: corev1.ProtocolTCP, Port: render.Port, TargetPort: intstr.FromInt32(render.Port),
	}
	ours := func(port corev1.ServicePort) bool {
		return port.Name == want.Name || port.Name == "" || port.Port == want.Port
	}
	at := slices.IndexFunc(spec.Ports, ours)
	if at < 0 {
		spec.Ports = append(spec.Ports, want)
		return
	}
	want.NodePort, want.AppProtocol = spec.Ports[at].NodePort, spec.Ports[at].AppProtocol
	spec.Ports = slices.Insert(slices.DeleteFunc(spec.Ports, ours), at, want)
}

// forwardsPort says whether calls to the registry's port go to the same port of the Service's pods.
func forwardsPort(service *corev1.Service) bool {
	forwards := slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		toRegistry := p.TargetPort.IntVal == render.Port || p.TargetPort.StrVal == "grpc"
		return p.Port == render.Port && p.Protocol == corev1.ProtocolTCP && toRegistry
	})
	return service.Spec.Type != corev1.ServiceTypeExternalName && forwards
}

// selectsOurs says whether the source has a Service that sends calls to our pods alone.
func (s *Snapshot) selectsOurs() bool {
	service := s.Service()
	return service != nil && maps.Equal(service.Spec.Selector, render.Selector(s.Source))
}

// takenOverAt is when the Service stopped selecting OLM's pods, or zero.
func (s *Snapshot) takenOverAt() time.Time {
	at, _ := time.Parse(time.RFC3339Nano, s.serviceAnnotation(annotationTakenOver))
	return at
}

// returnedService selects OLM's pods where it selected ours, and has no record of ours.
func returnedService(src *source.Source) Resource {
	return newResource(names.Service(src.Name), func(service *corev1.Service) {
		if maps.Equal(service.Spec.Selector, render.Selector(src)) {
			service.Spec.Selector = olmSelector(src)
		}
		for _, key := range ourAnnotations {
			delete(service.Annotations, key)
		}
	})
}

func olmSelector(src *source.Source) map[string]string {
	selector := map[string]string{v1alpha1.LabelOLMSource: names.Label(src.Name)}
	if src.Kind != source.KindConfigMap {
		selector[v1alpha1.LabelOLMManaged] = "true"
	}
	return selector
}

// olmServiceHash is the label of the Service that OLM would make: a SHA-224, in base 62, of a line of JSON.
func olmServiceHash(src *source.Source) string {
	selector, _ := json.Marshal(olmSelector(src)) //nolint:errchkjson // a map of strings
	const spec = `{"ports":[{"name":"grpc","port":%[1]d,"targetPort":%[1]d}],"selector":%[2]s}` + "\n"
	sum := sha256.Sum224(fmt.Appendf(nil, spec, render.Port, selector))
	return new(big.Int).SetBytes(sum[:]).Text(62)
}
