package controller

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/catalog"
)

// slots limits how many sources roll out at once for a cause that is not their own.
type slots struct {
	limit int
	// wake is called for a waiting source when it has been given a slot.
	wake func(client.ObjectKey)
	// inherited finds the slots that an earlier process gave out. Any that are over are released by their source's first reconcile.
	inherited func() []client.ObjectKey

	mu      sync.Mutex
	holders sets.Set[client.ObjectKey]
	queue   []client.ObjectKey
}

// lock needs a filled cache the first time.
func (s *slots) lock() {
	if s.mu.Lock(); s.holders == nil {
		s.holders = sets.New(s.inherited()...)
	}
}

func (s *slots) has(source client.ObjectKey) bool {
	s.lock()
	defer s.mu.Unlock()
	return s.holders.Has(source)
}

// take says whether the source has a slot now, and queues it if not.
func (s *slots) take(source client.ObjectKey) bool {
	s.lock()
	defer s.mu.Unlock()
	if s.holders.Has(source) || s.holders.Len() < s.limit {
		s.holders.Insert(source)
		return true
	}
	if !slices.Contains(s.queue, source) {
		s.queue = append(s.queue, source)
	}
	return false
}

// release gives up the source's slot, or its place in the queue.
func (s *slots) release(source client.ObjectKey) {
	s.lock()
	defer s.mu.Unlock()
	s.holders.Delete(source)
	s.queue = slices.DeleteFunc(s.queue, func(waiting client.ObjectKey) bool { return waiting == source })
	for s.holders.Len() < s.limit && len(s.queue) > 0 {
		s.holders.Insert(s.queue[0])
		s.wake(s.queue[0])
		s.queue = s.queue[1:]
	}
}

// slotsInUse finds the sources whose pods are in a rollout that took a slot.
func slotsInUse(ctx context.Context, cache client.Reader) []client.ObjectKey {
	var pods corev1.PodList
	logFailure(ctx, cache.List(ctx, &pods))
	bySource := map[client.ObjectKey][]*corev1.Pod{}
	for i := range pods.Items {
		for _, owner := range owners(ctx, &pods.Items[i]) {
			bySource[owner.NamespacedName] = append(bySource[owner.NamespacedName], &pods.Items[i])
		}
	}
	var holders []client.ObjectKey
	for source, pods := range bySource {
		if catalog.TookSlot(pods) {
			holders = append(holders, source)
		}
	}
	return holders
}
