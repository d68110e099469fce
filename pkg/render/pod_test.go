package render_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

func TestMemoryTargetIsPlainBytes(t *testing.T) {
	for target, want := range map[string]string{
		"1G": "1000000000", "512M": "512000000", "'1e9'": "1000000000", "1.5Gi": "1610612736", "2000000": "2000000",
	} {
		env := podOf(t, testutil.Source(t, "grpcPodConfig: {memoryTarget: "+target+"}")).Spec.Containers[0].Env
		if !slices.Equal(env, []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: want}}) {
			t.Errorf("%s gives %v, want %s", target, env, want)
		}
	}
}

func TestConfigReachesEveryContainer(t *testing.T) {
	spec := podOf(t, testutil.Source(t, "grpcPodConfig: {memoryTarget: 200Mi, extractContent: {catalogDir: /configs}}",
		config, "{resources: {requests: {memory: 100Mi}, limits: {memory: 1Gi}}, imagePullPolicy: Never, startupTimeout: 200s}")).Spec
	var got []string
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		got = append(got, c.Resources.Requests.Memory().String()+" "+c.Resources.Limits.Memory().String()+" "+string(c.ImagePullPolicy))
	}
	if want := []string{"100Mi 1Gi Never", "100Mi 1Gi Never", "200Mi 1Gi Never"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if probe := spec.Containers[0].StartupProbe; probe.PeriodSeconds*probe.FailureThreshold != 200 {
		t.Errorf("the start-up probe is %v", probe)
	}
}

func TestAdoptedPodsAreHiddenFromOLM(t *testing.T) {
	pod := podOf(t, testutil.Source(t, "image: null", v1alpha1.AnnotationImage, "catalog"),
		testutil.Policy(t, "infra", "defaults: {podLabels: {team: a}}"))
	want := map[string]string{
		"catalogpod.dev/source": "cat", "catalogpod.dev/owner": "uid", "olm.managed": "true",
		"olm.pod-spec-hash": hashOf(pod), "team": "a",
	}
	if !maps.Equal(pod.Labels, want) {
		t.Errorf("got %v, want %v", pod.Labels, want)
	}
}

func TestSpreadDefaultsToOwnPodsAndLeavesThePolicyAlone(t *testing.T) {
	const spec = "defaults: {nodeSelector: {a: b}, " +
		"topologySpreadConstraints: [{topologyKey: zone}, {topologyKey: rack, labelSelector: {}}]}"
	policy := testutil.Policy(t, "infra", spec)
	pod := podOf(t, testutil.Source(t, ""), policy)
	spread := pod.Spec.TopologySpreadConstraints
	if spread[0].LabelSelector.MatchLabels[v1alpha1.LabelSource] != "cat" || spread[1].LabelSelector.Size() != 0 {
		t.Errorf("got %v", spread)
	}
	pod.Spec.NodeSelector["a"] = "changed"
	if !reflect.DeepEqual(policy, testutil.Policy(t, "infra", spec)) {
		t.Errorf("the policy became %+v", policy.Spec)
	}
}

func TestNoDrainDelayMeansNoHook(t *testing.T) {
	pod := render.Pod(testutil.Source(t, ""), &resolve.Pod{}, "cat", render.Options{})
	if hook := pod.Spec.Containers[0].Lifecycle; hook != nil {
		t.Errorf("got %v, which Kubernetes before 1.30 refuses", hook)
	}
}
