package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// NewPod returns the pod to create: the rendered one, plus what depends on the moment and so is not hashed.
func (d *Desired) NewPod(creation rollout.Creation) *corev1.Pod {
	src, settings := d.s.Source, d.templateOf(creation.Hash)
	creation.Inputs, creation.Slot = settings.Record.Inputs, d.onSlot && settings == d.Wanted
	creation.Avoids, creation.Secrets = d.s.nodesToAvoid(settings.Pod.Tolerations), settings.accountSecrets()

	pod := settings.rendered.DeepCopy()
	pod.Name = names.Pod(src.Name, src.UID, creation.Number)
	stamp, _ := json.Marshal(creation.Stamp) //nolint:errchkjson // strings and numbers
	pod.Annotations[annotationStamp] = string(stamp)
	pod.Labels = d.PodLabels(pod, creation.Check)

	pod.Spec.ImagePullSecrets = withSecrets(pod.Spec.ImagePullSecrets, creation.Secrets)
	// Once a poll has found new content, a node's copy of the tag is known to be old.
	if creation.Content > 0 && settings.Pod.Image != "" && (creation.Check || settings.Pod.ImagePullPolicy != corev1.PullNever) {
		catalogContainer(&pod.Spec).ImagePullPolicy = corev1.PullAlways
	}
	if settings.Replicas > 1 && settings.Pod.TopologySpreadConstraints == nil {
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			// Only the pods that will stay: counting those being replaced would bunch up the new ones.
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{
				v1alpha1.LabelOwner: string(src.UID), v1alpha1.LabelHash: creation.Hash,
			}},
		}}
	}
	keepOff(&pod.Spec, creation.Avoids)
	return pod
}

// PodLabels returns a pod's labels, with those that it needs as a check pod or as a serving one, and without the other's.
func (d *Desired) PodLabels(pod *corev1.Pod, check bool) map[string]string {
	labels := map[string]string{}
	maps.Copy(labels, pod.Labels)
	maps.Copy(labels, render.ServingLabels(d.s.Source))
	delete(labels, v1alpha1.LabelCheck)
	if check {
		labels[v1alpha1.LabelCheck] = "true"
		delete(labels, v1alpha1.LabelSource)
	}
	if check || d.besideOLM() {
		delete(labels, v1alpha1.LabelOLMSource)
	}
	if t := d.templateOf(labels[v1alpha1.LabelHash]); t != nil && t.Pod.ConfigMap != "" {
		labels[labelReadsConfigMap] = "true"
	}
	return labels
}

func catalogContainer(spec *corev1.PodSpec) *corev1.Container {
	extracts := func(c corev1.Container) bool { return c.Name == render.ExtractContainer }
	if at := slices.IndexFunc(spec.InitContainers, extracts); at >= 0 {
		return &spec.InitContainers[at]
	}
	return &spec.Containers[0]
}

// keepOff adds the nodes to every required term, since terms are alternatives.
func keepOff(spec *corev1.PodSpec, nodes []string) {
	if len(nodes) == 0 {
		return
	}
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity := spec.Affinity.NodeAffinity
	users := affinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
	if !users {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{}}}
	}
	terms := affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for i := range terms {
		if users && len(terms[i].MatchExpressions)+len(terms[i].MatchFields) == 0 {
			continue // an empty term matches no node, and must go on doing so
		}
		for _, node := range nodes { // a field requirement takes one value
			terms[i].MatchFields = append(terms[i].MatchFields, corev1.NodeSelectorRequirement{
				Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node},
			})
		}
	}
}
