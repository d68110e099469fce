package render_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry/reconciler"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/lib/ownerutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// TestPodIsOLMsButForTheListedDifferences turns OLM's pod into ours, one named step at a time.
func TestPodIsOLMsButForTheListedDifferences(t *testing.T) {
	testutil.Run(t, 500, func(r *rand.Rand) {
		s := newSample(t, r)
		want, got := s.olmsPod(t), s.ourPod(t)
		for _, difference := range []func(*corev1.Pod){
			s.nativeProbes, s.preStopSleep, s.memoryLimitInBytes, s.noTokenInImagePods, s.pullSecretsFromTheSpec,
			s.restrictedIsAlwaysNonRoot, s.annotationsOfTheSourceAlone, s.ownLabels, s.namedLater, s.emptyAffinityIsNone,
		} {
			difference(want)
		}
		want.Labels["olm.pod-spec-hash"] = got.Labels["olm.pod-spec-hash"] // hash_test.go pins these
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("for %s (-OLM's +ours):\n%s", s.json, diff)
		}
	})
}

func (*sample) nativeProbes(pod *corev1.Pod) {
	server := &pod.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{server.StartupProbe, server.ReadinessProbe, server.LivenessProbe} {
		probe.Exec, probe.GRPC, probe.InitialDelaySeconds = nil, &corev1.GRPCAction{Port: 50051}, 0
	}
	server.StartupProbe.PeriodSeconds, server.StartupProbe.FailureThreshold = 1, 600
}

func (*sample) preStopSleep(pod *corev1.Pod) {
	pod.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 3}}}
}

func (*sample) memoryLimitInBytes(pod *corev1.Pod) {
	server := &pod.Spec.Containers[0]
	for i, variable := range server.Env {
		if variable.Name == "GOMEMLIMIT" {
			server.Env[i].Value = strconv.FormatInt(server.Resources.Requests.Memory().Value(), 10)
		}
	}
}

func (s *sample) noTokenInImagePods(pod *corev1.Pod) {
	if s.Spec.SourceType == olm.SourceTypeGrpc {
		pod.Spec.AutomountServiceAccountToken = new(false)
	}
}

// OLM's come by way of the ServiceAccount, in the order written, and never for a ConfigMap source.
func (s *sample) pullSecretsFromTheSpec(pod *corev1.Pod) {
	for _, name := range []string{"pull-a", "pull-b"} {
		if slices.Contains(s.Spec.Secrets, name) {
			pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
		}
	}
}

func (*sample) restrictedIsAlwaysNonRoot(pod *corev1.Pod) {
	if restricted := pod.Spec.SecurityContext; restricted != nil {
		restricted.RunAsNonRoot = new(true)
		maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return slices.Contains(loosening, key) })
	}
}

func (*sample) annotationsOfTheSourceAlone(pod *corev1.Pod) {
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return slices.Contains(withheld, key) })
}

func (s *sample) ownLabels(pod *corev1.Pod) {
	pod.Labels["catalogpod.dev/source"], pod.Labels["catalogpod.dev/owner"] = s.Name, string(s.UID)
	delete(pod.Labels, reconciler.ConfigMapRVLabelKey) // it is in our hash
}

func (*sample) namedLater(pod *corev1.Pod) {
	pod.GenerateName, pod.TypeMeta = "", metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
}

// The two mean the same, so going from one to the other must replace no pod.
func (*sample) emptyAffinityIsNone(pod *corev1.Pod) {
	if affinity := pod.Spec.Affinity; affinity != nil && *affinity == (corev1.Affinity{}) {
		pod.Spec.Affinity = nil
	}
}

func TestRestrictedPodsPassPodSecurity(t *testing.T) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		t.Fatal(err)
	}
	testutil.Run(t, 300, func(r *rand.Rand) {
		s := newSample(t, r)
		want := s.namespaceLevel == "restricted"
		if config := s.Spec.GrpcPodConfig; config != nil && config.SecurityContextConfig != "" {
			want = config.SecurityContextConfig == olm.Restricted
		}
		pod := s.ourPod(t)
		level := psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}
		results := evaluator.EvaluatePod(level, &pod.ObjectMeta, &pod.Spec)
		if got := policy.AggregateCheckResults(results); got.Allowed != want {
			t.Errorf("allowed is %t for %s: %s", got.Allowed, s.json, got.ForbiddenDetail())
		}
	})
}

// sample is a generated source, as JSON and as OLM decodes it, and its surroundings.
type sample struct {
	olm.CatalogSource
	json           []byte
	namespaceLevel string
	options        render.Options
}

var (
	copied = []string{
		"team", "example.com/note", "cluster-autoscaler.kubernetes.io/safe-to-evict", "operatorframework.io/priorityclass",
	}
	withheld = []string{
		"kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id", "meta.helm.sh/release-name",
		"helm.sh/hook", "catalogpod.dev/restarted-at", "k8s.v1.cni.cncf.io/networks", "cni.projectcalico.org/ipAddrs",
		"kubernetes.io/config.mirror", "networking.gke.io/interfaces", "iam.amazonaws.com/role", "vault.hashicorp.com/role",
		"io.kubernetes.cri-o.Devices", "openshift.io/required-scc",
	}
	loosening = []string{
		"container.apparmor.security.beta.kubernetes.io/registry-server", "seccomp.security.alpha.kubernetes.io/pod",
	}
)

func newSample(t *testing.T, r *rand.Rand) *sample {
	// entry is a YAML entry with one of the values, or nothing.
	entry := func(key string, values ...string) string {
		if r.IntN(3) == 0 {
			return ""
		}
		return key + ": " + testutil.Pick(r, values...) + ", "
	}
	image := func(name string) string {
		return "registry.test/" + name + testutil.Pick(r, "", ":v1", "@sha256:"+strings.Repeat("a", 64))
	}
	config := entry("nodeSelector", "{}", "null", "{pool: a}", "{kubernetes.io/os: windows, disk: ''}") +
		entry("tolerations", "[]", "[{operator: Exists}]", "[{key: b, value: c, effect: NoExecute, tolerationSeconds: 0}, {key: a}]") +
		entry("priorityClassName", "''", "gold", "system-node-critical") +
		entry("securityContextConfig", "legacy", "restricted") +
		entry("memoryTarget", "1G", "512M", "'1e9'", "1.5Gi", "104857600", fmt.Sprint(1+r.IntN(9000), "Mi")) +
		entry("affinity", "{}", "{nodeAffinity: {}}",
			"{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
				"{nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}",
			"{podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "+
				"[{weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {}}}]}}")
	spec := "sourceType: " + testutil.Pick(r, "configmap", "internal") + ", configMap: content, "
	if r.IntN(4) > 0 {
		spec = "image: '" + image("catalog") + "', "
		config += entry("extractContent", "{catalogDir: /configs}", "{catalogDir: /a b, cacheDir: ''}",
			"{catalogDir: /configs, cacheDir: /tmp/cache}")
	}
	spec += entry("grpcPodConfig", "{}", "{"+config+"}", "{"+config+"}", "{"+config+"}") +
		entry("secrets", "[]", "[pull-a]", "[pull-b, '', pull-a, pull-b]") + entry("priority", "-100") +
		entry("updateStrategy", "{registryPoll: {interval: 10m}}")

	object := testutil.Object(t, spec)
	object.APIVersion, object.Kind = source.GroupVersionKind.ToAPIVersionAndKind()
	object.Name, object.Labels = testutil.Pick(r, "cat", "cat-1.2", "1st"), map[string]string{"not": "copied"}
	for _, key := range slices.Concat(copied, withheld, loosening) {
		if r.IntN(3) == 0 {
			object.Annotations[key] = testutil.Pick(r, "", "unconfined", "false")
		}
	}

	s := &sample{namespaceLevel: testutil.Pick(r, "", "baseline", "restricted"), options: render.DefaultOptions()}
	s.options.OPMImage, s.options.UtilImage, s.options.ConfigMapServerImage = image("opm"), image("util"), image("configmap")
	s.options.WorkloadUserID = testutil.Pick[int64](r, 0, 1001)
	s.json, _ = json.Marshal(object)
	if err := json.Unmarshal(s.json, &s.CatalogSource); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sample) ourPod(t *testing.T) *corev1.Pod {
	var object source.Object
	if err := json.Unmarshal(s.json, &object); err != nil {
		t.Fatal(err)
	}
	src, errs := source.Decode(&object)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	settings, err := resolve.Resolve(src, resolve.Cluster{
		NamespaceLabels: map[string]string{psa.EnforceLevelLabel: s.namespaceLevel},
	})
	if err != nil {
		t.Fatal(err)
	}
	return render.Pod(src, &settings.Pod, "account", s.options)
}

// olmsPod calls OLM's builder as its two reconcilers do. Their own Pod methods are not exported.
func (s *sample) olmsPod(t *testing.T) *corev1.Pod {
	name, image, security := "registry-server", s.Spec.Image, olm.Legacy
	labels := map[string]string{reconciler.CatalogSourceLabelKey: s.Name}
	var command []string
	if s.Spec.SourceType != olm.SourceTypeGrpc {
		name, image, labels[reconciler.ConfigMapRVLabelKey] = "configmap-registry-server", s.options.ConfigMapServerImage, "1"
		command = []string{"configmap-server", "-c", s.Spec.ConfigMap, "-n", s.Namespace}
	}
	if s.namespaceLevel == "restricted" {
		security = olm.Restricted
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "account"}}
	pod, err := reconciler.Pod(s.DeepCopy(), name, s.options.OPMImage, s.options.UtilImage, image, account,
		labels, s.Annotations, 5, 10, s.options.WorkloadUserID, security)
	if err != nil {
		t.Fatal(err)
	}
	if command != nil {
		pod.Spec.Containers[0].Command = command
	}
	ownerutil.AddOwner(pod, &s.CatalogSource, false, true)
	return pod
}
