// Package render builds a source's registry pod from its settings, and hashes it.
package render

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Port is where every registry pod and Service listens.
const Port = 50051

// Options are the controller's part in every pod.
type Options struct {
	// OPMImage serves the content of sources that use extractContent.
	OPMImage string `json:"opmImage"`
	// UtilImage supplies the program that extracts that content.
	UtilImage string `json:"utilImage"`
	// ConfigMapServerImage serves ConfigMap sources.
	ConfigMapServerImage string `json:"configMapServerImage"`
	// WorkloadUserID is the user of restricted pods. Zero leaves it to the image or the cluster.
	WorkloadUserID int64 `json:"workloadUserID"`
	// DrainDelay is how long a pod keeps serving once it is told to stop, in whole seconds.
	DrainDelay time.Duration `json:"drainDelay"`
}

// DefaultOptions returns the defaults of the controller's flags.
func DefaultOptions() Options {
	return Options{
		OPMImage:             "quay.io/operator-framework/opm:v1.73.0",
		UtilImage:            "quay.io/operator-framework/olm:v0.46.0",
		ConfigMapServerImage: "quay.io/operator-framework/configmap-operator-registry:v1.73.0",
		WorkloadUserID:       1001,
		DrainDelay:           3 * time.Second,
	}
}

// Pod returns the serving pod of a source, without a name, and with its hash in the label olm.pod-spec-hash.
// serviceAccount is the name of a ServiceAccount that the source owns.
func Pod(src *source.Source, settings *resolve.Pod, serviceAccount string, options Options) *corev1.Pod {
	spec := podSpec(src, settings, serviceAccount, options)
	labels := ServingLabels(src)
	maps.Copy(labels, settings.Labels)
	labels[v1alpha1.LabelHash] = hash(spec, settings)
	return &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       src.Namespace,
			Labels:          labels,
			Annotations:     podAnnotations(src.Annotations, settings.Restricted),
			OwnerReferences: []metav1.OwnerReference{Owner(src)},
		},
		Spec: *spec,
	}
}

func podSpec(src *source.Source, settings *resolve.Pod, serviceAccount string, options Options) *corev1.PodSpec {
	spec := &corev1.PodSpec{
		Containers:                []corev1.Container{server(settings, options)},
		ServiceAccountName:        serviceAccount,
		NodeSelector:              settings.NodeSelector,
		Tolerations:               settings.Tolerations,
		PriorityClassName:         settings.PriorityClassName,
		TopologySpreadConstraints: spreadOverOwnPods(src, settings.TopologySpreadConstraints),
	}
	if !equality.Semantic.DeepEqual(settings.Affinity, &corev1.Affinity{}) {
		spec.Affinity = settings.Affinity
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(settings.Secrets))) {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}

	if settings.ConfigMap != "" {
		serveConfigMap(spec, src.Namespace, settings, options)
	} else {
		// The image is the tenant's, and a catalog has no business with the API server.
		spec.AutomountServiceAccountToken = new(false)
	}
	if settings.ExtractContent != nil {
		serveExtractedContent(spec, settings, options)
	}
	if settings.Restricted {
		restrict(spec, options.WorkloadUserID)
	}
	return spec.DeepCopy() // settings may point into an informer's cache
}

// spreadOverOwnPods fills in missing selectors, which a policy could not write for each source.
func spreadOverOwnPods(src *source.Source, constraints []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
	constraints = slices.Clone(constraints)
	for i := range constraints {
		constraints[i].LabelSelector = cmp.Or(constraints[i].LabelSelector, &metav1.LabelSelector{MatchLabels: Selector(src)})
	}
	return constraints
}

// Selector selects the pods that are meant to serve the source.
func Selector(src *source.Source) map[string]string {
	return map[string]string{v1alpha1.LabelSource: names.Label(src.Name)}
}

// ServingLabels are the labels of a serving pod that do not depend on its settings.
func ServingLabels(src *source.Source) map[string]string {
	labels := Selector(src)
	labels[v1alpha1.LabelOwner] = string(src.UID)
	labels[v1alpha1.LabelOLMManaged] = "true"
	if !src.Delegated { // a running OLM deletes pods that have this label and not its hash
		labels[v1alpha1.LabelOLMSource] = names.Label(src.Name)
	}
	return labels
}

// Owner is the reference that ties an object to its source.
func Owner(src *source.Source) metav1.OwnerReference {
	apiVersion, kind := source.GroupVersionKind.ToAPIVersionAndKind()
	return metav1.OwnerReference{
		APIVersion: apiVersion, Kind: kind, Name: src.Name, UID: src.UID,
		Controller:         new(true),  // kubectl drain refuses pods that have no controller
		BlockOwnerDeletion: new(false), // true would need the right to update the source's finalizers
	}
}
