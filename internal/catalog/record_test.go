package catalog

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// stored is in clusters, so later releases must go on reading it.
const stored = `{"version":1,"inputs":"7e9e7120bd54fe28","image":"registry.test/catalog:v1","secrets":["pull"],` +
	`"nodeSelector":{},"priorityClassName":"p-medium-100","securityContextConfig":"legacy","memoryTarget":"1G","replicas":2,` +
	`"strategy":"Surge","startupTimeout":"10m"}`

func under(t *testing.T, policy string) []v1alpha1.CatalogPodPolicy {
	return []v1alpha1.CatalogPodPolicy{testutil.Policy(t, "p", policy)}
}

func recordOf(t *testing.T, src *source.Source, policy string) (*Record, string) {
	t.Helper()
	settings, err := resolve.Resolve(src, resolve.Cluster{Policies: under(t, policy)})
	if err != nil {
		t.Fatal(err)
	}
	return NewRecord(src, settings), hashOf(src, settings)
}

// restore returns the hash of the pod that an annotation gives, or the error.
func restore(t *testing.T, annotation, policy string) string {
	record := ParseRecord(annotation)
	if record == nil {
		return "no record"
	}
	src := testutil.Source(t, "image: bad-edit", v1alpha1.AnnotationPriorityClass, "bad-edit")
	settings, err := resolve.Resolve(record.Source(src), resolve.Cluster{Policies: policiesForRecord(under(t, policy))})
	if err != nil {
		return err.Error()
	}
	return hashOf(src, settings)
}

func hashOf(src *source.Source, settings *resolve.Settings) string {
	return render.Pod(src, &settings.Pod, "cat", render.DefaultOptions()).Labels[v1alpha1.LabelHash]
}

func TestARecordGivesTheSamePodWhateverWasEditedSince(t *testing.T) {
	src := testutil.Source(t, "secrets: [pull], grpcPodConfig: {nodeSelector: {}, memoryTarget: 1G}")
	got, want := recordOf(t, src, "priorityTiers: {}, defaults: {replicas: 2, podLabels: {a: b}}")
	if got.String() != stored {
		t.Errorf("the format changed:\n got %s\nwant %s", got, stored)
	}
	for _, policy := range []string{
		"defaults: {podLabels: {a: b}, tolerations: [{key: new}], resources: {limits: {cpu: 1}}}",
		"defaults: {podLabels: {a: b}, replicas: 99}, priorityTiers: {medium: -1}",
	} {
		if got := restore(t, stored, policy); got != want {
			t.Errorf("under %s: got %s, want %s", policy, got, want)
		}
	}
}

func TestATamperedRecordGainsNothing(t *testing.T) {
	with := func(fields string) string { return `{"version":1,"image":"a",` + fields + `}` }
	const critical, none = `"priorityClassName":"system-node-critical"`, "allowedPriorityClasses: []"
	for _, c := range []struct{ annotation, policy, want string }{
		{"", "", "no record"},
		{"null", "", "no record"},
		{`{"version":2,"image":"a"}`, "", "no record"},
		{`{"version":1}`, "", "no record"},
		{with(`"configMap":"m"`), "", "no record"},
		{with(`"image":"b"`), "", "no record"},
		{with(`"serviceAccountName":"admin"`), "", "no record"},
		{with(`"podLabels":{"a":"b"}`), "", "no record"},
		{with(`"inputs":"` + strings.Repeat("x", 65) + `"`), "", "no record"},
		{with(`"replicas":500`), "", "must be between 1 and 5"},
		{with(`"memoryTarget":"1e999999999"`), "", "must be a quantity"},
		{with(`"priorityTier":"high"`), "priorityTiers: {}", "has priorityTiers"},
		{with(critical), none, "allows only []"},
		{with(critical), none + ", defaults: {podLabels: {olm.invalid: a}}", "allows only []"},
		{`{"version":1,"configMap":"../other"}`, "", "must be an object's name"},
	} {
		if got := restore(t, c.annotation, c.policy); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.annotation, got, c.want)
		}
	}
}

func TestWhatChangedAndWhoseChangeItWas(t *testing.T) {
	before, _ := recordOf(t, testutil.Source(t, ""), "")
	for _, c := range []struct {
		src          *source.Source
		policy, want string
	}{
		{testutil.Source(t, "priority: 1", v1alpha1.AnnotationConfig, "{replicas: 2, strategy: Recreate, progressDeadline: 1m}"),
			"", "[] own=false"},
		{testutil.Source(t, ""), "defaults: {priorityClassName: '', tolerations: []}", "[] own=false"},
		{testutil.Source(t, ""), "defaults: {nodeSelector: {}}", "[nodeSelector] own=false"},
		{testutil.Source(t, "image: b, grpcPodConfig: {tolerations: [{key: a}]}"), "", "[image tolerations] own=true"},
		{testutil.Source(t, "", v1alpha1.AnnotationPriorityClass, "gold"), "", "[priorityClassName] own=true"},
		{testutil.Source(t, "", v1alpha1.AnnotationRestartedAt, "noon"), "", "[restartedAt] own=true"},
	} {
		after, _ := recordOf(t, c.src, c.policy)
		if got := fmt.Sprintf("%v own=%t", changedSettings(before, after), before.Inputs != after.Inputs); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

var examples = []string{
	stored,
	`{"version":1,"inputs":"a","configMapVersion":"7","configMap":"m","extractContent":{"catalogDir":"/a"},` +
		`"tolerations":[{"key":"a"}],"affinity":{}}`,
	`{"version":1,"image":"a","priorityClassName":"gold","resources":{"limits":{"cpu":1}},` +
		`"topologySpreadConstraints":[{"maxSkew":1}]}`,
}

func FuzzParse(f *testing.F) {
	for _, example := range examples {
		f.Add(example)
	}
	f.Fuzz(checkAnnotation)
}

func TestMutatedRecords(t *testing.T) {
	testutil.Run(t, 1000, func(r *rand.Rand) { checkAnnotation(t, testutil.Mutate(r, examples...)) })
}

// checkAnnotation expects that no record gets a class that is not allowed, or changes by being stored again.
func checkAnnotation(t *testing.T, annotation string) {
	record := ParseRecord(annotation)
	if record == nil {
		return
	}
	const policy = "allowedPriorityClasses: [gold]"
	got := restore(t, annotation, policy)
	if again := restore(t, record.String(), policy); again != got {
		t.Fatalf("%s gives %s, and once stored again %s", annotation, got, again)
	}
	if class := record.PriorityClassName; class != nil && *class != "" && *class != "gold" && !strings.Contains(got, ": ") {
		t.Fatalf("%s was let through", annotation)
	}
}
