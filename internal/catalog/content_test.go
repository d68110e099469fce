package catalog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

const verified, pinned = "contentPolicy: Verified", "contentPolicy: Pinned"

func TestWhatMayBringAMovedTag(t *testing.T) {
	for name, c := range map[string]struct {
		happen         func(*pushes)
		latest, others string
	}{
		"an eviction":    {(*pushes).evict, "2", "1"},
		"a setting":      {func(p *pushes) { p.editSpec("grpcPodConfig: {memoryTarget: 64Mi}") }, "2", "1"},
		"an image edit":  {func(p *pushes) { p.editSpec("image: registry.test/catalog:v2") }, "2", "2"},
		"a restart":      {func(p *pushes) { p.annotate(v1alpha1.AnnotationRestartedAt, "now") }, "2", "2"},
		"a poll":         {(*pushes).requestPoll, "2", "2"},
		"a timed poll":   {func(p *pushes) { p.editSpec(polledSpec); p.advance(time.Hour) }, "2", "2"},
		"one of two":     {func(p *pushes) { p.scale(2); p.settle(); p.Pods = p.Pods[1:] }, "1", "1"},
		"a second pod":   {func(p *pushes) { p.scale(2) }, "1", "1"},
		"while paused":   {func(p *pushes) { p.annotate(v1alpha1.AnnotationPaused, "true"); p.requestPoll(); p.evict() }, "1", "1"},
		"a broken edit":  {func(p *pushes) { p.editSpec("image: two words"); p.evict(); p.settle(); p.editSpec("") }, "1", "1"},
		"a lost Service": {func(p *pushes) { p.loseServiceAndMemory(); p.evict() }, "1", "1"},
	} {
		for policy, want := range map[string]string{"Latest": c.latest, "Pinned": c.others, "Verified": c.others} {
			t.Run(name+" under "+policy, func(t *testing.T) {
				p := pushed(t, "", "contentPolicy: "+policy)
				p.tag = "2"
				c.happen(p)
				p.settle()
				p.expectServing(want, v1alpha1.ReasonRolledOut)
				changed := len(p.announced) == 1 && strings.Contains(p.announced[0], digestFor("2")+" in place of "+digestFor("1"))
				if changed != (want == "2") || p.history() != map[string]string{"1": "1", "2": "12"}[want] {
					t.Errorf("got the history %s, and the events %q", p.history(), p.announced)
				}
			})
		}
	}
}

func (p *pushes) scale(replicas int) {
	p.annotate(v1alpha1.AnnotationConfig, fmt.Sprint(p.annotations[v1alpha1.AnnotationConfig], "\nreplicas: ", replicas))
}

func (p *pushes) loseServiceAndMemory() {
	p.delete(p.Service(), nil)
	p.Memory = Memory{}
}

func TestATagThatFailsGivesWayToTheDigest(t *testing.T) {
	for _, known := range []bool{true, false} {
		p := pushed(t, "", "")
		if p.tag = crashes; known {
			p.pushAndPoll(crashes)
		}
		before := p.created
		p.evict()
		p.settle()
		p.expectServing("1", v1alpha1.ReasonRolledOut, "the tag could not be pulled or run")
		container := p.servingPods()[0].Spec.Containers[0]
		if tried := p.created - before; tried != map[bool]int{true: 1, false: 2}[known] ||
			container.ImagePullPolicy != corev1.PullIfNotPresent {
			t.Errorf("known %t: it took %d pods, and the last has %s", known, tried, container.ImagePullPolicy)
		}
		p.pushAndPoll("2")
		p.expectServing("2", v1alpha1.ReasonRolledOut)
	}
}

func TestADigestThatCannotBePulled(t *testing.T) {
	const secondPod, eviction = "a second pod", "an eviction"
	for _, c := range []struct {
		spec, config, tag, happens string
		want                       string
		reason                     v1alpha1.Reason
		words                      string
	}{
		{"", "", "1", secondPod, "1", v1alpha1.ReasonRolledOut, "3 pods"},
		{"", "", "2", secondPod, "2", v1alpha1.ReasonRolledOut, "could not be pulled"},
		{"", pinned, "2", secondPod, "1", v1alpha1.ReasonImagePullBackOff, "run `catalogpod poll cat -n demo`"},
		{polledSpec, verified, "2", secondPod, "2", v1alpha1.ReasonRolledOut, "3 pods"},
		{polledSpec, verified, isEmpty, secondPod, "1", v1alpha1.ReasonContentRejected, "empty"},
		{"", verified, "1", eviction, "1", v1alpha1.ReasonRolledOut, ""},
		{"", verified, isEmpty, eviction, isEmpty, v1alpha1.ReasonRolledOut, "serves because nothing else did"},
		{"", pinned + "\nstrategy: Recreate", "2", eviction, "2", v1alpha1.ReasonRolledOut, "could not be pulled"},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			p := pushed(t, c.spec, c.config)
			if p.tag, p.collected = c.tag, "1"; c.happens == eviction {
				p.evict()
			} else {
				p.scale(3)
			}
			p.settle()
			if p.expectServing(c.want, c.reason, c.words); c.reason != v1alpha1.ReasonRolledOut {
				p.pushAndPoll("3") // the advice
				p.expectServing("3", v1alpha1.ReasonRolledOut)
			}
		})
	}
}

func TestARegistryThatComesBackGivesTheDigestAnotherTry(t *testing.T) {
	p := pushed(t, "", verified)
	p.tag, p.registryDown = isEmpty, true
	p.evict()
	p.settle()
	p.registryDown = false
	p.run(p.Pod(Desire(p.Snapshot).candidate().Name)) // its back-off ends first
	p.reconcile()
	p.settle()
	if p.served() != "1" {
		t.Errorf("%q serves", p.served())
	}
}

func TestTheCheck(t *testing.T) {
	rejected := func(t *testing.T, edit bool) *pushes {
		p := pushed(t, polledSpec, verified)
		if p.tag = dropsChannel; edit {
			p.editSpec("image: registry.test/catalog:v2, " + polledSpec)
		}
		p.advance(time.Hour)
		p.settle()
		p.expectServing("1", v1alpha1.ReasonContentRejected, digestFor(dropsChannel), "channel stable of package etcd", "break: mine.")
		return p
	}
	for name, c := range map[string]struct {
		happen func(*pushes)
		want   string
	}{
		"later polls":           {func(p *pushes) { p.advance(time.Hour) }, "1"},
		"an eviction":           {(*pushes).evict, "1"},
		"a restart of both":     {func(p *pushes) { p.Memory = Memory{}; p.annotate(v1alpha1.AnnotationRestartedAt, "now") }, "1"},
		"accepting another":     {func(p *pushes) { p.annotate(v1alpha1.AnnotationAccept, digestFor("2")) }, "1"},
		"a corrected push":      {func(p *pushes) { p.tag = "2"; p.advance(time.Hour) }, "2"},
		"accept":                {func(p *pushes) { p.annotate(v1alpha1.AnnotationAccept, digestFor(dropsChannel)) }, dropsChannel},
		"another policy":        {func(p *pushes) { p.annotate(v1alpha1.AnnotationConfig, pinned) }, dropsChannel},
		"a Subscription's move": {func(p *pushes) { p.Subscriptions[0].Channel.Name = "" }, dropsChannel},
	} {
		for _, edit := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", edit ", edit), func(t *testing.T) {
				p := rejected(t, edit)
				c.happen(p)
				p.settle()
				p.expectServing(c.want, map[bool]v1alpha1.Reason{true: "ContentRejected", false: "RolledOut"}[c.want == "1"])
			})
		}
	}

	p := rejected(t, false)
	p.Subscriptions = append(p.Subscriptions, Subscription{"team-a", "secret", subscribed.Channel})
	if p.expectServing("1", v1alpha1.ReasonContentRejected, "mine, and 1 in other namespaces"); p.history() != "1" {
		t.Errorf("the history is %s", p.history())
	}
	p.pushAndPoll("1")
	p.expectServing("1", v1alpha1.ReasonRolledOut)
	p.noAnswer = true
	p.pushAndPoll(isEmpty)
	p.expectServing(isEmpty, v1alpha1.ReasonRolledOut, "the check could not be made: no answer")
	p.noAnswer = false
	p.pushAndPoll(dropsChannel) // the old content lacked it too
	p.expectServing(dropsChannel, v1alpha1.ReasonRolledOut)
}

func TestMinReady(t *testing.T) {
	for name, start := range map[string]func(*pushes){
		"a poll": (*pushes).requestPoll, "an edit": func(p *pushes) { p.editSpec("image: other") },
	} {
		t.Run(name, func(t *testing.T) {
			p := pushed(t, "", "minReady: 1m")
			p.tag = "2"
			start(p)
			p.settle()
			p.advance(40 * time.Second)
			p.Pods[1].Status.Conditions = nil // it dies, and is Ready again at the next step
			p.settle()
			p.advance(40 * time.Second)
			if p.settle(); p.served() != "1" {
				t.Fatalf("%q serves", p.served())
			}
			p.advance(20 * time.Second)
			p.settle()
			p.expectServing("2", v1alpha1.ReasonRolledOut)
		})
	}
}

func TestUndo(t *testing.T) {
	undone := func(t *testing.T) *pushes {
		p := pushed(t, polledSpec, "replicas: 2")
		p.pushAndPoll("2")
		p.undoTo(p.Revisions()[1].Content)
		p.settle()
		p.expectServing("1", v1alpha1.ReasonRolledOut, "registry.test/catalog:v1, hash", "an undo has it serve")
		return p
	}
	for name, c := range map[string]struct {
		happen        func(*pushes)
		want, history string
	}{
		"polls":           {func(p *pushes) { p.advance(time.Hour); p.settle(); p.requestPoll() }, "1", "21"},
		"an eviction":     {func(p *pushes) { p.Memory = Memory{}; p.evict() }, "1", "21"},
		"a setting":       {func(p *pushes) { p.editSpec("grpcPodConfig: {memoryTarget: 64Mi}") }, "1", "21"},
		"a push":          {func(p *pushes) { p.tag = "3"; p.advance(time.Hour) }, "3", "213"},
		"and a push back": {func(p *pushes) { p.pushAndPoll("3"); p.pushAndPoll("2") }, "2", "132"},
		"an image edit":   {func(p *pushes) { p.editSpec("image: other") }, "2", "12"},
		"and an edit back": {func(p *pushes) {
			p.editSpec("image: other")
			p.settle()
			p.editSpec("")
		}, "2", "12"},
		"its removal": {func(p *pushes) { p.annotate(v1alpha1.AnnotationUndo, "") }, "2", "12"},
		"another":     {func(p *pushes) { p.undoTo(p.Revisions()[1].Content) }, "2", "12"},
	} {
		t.Run(name, func(t *testing.T) {
			p := undone(t)
			c.happen(p)
			p.settle()
			if p.expectServing(c.want, v1alpha1.ReasonRolledOut); p.history() != c.history {
				t.Errorf("the history is %s", p.history())
			}
		})
	}

	p := undone(t)
	p.annotate(v1alpha1.AnnotationUndo, "to: yesterday")
	p.evict()
	p.settle()
	p.expectServing("1", v1alpha1.ReasonInvalidSpec, "catalogpod.dev/undo].to")
}

func TestUndoOfAnImageThatIsADigest(t *testing.T) {
	p := pushed(t, "image: 'registry.test/catalog@"+digestFor("1")+"'", verified)
	p.editSpec("image: 'registry.test/catalog@" + digestFor("2") + "'")
	p.settle()
	p.undoTo(p.Revisions()[1].Content)
	p.settle()
	p.expectServing("1", v1alpha1.ReasonRolledOut)
	p.annotate(v1alpha1.AnnotationUndo, "")
	p.settle()
	p.expectServing("2", v1alpha1.ReasonRolledOut)
}

func TestAnImageEditWaitsForResume(t *testing.T) {
	p := pushed(t, "", "")
	p.annotate(v1alpha1.AnnotationPaused, "true")
	p.tag = "2"
	p.editSpec("image: other")
	p.evict()
	p.settle()
	p.expectServing("1", v1alpha1.ReasonPaused, "catalogpod resume")
	p.annotate(v1alpha1.AnnotationPaused, "")
	p.settle()
	p.expectServing("2", v1alpha1.ReasonRolledOut)
}

func TestFiveRevisionsAreKept(t *testing.T) {
	p := pushed(t, "", "")
	for _, content := range "234567" {
		p.pushAndPoll(string(content))
	}
	newest := p.Revisions()[0]
	if p.history() != "34567" || len(p.revisionObjects()) != 5 || newest.Number != 7 || newest.Cause != causeRequest ||
		newest.Hash != Desire(p.Snapshot).Wanted.Hash || newest.Settings.Image != "registry.test/catalog:v1" || newest.Flags == nil {
		t.Errorf("got %s in %d objects, and %+v", p.history(), len(p.revisionObjects()), newest)
	}
}

func TestPodsOfAnEarlierReleaseWithTwoContentsStay(t *testing.T) {
	p := pushed(t, "", "replicas: 2")
	for i, pod := range p.Pods {
		pod.Annotations[annotationStamp] = fmt.Sprintf(`{"number": %d}`, i+1)
	}
	p.readyWith("2", p.Pods[1])
	p.settle()
	p.expectServing("12", v1alpha1.ReasonRolledOut, "different digests")
	p.pushAndPoll("2")
	p.expectServing("2", v1alpha1.ReasonRolledOut)
}

func TestTheFirstPodAfterOLMsRunsItsDigest(t *testing.T) {
	for olms, want := range map[string]string{
		"registry.test/catalog:v1":      "registry.test/catalog:v1@" + digestFor("1"),
		"mirror.test/all/of/catalog:v1": "registry.test/catalog:v1@" + digestFor("1"),
		"registry.test/catalog:v0":      "registry.test/catalog:v1",
	} {
		w := servedByOLM(t, "")
		w.OLMPods[0].Spec.Containers[0].Image = olms
		if w.reconcile(); w.Pods[0].Spec.Containers[0].Image != want {
			t.Errorf("after %s: got %s", olms, w.Pods[0].Spec.Containers[0].Image)
		}
	}
}

func TestAContainerThatPullsAgainBringsNothingUnchecked(t *testing.T) {
	p := pushed(t, "", verified)
	p.pushAndPoll(isEmpty)
	p.readyWith(isEmpty, p.Pods...) // while the controller was not looking
	p.settle()
	p.expectServing("1", v1alpha1.ReasonContentRejected)
}

func TestUnderRecreateTheDigestHasAnotherTry(t *testing.T) {
	p := pushed(t, "", pinned+"\nstrategy: Recreate")
	p.tag, p.registryDown = crashes, true
	p.evict()
	p.settle()
	p.registryDown = false
	p.settle()
	p.advance(digestRetryDelay)
	p.settle()
	p.expectServing("1", v1alpha1.ReasonRolledOut)
}

func TestTheContentOfARemovedUndoOutlastsAnEviction(t *testing.T) {
	p := pushed(t, "", pinned)
	p.tag = isEmpty
	p.editSpec("image: other")
	p.settle()
	p.undoTo(p.Revisions()[1].Content)
	p.annotate(v1alpha1.AnnotationConfig, verified)
	p.settle()
	p.annotate(v1alpha1.AnnotationUndo, "")
	p.settle()
	p.evict()
	p.settle()
	p.expectServing("1", v1alpha1.ReasonContentRejected)
}

func TestARestartAcrossAPauseBringsNothingUnasked(t *testing.T) {
	p := pushed(t, "", "minReady: 1m")
	p.tag = "2"
	p.annotate(v1alpha1.AnnotationRestartedAt, "now")
	p.settle()
	p.annotate(v1alpha1.AnnotationPaused, "true")
	for range 2 {
		p.advance(time.Minute)
		p.settle()
	}
	p.expectServing("1", v1alpha1.ReasonRolledOut)

	p = pushed(t, "", verified)
	p.annotate(v1alpha1.AnnotationPaused, "true")
	p.annotate(v1alpha1.AnnotationRestartedAt, "now")
	p.reconcile()
	p.tag, p.registryDown = isEmpty, true
	p.run(p.Pods[1])
	p.annotate(v1alpha1.AnnotationPaused, "")
	p.reconcile()
	p.registryDown = false
	p.settle()
	p.expectServing("1", v1alpha1.ReasonContentRejected)
}
