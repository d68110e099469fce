package controller

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// fairQueue hands out only so many sources of one namespace at a time, so that no namespace can occupy every worker.
type fairQueue struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	limit int

	mu      sync.Mutex
	running map[string]int
	// waiting holds, by namespace, the sources that came up while it was at its limit, with their priority.
	waiting map[string]map[reconcile.Request]waiter
	arrived int
}

type waiter struct{ priority, arrival int }

func newFairQueue(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
	return &fairQueue{
		PriorityQueue: priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) {
			o.Log, o.RateLimiter = ctrl.Log.WithValues("controller", name), limiter
		}),
		limit: workersPerNamespace, running: map[string]int{}, waiting: map[string]map[reconcile.Request]waiter{},
	}
}

// GetWithPriority is how controller-runtime's workers take a source.
func (q *fairQueue) GetWithPriority() (reconcile.Request, int, bool) {
	for {
		request, priority, shutdown := q.PriorityQueue.GetWithPriority()
		if shutdown || q.admit(request, priority) {
			return request, priority, shutdown
		}
		q.PriorityQueue.Done(request)
	}
}

func (q *fairQueue) admit(request reconcile.Request, priority int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	namespace := request.Namespace
	if q.running[namespace] < q.limit {
		q.running[namespace]++
		delete(q.waiting[namespace], request)
		return true
	}
	if q.waiting[namespace] == nil {
		q.waiting[namespace] = map[reconcile.Request]waiter{}
	}
	if earlier, waits := q.waiting[namespace][request]; !waits || earlier.priority < priority {
		q.arrived++
		q.waiting[namespace][request] = waiter{priority, q.arrived}
	}
	return false
}

// Done also queues the namespace's next source.
func (q *fairQueue) Done(request reconcile.Request) {
	q.PriorityQueue.Done(request)
	q.mu.Lock()
	defer q.mu.Unlock()
	namespace := request.Namespace
	var next reconcile.Request
	var best waiter
	for candidate, w := range q.waiting[namespace] {
		if best.arrival == 0 || w.priority > best.priority || w.priority == best.priority && w.arrival < best.arrival {
			next, best = candidate, w
		}
	}
	if best.arrival != 0 {
		delete(q.waiting[namespace], next)
		q.AddWithOpts(priorityqueue.AddOpts{Priority: &best.priority}, next)
	} else {
		delete(q.waiting, namespace)
	}
	if q.running[namespace]--; q.running[namespace] == 0 {
		delete(q.running, namespace)
	}
}
