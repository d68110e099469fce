package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/catalogpod/catalogpod/pkg/source"
)

func TestAnUnjudgedSourceWaitsBehindTheBacklog(t *testing.T) {
	src := &source.Object{ObjectMeta: metav1.ObjectMeta{Name: "cat"}}
	for name, end := range map[string]func(context.Context, *sourceEvents, queue){
		"until it is written": func(ctx context.Context, sources *sourceEvents, q queue) {
			written := src.DeepCopy()
			written.ResourceVersion = "2"
			sources.Update(ctx, event.UpdateEvent{ObjectOld: src, ObjectNew: written}, q)
		},
		"until its patience ends": func(context.Context, *sourceEvents, queue) { time.Sleep(crowdPatience) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, sources, q := NewWithT(t), &sourceEvents{}, priorityqueue.New[reconcile.Request]("")
				defer q.ShutDown()
				next := func() int {
					request, priority, _ := q.GetWithPriority()
					q.Done(request)
					return priority
				}
				ofItsPod := func() int {
					toSource := func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{requestFor(src)} }
					sources.promptly(toSource).Create(t.Context(), event.CreateEvent{Object: &corev1.Pod{}}, q)
					return next()
				}

				sources.Create(t.Context(), event.CreateEvent{Object: src, IsInInitialList: true}, q)
				next()
				g.Expect(ofItsPod()).To(Equal(backlogPriority))

				end(t.Context(), sources, q)
				ended := time.Now()
				g.Expect(next()).To(Equal(livePriority))
				g.Expect(time.Since(ended)).To(BeZero())
				g.Expect(ofItsPod()).To(Equal(livePriority))
			})
		})
	}
}

func ownedPod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", OwnerReferences: []metav1.OwnerReference{
		{APIVersion: "operators.coreos.com/v1alpha1", Kind: "CatalogSource", Name: "cat"},
	}}}
}

func TestOnlyTheStepsOfAStartingPodWait(t *testing.T) {
	pending := ownedPod()
	for step, wait := range map[corev1.PodConditionType]time.Duration{corev1.PodScheduled: stepPatience, corev1.PodReady: 0} {
		t.Run(string(step), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q, after, began := priorityqueue.New[reconcile.Request](""), pending.DeepCopy(), time.Now()
				defer q.ShutDown()
				after.ResourceVersion, after.Status.Phase = "2", corev1.PodRunning
				after.Status.Conditions = []corev1.PodCondition{{Type: step, Status: corev1.ConditionTrue}}

				gatherPodSteps((&sourceEvents{}).promptly(owners)).Update(t.Context(), event.UpdateEvent{ObjectOld: pending, ObjectNew: after}, q)

				request, _ := q.Get()
				g := NewWithT(t)
				g.Expect(request.Name).To(Equal("cat"))
				g.Expect(time.Since(began)).To(Equal(wait))
			})
		})
	}
}

func TestOnlyAPodThatVanishesUnannouncedIsUrgent(t *testing.T) {
	for deletedAt, want := range map[*metav1.Time]int{nil: livePriority, new(metav1.Now()): backlogPriority} {
		synctest.Test(t, func(t *testing.T) {
			q, pod, began := priorityqueue.New[reconcile.Request](""), ownedPod(), time.Now()
			defer q.ShutDown()
			pod.DeletionTimestamp = deletedAt

			gatherPodSteps((&sourceEvents{}).promptly(owners)).Delete(t.Context(), event.DeleteEvent{Object: pod}, q)

			_, priority, _ := q.GetWithPriority()
			g := NewWithT(t)
			g.Expect(priority).To(Equal(want))
			g.Expect(time.Since(began)).To(BeZero())
		})
	}
}

func TestEverySourceIsQueuedAtItsPriority(t *testing.T) {
	ready := func(status, reason string, generation int, image string) string {
		return fmt.Sprintf(`{"type": "Ready", "status": %q, "reason": %q, "observedGeneration": %d, "message": "%s, hash 1"}`, status, reason, generation, image)
	}
	for name, c := range map[string]struct {
		atStart   bool
		condition string
		want      int
	}{
		"made since the start": {false, "", livePriority},
		"never judged":         {true, "", backlogPriority},
		"edited":               {true, ready("True", "RolledOut", 1, "cat:v2"), backlogPriority},
		"given another image":  {true, ready("True", "RolledOut", 2, "cat:v1"), backlogPriority},
		"given a shorter tag":  {true, ready("True", "RolledOut", 2, "cat:v20"), backlogPriority},
		"rolling out":          {true, ready("False", "RollingOut", 2, "cat:v2"), backlogPriority},
		"waiting for a turn":   {true, ready("False", "WaitingForTurn", 2, "cat:v2"), handler.LowPriority},
		"settled":              {true, ready("True", "RolledOut", 2, "cat:v2"), handler.LowPriority},
	} {
		t.Run(name, func(t *testing.T) {
			g, src := NewWithT(t), &source.Object{}
			g.Expect(json.Unmarshal(fmt.Appendf(nil, `{
				"metadata": {"name": "cat", "generation": 2, "annotations": {"catalogpod.dev/image": "cat:v2"}},
				"status": {"conditions": [%s]}}`, c.condition), src)).To(Succeed())
			q := priorityqueue.New[reconcile.Request]("")
			defer q.ShutDown()

			(&sourceEvents{}).Create(t.Context(), event.CreateEvent{Object: src, IsInInitialList: c.atStart}, q)

			g.Eventually(q.Len, "1m").Should(Equal(1))
			_, priority, _ := q.GetWithPriority()
			g.Expect(priority).To(Equal(c.want))
		})
	}
}
