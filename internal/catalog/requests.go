package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// undo is one that holds.
type undo struct{ to, from Content }

func parseContent(reference string) Content {
	image, digest, _ := strings.Cut(reference, "@")
	return Content{image, digest}
}

// standingUndo returns the source's undo, unless it is for another image or has ended.
func (d *Desired) standingUndo() *undo {
	asked := d.s.Source.Requests.Undo
	if asked == nil || d.Wanted == nil || d.Content.UndoEnded && d.Content.Undo == names.Hash(asked) {
		return nil
	}
	from := parseContent(asked.From)
	if (Content{d.Wanted.Pod.Image, from.Digest}).Reference() != asked.From {
		return nil
	}
	return &undo{to: parseContent(asked.To), from: from}
}

func (d *Desired) undoTarget() Content {
	if undo := d.standingUndo(); undo != nil {
		return undo.to
	}
	return Content{}
}

// UndoTo returns the request that has the source serve earlier content. Wanted must be set.
func (d *Desired) UndoTo(content Content) *source.Undo {
	left := d.Content.Digest
	if d.undo != nil { // the tag is where it was
		left = d.undo.from.Digest
	}
	return &source.Undo{
		To: content.Reference(), From: Content{d.Wanted.Pod.Image, left}.Reference(), At: d.s.Now.UTC().Format(time.RFC3339Nano),
	}
}

// readRequests takes in the annotations that steer the content.
func (d *Desired) readRequests() {
	c, asked := &d.Content, &d.s.Source.Requests
	pod := d.candidate()
	if c.PollDue == d.s.Poll.tried || pod != nil && pod.Pin == "" && pod.UID != c.Superseded {
		c.PollDue = ""
	}
	if asked.Poll != "" && names.Hash(asked.Poll) != c.PollRequest {
		c.PollRequest = names.Hash(asked.Poll)
		d.callForPoll()
	}
	if pod == nil || pod.UID != c.Superseded {
		c.Superseded = ""
	}

	if d.undo = d.standingUndo(); asked.Undo != nil {
		if id := names.Hash(asked.Undo); id != c.Undo {
			c.Undo, c.DigestFailed = id, nil
		}
		c.UndoEnded = d.undo == nil
	} else if c.Undo != "" {
		if !c.UndoEnded {
			d.callForPoll()
		}
		c.Undo, c.UndoEnded = "", false
	}

	if asked.Paused && d.undo == nil && d.record != nil && d.imageEdited() && !d.servesWanted() {
		d.paused = &rollout.Problem{
			Reason: v1alpha1.ReasonPaused,
			Message: "the image has been edited, but changes of content are paused: run `catalogpod resume " +
				d.s.Source.Name + " -n " + d.s.Source.Namespace + "`",
		}
	}
}

// callForPoll asks for a new candidate, even of a source that is not polled.
func (d *Desired) callForPoll() {
	d.Content.PollDue = d.s.Now.UTC().Format(time.RFC3339Nano)
	if pod := d.candidate(); pod != nil && pod.Pin == "" {
		d.Content.Superseded = pod.UID // it may have pulled the tag before the push
	}
}

// PollPending says whether a candidate is about to start, or has yet to join the Service or go.
func (d *Desired) PollPending() bool {
	return d.Content.PollDue != d.s.StoredContent().PollDue || d.Plan.Create != nil && d.Plan.Create.Check ||
		d.anyPod(func(pod *rollout.Pod) bool { return pod.Check && !pod.Lost && !pod.Finished })
}

// CandidateProblem is why a candidate that is to stay is stuck, or nil.
func (d *Desired) CandidateProblem() *rollout.Problem {
	pod := d.candidate()
	if pod == nil || slices.ContainsFunc(d.Plan.Delete, func(deletion rollout.Deletion) bool { return deletion.UID == pod.UID }) {
		return nil
	}
	return cmp.Or(d.heldBack, pod.Problem)
}

// MayRecover says whether a poll or an undo is under way, whatever the source is stalled by.
func (d *Desired) MayRecover() bool {
	return d.PollPending() && d.CandidateProblem() == nil ||
		d.undo != nil && d.paused == nil && !d.Plan.Settled() && d.Plan.Problem == nil &&
			d.Content.Rejected != nil
}

// Undone says whether an undo holds, and its content has rolled out.
func (d *Desired) Undone() bool { return d.undo != nil && d.Plan.Settled() }

// Paused is why an image edit must wait for resume, or nil.
func (d *Desired) Paused() *rollout.Problem {
	if d.paused != nil && d.paused.Reason == v1alpha1.ReasonPaused {
		return d.paused
	}
	return nil
}
