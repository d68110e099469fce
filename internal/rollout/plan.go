// Package rollout decides what to do about a source's pods, and in which order, so that a stale cache, a lost
// reply or a restart can neither take the source down nor breed pods. It has no client and no clock.
package rollout

import (
	"cmp"
	"slices"
	"time"
)

// Input is what is wanted of a source's pods, and what they are.
type Input struct {
	// Hash is that of the wanted pod. Empty means paused: start no rollout, and keep what serves.
	Hash string
	// LastKnownGood is the hash of the last settings that served, if pods may be made from them.
	LastKnownGood string
	Replicas      int
	// Recreate removes outdated pods before it starts new ones.
	Recreate bool
	// Deadline is how long a pod may stay unready.
	Deadline time.Duration

	// Digest is the content that pods of Hash are to serve, if that is settled.
	Digest string
	// Gated has the rollout start a candidate, and no other pod until that has joined the Service.
	Gated bool
	// TryTag has it start a candidate beside its pods, which cannot run Digest.
	TryTag bool
	// AwaitPoll starts either of these only when CheckDue is set: the last one was turned down.
	AwaitPoll bool

	// PollInterval is zero for a source that may not be polled.
	PollInterval time.Duration
	// CheckDue asks for a candidate, for a poll.
	CheckDue bool

	// Refusals holds the API server's last refusal to create a pod, by hash.
	Refusals map[string]Refusal
	// Admission stands for what admission goes by besides the pod. Refusals from before it changed do not count.
	Admission string

	Pods []Pod
	Now  time.Time
}

// Refusal is a create that the API server turned down.
type Refusal struct {
	Problem
	RetryAt   time.Time
	Admission string
	// Footprint is that of the pods at the time. A smaller one is worth another try at once.
	Footprint int
	// Count is the number of refusals in a row, during one stall.
	Count int
	// StalledHash is the stalled hash, if the refused pod was of the last known good, and Stall is its problem.
	StalledHash string
	Stall       *Problem
}

// Plan is one step toward what is wanted. Its actions are to be taken in the order of their fields.
type Plan struct {
	// Promote is a check pod to put behind the Service.
	Promote *Pod
	Delete  []Deletion
	// Create may be done only if every deletion has been.
	Create *Creation
	// Collect lists finished pods. They go last, because they are the record of a back-off.
	Collect []Deletion

	// Serving is true if a pod answers calls once the actions are taken.
	Serving bool
	// Done is true if exactly the wanted pods then serve.
	Done bool
	// Problem is set if Done will not come without a change.
	Problem *Problem
	// WakeAt is when to plan again even if nothing happens, or zero.
	WakeAt time.Time
}

// Creation is a pod to create.
type Creation struct {
	Hash  string
	Check bool
	Stamp
}

// Deletion is a pod to delete.
type Deletion struct {
	Pod
	Why Why
}

// Why is the reason for a deletion, in words that follow the pod's name.
type Why string

// The reasons for which a pod is deleted.
const (
	WhyReplaced   Why = "is no longer needed"
	WhyGaveWay    Why = "is not Ready, and its place is needed"
	WhyFinished   Why = "has stopped"
	WhyLost       Why = "is on a lost node"
	WhyHampered   Why = "cannot start, and a new pod may"
	WhyUnchanged  Why = "found the same image"
	WhyRejected   Why = "has content that is rejected"
	WhyCheckStuck Why = "did not become Ready in time"
)

// Acts says whether the plan writes anything.
func (p *Plan) Acts() bool {
	return p.Promote != nil || p.Create != nil || len(p.Delete)+len(p.Collect) > 0
}

// Settled says whether exactly the wanted pods serve already. Check pods do not count.
func (p *Plan) Settled() bool {
	return p.Done && !slices.ContainsFunc(p.Delete, func(d Deletion) bool { return !d.Check })
}

// Polls says whether the pod to create is one that no rollout needs.
func (p *Plan) Polls() bool { return p.Create != nil && p.Done }

// planner carries a plan through its stages. Each stage takes pods out of the groups as it deletes them.
type planner struct {
	Input
	Plan

	paused bool
	// content is the newest Stamp.Content behind the Service. Pods with less are outdated.
	content int
	// current pods are as wanted, outdated ones serve until those do, and leaving ones are Ready but doomed.
	// A rollout's candidate ends current, and counts as not Ready. A poll's is in checks.
	current, outdated, leaving, checks []Pod
	// lost pods stay until others are Ready in their place, since their node may come back first.
	lost []Pod
	// backingOff holds, by hash, the failure that forbids another pod for now.
	backingOff map[string]*Problem
	// failures is, by hash, the Stamp.Failures of the next pod.
	failures map[string]int
}

// Next returns the next step. With one replica and an edit from A to B:
//
//	A Ready                  create B
//	A Ready, B starting      wait
//	A Ready, B Ready         delete A
//
// and if B is a bad edit:
//
//	A Ready, B stuck         report B's problem
//	A Failed, B stuck        create A again, from the last known good
func Next(in Input) Plan {
	p := &planner{Input: in, paused: in.Hash == "", backingOff: map[string]*Problem{}, failures: map[string]int{}}
	p.Refusals = in.standingRefusals()
	if p.paused {
		p.Hash, p.Recreate, p.PollInterval = p.LastKnownGood, false, 0
		p.Gated, p.TryTag = false, false
	}
	p.sortPods()
	if p.promoteCheck() {
		return p.Plan
	}
	p.retireSurplus()
	p.placeCandidate()
	p.assessProgress()
	p.settleChecks()
	if p.Done {
		p.startCheck()
	} else {
		p.fill()
	}
	return p.Plan
}

// Refusal returns why the last try to create a pod with this hash was turned down, if it was.
func (in *Input) Refusal(hash string) *Problem {
	if refusal, refused := in.standingRefusals()[hash]; refused {
		return &refusal.Problem
	}
	return nil
}

func (in *Input) standingRefusals() map[string]Refusal {
	standing := map[string]Refusal{}
	for _, hash := range []string{in.Hash, in.LastKnownGood} {
		if refusal, refused := in.Refusals[hash]; refused && refusal.Admission == in.Admission {
			standing[hash] = refusal
		}
	}
	return standing
}

// sortPods puts the living into their groups, best first, and clears away the dead.
func (p *planner) sortPods() {
	for _, pod := range p.Pods {
		if !pod.Check {
			p.content = max(p.content, pod.Content)
		}
	}
	for _, pod := range slices.SortedFunc(slices.Values(p.Pods), p.bestFirst) {
		switch {
		case pod.Terminating():
		case pod.Finished:
			p.collect(pod)
		case pod.Lost && (pod.Check || p.Recreate && pod.Hash != p.Hash):
			p.delete(WhyLost, pod)
		case pod.Lost:
			p.lost = append(p.lost, pod)
		case pod.Hampered && !pod.Ready:
			p.delete(WhyHampered, pod)
		case pod.Drop != "":
			p.delete(pod.Drop, pod)
		case pod.Check:
			p.checks = append(p.checks, pod)
		case p.Recreate && pod.Hash != p.Hash, pod.Leaving && !pod.Ready:
			p.delete(WhyReplaced, pod)
		case pod.Leaving:
			p.leaving = append(p.leaving, pod)
		case p.isCurrent(&pod):
			p.current = append(p.current, pod)
		case pod.Ready || pod.Hash == p.LastKnownGood && pod.Hash != p.Hash:
			p.outdated = append(p.outdated, pod)
		default:
			p.delete(WhyReplaced, pod)
		}
	}
}

func (p *planner) isCurrent(pod *Pod) bool {
	if p.paused {
		return pod.Ready || pod.Hash == p.Hash || p.Hash == ""
	}
	if p.Digest != "" && pod.Digest != "" {
		return pod.Hash == p.Hash && pod.Digest == p.Digest
	}
	return pod.Hash == p.Hash && pod.Content == p.content
}

// bestFirst orders pods by how much they are worth keeping.
func (p *planner) bestFirst(a, b Pod) int {
	return cmp.Or(
		trueFirst(a.Ready, b.Ready),
		trueFirst(a.Hash == p.Hash, b.Hash == p.Hash),
		trueFirst(a.Hash == p.LastKnownGood, b.Hash == p.LastKnownGood),
		cmp.Compare(b.Content, a.Content),
		trueFirst(a.Problem == nil, b.Problem == nil),
		cmp.Compare(a.Number, b.Number),
	)
}

// retireSurplus keeps an outdated pod only for as long as a current one is not Ready in its place.
func (p *planner) retireSurplus() {
	p.current = p.keep(p.current, p.Replicas, WhyReplaced)
	p.outdated = p.keep(p.outdated, p.missing(), WhyReplaced)
	p.leaving = p.keep(p.leaving, p.missing()-countReady(p.outdated), WhyReplaced)
	p.lost = p.keep(p.lost, p.missing()-countReady(p.outdated)-len(p.leaving), WhyLost)
}

// missing is the number of replicas that are not yet current and Ready.
func (p *planner) missing() int { return p.Replicas - countReady(p.current) }

// keep deletes all but the first n of a group.
func (p *planner) keep(group []Pod, n int, why Why) []Pod {
	n = min(max(n, 0), len(group))
	p.delete(why, group[n:]...)
	return group[:n]
}

func (p *planner) delete(why Why, pods ...Pod) {
	for _, pod := range pods {
		p.Delete = append(p.Delete, Deletion{Pod: pod, Why: why})
	}
}

// before says whether t is still to come, and if so plans to wake for it.
func (p *planner) before(t time.Time) bool {
	if !p.Now.Before(t) {
		return false
	}
	if p.WakeAt.IsZero() || t.Before(p.WakeAt) {
		p.WakeAt = t
	}
	return true
}

func countReady(pods []Pod) int {
	n := 0
	for i := range pods {
		if pods[i].Ready {
			n++
		}
	}
	return n
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
