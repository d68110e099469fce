package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

func TestTierClasses(t *testing.T) {
	for _, c := range []struct {
		spec            string
		defaultPriority int32
		want            string
	}{
		{"", 0, "[]"},
		{"priorityTiers: {}", 0, "[{low p-low-0 0} {medium p-medium-100 100} {high p-high-200 200}]"},
		{"priorityTiers: {}", 50, "[{low p-low-50 50} {medium p-medium-150 150} {high p-high-250 250}]"},
		{"priorityTiers: {low: -5, high: 1000000000}", 50,
			"[{low p-low--5 -5} {medium p-medium-95 95} {high p-high-1000000000 1000000000}]"},
		{"priorityTiers: {medium: 7}", 0, "[{low p-low-0 0} {medium p-medium-7 7} {high p-high-107 107}]"},
	} {
		policy := testutil.Policy(t, "p", c.spec)
		if got, errs := resolve.TierClasses(&policy, c.defaultPriority); fmt.Sprint(got) != c.want || errs != nil {
			t.Errorf("%s over %d: got %v %v, want %s", c.spec, c.defaultPriority, got, errs, c.want)
		}
	}
}

func TestPriorityClass(t *testing.T) {
	const tiers, gold, onlyGold = "priorityTiers: {}", "defaults: {priorityClassName: gold}", "allowedPriorityClasses: [gold]"
	const silver, low = "priorityClassName: silver", "priorityTier: low"
	const notAllowed = "PriorityClassNotAllowed: priorityClassName: Forbidden: "
	for _, c := range []struct {
		name string
		given
		want string
	}{
		{"none by default", given{}, "unset"},
		{"OLM's annotation beats the field", given{podConfig: silver, classAnnotation: "gold"},
			`"gold" from operatorframework.io/priorityclass annotation`},
		{"the usual tier is medium", given{policies: policies(tiers)}, `"a-medium-100" from policy a`},
		{"global catalogs get high", given{policies: policies(tiers), cluster: resolve.Cluster{GlobalNamespace: "demo"}},
			`"a-high-200" from policy a`},
		{"a source chooses its tier", given{policies: policies(tiers), config: low}, `"a-low-0" from catalogpod.dev/config annotation`},
		{"the strongest tiers are used", given{policies: policies(tiers, tiers, "")}, `"b-medium-100" from policy b`},
		{"a class beats the usual tier", given{policies: policies(gold, tiers)}, `"gold" from policy a`},
		{"and a tier beside it", given{policies: policies(tiers + ", defaults: {priorityClassName: gold, priorityTier: low}")},
			`"gold" from policy a`},
		{"and a weaker tier", given{policies: policies(tiers), config: low, podConfig: silver}, `"silver" from spec.grpcPodConfig`},
		{"but not a stronger one", given{policies: policies(gold, tiers), config: low},
			`"b-low-0" from catalogpod.dev/config annotation`},
		{"empty opts out of tiers", given{policies: policies(tiers), podConfig: "priorityClassName: ''"}, `"" from spec.grpcPodConfig`},
		{"a tier needs tiers", given{config: low}, "InvalidSpec: metadata.annotations[catalogpod.dev/config].priorityTier"},

		{"an allowed class", given{policies: policies(onlyGold), classAnnotation: "gold"}, `"gold" from`},
		{"no class is always allowed",
			given{policies: policies("allowedPriorityClasses: []"), podConfig: "priorityClassName: ''"}, `"" from`},
		{"an empty list allows none", given{policies: policies("allowedPriorityClasses: []"), podConfig: silver}, notAllowed},
		{"the field is bound", given{policies: policies(onlyGold), podConfig: silver},
			notAllowed + `spec.grpcPodConfig asks for "silver", but CatalogPodPolicy a allows only ["gold"] in this namespace`},
		{"so is the annotation", given{policies: policies(onlyGold), classAnnotation: "silver"},
			notAllowed + "operatorframework.io/priorityclass"},
		{"and a tier", given{policies: policies(onlyGold, tiers), config: low},
			notAllowed + `catalogpod.dev/config annotation asks for "b-low-0"`},
		{"a tier is allowed at any value",
			given{policies: policies("priorityTiers: {low: -5}, allowedPriorityClasses: [a-low]"), config: low}, `"a-low--5" from`},
		{"but no other class by its prefix", given{policies: policies(onlyGold), podConfig: "priorityClassName: gold-1"}, notAllowed},
		{"nor the tier of no policy",
			given{policies: policies("allowedPriorityClasses: [team-low]"), podConfig: "priorityClassName: team-low-9"}, notAllowed},
		{"every policy must allow it",
			given{policies: policies(onlyGold, "weight: 9, allowedPriorityClasses: [silver]"), podConfig: silver}, notAllowed},
		{"a source's labels are no way out",
			given{policies: policies(onlyGold + ", selector: {matchLabels: {team: red}}"), podConfig: silver}, notAllowed},
		{"other namespaces are free",
			given{policies: policies(onlyGold + ", namespaceSelector: {matchLabels: {a: b}}"), podConfig: silver}, `"silver" from`},
	} {
		if got := c.outcome(t, "priorityClassName"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestAnOverruledClassIsAWarning(t *testing.T) {
	for podConfig, want := range map[string]int{
		"": 0, "priorityClassName: gold": 0, "priorityClassName: silver": 1, "priorityClassName: ''": 1,
	} {
		if got := (given{podConfig: podConfig, classAnnotation: "gold"}).mustResolve(t).Warnings; len(got) != want {
			t.Errorf("{%s}: got %v, want %d", podConfig, got, want)
		}
	}
}
