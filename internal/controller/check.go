package controller

import (
	"context"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/registry"
)

// check is one that runs beside the workers, so that a slow catalog holds up no source.
type check struct {
	key    string
	answer chan *catalog.CheckAnswer
	cancel context.CancelFunc
}

// check starts one that is due, unless it is under way, and calls off one that no longer is.
func (p *poller) check(desired *catalog.Desired, snapshot *catalog.Snapshot, state *state) {
	key, query := keyOf(snapshot), desired.Check
	if running := state.check; running != nil && (query == nil || query.Key != running.key) {
		running.cancel()
		state.check = nil
	}
	if query == nil || state.check != nil {
		return
	}
	ctx, cancel := context.WithCancel(p.queue.lifetime)
	started := &check{key: query.Key, answer: make(chan *catalog.CheckAnswer, 1), cancel: cancel}
	state.check = started
	go func() {
		defer cancel()
		started.answer <- registry.Check(ctx, query)
		p.queue.wake(key)
	}()
}

// collect puts the answer into the snapshot, if it has come. c may be nil.
func (c *check) collect(snapshot *catalog.Snapshot) {
	if c != nil && len(c.answer) > 0 {
		snapshot.Checked = <-c.answer
	}
}
