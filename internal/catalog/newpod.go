package catalog

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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
	pin := d.pinOfNew(settings, creation.Check)
	creation.Image, creation.Pin = cmp.Or(pin.Image, settings.Pod.Image), pin.Digest
	creation.Cause = d.causeOfNew(settings, creation.Check)

	pod := settings.rendered.DeepCopy()
	pod.Name = names.Pod(src.Name, src.UID, creation.Number)
	stamp, _ := json.Marshal(creation.Stamp) //nolint:errchkjson // strings and numbers
	pod.Annotations[annotationStamp] = string(stamp)
	pod.Labels = d.PodLabels(pod, creation.Check)

	pod.Spec.ImagePullSecrets = withSecrets(pod.Spec.ImagePullSecrets, creation.Secrets)
	chooseImage(catalogContainer(&pod.Spec), &creation, d.gated)
	if creation.Check && creation.Pin == "" {
		preferArchitecture(&pod.Spec, d.Content.Architecture)
	}
	if settings.Replicas > 1 && settings.Pod.TopologySpreadConstraints == nil {
		// Only the pods that will stay: counting those being replaced would bunch up the new ones.
		staying := map[string]string{v1alpha1.LabelOwner: string(src.UID), v1alpha1.LabelHash: creation.Hash}
		if creation.Pin != "" {
			staying[labelContent], pod.Labels[labelContent] = ShortDigest(creation.Pin), ShortDigest(creation.Pin)
		}
		pod.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
			LabelSelector: &metav1.LabelSelector{MatchLabels: staying},
		}}
	}
	keepOff(&pod.Spec, slices.Concat(creation.Avoids, creation.Spares))
	return pod
}

func chooseImage(container *corev1.Container, creation *rollout.Creation, gated bool) {
	mayPull := container.ImagePullPolicy != corev1.PullNever
	switch {
	case creation.Pin != "":
		if container.Image = (Content{creation.Image, creation.Pin}).Reference(); mayPull {
			container.ImagePullPolicy = corev1.PullIfNotPresent
		}
	case creation.Check && !gated && creation.Cause != causeFallback,
		creation.Content > 0 && creation.Image != "" && mayPull: // once a poll has found new content, a node's copy of the tag is old
		container.ImagePullPolicy = corev1.PullAlways
	}
}

// preferArchitecture keeps a candidate's digest comparable: a node may report that of its own platform's image.
func preferArchitecture(spec *corev1.PodSpec, architecture string) {
	if architecture == "" || len(validation.IsValidLabelValue(architecture)) > 0 {
		return
	}
	affinity := nodeAffinity(spec)
	affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
		corev1.PreferredSchedulingTerm{Weight: 100, Preference: corev1.NodeSelectorTerm{
			MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: corev1.LabelArchStable, Operator: corev1.NodeSelectorOpIn, Values: []string{architecture}},
			},
		}})
}

func nodeAffinity(spec *corev1.PodSpec) *corev1.NodeAffinity {
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	return spec.Affinity.NodeAffinity
}

// labelContent is the start of a pod's digest, so that replicas spread among those of their own content.
const labelContent = v1alpha1.KeyPrefix + "content"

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
	t := d.templateOf(labels[v1alpha1.LabelHash])
	if t != nil && t.Pod.ConfigMap != "" {
		labels[labelReadsConfigMap] = "true"
	}
	// A pod gets it only when others are about to count on it, which saves most pods a write.
	if t != nil && t.Replicas > 1 && IsReady(pod) && catalogDigest(pod) != "" && !d.hasAllReplicas(t) {
		labels[labelContent] = ShortDigest(cmp.Or(StampOf(pod).Pin, catalogDigest(pod)))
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
	affinity := nodeAffinity(spec)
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
