package simulation

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func TestWhatMayBringAMovedTag(t *testing.T) {
	for name, c := range map[string]struct {
		happen         func(*World)
		latest, others Content
	}{
		"an eviction":   {(*World).evictServing, B, A},
		"a setting":     {func(w *World) { w.SetPodConfig("memoryTarget: 64Mi") }, B, A},
		"an image edit": {func(w *World) { w.editImage(B) }, B, B},
		"a restart":     {(*World).Restart, B, B},
		"a poll":        {(*World).Poll, B, B},
		"a timed poll":  {func(w *World) { w.Edit(func(spec *Spec) { *spec = polled }); w.waitForPoll() }, B, B},
		"one of two":    {func(w *World) { w.configure("replicas: 2"); w.Settle(); w.Evict(w.OurPods()[0]) }, A, A},
		"a second pod":  {func(w *World) { w.configure("replicas: 2") }, A, A},
		"while paused":  {func(w *World) { w.Pause(true); w.Poll(); w.evictServing() }, A, A},
		"a broken edit": {func(w *World) { w.SetImage("two words"); w.evictServing(); w.Settle(); w.SetImage(Image) }, A, A},
		"a lost Service": {func(w *World) {
			w.evictServing()
			w.Delete(w.Service())
			w.StartController()
		}, B, A},
	} {
		for policy, want := range map[string]Content{latest: c.latest, pinned: c.others, verified: c.others} {
			for _, asks := range []bool{false, true} {
				t.Run(fmt.Sprint(name, ", ", policy, ", registry ", asks), func(t *testing.T) {
					w := alone(t, plain, policy)
					w.Registry.MayBeAsked = asks
					w.Push(B)
					c.happen(w)
					w.expect(want, v1alpha1.ReasonRolledOut)
					announced := len(w.events("NewContent")) == 1 && len(w.events(B.Digest()+" serves in place of "+A.Digest())) == 1
					w.require(announced == (want == B) && w.history() == map[Content]Content{A: A, B: A + B}[want],
						"got the history %s, and the events %q", w.history(), w.Events)
				})
			}
		}
	}
}

func TestFiveRevisionsAreKept(t *testing.T) {
	w := alone(t, plain)
	for _, content := range "234567" {
		w.pushAndPoll(Content(content))
	}
	newest := w.State().Content.Revisions[4]
	w.require(w.history() == "34567" && newest.Number == 7 && newest.Cause == v1alpha1.CauseRequest && newest.Flags != nil &&
		newest.Hash == w.OurPods()[0].Labels[v1alpha1.LabelHash] &&
		newest.Settings.Image == Image, "got %s and %+v", w.history(), newest)
}

func TestAPollComesAfterARollout(t *testing.T) {
	w := alone(t, polled, pinned)
	w.Cordon(true, Nodes...)
	w.SetPodConfig("memoryTarget: 64Mi")
	w.always("no candidate takes the rollout's place", 2*interval, func() bool { return len(w.candidates()) == 0 })
}

func TestRequestsCannotFloodARegistry(t *testing.T) {
	w := alone(t, plain, pinned)
	w.Registry.MayBeAsked = true
	for range 60 {
		w.Poll()
		w.Run(time.Second)
	}
	w.require(w.Registry.Asked <= 3, "the registry was asked %d times in a minute", w.Registry.Asked)
}

func TestAPollFailureLastsUntilAPollSucceedsOrThePodChanges(t *testing.T) {
	for name, c := range map[string]struct {
		then  func(*World)
		lasts bool
	}{
		"a restart":    {(*World).StartController, true},
		"a good poll":  {func(w *World) { w.Push(A); w.waitForPoll() }, false},
		"an edit":      {func(w *World) { w.editImage(B) }, false},
		"no more poll": {func(w *World) { w.Edit(func(spec *Spec) { *spec = plain }) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := alone(t, polled, "progressDeadline: 2m")
			w.Push(Hangs)
			w.RunUntil("the poll fails", 2*interval, func() bool { return len(w.events("PollFailed")) > 0 })
			w.expectCondition(v1alpha1.ConditionPollFailed, v1alpha1.ReasonCheckPodFailed, "did not become Ready in time")
			c.then(w)
			w.Settle()
			w.require((w.condition(v1alpha1.ConditionPollFailed).Reason != "") == c.lasts, "want PollFailed: %t", c.lasts)
		})
	}
}

func TestOnlyAFailedCandidateIsAFailedPoll(t *testing.T) {
	for want, end := range map[string]func(*World){
		"":                         func(w *World) { w.SetPodConfig("memoryTarget: 64Mi") },
		"ended as Failed":          func(w *World) { w.Fail(w.candidates()[0]) },
		"could not pull the image": func(w *World) { w.Registry.Down = true },
	} {
		w := alone(t, polled, "progressDeadline: 2m")
		w.RunUntil("a poll begins", 2*interval, func() bool { return len(w.candidates()) > 0 })
		end(w)
		w.Run(3 * time.Minute)
		failures := w.events("PollFailed")
		w.require(len(failures) == min(len(want), 1) &&
			len(w.events("PollFailed", want)) == len(failures), "got %q, want %q", failures, want)
		w.require(len(w.events("PollFailed", "not found")) == 0, "the registry's reply is quoted")
	}
}

func TestFindingADigestAlwaysPullsUnlessThePolicyIsNever(t *testing.T) {
	w := alone(t, plain, verified, "imagePullPolicy: IfNotPresent")
	w.Cordon(true, Nodes[1:]...) // so the node has the old copy
	w.editImage(X)
	w.expect(A, v1alpha1.ReasonContentRejected)
	w.pushAndPoll(B)
	w.expect(B, v1alpha1.ReasonRolledOut)

	w.configure("imagePullPolicy: Never")
	w.Settle()
	w.Poll()
	w.RunUntil("a poll begins", time.Minute, func() bool { return len(w.candidates()) > 0 })
	w.require(w.candidates()[0].Spec.Containers[0].ImagePullPolicy == corev1.PullNever, "the candidate pulls")
}

func TestADigestInTheImageGoesBeforeTheNodes(t *testing.T) {
	w := created(t, catalog.ModeDelegated, Spec{Image: "registry.test/catalog@" + A.Digest()}, verified)
	w.ReportsPlatformDigests = true
	w.optIn(true)
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.Cordon(true, Nodes...)
	w.evictServing()
	w.Settle()
	w.require(w.Serves() == A && !w.oursServe(), "OLM's pod does not stand by")
	w.require(w.State().Content.Serving.Digest == A.Digest() && len(w.events("NewContent")) == 0, "got %q", w.Events)
}

func TestATagThatHasMovedIsReportedIfNothingPolls(t *testing.T) {
	w := inPlace(t, plain)
	w.Push(B)
	w.Delete(w.OLMPods()[0])
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.expectCondition(v1alpha1.ConditionContentHeld, v1alpha1.ReasonNotPolled, "the tag has moved", "`catalogpod poll cat -n demo`")
	w.Poll()
	w.expect(B, v1alpha1.ReasonRolledOut)
	w.expectCondition(v1alpha1.ConditionContentHeld, "")
}

func TestTheFirstPodAfterOLMsRunsItsDigest(t *testing.T) {
	for olms, want := range map[string]string{
		Image:                           Image + "@" + A.Digest(),
		"mirror.test/all/of/catalog:v1": Image + "@" + A.Digest(),
		"registry.test/catalog:v0":      Image,
	} {
		w := servedByOLM(t, plain)
		Change(w, w.OLMPods()[0], func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = olms })
		w.optIn(true)
		w.Run(0)
		w.require(w.OurPods()[0].Spec.Containers[0].Image == want, "after %s, want %s", olms, want)
	}
}

func TestAnAdoptionThatChangesTheImageIsAnImageEdit(t *testing.T) {
	const staging, production = "registry.test/staging/catalog:v1", "registry.test/prod/catalog:v1"
	for content, want := range map[Content]Content{B: B, X: A} {
		w := servedByOLM(t, Spec{Image: staging}, verified)
		w.PushTo(production, content)
		w.Edit(func(spec *Spec) { spec.Image, spec.Adopted = production, true })
		w.expect(want, map[Content]v1alpha1.Reason{B: "RolledOut", X: "ContentRejected"}[content])
		w.require(w.State().Content.Serving.Image == map[Content]string{B: production, X: staging}[content], "the image is another")
	}
}

func TestARefusedWriteBreedsNoPods(t *testing.T) {
	for _, write := range []string{"patch Service", "patch CatalogPodState", "patch Pod", "delete Pod", WriteStatus} {
		for name, c := range map[string]struct {
			ask   func(*World)
			limit int
		}{
			"poll":   {(*World).Poll, 1},
			"accept": {func(w *World) { w.Registry.MayBeAsked = true; w.Accept(X) }, 1},
			// One pod looks at the tag again, and one serves, as with no refusal.
			"accept, where the registry may not be asked": {func(w *World) { w.Accept(X) }, 2},
		} {
			t.Run(write+", "+name, func(t *testing.T) {
				w := inPlace(t, plain, verified)
				w.pushAndPoll(X)
				w.Refuses = []string{write}
				c.ask(w)
				made := w.podsMadeBy(func() { w.Run(5 * time.Minute) })
				w.require(made <= c.limit, "%d pods are made", made)
			})
		}
	}
}

func TestWhileTheStateCannotBeStoredDeadPodsAreStillReplaced(t *testing.T) {
	w := alone(t, plain)
	w.Refuses = []string{"patch CatalogPodState"}
	w.pushAndPoll(B)
	w.evictServing()
	w.Run(time.Minute)
	w.expectNow(A, v1alpha1.ReasonObjectRefused, "CatalogPodState was refused", "no new content is looked for")
	w.Refuses = nil
	w.Run(time.Minute)
	w.expect(B, v1alpha1.ReasonRolledOut)
}

func TestUnderRecreateARefusedStateBreedsNoPodsAndEndsTheGap(t *testing.T) {
	w := alone(t, plain, pinned, recreate)
	w.editImage(B)
	w.Run(time.Second)
	w.Refuses = []string{"patch CatalogPodState"}
	made := w.podsMadeBy(func() { w.Run(5 * time.Minute) })
	w.expectNow(A, v1alpha1.ReasonObjectRefused)
	w.require(made <= 2, "%d pods are made", made)
}

func TestAnIndexAndItsPlatformsAreOneContent(t *testing.T) {
	w := inPlace(t, plain, verified)
	w.Registry.MayBeAsked, w.Registry.MultiPlatform = true, true
	w.pushAndPoll(B)
	w.require(w.State().Content.Serving.Digest != B.Digest(), "the index is not recorded")
	w.expectCondition(v1alpha1.ConditionContentHeld, "")

	w.FailProbe(w.OurPods()[0], 10*time.Second)
	w.neverDown(time.Minute) // OLM's pod stands by

	from := w.State().Content.Serving.Reference()
	w.Annotate(v1alpha1.AnnotationUndo, fmt.Sprintf("{to: '%s@%s', from: '%s'}", Image, A.Digest(), from))
	w.Settle()
	w.Registry.MayBeAsked = false
	w.Poll()
	w.expect(A, v1alpha1.ReasonRolledOut)
}

func TestAPollThatTheRegistryAnswersEndsNotPolled(t *testing.T) {
	w := inPlace(t, plain, verified)
	w.Registry.MayBeAsked = true
	w.Push(B)
	w.Delete(w.OLMPods()[0])
	w.Settle()
	w.expectCondition(v1alpha1.ConditionContentHeld, v1alpha1.ReasonNotPolled)
	w.pushAndPoll(A)
	w.StartController()
	w.Settle()
	w.expectCondition(v1alpha1.ConditionContentHeld, "")
}

func TestATakeoverFromAnImageOfAnotherNameIsChecked(t *testing.T) {
	for _, image := range []string{"mirror.test/catalog:v1", Image + "@" + A.Digest(), "mirror.test/all:catalog-v1"} {
		w := servedByOLM(t, plain, verified)
		Change(w, w.OLMPods()[0], func(pod *corev1.Pod) { pod.Spec.Containers[0].Image = image })
		w.Push(X)
		w.optIn(true)
		w.only(A, 2*time.Minute)
		w.require(w.Serves() == A && w.oursServe(), "after %s nothing of ours serves", image)
	}
}

func TestACorrectedPushReplacesAFirstDigestThatHangs(t *testing.T) {
	w := created(t, catalog.ModeDelegated, plain)
	w.Push(Hangs)
	w.Run(10 * time.Second)
	w.Edit(func(spec *Spec) { spec.Adopted = true })
	w.Run(10 * time.Second)
	w.require(len(w.OurPods()) == 1 && ContentOf(w.OurPods()[0].Spec.Containers[0].Image) == Hangs, "no pod names OLM's digest")
	w.Fail(w.OLMPods()[0])
	w.Push(B)
	w.RunUntil("the corrected push serves", 20*time.Minute, func() bool { return w.Serves() == B })
}

func TestACorrectedPushReachesAFirstPodThatPullsOnlyOnce(t *testing.T) {
	for _, policy := range []string{latest, verified} {
		w := created(t, catalog.ModeAll, extracted, policy, "progressDeadline: 1s")
		w.Push(Crashes)
		w.Run(10 * time.Minute)
		w.expectNow("", v1alpha1.ReasonCrashLoopBackOff)
		made := w.podsMadeBy(func() { w.Run(time.Hour) })
		w.require(made <= 2, "%d pods in an hour is no back-off", made)
		w.Push(B)
		w.RunUntil("the corrected push serves", 31*time.Minute, func() bool { return w.Serves() == B })
	}
}
