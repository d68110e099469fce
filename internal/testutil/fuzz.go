package testutil

import (
	"reflect"
	"runtime/metrics"
	"testing"
)

// ExpectSteady runs work twice, and expects the same result from allocations in proportion to the input.
// Those bound its time too, with no clock. Go's fuzzing itself fails an input that takes 10 s.
func ExpectSteady[T any](t *testing.T, inputBytes int, work func() T) {
	t.Helper()
	const fixed, perByte = 64 << 20, 20_000 // the first use of a schema is in the fixed part
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	before, first := allocated[0].Value.Uint64(), work()
	if metrics.Read(allocated); allocated[0].Value.Uint64()-before > uint64(fixed+perByte*inputBytes) {
		t.Fatalf("%d bytes took %d", inputBytes, allocated[0].Value.Uint64()-before)
	}
	if second := work(); !reflect.DeepEqual(first, second) {
		t.Fatalf("got %+v, and then %+v", first, second)
	}
}
