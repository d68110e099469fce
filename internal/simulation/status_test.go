package simulation

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

func TestServingHasOneMeaning(t *testing.T) {
	deleted := new(metav1.Now())
	for name, c := range map[string]struct {
		change func(*corev1.Service, *corev1.Pod)
		want   bool
	}{
		"nothing": {func(*corev1.Service, *corev1.Pod) {}, true},
		"a selector that fits": {func(s *corev1.Service, _ *corev1.Pod) {
			s.Spec.Selector = map[string]string{"olm.managed": "true"}
		}, true},
		"a selector that is off": {func(s *corev1.Service, _ *corev1.Pod) { s.Spec.Selector = map[string]string{"a": "b"} }, false},
		"no selector":            {func(s *corev1.Service, _ *corev1.Pod) { s.Spec.Selector = nil }, false},
		"another port":           {func(s *corev1.Service, _ *corev1.Pod) { s.Spec.Ports[0].Port = 80 }, false},
		"another target":         {func(s *corev1.Service, _ *corev1.Pod) { s.Spec.Ports[0].TargetPort.IntVal = 80 }, false},
		"a deleted Service":      {func(s *corev1.Service, _ *corev1.Pod) { s.DeletionTimestamp = deleted }, false},
		"someone else's Service": {func(s *corev1.Service, _ *corev1.Pod) { s.OwnerReferences[0].UID = "other" }, false},
		"a deleted pod":          {func(_ *corev1.Service, p *corev1.Pod) { p.DeletionTimestamp = deleted }, false},
		"an unready pod":         {func(_ *corev1.Service, p *corev1.Pod) { p.Status.Conditions = nil }, false},
		"an unlabelled pod":      {func(_ *corev1.Service, p *corev1.Pod) { delete(p.Labels, v1alpha1.LabelSource) }, false},
	} {
		s := alone(t, plain).snapshot()
		c.change(s.Service(), s.Pods[0])
		if got := status.Of(s, catalog.Desire(s), nil).Serving; got != c.want {
			t.Errorf("with %s: got %t", name, got)
		}
	}
}

func TestADeletedSourceSaysWhatItWaitsFor(t *testing.T) {
	w := alone(t, plain, "replicas: 2")
	w.Writes = nil
	Change(w, w.Source(), func(object *source.Object) {
		object.DeletionTimestamp, object.Finalizers = new(w.timestamp()), []string{"example.com/keep"}
	})
	w.expectWrites("delete PodDisruptionBudget, patch status")
	w.evictServing()
	w.expect("", v1alpha1.ReasonDeleting, "example.com/keep")
}

// The rules that the world checks include the length and the characters of every text in a status.
func TestUsersTextIsCutAndCleaned(t *testing.T) {
	long := `"\e[2J` + strings.Repeat("x", 200_000) + `"`
	for spec, want := range map[string]v1alpha1.Reason{
		"sourceType: " + long:           v1alpha1.ReasonInvalidSpec,
		"image: null, address: " + long: v1alpha1.ReasonExternalAddress,
		"address: " + long:              v1alpha1.ReasonRollingOut,
		"grpcPodConfig: {tolerations: [{operator: " + long + "}]}": v1alpha1.ReasonInvalidSpec,
		"updateStrategy: {registryPoll: {interval: " + long + "}}": v1alpha1.ReasonRollingOut,
	} {
		w := created(t, catalog.ModeAll, Spec{Image: Image, Other: spec})
		if w.Run(0); w.reason() != want || len(w.Status().Conditions) != 3 {
			t.Errorf("%.40s: got %s", spec, w.reason())
		}
	}
}

func TestAnAdoptedSourceSaysWhenItsAddressIsNotItsService(t *testing.T) {
	const right = "cat.demo.svc:50051"
	w := created(t, catalog.ModeDelegated, Spec{Image: Image, Adopted: true, Other: "address: 'other.demo.svc:50051'"})
	setAddress := func(address string) {
		w.Edit(func(spec *Spec) { spec.Other = "address: '" + address + "'" })
	}
	w.Settle()
	w.expectStalled(A, v1alpha1.ReasonAddressMismatch, "set it to "+right)

	for _, wrong := range []string{"", "cat:50051", "cat.demo.svc:443"} {
		setAddress(wrong)
		w.Settle()
		w.expectStalled(A, v1alpha1.ReasonAddressMismatch, right)
	}
	for _, address := range []string{right, "cat.demo.svc.cluster.local:50051"} {
		setAddress(address)
		w.expect(A, v1alpha1.ReasonRolledOut)
		w.expectTrue(v1alpha1.ConditionReady, true)
	}
	w.require(w.Count("create Pod", 0) == 1, "%d pods were made", w.Count("create Pod", 0))
}
