package names_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/testutil"
)

func TestNamesNeverChange(t *testing.T) {
	a := func(n int) string { return strings.Repeat("a", n) }
	for _, c := range [][2]string{
		{names.Label("cat-1.2"), "cat-1.2"},
		{names.Label(a(70)), a(40) + "_6bd5e5034855a11241f0de"},
		{fmt.Sprint(names.Service("cat")), "[cat cat-77af778b]"},
		{fmt.Sprint(names.Service("a.b")), "[a-b a-b-2e7336dc]"},
		{fmt.Sprint(names.Service("a-b")), "[a-b a-b-d44362d6]"},
		{fmt.Sprint(names.Service("1st")), "[1st catalog-1st-e01ddf65]"},
		{fmt.Sprint(names.Service("kubernetes")), "[kubernetes-94abcb2d]"},
		{fmt.Sprint(names.Service(a(70))), "[" + a(46) + "-6bd5e503]"},
		{fmt.Sprint(names.WithSuffix("cat", "-catalogpod")), "[cat-catalogpod cat-77af778b-catalogpod]"},
		{fmt.Sprint(names.WithSuffix(a(253), "-x")), "[" + a(200) + "-32859a3a-x]"},
		{names.Pod("cat-1.2", "uid", 7), "cat-1-2-17b78-7"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestEveryLegalSourceGetsValidNamesOfItsOwn(t *testing.T) {
	testutil.Run(t, 1000, func(r *rand.Rand) {
		stem := testutil.Pick(r, "a", "1")
		for length := testutil.Pick(r, 1, 45, 61, 199, 250); len(stem) < length; {
			stem += testutil.Pick(r, "a", "1", ".a", "-1")
		}
		ours := func(source string) []string {
			services, others := names.Service(source), names.WithSuffix(source, "-server-configmap-reader")
			label, service, other := names.Label(source), services[len(services)-1], others[len(others)-1]
			if errs := slices.Concat(
				validation.IsValidLabelValue(label), validation.IsDNS1123Label(services[0]), validation.IsDNS1035Label(service),
				validation.IsDNS1123Subdomain(others[0]), validation.IsDNS1123Subdomain(other),
				validation.IsDNS1123Label(names.Pod(source, "uid", 1<<30)),
			); len(errs) > 0 {
				t.Errorf("%s: %v", source, errs)
			}
			return []string{label, service, other}
		}
		dotted, dashed := ours(stem+".b"), ours(stem+"-b")
		for i := range dotted {
			if dotted[i] == dashed[i] {
				t.Errorf("two sources share %s", dotted[i])
			}
		}
	})
}
