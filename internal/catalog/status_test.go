package catalog

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func (w *world) message(condition string) string {
	if c := meta.FindStatusCondition(w.Stored.Conditions, condition); c != nil {
		return c.Message
	}
	return ""
}

func TestServingHasOneMeaning(t *testing.T) {
	deleted := new(metav1.NewTime(noon))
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
		w := serving(t, ModeAll, "")
		c.change(w.Service(), w.Pods[0])
		if got := w.report(nil); strings.HasSuffix(got, "serving=true") != c.want {
			t.Errorf("with %s: got %s", name, got)
		}
	}
}

func TestOnlyARefusalStalls(t *testing.T) {
	internal, forbidden := apierrors.NewInternalError(errors.New("etcd is slow")), apiError(403, "not allowed")
	for _, c := range []struct {
		err  error
		age  time.Duration
		want string
	}{
		{internal, failureTimeout - 1, "unchanged"},
		{internal, failureTimeout, "Retrying serving=true"},
		{internal, time.Hour, "Retrying serving=true"},
		{forbidden, failureTimeout, "ObjectRefused serving=true"},
	} {
		w := serving(t, ModeAll, "")
		got := w.report(&Failure{Err: c.err, Since: w.Now.Add(-c.age)})
		if said := strings.Contains(w.message(v1alpha1.ConditionReady), c.err.Error()); got != c.want || said == (got == "unchanged") {
			t.Errorf("%v for %s: got %s, and %q", c.err, c.age, got, w.message(v1alpha1.ConditionReady))
		}
	}
}

func TestAFailedLoadIsReportedAndTheRestStays(t *testing.T) {
	const polled = "updateStrategy: {registryPoll: {interval: 10m}}"
	for want, before := range map[string]func(*world){
		"Retrying serving=true":    func(*world) {},
		"InvalidSpec serving=true": func(w *world) { w.edit("image: two words, " + polled) },
		"Contested serving=true": func(w *world) {
			w.advance(time.Second)
			w.olmPod()
			w.reconcile()
			w.OLMPods = nil
			w.edit(polled)
		},
	} {
		w := serving(t, ModeAll, polled)
		before(w)
		w.Poll.Failure = new("no room for a check pod")
		w.reconcile()

		w.Incomplete, w.Memory = true, Memory{}
		for range 2 { // and the cause is not said twice
			got, ready := w.report(&Failure{Err: errors.New("no version")}), w.message(v1alpha1.ConditionReady)
			if got != want || strings.Count(ready, "no version") != 1 || !strings.HasSuffix(ready, "no room for a check pod") {
				t.Errorf("got %s and %q, want %s", got, ready, want)
			}
		}
		if d := Desire(w.Snapshot); d.Acts() {
			t.Errorf("%s: acts on half a snapshot: %+v", want, d)
		}
	}
}

func TestAPollFailureLastsUntilAPollSucceedsOrThePodChanges(t *testing.T) {
	const polled = "updateStrategy: {registryPoll: {interval: 10m}}"
	for name, c := range map[string]struct {
		then func(*world)
		want string
	}{
		"a restart":    {func(w *world) { w.Memory = Memory{} }, "stuck"},
		"a good poll":  {func(w *world) { w.Poll.Answered(true, w.Now) }, ""},
		"an edit":      {func(w *world) { w.edit("image: b, " + polled) }, ""},
		"no more poll": {func(w *world) { w.edit("") }, ""},
	} {
		w := serving(t, ModeAll, polled)
		w.Poll.Failure = new("stuck")
		w.reconcile()
		c.then(w)
		if w.reconcile(); w.message(v1alpha1.ConditionPollFailed) != c.want {
			t.Errorf("after %s: got %v", name, w.Stored.Conditions)
		}
	}
}

func TestADeletedSourceSaysWhatItWaitsFor(t *testing.T) {
	w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 2")
	w.Source.DeletionTimestamp, w.Source.Finalizers = new(metav1.NewTime(noon)), []string{"example.com/keep"}
	w.expect("delete PodDisruptionBudget", "Deleting serving=true")
	w.Pods = nil
	w.expect("", "Deleting serving=false")
	if got := w.message(v1alpha1.ConditionReady); !strings.HasSuffix(got, "example.com/keep") {
		t.Errorf("got %q", got)
	}
}

// The rules that report checks include the length and the characters of every text.
func TestUsersTextIsCutAndCleaned(t *testing.T) {
	long := `"\e[2J` + strings.Repeat("x", 200_000) + `"`
	for spec, want := range map[string]string{
		"sourceType: " + long:           "InvalidSpec",
		"image: null, address: " + long: "ExternalAddress",
		"address: " + long:              "RollingOut",
		"grpcPodConfig: {tolerations: [{operator: " + long + "}]}": "InvalidSpec",
		"updateStrategy: {registryPoll: {interval: " + long + "}}": "RollingOut",
	} {
		w := newWorld(t, ModeAll, spec)
		if got := w.report(nil); !strings.HasPrefix(got, want) || len(w.Stored.Conditions) != 3 {
			t.Errorf("%.40s: got %s", spec, got)
		}
	}
}

func TestEventsAnnounceOnlyNews(t *testing.T) {
	var stored []metav1.Condition
	for _, step := range []struct {
		Report
		want string
	}{
		{Report{Reason: v1alpha1.ReasonRollingOut, Subject: "a", Message: "starting"}, "Normal RollingOut"},
		{Report{Reason: v1alpha1.ReasonRollingOut, Subject: "a", Message: "waiting"}, ""},
		{Report{Reason: v1alpha1.ReasonRollingOut, Subject: "b"}, "Normal RollingOut"},
		{Report{Reason: v1alpha1.ReasonWaitingForTurn, Subject: "c"}, ""},
		{Report{Reason: v1alpha1.ReasonNoRoom, Message: "full"}, "Warning NoRoom"},
		{Report{Reason: v1alpha1.ReasonNoRoom, Message: "full"}, ""},
		{Report{Reason: v1alpha1.ReasonNoRoom, Message: "fuller"}, "Warning NoRoom"},
		{Report{Reason: v1alpha1.ReasonRolledOut, Warnings: []string{"odd"}}, "Normal RolledOut Warning CheckSettings"},
		{Report{Reason: v1alpha1.ReasonRolledOut, Warnings: []string{"odd"}}, ""},
		{Report{}, ""},
	} {
		var got []string
		for _, event := range step.Events(stored) {
			got = append(got, event.Type, event.Reason)
		}
		if step.SetConditions(&stored, 1, noon); strings.Join(got, " ") != step.want {
			t.Errorf("%+v: got %q", step.Report, got)
		}
	}
}
