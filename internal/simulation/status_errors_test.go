package simulation

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func TestACreateThatKeepsFailingIsRetryingAndNoStall(t *testing.T) {
	fresh := created(t, catalog.ModeAll, plain)
	fresh.failEach("create Pod")
	fresh.Run(time.Minute)
	fresh.expectRetrying("", errTimeout.Error())

	edited := alone(t, plain)
	old := edited.OurPods()[0]
	edited.failEach("create Pod")
	edited.editImage(B)
	edited.Run(time.Minute)
	edited.expectRetrying(A, errTimeout.Error())
	edited.Delete(old)
	edited.Run(time.Minute)
	edited.expectRetrying("", errTimeout.Error())

	for w, content := range map[*World]Content{fresh: A, edited: B} {
		w.Faults.Choose = nil
		w.Run(time.Minute)
		w.expect(content, v1alpha1.ReasonRolledOut)
		w.expectOnly(w.ServingPods()[0])
	}
}

func TestOnlyARefusalStalls(t *testing.T) {
	internal := apierrors.NewInternalError(errors.New("etcd is slow"))
	forbidden := apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New("not allowed"))
	s := alone(t, plain).snapshot()
	for _, c := range []struct {
		err  error
		age  time.Duration
		want v1alpha1.Reason
	}{
		{internal, 5*time.Second - 1, ""},
		{internal, 5 * time.Second, v1alpha1.ReasonRetrying},
		{internal, time.Hour, v1alpha1.ReasonRetrying},
		{forbidden, 5 * time.Second, v1alpha1.ReasonObjectRefused},
	} {
		report := status.Of(s, catalog.Desire(s), &status.Failure{Err: c.err, Since: s.Now.Add(-c.age)})
		if (report == nil) != (c.want == "") || report != nil &&
			(report.Reason != c.want || report.Message != c.err.Error() || !report.Serving) {
			t.Errorf("%v for %s: got %+v", c.err, c.age, report)
		}
	}
}

func TestAFailedLoadIsReportedAndTheRestStays(t *testing.T) {
	for want, before := range map[v1alpha1.Reason]func(*World){
		v1alpha1.ReasonRetrying:    func(*World) {},
		v1alpha1.ReasonInvalidSpec: func(w *World) { w.SetImage("two words") },
	} {
		w := alone(t, polled, "progressDeadline: 1m")
		w.Push(Hangs)
		w.Poll()
		w.Run(2 * time.Minute)
		before(w)
		w.Settle()

		w.CacheFails, w.Writes = true, nil
		w.StartController()
		w.evictServing()
		w.Run(time.Minute)
		w.expectNow("", want, "did not become Ready in time")
		w.require(strings.Count(w.condition(v1alpha1.ConditionReady).Message, errCacheFails.Error()) == 1, "the cause is not said once")
		w.require(w.Count(WriteStatus, 0) == len(w.Writes), "it acts on half a snapshot: %q", w.Writes)
	}
}

// setLoadFails makes the source's snapshot fail to load, or lets it load again, and waits for the status.
func (w *World) setLoadFails(fails bool) {
	w.t.Helper()
	w.CacheFails = fails
	w.process.wakeAt(w.now)
	w.Run(time.Minute)
	message := w.condition(v1alpha1.ConditionReady).Message
	_, warnings, _ := strings.Cut(message, "Warning: ")
	if w.reason() == v1alpha1.ReasonRetrying {
		warnings = message
	}
	w.require(strings.Contains(warnings, errCacheFails.Error()) == fails, "want the cause to be given: %t", fails)
}

func TestAFailedLoadKeepsAStall(t *testing.T) {
	const missing = "registry.test/missing:v1"
	w := alone(t, plain)
	w.SetImage(missing)
	w.Settle()
	for _, fails := range []bool{false, true, false} {
		w.setLoadFails(fails)
		w.expectStalled(A, v1alpha1.ReasonImagePullBackOff, missing)
	}
}

func TestAFailedLoadKeepsContestedThroughAnEdit(t *testing.T) {
	w := servedByOLM(t, plain)
	w.OLM.Running, w.Config.Mode = false, catalog.ModeAll
	w.StartController()
	w.expect(A, v1alpha1.ReasonRolledOut)
	w.OLM.Running = true
	w.expect(A, v1alpha1.ReasonContested, "--manage=delegated")

	w.OLM.Running, w.CacheFails = false, true
	w.editImage(B)
	for _, fails := range []bool{true, false} {
		w.setLoadFails(fails)
		w.expectStalled(A, v1alpha1.ReasonContested, "--manage=delegated")
	}
}

func TestAFailedLoadKeepsAFailedPoll(t *testing.T) {
	const warning = "the last poll failed: no candidate could be created"
	w := alone(t, polled)
	expectFailedPoll := func() {
		t.Helper()
		w.expectCondition(v1alpha1.ConditionPollFailed, v1alpha1.ReasonCheckPodFailed)
		w.expectTrue(v1alpha1.ConditionPollFailed, true)
	}
	w.Quota = 1
	w.Poll()
	w.expect(A, v1alpha1.ReasonRolledOut, warning)
	expectFailedPoll()

	w.setLoadFails(true)
	w.expectRetrying(A, warning)
	expectFailedPoll()

	w.setLoadFails(false)
	w.expectNow(A, v1alpha1.ReasonRolledOut, warning)
	expectFailedPoll()
}
