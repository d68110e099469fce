package simulation

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cluster"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// This file has what the scenarios share. In each, the world checks the promises too.

const (
	latest, pinned, verified = "contentPolicy: Latest", "contentPolicy: Pinned", "contentPolicy: Verified"
	recreate                 = "strategy: Recreate"
	otherImage               = "registry.test/catalog:v2"
	interval                 = 10 * time.Minute
)

var (
	plain  = Spec{Image: Image}
	polled = Spec{Image: Image, Poll: interval}
)

// created returns a world in which no time has passed. config holds lines of the config annotation.
func created(t *testing.T, mode catalog.Mode, spec Spec, config ...string) *World {
	t.Helper()
	w := New(t, rand.New(rand.NewPCG(1, 0)), mode, spec)
	w.configure(config...)
	return w
}

// alone is at rest with content A, on a cluster with no catalog operator.
func alone(t *testing.T, spec Spec, config ...string) *World {
	t.Helper()
	w := created(t, catalog.ModeAll, spec, config...)
	w.expect(A, v1alpha1.ReasonRolledOut)
	return w
}

// servedByOLM is at rest with content A, and has nothing of ours.
func servedByOLM(t *testing.T, spec Spec, config ...string) *World {
	t.Helper()
	w := created(t, catalog.ModeDelegated, spec, config...)
	w.expect(A, "")
	return w
}

// inPlace is at rest with content A, beside an idle pod of OLM's.
func inPlace(t *testing.T, spec Spec, config ...string) *World {
	t.Helper()
	w := servedByOLM(t, spec, config...)
	w.optIn(true)
	w.expect(A, v1alpha1.ReasonRolledOut)
	return w
}

// adopted is at rest with content A, which OLM served first.
func adopted(t *testing.T, spec Spec, config ...string) *World {
	t.Helper()
	w := servedByOLM(t, spec, config...)
	w.adopt(true)
	w.expect(A, v1alpha1.ReasonRolledOut)
	return w
}

func (w *World) configure(lines ...string) {
	for _, line := range lines {
		if key, value, isSet := strings.Cut(line, ": "); isSet {
			w.Configure(key, value)
		}
	}
}

func (w *World) optIn(in bool) {
	w.SetPolicy(InPlacePolicy, map[bool]string{true: "defaults: {inPlace: true}"}[in])
}

func (w *World) adopt(adopted bool) { w.Edit(func(spec *Spec) { spec.Adopted = adopted }) }

// pushAndPoll moves the tag, and waits for all that a poll brings.
func (w *World) pushAndPoll(content Content) {
	w.t.Helper()
	w.Push(content)
	w.Poll()
	w.Settle()
}

// editImage names another image, which has this content.
func (w *World) editImage(content Content) {
	w.PushTo(otherImage, content)
	w.SetImage(otherImage)
}

func (w *World) evictServing() {
	for _, pod := range w.ServingPods() {
		w.Evict(pod)
	}
}

// loseDigest has the registry and every node lose a content. No tag may lead to it.
func (w *World) loseDigest(content Content) {
	w.Drop(content)
	w.ForgetImages()
}

func (w *World) waitForPoll() { w.Run(interval + interval/5) }

func (w *World) history() (contents Content) {
	for _, revision := range w.State().Content.Revisions {
		contents += ContentOf(revision.Digest)
	}
	return contents
}

func (w *World) candidates() []*corev1.Pod {
	return slices.DeleteFunc(w.OurPods(), func(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelCheck] == "" })
}

func (w *World) oursServe() bool {
	return len(w.ServingPods()) > 0 && !slices.ContainsFunc(w.ServingPods(), madeByOLM)
}

func (w *World) condition(kind string) *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(w.Status().Conditions, kind), &metav1.Condition{})
}

func (w *World) reason() v1alpha1.Reason {
	return v1alpha1.Reason(w.condition(v1alpha1.ConditionReady).Reason)
}

// expect lets the world settle, and checks what serves and the Ready condition.
func (w *World) expect(content Content, reason v1alpha1.Reason, words ...string) {
	w.t.Helper()
	w.Settle()
	w.expectNow(content, reason, words...)
}

func (w *World) expectNow(content Content, reason v1alpha1.Reason, words ...string) {
	w.t.Helper()
	w.require(w.Serves() == content, "%q serves, and not %q", w.Serves(), content)
	w.expectCondition(v1alpha1.ConditionReady, reason, words...)
}

// expectCondition takes an empty reason for a condition that must not be there.
func (w *World) expectCondition(kind string, reason v1alpha1.Reason, words ...string) {
	w.t.Helper()
	condition := w.condition(kind)
	w.require(condition.Reason == string(reason) &&
		hasAll(condition.Message, words), "want %s to have %q and the words %q", kind, reason, words)
}

// expectStalled checks that the source is not Ready, and that it stalls for the same reason.
func (w *World) expectStalled(content Content, reason v1alpha1.Reason, words ...string) {
	w.t.Helper()
	w.expectNow(content, reason, words...)
	w.expectCondition(v1alpha1.ConditionStalled, reason, words...)
	w.expectTrue(v1alpha1.ConditionStalled, true)
	w.expectTrue(v1alpha1.ConditionReady, false)
	w.expectTrue(v1alpha1.ConditionServing, content != "")
}

// expectRetrying checks that the source is not Ready, and yet does not stall.
func (w *World) expectRetrying(content Content, words ...string) {
	w.t.Helper()
	w.expectNow(content, v1alpha1.ReasonRetrying, words...)
	w.expectCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonRetrying)
	w.expectTrue(v1alpha1.ConditionStalled, false)
	w.expectTrue(v1alpha1.ConditionReady, false)
	w.expectTrue(v1alpha1.ConditionServing, content != "")
}

func (w *World) expectTrue(kind string, want bool) {
	w.t.Helper()
	condition := w.condition(kind)
	w.require(condition.ObservedGeneration == w.Source().Generation && (condition.Status == metav1.ConditionTrue) == want,
		"want %s to be %t at this generation", kind, want)
}

// expectOnly checks that we have this very pod, and no other.
func (w *World) expectOnly(pod *corev1.Pod) {
	w.t.Helper()
	pods := w.OurPods()
	w.require(len(pods) == 1 && pods[0].UID == pod.UID, "want only %s", pod.Name)
}

// nextPod lets time pass until we have a pod other than this one, and returns it.
func (w *World) nextPod(old *corev1.Pod) *corev1.Pod {
	w.t.Helper()
	isNext := func(pod *corev1.Pod) bool { return pod.UID != old.UID && !finished(pod) }
	w.RunUntil("another pod exists", time.Minute, func() bool { return slices.ContainsFunc(w.OurPods(), isNext) })
	return w.OurPods()[slices.IndexFunc(w.OurPods(), isNext)]
}

// failEach has every request of one kind time out, such as "create Pod".
func (w *World) failEach(failing string) {
	w.Faults.Choose = func(request string) Fault {
		if request == failing {
			return Fails
		}
		return NoFault
	}
}

func hasAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// events returns those that have all of these words.
func (w *World) events(words ...string) []string {
	return slices.DeleteFunc(slices.Clone(w.Events), func(event string) bool { return !hasAll(event, words) })
}

// always lets time pass, and checks every second that something holds.
func (w *World) always(what string, length time.Duration, holds func() bool) {
	w.t.Helper()
	for range length / time.Second {
		w.Run(time.Second)
		w.require(holds(), "it does not always hold that %s", what)
	}
}

// only lets time pass, in which nothing but this content may answer.
func (w *World) only(content Content, length time.Duration) {
	w.t.Helper()
	w.always("only "+string(content)+" answers", length, func() bool { return w.Serves() == content || w.Serves() == "" })
}

// podsMadeBy returns how many pods the controller creates while something is done.
func (w *World) podsMadeBy(do func()) int {
	since := len(w.Writes)
	do()
	return w.Count("create Pod", since)
}

func (w *World) require(holds bool, format string, args ...any) {
	w.t.Helper()
	if !holds {
		w.Failf(format, args...)
	}
}

// snapshot returns a copy of what a reconcile would load now, for a test to change and to decide on.
func (w *World) snapshot() *catalog.Snapshot {
	w.t.Helper()
	w.process.cache.catchUp(func() bool { return true })
	w.process.wakeAt(w.now)
	config := w.Config
	s := catalog.NewSnapshot(w.Source(), &config, w.now)
	loader := &cluster.Loader{Cache: w.process.cache, API: apiServer{w: w}, Config: &config}
	if err := loader.Load(w.t.Context(), s); err != nil {
		w.t.Fatal(err)
	}
	return s
}
