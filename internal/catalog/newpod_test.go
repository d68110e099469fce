package catalog

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func create(t *testing.T, spec, config string, creation rollout.Creation) *corev1.Pod {
	t.Helper()
	w := newWorld(t, ModeAll, spec, v1alpha1.AnnotationConfig, config)
	w.ConfigMap = &metav1.ObjectMeta{}
	for _, name := range creation.Avoids {
		w.Nodes[name] = new(testutil.YAML[corev1.Node](t, "status: {conditions: [{type: Ready, status: Unknown}]}"))
	}
	return w.newPod(creation)
}

func TestTheStampsFormatNeverChanges(t *testing.T) {
	const want = `{"number":7,"content":5,"failures":2,"standsInFor":"b","inputs":"i","turn":true,` +
		`"avoids":["node"],"secrets":["a","b"]}`
	stamp := rollout.Stamp{
		Number: 7, Content: 5, Failures: 2, StalledHash: "b", Inputs: "i", Slot: true,
		Avoids: []string{"node"}, Secrets: []string{"a", "b"},
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"catalogpod.dev/stamp": want}}}
	if got, _ := json.Marshal(stamp); string(got) != want || !reflect.DeepEqual(StampOf(pod), stamp) {
		t.Errorf("writes %s, and reads %+v", got, StampOf(pod))
	}
}

func TestAPodGetsItsServiceAccountsSecretsToo(t *testing.T) {
	w := serving(t, ModeAll, "secrets: [b]")
	account := w.Owned(ServiceAccount(w.Source, w.Source.Kind)).(*corev1.ServiceAccount)
	account.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "a"}, {Name: "b"}}
	pod := w.newPod(rollout.Creation{})
	got := pod.Spec.ImagePullSecrets
	if !slices.Equal(got, []corev1.LocalObjectReference{{Name: "b"}, {Name: "a"}}) ||
		!slices.Equal(StampOf(pod).Secrets, []string{"a", "b"}) {
		t.Errorf("got the pull secrets %v, and %+v", got, StampOf(pod))
	}
}

func TestWhatSelectsAPod(t *testing.T) {
	w := serving(t, ModeAll, "")
	podSelector := func(resource Resource) labels.Set {
		return resource.New(w.Source, "").(*networkingv1.NetworkPolicy).Spec.PodSelector.MatchLabels
	}
	selectors := map[string]labels.Set{
		"service": w.Service().Spec.Selector,
		"ingress": podSelector(NetworkPolicy(w.Source)),
		"egress":  podSelector(egressPolicy(w.Source)),
		"OLM":     {v1alpha1.LabelOLMSource: "cat"},
	}
	expect := func(pod *corev1.Pod, want ...string) {
		t.Helper()
		for name, selector := range selectors {
			if got := selector.AsSelector().Matches(labels.Set(pod.Labels)); got != slices.Contains(want, name) {
				t.Errorf("%s selects %v: %t", name, pod.Labels, got)
			}
		}
	}
	serving, check := create(t, "", "", rollout.Creation{}), create(t, "", "", rollout.Creation{Check: true})
	expect(serving, "service", "ingress", "OLM")
	expect(check, "ingress")
	expect(create(t, "sourceType: configmap, configMap: m", "", rollout.Creation{}), "service", "ingress", "egress", "OLM")

	if check.Labels = Desire(w.Snapshot).PodLabels(check, false); !maps.Equal(check.Labels, serving.Labels) {
		t.Errorf("a promoted pod has %v", check.Labels)
	}
	w.edit(adoptedSpec, adoptedImage...)
	serving.Labels = Desire(w.Snapshot).PodLabels(serving, false)
	expect(serving, "service", "ingress")
}

func TestPodsPullOnceAPollHasSeenNewContent(t *testing.T) {
	polled := rollout.Stamp{Number: 2, Content: 2}
	for _, c := range []struct {
		policy   string
		creation rollout.Creation
		want     corev1.PullPolicy
	}{
		{"IfNotPresent", rollout.Creation{}, corev1.PullIfNotPresent},
		{"IfNotPresent", rollout.Creation{Stamp: polled}, corev1.PullAlways},
		{"Never", rollout.Creation{Stamp: polled}, corev1.PullNever},
		{"Never", rollout.Creation{Stamp: polled, Check: true}, corev1.PullAlways},
	} {
		config := "imagePullPolicy: " + c.policy
		plain := create(t, "", config, c.creation).Spec.Containers[0]
		extract := create(t, "grpcPodConfig: {extractContent: {catalogDir: /a}}", config, c.creation).Spec.InitContainers[1]
		if plain.ImagePullPolicy != c.want || extract.ImagePullPolicy != c.want {
			t.Errorf("%+v: got %s and %s", c, plain.ImagePullPolicy, extract.ImagePullPolicy)
		}
	}
}

func TestReplicasSpreadUnlessToldOtherwise(t *testing.T) {
	for config, want := range map[string]int{"replicas: 1": 0, "replicas: 2": 1, "{replicas: 2, topologySpreadConstraints: []}": 0} {
		if got := create(t, "", config, rollout.Creation{}).Spec.TopologySpreadConstraints; len(got) != want {
			t.Errorf("%s: got %v", config, got)
		}
	}
}

func TestAvoidingNodesOnlyNarrowsTheChoice(t *testing.T) {
	terms := func(terms string) string {
		return "grpcPodConfig: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
			"{nodeSelectorTerms: [" + terms + "]}}}}"
	}
	on := func(node string) string {
		return "{matchExpressions: [{key: is, operator: In, values: [" + node + "]}]},"
	}
	for spec, want := range map[string][]string{
		"":                                 {"c", "d"},
		terms(on("a") + on("b") + on("c")): {"c"},
		terms("{}"):                        nil,
	} {
		pod := create(t, spec, "", rollout.Creation{Stamp: rollout.Stamp{Avoids: []string{"a", "b"}}})
		required := nodeaffinity.GetRequiredNodeAffinity(pod)
		got := slices.DeleteFunc([]string{"a", "b", "c", "d"}, func(name string) bool {
			node := metav1.ObjectMeta{Name: name, Labels: labels.Set{"is": name, corev1.LabelOSStable: "linux"}}
			fits, _ := required.Match(&corev1.Node{ObjectMeta: node})
			return !fits
		})
		if !slices.Equal(got, want) {
			t.Errorf("%s: fits %v, want %v", spec, got, want)
		}
	}
}
