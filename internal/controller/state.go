package controller

import (
	"cmp"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/catalog"
)

// state is what one reconcile of a source leaves for the next. It only saves
// requests and time: every promise holds when a restart loses it.
type state struct {
	uid          types.UID
	memory       catalog.Memory
	expectations expectations
	damper       catalog.Damper
	// answer brings a registry's answer, while one is awaited: whether the tag is known to be unchanged.
	answer chan bool

	failingSince, unreadySince time.Time
}

// recall gives a snapshot its memory, unless that was of an earlier source of the same name.
func (s *state) recall(snapshot *catalog.Snapshot) {
	if s.uid != snapshot.Source.UID {
		*s = state{uid: snapshot.Source.UID}
	}
	snapshot.Memory = s.memory
}

func (s *state) remember(snapshot *catalog.Snapshot, desired *catalog.Desired) {
	s.memory = snapshot.Memory
	s.memory.LastKnownGood = desired.Record
}

// noteFailure returns nil for no error.
func (s *state) noteFailure(err error, now time.Time) *catalog.Failure {
	if err == nil {
		s.failingSince = time.Time{}
		return nil
	}
	s.failingSince = cmp.Or(s.failingSince, now)
	return &catalog.Failure{Err: err, Since: s.failingSince}
}

// states needs a lock only for the map: a source is in one worker at a time.
type states struct{ bySource sync.Map }

func (s *states) of(key client.ObjectKey) *state {
	known, found := s.bySource.Load(key)
	if !found {
		known = &state{}
		s.bySource.Store(key, known)
	}
	return known.(*state)
}

func (s *states) forget(key client.ObjectKey) { s.bySource.Delete(key) }
