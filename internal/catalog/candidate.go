package catalog

import (
	"cmp"
	"slices"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// What a pod is started for. A pod of an earlier release has no cause.
const (
	causeStart       rollout.Cause = "first pod"
	causeTakeover    rollout.Cause = "taken over from OLM"
	causeReplacement rollout.Cause = "replacement pod"
	causeImageEdit   rollout.Cause = "image edit"
	causeRestart     rollout.Cause = "restart"
	causePoll        rollout.Cause = "poll"
	causeRequest     rollout.Cause = "poll on request"
	causeUndo        rollout.Cause = "undo"
	causeFallback    rollout.Cause = "the digest failed"
)

func causeOf(pod *rollout.Pod) rollout.Cause { return cmp.Or(pod.Cause, "already serving") }

// causeOfNew is that of a pod that is created now.
func (d *Desired) causeOfNew(t *Template, candidate bool) rollout.Cause {
	polls, pinned := candidate && !d.gated && d.Input.CheckDue, d.pinOfNew(t, candidate).Digest != ""
	switch {
	case polls && d.Content.PollDue != "":
		return causeRequest
	case polls:
		return causePoll
	case !pinned && slices.Contains(d.Content.DigestFailed, t.Hash) && (!candidate || d.tryTag):
		return causeFallback
	case t != d.Wanted || d.paused != nil:
		return causeReplacement
	case d.undo != nil:
		return causeUndo
	case d.record == nil && d.Content.Digest == "":
		return causeStart
	case d.imageEdited():
		return causeImageEdit
	case d.record == nil:
		return causeTakeover
	case d.restarted():
		return causeRestart
	default:
		return causeReplacement
	}
}

func isPoll(pod *rollout.Pod) bool {
	return pod.Check && (pod.Cause == "" || pod.Cause == causePoll || pod.Cause == causeRequest)
}

// candidate returns the live one of the wanted settings, or nil.
func (d *Desired) candidate() *rollout.Pod {
	for i := range d.pods {
		if pod := &d.pods[i]; pod.Check && pod.Live() && d.Wanted != nil && pod.Hash == d.Wanted.Hash {
			return pod
		}
	}
	return nil
}

func (d *Desired) verifies() bool { return d.Wanted.ContentPolicy == v1alpha1.ContentVerified }

func (d *Desired) servesWanted() bool {
	return d.anyPod(func(pod *rollout.Pod) bool { return pod.Serving() && pod.Hash == d.Wanted.Hash })
}

// chooseCandidate says whether the rollout starts with one. A poll always does.
func (d *Desired) chooseCandidate() {
	c, wanted := &d.Content, d.Wanted
	if !isTag(wanted.Pod.Image) {
		c.PollDue = "" // there is nothing to find
	}
	if d.paused != nil || c.Digest == "" {
		return
	}
	pinned := d.pin(wanted).Digest != ""
	mayDiffer := !pinned && (isTag(wanted.Pod.Image) || d.imageEdited())
	underWay := d.anyPod(func(pod *rollout.Pod) bool {
		return pod.Live() && !pod.Check && pod.Hash == wanted.Hash && (pod.Ready || pod.Pin == d.pin(wanted).Digest)
	})
	d.gated = d.changesHash() && !underWay && !wanted.recreates() && d.undo == nil &&
		(wanted.MinReady > 0 || d.verifies() && mayDiffer)
	d.tryTag = pinned && slices.Contains(c.DigestFailed, wanted.Hash)
	d.awaitPoll = d.gated && !pinned && c.Rejected != nil || d.tryTag && d.s.Serving() && (c.Rejected != nil || d.undo != nil)
}

func (d *Desired) assessCandidates() {
	for i := range d.pods {
		if pod := &d.pods[i]; pod.Check && pod.Live() && pod.Hash == d.Wanted.Hash && d.paused == nil {
			pod.Held = !d.admits(pod)
			if pod.Ready && !pod.Held && pod.Digest != d.keptDigest() {
				c := &d.Content
				c.Admitted, c.TagFailed, c.Rejected, c.UndoEnded = pod.Digest, "", nil, c.Undo != ""
			}
		}
	}
}

// keptDigest is what the source serves unless new content comes.
func (d *Desired) keptDigest() string { return cmp.Or(d.undoTarget().Digest, d.Content.Digest) }

// admits says whether a candidate may join the Service once it is Ready. It marks one that never may.
func (d *Desired) admits(pod *rollout.Pod) bool {
	c, src := &d.Content, d.s.Source
	switch {
	case pod.UID == c.Superseded, isPoll(pod) && (src.Requests.Paused || pod.Cause != causeRequest && src.PollInterval == 0):
		pod.Drop = rollout.WhyReplaced
	case pod.Digest != "" && pod.Digest == d.keptDigest():
		if pod.Pin == "" && pod.Problem == nil {
			c.TagFailed, c.Rejected = "", nil // the tag is back where it was
		}
		return !d.gated || !d.s.Serving() || d.stayedReady(pod)
	case !d.s.Serving():
		return d.admitsAsLastResort(pod)
	case d.undo != nil && pod.Digest == d.undo.from.Digest:
		pod.Drop = rollout.WhyUnchanged
	case c.Rejected != nil && pod.Digest == c.Rejected.Digest:
		if stored := d.s.StoredContent().Rejected; stored != nil && stored.Digest == pod.Digest { // or another would start
			pod.Drop = rollout.WhyRejected
		}
	case src.Requests.Paused && pod.Cause != causeFallback && pod.Digest != "":
		pod.Drop = rollout.WhyReplaced
	case !pod.Ready:
	case pod.Cause == causeFallback && d.needsPollFirst():
		d.heldBack = &rollout.Problem{
			Reason: v1alpha1.ReasonImagePullBackOff,
			Message: "a new pod cannot pull or run " + d.keptDigest() + ", and the tag has moved to " + pod.Digest +
				". To let that serve, run " + d.commandToLetIn(),
		}
	default:
		return d.passesCheck(pod) && d.stayedReady(pod)
	}
	return false
}

// needsPollFirst is true where nothing but a user may bring new content.
func (d *Desired) needsPollFirst() bool {
	return d.s.Source.Requests.Paused || d.Wanted.ContentPolicy != v1alpha1.ContentLatest && d.s.Source.PollInterval == 0
}

func (d *Desired) commandToLetIn() string {
	name := " " + d.s.Source.Name + " -n " + d.s.Source.Namespace + "`"
	if d.s.Source.Requests.Paused {
		return "`catalogpod resume" + name
	}
	return "`catalogpod poll" + name
}

func (d *Desired) stayedReady(pod *rollout.Pod) bool {
	return pod.Ready && (d.Wanted.MinReady == 0 || !d.before(readySince(d.s.Pod(pod.Name)).Add(d.Wanted.MinReady)))
}

// admitsAsLastResort is for when nothing serves. A guarded source first tries to bring back what did.
func (d *Desired) admitsAsLastResort(candidate *rollout.Pod) bool {
	guarded := d.verifies() || d.Wanted.MinReady > 0 || d.undo != nil || d.s.Source.Requests.Paused ||
		candidate.Cause == causeFallback && d.needsPollFirst()
	if !guarded || !candidate.Ready {
		return !guarded
	}
	in := d.Target()
	lasts := func(problem *rollout.Problem) bool { // room may be about to come free
		stopping := func(pod *rollout.Pod) bool { return pod.Terminating() && d.before(pod.GoneBy) }
		return problem != nil && (!problem.Crowded || !d.anyPod(stopping))
	}
	hopeless := d.gated && d.lastKnownGood == nil || lasts(in.Refusal(in.LastKnownGood))
	for i := range d.pods {
		switch pod := &d.pods[i]; {
		case pod.Check || pod.Terminating() || pod.Ready:
		case failsToPull(pod) && pod.Number < candidate.Number:
			pod.Hampered = true // the registry answers now, and a new pod tries without the kubelet's back-off
		case pod.Finished && pod.Failures == 0, pod.Lost: // it is replaced at once
		case lasts(pod.Problem), !d.before(pod.UnreadySince.Add(in.Deadline)):
			hopeless = true
		}
	}
	if hopeless {
		d.Content.Warning = &ContentWarning{candidate.Digest, "nothing else did, and " + d.keptDigest() + " could not be started"}
	}
	return hopeless
}
