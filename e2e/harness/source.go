package harness

import (
	"encoding/json"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// Source is a CatalogSource in the cluster. Its getters read it afresh, so
// they suit Eventually.
type Source struct {
	Name      string
	Namespace string
	UID       types.UID

	monitor *monitor
	deleted bool
}

// Option changes a source before it is created.
type Option func(*operatorsv1alpha1.CatalogSource)

// WithImage sets spec.image.
func WithImage(image string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) { source.Spec.Image = image }
}

// WithPodConfig sets spec.grpcPodConfig. OLM's types drop empty lists and
// maps: send those with PatchPodConfig.
func WithPodConfig(config operatorsv1alpha1.GrpcPodConfig) Option {
	return func(source *operatorsv1alpha1.CatalogSource) { source.Spec.GrpcPodConfig = &config }
}

// WithAnnotation sets an annotation.
func WithAnnotation(key, value string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) {
		metav1.SetMetaDataAnnotation(&source.ObjectMeta, key, value)
	}
}

// CreateSource creates a grpc source of Image("v1"), through OLM's clientset.
func (ns *Namespace) CreateSource(name string, options ...Option) *Source {
	GinkgoHelper()
	object := &operatorsv1alpha1.CatalogSource{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       operatorsv1alpha1.CatalogSourceSpec{SourceType: operatorsv1alpha1.SourceTypeGrpc, Image: Image("v1")},
	}
	for _, option := range options {
		option(object)
	}
	object = must(OLM.OperatorsV1alpha1().CatalogSources(ns.Name).Create(ctx, object, metav1.CreateOptions{}))
	source := &Source{Name: name, Namespace: ns.Name, UID: object.UID, monitor: ns.monitor}
	ns.sources = append(ns.sources, source)
	return source
}

// CreateReadySource is CreateSource, and waits until the source is rolled out.
func (ns *Namespace) CreateReadySource(name string, options ...Option) *Source {
	GinkgoHelper()
	source := ns.CreateSource(name, options...)
	Eventually(source.Status).Should(BeRolledOut())
	return source
}

// Patch sends a JSON merge patch, formatted like fmt.Sprintf, byte for byte.
func (s *Source) Patch(format string, args ...any) {
	GinkgoHelper()
	Expect(s.request("PATCH").SetHeader("Content-Type", string(types.MergePatchType)).
		Body(fmt.Appendf(nil, format, args...)).Do(ctx).Error()).To(Succeed())
}

// PatchPodConfig is Patch, from spec.grpcPodConfig down.
func (s *Source) PatchPodConfig(format string, args ...any) {
	GinkgoHelper()
	s.Patch(`{"spec": {"grpcPodConfig": %s}}`, fmt.Sprintf(format, args...))
}

// ReplacePodConfig makes spec.grpcPodConfig exactly this JSON. Unlike a merge
// patch, it can empty a map.
func (s *Source) ReplacePodConfig(config string) {
	GinkgoHelper()
	Expect(s.request("PATCH").SetHeader("Content-Type", string(types.JSONPatchType)).
		Body(fmt.Appendf(nil, `[{"op": "add", "path": "/spec/grpcPodConfig", "value": %s}]`, config)).Do(ctx).Error()).To(Succeed())
}

// SetImage changes spec.image.
func (s *Source) SetImage(image string) {
	GinkgoHelper()
	s.Patch(`{"spec": {"image": %q}}`, image)
}

// Annotate sets an annotation.
func (s *Source) Annotate(key, value string) {
	GinkgoHelper()
	s.Patch(`{"metadata": {"annotations": {%q: %q}}}`, key, value)
}

// Delete deletes the source, which is then no longer expected to serve.
func (s *Source) Delete() {
	GinkgoHelper()
	s.AllowGaps()
	Expect(OLM.OperatorsV1alpha1().CatalogSources(s.Namespace).Delete(ctx, s.Name, metav1.DeleteOptions{})).To(Succeed())
	s.deleted = true
}

// DeleteBehindFinalizer deletes the source in the foreground, and has the finalizer keep it until the spec ends.
func (s *Source) DeleteBehindFinalizer(finalizer string) {
	GinkgoHelper()
	s.AllowGaps()
	s.Patch(`{"metadata": {"finalizers": [%q]}}`, finalizer)
	DeferCleanup(func() {
		s.deleted = true
		s.Patch(`{"metadata": {"finalizers": null}}`)
	})
	foreground := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}
	Expect(OLM.OperatorsV1alpha1().CatalogSources(s.Namespace).Delete(ctx, s.Name, foreground)).To(Succeed())
}

// Raw returns the source as stored, with the empties that OLM's types drop.
func (s *Source) Raw() *unstructured.Unstructured {
	GinkgoHelper()
	object := &unstructured.Unstructured{}
	Expect(object.UnmarshalJSON(must(s.request("GET").DoRaw(ctx)))).To(Succeed())
	return object
}

// StoredPodConfig returns the JSON of spec.grpcPodConfig as stored.
func (s *Source) StoredPodConfig() []byte {
	GinkgoHelper()
	config, _, err := unstructured.NestedFieldNoCopy(s.Raw().Object, "spec", "grpcPodConfig")
	Expect(err).NotTo(HaveOccurred())
	return must(json.Marshal(config))
}

// Status is a source's status, with the generation that it ought to be about.
type Status struct {
	Generation int64
	operatorsv1alpha1.CatalogSourceStatus
}

// Status returns the status, even of a source whose spec OLM's types cannot decode.
func (s *Source) Status() Status {
	GinkgoHelper()
	object := s.Raw()
	status := Status{Generation: object.GetGeneration()}
	if stored, ok := object.Object["status"].(map[string]any); ok {
		Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &status.CatalogSourceStatus)).To(Succeed())
	}
	return status
}

// Events returns the events about the source.
func (s *Source) Events() []corev1.Event {
	GinkgoHelper()
	about := metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(s.UID)}
	return must(Kube.CoreV1().Events(s.Namespace).List(ctx, about)).Items
}

// Service returns the one Service that the source owns.
func (s *Source) Service() *corev1.Service {
	GinkgoHelper()
	services := slices.DeleteFunc(must(Kube.CoreV1().Services(s.Namespace).List(ctx, metav1.ListOptions{})).Items,
		func(service corev1.Service) bool { return ownerOf(&service).UID != s.UID })
	Expect(services).To(HaveLen(1), "Services of source %s", s.Name)
	return &services[0]
}

func (s *Source) request(verb string) *rest.Request {
	return OLM.OperatorsV1alpha1().RESTClient().Verb(verb).Namespace(s.Namespace).Resource("catalogsources").Name(s.Name)
}
