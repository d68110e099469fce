package controller

import (
	"fmt"
	"testing"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestNoNamespaceTakesEveryWorker(t *testing.T) {
	q := newFairQueue("test", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]()).(*fairQueue)
	defer q.ShutDown()
	add := func(namespace, name string, priority int) {
		q.AddWithOpts(priorityqueue.AddOpts{Priority: &priority},
			reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}})
	}
	next := func(want string) reconcile.Request {
		t.Helper()
		request, _, _ := q.GetWithPriority()
		if request.String() != want {
			t.Fatalf("got %s, want %s", request, want)
		}
		return request
	}
	for i := range workersPerNamespace + 2 {
		add("slow", fmt.Sprint(i), handler.LowPriority)
	}
	var running []reconcile.Request
	for i := range workersPerNamespace {
		running = append(running, next(fmt.Sprint("slow/", i)))
	}
	add("slow", "edited", 0)
	add("other", "a", handler.LowPriority)
	next("other/a")
	for i, want := range []string{"edited", fmt.Sprint(workersPerNamespace), fmt.Sprint(workersPerNamespace + 1)} {
		q.Done(running[i])
		next("slow/" + want)
	}
}
