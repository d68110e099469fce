// Package testutil is for tests: sources and policies from the YAML that a user would write, seeded runs,
// and the rules of a status.
package testutil

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Object returns the source demo/cat. spec holds the entries of a YAML flow map, which are laid
// over "sourceType: grpc, image: registry.test/catalog:v1". Annotations come as key, value, key, value.
func Object(t testing.TB, spec string, annotations ...string) *source.Object {
	t.Helper()
	fields := YAML[map[string]json.RawMessage](t, "sourceType: grpc, image: 'registry.test/catalog:v1'")
	maps.Copy(fields, YAML[map[string]json.RawMessage](t, spec))
	object := &source.Object{ObjectMeta: metav1.ObjectMeta{
		Namespace: "demo", Name: "cat", UID: "uid", Annotations: map[string]string{},
	}}
	object.Spec, _ = json.Marshal(fields) // it has just been decoded
	for pair := range slices.Chunk(annotations, 2) {
		object.Annotations[pair[0]] = pair[1]
	}
	return object
}

// Source is Object, decoded.
func Source(t testing.TB, spec string, annotations ...string) *source.Source {
	t.Helper()
	src, errs := source.Decode(Object(t, spec, annotations...))
	if len(errs) > 0 {
		t.Fatal(errs.ToAggregate())
	}
	return src
}

// Policy returns a policy whose spec has these entries.
func Policy(t testing.TB, name, spec string) v1alpha1.CatalogPodPolicy {
	t.Helper()
	return v1alpha1.CatalogPodPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: YAML[v1alpha1.PolicySpec](t, spec)}
}

// YAML strictly decodes the entries of a flow map, such as "a: 1, b: [2]".
func YAML[T any](t testing.TB, entries string) T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte("{"+entries+"}"), &value); err != nil {
		t.Fatalf("%v, in %s", err, entries)
	}
	return value
}
