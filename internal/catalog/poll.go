package catalog

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Poll is what is known of a source's polls, and is not in its status yet.
type Poll struct {
	// NeedsPod is true from a registry's doubt until the check pod is tried.
	NeedsPod bool
	// At is when the registry last gave a clear answer, or a check pod was tried. For a poll that is Begun, it is when that was.
	At    time.Time
	Begun bool
	// Failure is the outcome of the last poll, and empty for a success.
	Failure *string
	// ours is when we last began a poll in place. Below our floor OLM polls too, and writes the same field.
	ours time.Time
	// notBefore keeps the floor under polls that are called off, and so leave no time in the status.
	notBefore time.Time
	// tried is the last ContentState.PollDue for which a candidate was tried.
	tried string
}

// TriedCandidate records that the plan's candidate has been created or refused, if it answers a poll.
func (d *Desired) TriedCandidate() {
	if d.Input.CheckDue && d.pinOfNew(d.Wanted, true).Digest == "" {
		d.s.Poll.Tried(d.s.Now)
		d.s.Poll.tried = d.Content.PollDue
	}
}

// Tried ends a poll, as far as the schedule goes.
func (p *Poll) Tried(now time.Time) {
	if !p.Begun {
		p.At = now.Truncate(time.Second)
	}
	p.NeedsPod, p.Begun = false, false
}

// CallOff ends a poll that is no longer due. underWay is true if the registry has been asked.
func (p *Poll) CallOff(underWay bool, now time.Time) {
	if underWay || p.NeedsPod {
		p.notBefore = now.Add(source.MinPollInterval)
	}
	p.NeedsPod, p.Begun = false, false
}

// Begin records a poll's time before its outcome.
func (p *Poll) Begin(now time.Time) {
	p.At, p.Begun = now.Truncate(time.Second), true
	p.ours = p.At
}

// Answered takes a registry's answer. Only a clear "unchanged" spares a check pod.
func (p *Poll) Answered(unchanged bool, now time.Time) {
	if p.NeedsPod = !unchanged; unchanged {
		p.Tried(now)
		p.Failure = new("")
	}
}

// PollQuery asks a registry whether an image still has the digests that run.
type PollQuery struct {
	Image            string
	Running, Secrets []string
}

// schedulePoll makes a poll due once its time has come, if the source has nothing else to do.
//
// In place, OLM starts a poll pod whenever the last poll's time is an interval ago. So while our pods have
// the traffic we write that time sooner, whether or not we can poll. While OLM's has, the polls are OLM's.
func (d *Desired) schedulePoll() {
	interval, inPlace := d.s.Source.PollInterval, d.Role == RoleInPlace
	paused := d.paused != nil || d.s.Source.Requests.Paused
	d.Input.CheckDue = d.Content.PollDue != "" && !paused // it does not ask the registry, which a tenant could then flood
	if interval == 0 || inPlace && !d.s.selectsOurs() || paused && !inPlace {
		return
	}
	next := pollDue(d.s.Source.UID, d.s.lastPoll(), interval)
	if inPlace {
		next = d.ourLastPoll().Add(interval / 5 * 4)
	}
	due := !d.before(next)
	d.PollBegins = due && inPlace

	checking := d.anyPod(func(pod *rollout.Pod) bool { return pod.Check && pod.Live() })
	if !due && !d.s.Poll.Begun || paused || checking || d.Input.CheckDue || !d.awaitPoll && !rollout.Next(d.Input).Done {
		return
	}
	if d.before(d.s.Poll.notBefore) {
		return
	}
	d.Input.CheckDue = d.s.Poll.NeedsPod
	d.Poll = &PollQuery{Image: d.Wanted.Pod.Image, Secrets: slices.Concat(d.Wanted.Pod.Secrets, d.Wanted.accountSecrets())}
	d.Poll.Running = d.knownDigests()
}

// knownDigests are what the tag had when it was last seen.
func (d *Desired) knownDigests() (digests []string) {
	if rejected := d.Content.Rejected; rejected != nil {
		return []string{rejected.Digest}
	}
	if d.undo != nil {
		return []string{d.undo.from.Digest}
	}
	for _, pod := range d.pods {
		if pod.Serving() {
			digests = append(digests, pod.Digest)
		}
	}
	return digests
}

// ourLastPoll is zero unless the polls are ours, in place.
func (d *Desired) ourLastPoll() time.Time {
	switch ours, last := d.s.Poll.ours, d.s.lastPoll(); {
	case d.Role != RoleInPlace || !d.s.selectsOurs() || d.s.Source.PollInterval == 0:
		return time.Time{}
	case !ours.IsZero() && ours.Before(last):
		return ours
	default:
		return last
	}
}

func (s *Snapshot) lastPoll() time.Time {
	last := s.Source.CreationTimestamp.Time
	if stored := s.Stored.LatestImageRegistryPoll; stored != nil {
		last = stored.Time
	}
	if !s.Poll.At.IsZero() {
		last = s.Poll.At
	}
	if last.After(s.Now.Add(s.Source.PollInterval)) { // someone's clock was wrong
		return time.Time{}
	}
	return last
}

// pollDue returns the time of the poll after last: one interval later, plus up to
// a tenth of it so that sources created together drift apart. The jitter is a
// hash, so a restarted controller arrives at the same time.
func pollDue(uid types.UID, last time.Time, interval time.Duration) time.Time {
	due := last.Add(interval)
	spread := interval / 10
	if spread <= 0 {
		return due
	}
	// Whole seconds, because that is all that a status keeps of last.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", uid, last.Unix()))
	return due.Add(time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(spread)))
}

// pollFailure lasts until a poll succeeds or the pod changes.
func (d *Desired) pollFailure() string {
	stored := meta.FindStatusCondition(d.s.Stored.Conditions, v1alpha1.ConditionPollFailed)
	switch {
	case d.s.Source.PollInterval == 0 && d.s.Source.Requests.Poll == "", d.Role == RoleHandBack:
		return ""
	case d.Wanted != nil && d.lastKnownGood != nil && d.Wanted.Hash != d.lastKnownGood.Hash:
		return ""
	case d.s.Poll.Failure != nil:
		return *d.s.Poll.Failure
	case stored != nil:
		return stored.Message
	default:
		return ""
	}
}

// The results of a poll, as its metric names them.
const (
	PollUnchanged = "unchanged"
	PollChanged   = "changed"
	PollFailed    = "failed"
)

// CheckResult is what a check pod found.
type CheckResult struct {
	Result string
	// Failure is empty for a success.
	Failure string
	Event   *Event
}

// CheckPromoted is the result of a check pod that has joined the Service, or nil if no poll started it.
func CheckPromoted(pod *rollout.Pod) *CheckResult {
	if !isPoll(pod) {
		return nil
	}
	return &CheckResult{Result: PollChanged}
}

// CheckRefused is the result of a check pod that could not be created.
func CheckRefused(refusal rollout.Problem) *CheckResult {
	return checkFailed("no check pod could be created: " + refusal.Message)
}

// CheckEnded is the result of a deleted pod, or nil if it was no check pod or was called off.
func CheckEnded(deletion rollout.Deletion) *CheckResult {
	message := "check pod " + deletion.Name + " " + string(deletion.Why)
	switch problem := deletion.Problem; {
	case !isPoll(&deletion.Pod):
		return nil
	case deletion.Why == rollout.WhyRejected:
		return &CheckResult{Result: PollChanged}
	case deletion.Why == rollout.WhyUnchanged:
		return &CheckResult{Result: PollUnchanged}
	case deletion.Why != rollout.WhyCheckStuck && deletion.Why != rollout.WhyFinished:
		return nil
	case problem == nil:
		return checkFailed(message)
	case problem.Reason == v1alpha1.ReasonImagePullBackOff: // the node's words may quote a registry's reply
		return checkFailed(message + ": it could not pull the image")
	default:
		return checkFailed(message + ": " + problem.Message)
	}
}

func checkFailed(message string) *CheckResult {
	return &CheckResult{Result: PollFailed, Failure: message, Event: &Event{corev1.EventTypeWarning, eventPollFailed, message}}
}
