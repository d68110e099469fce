package source_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

func TestKinds(t *testing.T) {
	adopt := []string{v1alpha1.AnnotationImage, "ours"}
	template := []string{v1alpha1.AnnotationImageTemplate, "v{kube_major_version}"}
	for _, c := range []struct {
		spec        string
		annotations []string
		want        string
	}{
		{"image: a", nil, "image a, delegated=false []"},
		{"image: a, address: b", nil, "image a, delegated=false []"},
		{"image: a", template, "image v{kube_major_version}, delegated=false []"},
		{"image: null, address: b", []string{v1alpha1.AnnotationConfig, "never: read"}, "address , delegated=false []"},
		{"image: null, address: b", adopt, "image ours, delegated=true []"},
		{"image: a", adopt,
			"image a, delegated=false [metadata.annotations[catalogpod.dev/image]: has no effect while spec.image is set]"},
		{"sourceType: internal, configMap: m", adopt, "configmap m, delegated=false []"},
		{"sourceType: configmap, configMap: m, grpcPodConfig: {extractContent: {}}", nil,
			"configmap m, delegated=false [spec.grpcPodConfig.extractContent: has no effect on a ConfigMap source]"},
	} {
		s := testutil.Source(t, c.spec, c.annotations...)
		got := fmt.Sprintf("%s %s, delegated=%t %v", s.Kind, s.Content.Image+s.Content.ConfigMap, s.Delegated, s.Warnings)
		if got != c.want {
			t.Errorf("%s with %q:\n got %s\nwant %s", c.spec, c.annotations, got, c.want)
		}
	}
}

func TestPollInterval(t *testing.T) {
	every := func(interval string) string { return "updateStrategy: {registryPoll: {interval: '" + interval + "'}}" }
	for _, c := range []struct {
		spec     string
		want     time.Duration
		warnings int
	}{
		{"", 0, 0},
		{"updateStrategy: {}", 0, 0},
		{"updateStrategy: {registryPoll: {}}", 0, 0},
		{every(""), 0, 0},
		{every("10m"), 10 * time.Minute, 0},
		{every("30s"), 30 * time.Second, 0},
		{every("1s"), 30 * time.Second, 1},
		{every("0"), 30 * time.Second, 1},
		{every("soon"), 15 * time.Minute, 1},
		{every("-5m"), 15 * time.Minute, 1},
		{every("9999999999h"), 15 * time.Minute, 1},
		{every("10m") + ", image: 'catalog@sha256:0'", 0, 0},
		{every("10m") + ", sourceType: configmap, configMap: m", 0, 0},
	} {
		if s := testutil.Source(t, c.spec); s.PollInterval != c.want || len(s.Warnings) != c.warnings {
			t.Errorf("%s: got %s and %v, want %s and %d warnings", c.spec, s.PollInterval, s.Warnings, c.want, c.warnings)
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	const config = "metadata.annotations[catalogpod.dev/config]"
	for _, c := range []struct{ spec, config, want string }{
		{spec: "sourceType: git", want: `spec.sourceType: Unsupported value: "git"`},
		{spec: "image: null", want: "spec.image: Required value"},
		{spec: "sourceType: configmap", want: "spec.configMap: Required value"},
		{spec: "secrets: pull", want: "spec.secrets: Invalid value: must be a list, got string"},
		{spec: "grpcPodConfig: {nodeSelector: []}", want: "spec.grpcPodConfig.nodeSelector: Invalid value: must be a map, got array"},
		{spec: "grpcPodConfig: {priorityClassName: 5}",
			want: "spec.grpcPodConfig.priorityClassName: Invalid value: must be a string, got number"},
		{config: "replicas: two", want: config + ".replicas: Invalid value: must be a whole number, got string"},
		{config: "replicas: 1.5", want: config + ".replicas: Invalid value: must be a whole number"},
		{config: "replicas: 4294967297", want: config + ".replicas: Invalid value: must be a whole number"},
		{config: "Replicas: 2", want: config + `: Invalid value: unknown field "Replicas"`},
		{config: "podLabels: {a: b}", want: `unknown field "podLabels"`},
		{config: "protectFromDrain: true", want: `unknown field "protectFromDrain"`},
		{config: "resources: {claims: []}", want: `unknown field "resources.claims"`},
		{config: "replicas: 2\nreplicas: 3", want: `"replicas" already set`},
		{config: "replicas: [", want: config + ": Invalid value: yaml: line 1"},
		{config: "2", want: config + ": Invalid value: must be a map, got number"},
		{config: "replicas: 2\n---\nreplicas: 3", want: "must be one YAML document"},
		{config: "a: &a [1]\nb: [*a, *a]", want: "aliases are not supported"},
		{config: strings.Repeat("[", source.MaxConfigBytes), want: config + ": Invalid value: yaml"},
		{config: strings.Repeat("#", source.MaxConfigBytes+1), want: config + ": Too long"},
	} {
		s, errs := source.Decode(testutil.Object(t, c.spec, v1alpha1.AnnotationConfig, c.config))
		if got := fmt.Sprint(errs); !strings.Contains(got, c.want) || s.Name != "cat" {
			t.Errorf("%s%.40s:\n got %s\nwant %s", c.spec, c.config, got, c.want)
		}
	}
}

func TestConfigsThatSayNothing(t *testing.T) {
	for _, config := range []string{" ", "# later", "---\n", "{}\n---\n", "replicas:", strings.Repeat("#", source.MaxConfigBytes)} {
		if got, _ := json.Marshal(testutil.Source(t, "", v1alpha1.AnnotationConfig, config).Config); string(got) != "{}" {
			t.Errorf("%.40q: got %s", config, got)
		}
	}
}

// OLM's own type panics on the first of these specs, fails on the second, and drops what the third says.
func TestAListOfOddSourcesDecodesAndKeepsItsSpecs(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := source.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	const list = `{"kind":"CatalogSourceList","apiVersion":"operators.coreos.com/v1alpha1","items":[` +
		`{"spec":{"updateStrategy":{}}},{"spec":{"grpcPodConfig":{"memoryTarget":"1e99999999999999999999"}}},` +
		`{"spec":{"grpcPodConfig":{"nodeSelector":{},"tolerations":[]}}}]}`
	decoded, err := runtime.Decode(serializer.NewCodecFactory(scheme).UniversalDeserializer(), []byte(list))
	if err != nil {
		t.Fatal(err)
	}
	copied := decoded.DeepCopyObject()
	clear(decoded.(*source.ObjectList).Items[0].Spec)
	if got, err := json.Marshal(copied); string(got) != list {
		t.Errorf("got %s (%v)", got, err)
	}
}
