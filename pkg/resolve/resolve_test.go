package resolve_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// given is a source and its cluster, in YAML. The policies are named a, b and so on.
type given struct {
	spec, podConfig, config, classAnnotation string
	policies                                 []string
	cluster                                  resolve.Cluster
}

func (g given) resolve(t *testing.T) (*resolve.Settings, error) {
	t.Helper()
	for i, spec := range g.policies {
		g.cluster.Policies = append(g.cluster.Policies, testutil.Policy(t, string(rune('a'+i)), spec))
	}
	slices.Reverse(g.cluster.Policies) // a cache has no order
	src := testutil.Source(t, "grpcPodConfig: {"+g.podConfig+"}, "+g.spec,
		v1alpha1.AnnotationConfig, g.config, v1alpha1.AnnotationPriorityClass, g.classAnnotation)
	src.Labels = map[string]string{"team": "blue"}
	return resolve.Resolve(src, g.cluster)
}

func (g given) mustResolve(t *testing.T) *resolve.Settings {
	t.Helper()
	settings, err := g.resolve(t)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// outcome is "<a setting's JSON> from <origin>", "unset", or "<reason>: <message>".
func (g given) outcome(t *testing.T, setting string) string {
	t.Helper()
	settings, err := g.resolve(t)
	if refusal, ok := errors.AsType[*resolve.Error](err); ok {
		return fmt.Sprint(refusal.Reason, ": ", err)
	}
	var declared map[string]json.RawMessage
	encoded, _ := json.Marshal(settings.Declared)
	if _ = json.Unmarshal(encoded, &declared); declared[setting] == nil {
		return "unset"
	}
	return fmt.Sprintf("%s from %s", declared[setting], settings.Origins[setting])
}

func policies(specs ...string) []string { return specs }

func namespace(key, value string) resolve.Cluster {
	return resolve.Cluster{NamespaceLabels: map[string]string{key: value}}
}

func TestUnsetInheritsAndEmptyClears(t *testing.T) {
	infra := policies("defaults: {nodeSelector: {role: infra}, tolerations: [{key: a}], " +
		"affinity: {podAffinity: {}}, priorityClassName: gold}")
	for setting, values := range map[string]struct{ inherited, empty string }{
		"nodeSelector":      {`{"role":"infra"}`, `{}`},
		"tolerations":       {`[{"key":"a"}]`, `[]`},
		"affinity":          {`{"podAffinity":{}}`, `{}`},
		"priorityClassName": {`"gold"`, `""`},
	} {
		for podConfig, want := range map[string]string{
			"":                            values.inherited + " from policy a",
			setting + ": null":            values.inherited + " from policy a",
			setting + ": " + values.empty: values.empty + " from spec.grpcPodConfig",
		} {
			if got := (given{podConfig: podConfig, policies: infra}).outcome(t, setting); got != want {
				t.Errorf("%s with {%s}: got %s, want %s", setting, podConfig, got, want)
			}
		}
	}

	pod := given{
		podConfig: "nodeSelector: {}, tolerations: [], priorityClassName: ''", config: "topologySpreadConstraints: []", policies: infra,
	}.mustResolve(t).Pod
	if len(pod.NodeSelector)+len(pod.Tolerations)+len(pod.PriorityClassName) > 0 || pod.TopologySpreadConstraints == nil {
		t.Errorf("the empties did not reach the pod: %+v", pod)
	}
}

func TestLayers(t *testing.T) {
	restricted := namespace("pod-security.kubernetes.io/enforce", "restricted")
	two, three := "defaults: {replicas: 2}", "defaults: {replicas: 3}"
	for _, c := range []struct {
		given
		setting, want string
	}{
		{given{}, "nodeSelector", `{"kubernetes.io/os":"linux"} from default`},
		{given{podConfig: "nodeSelector: {pool: a}"}, "nodeSelector", `{"pool":"a"} from spec.grpcPodConfig`},
		{given{policies: policies("defaults: {nodeSelector: {a: b}}", "defaults: {nodeSelector: {}}")},
			"nodeSelector", `{} from policy b`},
		{given{policies: policies(two, three)}, "replicas", "3 from policy b"},
		{given{policies: policies(two+", weight: 1", three)}, "replicas", "2 from policy a"},
		{given{policies: policies(two, "weight: 1")}, "replicas", "2 from policy a"},
		{given{policies: policies(two), config: "replicas: 1"}, "replicas", "1 from catalogpod.dev/config annotation"},
		{given{policies: policies(two+", selector: {matchLabels: {team: blue}}", three+", selector: {matchLabels: {team: red}}")},
			"replicas", "2 from policy a"},
		{given{policies: policies(two + ", namespaceSelector: {matchLabels: {env: prod}}")}, "replicas", "1 from default"},
		{given{policies: policies(two + ", namespaceSelector: {matchLabels: {env: prod}}"), cluster: namespace("env", "prod")},
			"replicas", "2 from policy a"},
		{given{policies: policies("selector: {matchLabels: {team: red}}, defaults: {replicas: 9}")}, "replicas", "1 from default"},
		{given{policies: policies("defaults: {protectFromDrain: true}", "defaults: {protectFromDrain: false}")},
			"protectFromDrain", "false from policy b"},
		{given{policies: policies("defaults: {resources: {limits: {cpu: 1}}}"), config: "resources: {}"},
			"resources", "{} from catalogpod.dev/config annotation"},
		{given{}, "securityContextConfig", `"legacy" from default`},
		{given{cluster: restricted}, "securityContextConfig", `"restricted" from namespace's Pod Security level`},
		{given{cluster: restricted, podConfig: "securityContextConfig: legacy"},
			"securityContextConfig", `"legacy" from spec.grpcPodConfig`},
	} {
		if got := c.outcome(t, c.setting); got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.given, got, c.want)
		}
	}
}

func TestProgressDeadlineFollowsTheStartupTimeout(t *testing.T) {
	for config, want := range map[string]time.Duration{
		"": 15 * time.Minute, "startupTimeout: 1h": 65 * time.Minute, "progressDeadline: 5s": 5 * time.Second,
	} {
		if got := (given{config: config}).mustResolve(t).ProgressDeadline; got != want {
			t.Errorf("%q: got %s, want %s", config, got, want)
		}
	}
}

func TestImageTemplate(t *testing.T) {
	g := given{spec: "image: 'catalog:v{kube_major_version}.{kube_minor_version}.{kube_patch_version}'"}
	g.cluster.KubernetesVersion = version.MustParse("v1.37.2-gke.5")
	if got := g.mustResolve(t).Pod.Image; got != "catalog:v1.37.2" {
		t.Errorf("got %s", got)
	}
}

func TestInvalidSourcesAreRefusedByName(t *testing.T) {
	const pod, config = "spec.grpcPodConfig.", "metadata.annotations[catalogpod.dev/config]."
	long := strings.Repeat("x", 40_000)
	for _, c := range []struct {
		given
		want string
	}{
		{given{spec: "image: 'a b'"}, "spec.image: Invalid"},
		{given{spec: "image: 'a:{olm_version}'"}, "spec.image: Invalid"},
		{given{spec: "image: " + long}, "spec.image: Too long"},
		{given{spec: "sourceType: configmap, configMap: --help"}, "spec.configMap: Invalid"},
		{given{spec: "secrets: [Pull]"}, "spec.secrets[0]: Invalid"},
		{given{spec: "secrets: ['', Pull]"}, "spec.secrets[1]: Invalid"},
		{given{spec: "secrets: [" + strings.Repeat("a,", 65) + "]"}, "spec.secrets: Too many"},
		{given{podConfig: "extractContent: {}"}, pod + "extractContent.catalogDir: Required"},
		{given{podConfig: "extractContent: {catalogDir: /a, cacheDir: " + long + "}"}, pod + "extractContent.cacheDir: Too long"},
		{given{podConfig: "nodeSelector: {'a b': c}"}, pod + "nodeSelector[a b]: Invalid"},
		{given{podConfig: "nodeSelector: {a: " + long + "}"}, pod + "nodeSelector: Too long"},
		{given{podConfig: "tolerations: [{key: a, operator: Exists, value: b}]"}, pod + "tolerations[0].value: Invalid"},
		{given{podConfig: "tolerations: [{key: a}, {}]"}, pod + "tolerations[1].operator: Invalid"},
		{given{podConfig: "tolerations: [{key: a, operator: Like}]"}, pod + "tolerations[0].operator: Unsupported"},
		{given{podConfig: "tolerations: [{key: a, effect: Never}]"}, pod + "tolerations[0].effect: Unsupported"},
		{given{podConfig: "tolerations: [{key: a, tolerationSeconds: 1}]"}, pod + "tolerations[0].effect: Invalid"},
		{given{podConfig: "priorityClassName: Gold"}, pod + "priorityClassName: Invalid"},
		{given{classAnnotation: "Gold"}, "metadata.annotations[operatorframework.io/priorityclass]: Invalid"},
		{given{podConfig: "securityContextConfig: root"}, pod + "securityContextConfig: Unsupported"},
		{given{podConfig: "memoryTarget: 500m"}, pod + `memoryTarget: Invalid value: "500m": must be at least 1Mi`},
		{given{podConfig: "memoryTarget: 0"}, pod + `memoryTarget: Invalid value: "0": must be at least 1Mi`},
		{given{podConfig: "memoryTarget: -1Mi"}, pod + `memoryTarget: Invalid value: "-1Mi": must be between`},
		{given{podConfig: "memoryTarget: '1e99'"}, pod + `memoryTarget: Invalid value: "1e99": must be between`},
		{given{podConfig: "memoryTarget: 1e99999999999999999999"},
			pod + `memoryTarget: Invalid value: "1e99999999999999999999": must be a quantity`},
		{given{podConfig: "memoryTarget: " + long}, pod + "memoryTarget: Invalid"},
		{given{podConfig: "memoryTarget: 2Gi", config: "resources: {limits: {memory: 1Gi}}"},
			pod + `memoryTarget: Invalid value: "2Gi": must not be above the memory limit of 1Gi`},
		{given{config: "replicas: 0"}, config + "replicas: Invalid"},
		{given{config: "replicas: 6"}, config + "replicas: Invalid"},
		{given{config: "strategy: surge"}, config + "strategy: Unsupported"},
		{given{config: "priorityTier: top"}, config + "priorityTier: Unsupported"},
		{given{config: "imagePullPolicy: Sometimes"}, config + "imagePullPolicy: Unsupported"},
		{given{config: "startupTimeout: 600"}, config + `startupTimeout: Invalid value: "600": must be a duration`},
		{given{config: "startupTimeout: 25h"}, config + "startupTimeout: Invalid"},
		{given{config: "progressDeadline: 0s"}, config + "progressDeadline: Invalid"},
		{given{config: "resources: {limits: {cpu: lots}}"}, config + "resources.limits[cpu]: Invalid"},
		{given{config: "resources: {requests: {cpu: 2}, limits: {cpu: 1}}"}, config + "resources.requests[cpu]: Invalid"},
	} {
		if got := c.outcome(t, ""); !strings.HasPrefix(got, "InvalidSpec: "+c.want) || len(got) > 1000 {
			t.Errorf("\n got %.300s\nwant InvalidSpec: %s", got, c.want)
		}
	}
}

func TestInvalidPoliciesAreRefusedByName(t *testing.T) {
	for spec, want := range map[string]string{
		"selector: {matchLabels: {'a b': c}}":                               "spec.selector.matchLabels[a b]",
		"namespaceSelector: {matchExpressions: [{key: a, operator: In}]}":   "spec.namespaceSelector.matchExpressions",
		"allowedPriorityClasses: [gold, '']":                                "spec.allowedPriorityClasses[1]",
		"priorityTiers: {low: 999999850}":                                   "spec.priorityTiers.high",
		"priorityTiers: {medium: 0}":                                        "spec.priorityTiers.medium",
		"priorityTiers: {low: 0, high: 100}":                                "spec.priorityTiers.high",
		"defaults: {priorityTier: low}":                                     "spec.defaults.priorityTier",
		"defaults: {tolerations: [{}]}":                                     "spec.defaults.tolerations[0].operator",
		"defaults: {memoryTarget: 2Gi, resources: {limits: {memory: 1Gi}}}": "spec.defaults.memoryTarget",
		"defaults: {podLabels: {catalogpod.dev/source: other}}":             "spec.defaults.podLabels[catalogpod.dev/source]",
		"defaults: {podLabels: {olm.catalogSource: other}}":                 "spec.defaults.podLabels[olm.catalogSource]",
		"defaults: {podLabels: {operatorframework.io/bundle-unpack-ref: a}}": "spec.defaults." +
			"podLabels[operatorframework.io/bundle-unpack-ref]",
		"defaults: {podLabels: {catalogsource.operators.coreos.com/update: other}}": "spec.defaults." +
			"podLabels[catalogsource.operators.coreos.com/update]",
	} {
		want = "InvalidPolicy: CatalogPodPolicy a is invalid: " + want + ":"
		if got := (given{policies: policies(spec)}).outcome(t, ""); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", spec, got, want)
		}
	}
}
