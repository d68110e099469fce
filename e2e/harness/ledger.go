package harness

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ledger records each change to a source, a pod, a Service or a NetworkPolicy. The
// watches overtake one another, so changes are judged afterwards, in the order
// of their resource versions, which etcd counts across kinds.
type ledger struct {
	mu      sync.Mutex
	entries []entry
	latest  uint64
	stored  map[types.UID]string // resource versions
}

type entry struct {
	version uint64
	seen    time.Time
	apply   func(*audit)
}

func newLedger() *ledger { return &ledger{stored: map[types.UID]string{}} }

func (l *ledger) put(object metav1.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stored[object.GetUID()] = object.GetResourceVersion()
	l.add(versionOf(object), func(a *audit) { a.put(object) })
}

func (l *ledger) remove(object metav1.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.stored, object.GetUID())
	l.add(versionOf(object), func(a *audit) { a.remove(object) })
}

// removeMissed is for a deletion that a broken watch missed, and whose version is unknown.
func (l *ledger) removeMissed(object metav1.Object) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.stored, object.GetUID())
	l.add(l.latest, func(a *audit) { a.remove(object) })
}

// fromNow changes the rules for the changes that are still to come.
func (l *ledger) fromNow(change func(*audit)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.add(l.latest, change)
}

func (l *ledger) add(version uint64, apply func(*audit)) {
	l.latest = max(l.latest, version)
	l.entries = append(l.entries, entry{version: version, seen: time.Now(), apply: apply})
}

func (l *ledger) allowGaps(source types.UID) {
	l.fromNow(func(a *audit) { a.source(source).gapsAllowed = true })
}

func (l *ledger) allowReplicas(source types.UID, n int) {
	l.fromNow(func(a *audit) { a.source(source).replicas = n })
}

func (l *ledger) requireAdmission(source types.UID) {
	l.fromNow(func(a *audit) { a.source(source).admissionRequired = true })
}

func (l *ledger) loseNode(name string) {
	l.fromNow(func(a *audit) { a.lostNodes = append(a.lostNodes, name) })
}

// replay audits everything so far, and calls each after every entry.
func (l *ledger) replay(each func(entry, *audit)) *audit {
	l.mu.Lock()
	entries := slices.Clone(l.entries)
	l.mu.Unlock()
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.version, b.version) })

	a := &audit{sources: map[types.UID]*history{}}
	for _, e := range entries {
		a.now = e.seen
		e.apply(a)
		if each != nil {
			each(e, a)
		}
	}
	return a
}

func (l *ledger) history(source types.UID) history { return *l.replay(nil).source(source) }

func (l *ledger) violations() []string { return l.replay(nil).broken }

// instantsSince returns the pods as they were at this version, and after each later change.
func (l *ledger) instantsSince(version uint64) []Instant {
	var instants []Instant
	l.replay(func(e entry, a *audit) {
		if e.version < version {
			return
		}
		instant := Instant{Seen: e.seen, Pods: map[string][]*corev1.Pod{}}
		for _, source := range a.sources {
			for _, pod := range owned[*corev1.Pod](source) {
				if name := ownerOf(pod).Name; name != "" && pod.DeletionTimestamp == nil {
					instant.Pods[name] = append(instant.Pods[name], pod)
				}
			}
		}
		instants = append(instants, instant)
	})
	return instants
}

func (l *ledger) versions() (latest uint64, stored map[types.UID]string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest, maps.Clone(l.stored)
}

func versionOf(object metav1.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // Without one, changes stay in the order seen.
	return version
}
