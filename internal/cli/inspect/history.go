package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cluster"
)

// History is the content that a source has served, oldest first.
type History struct {
	// Serving is the digest that serves, or last did.
	Serving   string             `json:"serving,omitempty"`
	Revisions []catalog.Revision `json:"revisions"`
	Rejected  *catalog.Rejection `json:"rejected,omitempty"`
}

// History adds its revisions to a source, which a View leaves out.
func (c *Cluster) History(ctx context.Context, s *Source) (*History, error) {
	if !c.Config.Can.KeepRevisions {
		c.warn("the controller keeps no revisions: it needs the right to watch, create and delete ControllerRevisions")
	}
	if err := (&cluster.Loader{API: c, Config: &c.Config}).LoadRevisions(ctx, s.Snapshot); err != nil {
		return nil, err
	}
	history := &History{Serving: s.Desired.Content.Digest, Rejected: s.Desired.Content.Rejected}
	history.Revisions = append([]catalog.Revision{}, s.Revisions()...)
	slices.Reverse(history.Revisions)
	return history, nil
}

// Earlier returns a revision that does not serve: that with this number, or for 0 the newest.
func (h *History) Earlier(number int) (*catalog.Revision, error) {
	for _, revision := range slices.Backward(h.Revisions) {
		switch serves := revision.Digest == h.Serving; {
		case revision.Number == number && serves:
			return nil, fmt.Errorf("revision %d serves already", number)
		case revision.Number == number, number == 0 && !serves:
			return &revision, nil
		}
	}
	if number != 0 {
		return nil, fmt.Errorf("there is no revision %d: `catalogpod history` lists them", number)
	}
	return nil, errors.New("there is no earlier revision")
}
