package controller

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Work on the whole fleet is spread out. A low priority is not enough: a user's
// edit would get the next worker, and then share the CPU and the API server with all the others.
const (
	// headStart comes before the passes that should find nothing to do, and startSpacing between them.
	headStart    = 250 * time.Millisecond
	startSpacing = 2 * time.Millisecond
	// backgroundSpacing is for passes that may each write a status.
	backgroundSpacing = 50 * time.Millisecond
)

// stepPatience is how long the news that a pod is still starting, or still stopping, may wait.
const stepPatience = 5 * time.Second

// The queue serves these in order, and then handler.LowPriority.
const (
	// livePriority is for what has just happened, such as a user's edit or a pod's failure.
	livePriority = -iota
	// backlogPriority is for the work that was waiting at the start, and for news that can wait.
	backlogPriority
)

func enqueue(q queue, request reconcile.Request, priority int, after time.Duration) {
	q.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: after}, request)
}

func requestFor(src client.Object) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(src)}
}

// sourceEvents queues a source on each of its events. It must be one handler: two are registered
// at different moments, and would disagree on whether a source made in between was there at the start.
type sourceEvents struct {
	handler.EnqueueRequestForObject
	// settled counts such sources at the start. Each namespace's informer calls from a goroutine of its own.
	settled atomic.Int64
	// unjudged has a *sync.Once for each source that had no Ready condition at the start, and has not been written since.
	unjudged sync.Map
}

// Create puts first a source that was not Ready, or was made or given another spec or image while no controller ran.
func (s *sourceEvents) Create(_ context.Context, e event.CreateEvent, q queue) {
	src, request := e.Object.(*source.Object), requestFor(e.Object)
	if !e.IsInInitialList {
		enqueue(q, request, livePriority, 0)
		return
	}
	stored, _ := status.Of(src)
	switch ready := meta.FindStatusCondition(stored.Conditions, v1alpha1.ConditionReady); {
	case ready == nil:
		s.unjudged.Store(request, &sync.Once{})
		enqueue(q, request, backlogPriority, 0)
	case unsettled(src, ready):
		enqueue(q, request, backlogPriority, 0)
	default:
		enqueue(q, request, handler.LowPriority, headStart+time.Duration(s.settled.Add(1))*startSpacing)
	}
}

func (s *sourceEvents) Update(ctx context.Context, e event.UpdateEvent, q queue) {
	s.unjudged.Delete(requestFor(e.ObjectNew))
	s.EnqueueRequestForObject.Update(ctx, e, q)
}

func (s *sourceEvents) Delete(ctx context.Context, e event.DeleteEvent, q queue) {
	s.unjudged.Delete(requestFor(e.Object))
	s.EnqueueRequestForObject.Delete(ctx, e, q)
}

func unsettled(src *source.Object, ready *metav1.Condition) bool {
	image := src.Annotations[v1alpha1.AnnotationImage]
	if ready.ObservedGeneration != src.Generation || image != "" && !status.NamesImage(ready.Message, image) {
		return true
	}
	return ready.Status != metav1.ConditionTrue && ready.Reason != string(v1alpha1.ReasonWaitingForTurn)
}

// promptly is for changes that reach a few sources. One that is still unjudged goes
// to the back of the backlog for a while, so that in a cold start pods come before reports.
func (s *sourceEvents) promptly(affected handler.MapFunc) handler.Funcs {
	return onChange(affected, func(q queue, request reconcile.Request, _ int) {
		first, unjudged := s.unjudged.Load(request)
		if !unjudged {
			enqueue(q, request, livePriority, 0)
			return
		}
		enqueue(q, request, backlogPriority, 0)
		// The queue would merge a delayed entry with this one, and raise its priority at once.
		first.(*sync.Once).Do(func() {
			time.AfterFunc(crowdPatience, func() {
				if s.unjudged.CompareAndDelete(request, first) {
					enqueue(q, request, livePriority, 0)
				}
			})
		})
	})
}

// gatherPodSteps lets the several steps by which a pod starts or stops share one pass, usually that
// of its turning Ready or being gone. The second seldom has work to do, so it yields to live passes.
// A pass that is waiting for the room has left a timer, whose priority the queue keeps.
func gatherPodSteps(events handler.Funcs) handler.Funcs {
	later := func(ctx context.Context, q queue, pod *corev1.Pod, after time.Duration) {
		for _, request := range owners(ctx, pod) {
			enqueue(q, request, backlogPriority, after)
		}
	}
	gathered := events
	gathered.UpdateFunc = func(ctx context.Context, e event.UpdateEvent, q queue) {
		if before, isPod := e.ObjectOld.(*corev1.Pod); isPod && observe.MinorStep(before, e.ObjectNew.(*corev1.Pod)) {
			later(ctx, q, before, stepPatience)
		} else {
			events.Update(ctx, e, q)
		}
	}
	gathered.DeleteFunc = func(ctx context.Context, e event.DeleteEvent, q queue) {
		if pod, isPod := e.Object.(*corev1.Pod); isPod && terminating(pod) {
			later(ctx, q, pod, 0)
		} else {
			events.Delete(ctx, e, q)
		}
	}
	return gathered
}

// inBackground is for changes that may reach every source.
func inBackground(affected handler.MapFunc) handler.Funcs {
	return onChange(affected, func(q queue, request reconcile.Request, place int) {
		enqueue(q, request, handler.LowPriority, time.Duration(place)*backgroundSpacing)
	})
}

// onChange ignores the objects that were there at the start, and their resyncs. Every source is queued
// then anyway, and none is worked on until all handlers are registered.
func onChange(affected handler.MapFunc, add func(q queue, request reconcile.Request, place int)) handler.Funcs {
	addAll := func(ctx context.Context, q queue, versions ...client.Object) {
		requests := sets.New[reconcile.Request]()
		for _, object := range versions {
			requests.Insert(affected(ctx, object)...)
		}
		for place, request := range requests.UnsortedList() {
			add(q, request, place)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if !e.IsInInitialList {
				addAll(ctx, q, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if e.ObjectOld.GetResourceVersion() != e.ObjectNew.GetResourceVersion() {
				addAll(ctx, q, e.ObjectOld, e.ObjectNew)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { addAll(ctx, q, e.Object) },
	}
}
