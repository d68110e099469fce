package check

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
)

// The API server does not hold an integer to its format, so here only its bounds do.
func TestWhateverTheCRDAdmitsIsDecodedWhole(t *testing.T) {
	schema := policySchema().Properties["spec"]
	validator, admitted := validate.NewSchemaValidator(&schema, nil, "", strfmt.Default), 0
	testutil.Run(t, 1000, func(r *rand.Rand) {
		value := randomValue(t, r, &schema)
		if validator.Validate(value).HasErrors() {
			return
		}
		admitted++
		var policy v1alpha1.CatalogPodPolicy
		encoded, err := json.Marshal(map[string]any{"spec": value})
		if err != nil || json.Unmarshal(encoded, &policy) != nil || policy.Undecoded != "" {
			t.Fatalf("%s: %v %s", encoded, err, policy.Undecoded)
		}
		_, err = resolve.Resolve(testutil.Source(t, ""), resolve.Cluster{Policies: []v1alpha1.CatalogPodPolicy{policy}})
		if err != nil && err.Error() == "" {
			t.Fatalf("%s is refused with no cause", encoded)
		}
	})
	if admitted < 500 {
		t.Errorf("only %d policies were admitted", admitted)
	}
}

func randomValue(t *testing.T, r *rand.Rand, schema *spec.Schema) any {
	switch {
	case len(schema.Enum) > 0:
		return testutil.Pick(r, schema.Enum...)
	case len(schema.Type) == 0: // a quantity
		return testutil.Pick[any](r, "1Gi", "9e99", int64(math.MaxInt64), int64(-1))
	case schema.Type.Contains("integer"):
		if schema.Minimum == nil || schema.Maximum == nil {
			t.Fatalf("a number has no bounds: %s", schema.Description)
		}
		return int64(testutil.Pick(r, *schema.Minimum, *schema.Maximum))
	case schema.Type.Contains("string"):
		return testutil.Pick(r, "", "a", "1s", "Exists", "\x1b é")
	case schema.Type.Contains("boolean"):
		return r.IntN(2) == 0
	case schema.Type.Contains("array"):
		return []any{randomValue(t, r, schema.Items.Schema)}
	case schema.AdditionalProperties != nil:
		return map[string]any{testutil.Pick(r, "a", "", "memory"): randomValue(t, r, schema.AdditionalProperties.Schema)}
	}
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if property := schema.Properties[name]; r.IntN(2) == 0 || slices.Contains(schema.Required, name) {
			object[name] = randomValue(t, r, &property)
		}
	}
	return object
}
