package rollout

import (
	"slices"
	"time"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// fill starts at most one pod, within the limit of replicas + 1 live ones.
// While a rollout is stalled, bringing back what served comes before trying again.
func (p *planner) fill() {
	if p.Hash == "" || p.Recreate && p.stillClearing() {
		return
	}
	p.clearWayForRollout()
	if noRoom(p.Problem) { // a quota or an anti-affinity counts a lost pod until it is deleted
		p.clearLongLost()
	}

	crowdedOut := p.lastKnownGoodCrowdedOut()
	if crowdedOut {
		p.clearWayForLastKnownGood()
	}

	switch restoring := (p.Problem != nil || p.Gated) && p.needsLastKnownGood(); {
	case restoring && p.obstacle(p.LastKnownGood) == nil:
		p.makeRoom()
		p.start(p.LastKnownGood)
	case crowdedOut:
		// The place that has been freed is for the last known good.
	case restoring && p.starting() && p.room() <= 1:
		// One stuck pod is enough. Another would only have to give way at the next try.
	case p.needsCandidate() && p.obstacle(p.Hash) == nil:
		p.makeRoom()
		if p.start(p.Hash); p.Create != nil {
			p.Create.Check = true
		}
	case p.needsReplica() && p.obstacle(p.Hash) == nil:
		p.start(p.Hash)
	case p.needsLastKnownGood() && p.slow() && p.obstacle(p.LastKnownGood) == nil:
		p.start(p.LastKnownGood) // an edit that hangs in silence stalls only at its deadline
	}
}

// clearLongLost spares a pod whose node may be away only for a moment.
func (p *planner) clearLongLost() {
	const moment = 30 * time.Second
	p.lost = slices.DeleteFunc(p.lost, func(pod Pod) bool {
		long := !p.before(pod.UnreadySince.Add(moment))
		if long {
			p.delete(WhyLost, pod)
		}
		return long
	})
}

// makeRoom has the worst current pod give way, if there is no other room and it is not Ready.
func (p *planner) makeRoom() {
	if p.room() < 1 {
		p.current = p.keep(p.current, max(len(p.current)-1, countReady(p.current)), WhyGaveWay)
	}
}

// slow says whether a current pod has been starting for longer than most do.
func (p *planner) slow() bool {
	const usualStart = 30 * time.Second
	return slices.ContainsFunc(p.current, func(pod Pod) bool {
		return !pod.Ready && pod.Problem == nil && !p.before(pod.UnreadySince.Add(usualStart))
	})
}

// needsLastKnownGood says whether pods of the last known good would help.
func (p *planner) needsLastKnownGood() bool {
	return !p.Recreate && p.LastKnownGood != "" && p.LastKnownGood != p.Hash && len(p.outdated) < p.missing()
}

// lastKnownGoodTries take about a minute, by when a pod that gave way is gone.
const lastKnownGoodTries = 6

// lastKnownGoodCrowdedOut says whether a stuck pod may hold the quota or the node that the last known good needs.
// It says so only for a while: if there is no room anyway, the rollout must go on trying.
func (p *planner) lastKnownGoodCrowdedOut() bool {
	const timeout = time.Minute
	if refusal := p.Refusals[p.LastKnownGood]; p.Problem != nil && p.needsLastKnownGood() && refusal.StalledHash == p.Hash {
		return noRoom(&refusal.Problem) && refusal.Count <= lastKnownGoodTries
	}
	return slices.ContainsFunc(p.outdated, func(pod Pod) bool {
		return pod.StalledHash == p.Hash && noRoom(pod.Problem) && p.before(pod.Created.Add(timeout))
	})
}

// clearWayForLastKnownGood deletes the pods that are stuck, and spares those that may yet start.
func (p *planner) clearWayForLastKnownGood() {
	p.current = slices.DeleteFunc(p.current, func(pod Pod) bool {
		stuck := !pod.Ready && (pod.Problem != nil || !p.before(pod.UnreadySince.Add(p.Deadline)))
		if stuck {
			p.delete(WhyGaveWay, pod)
		}
		return stuck
	})
}

func noRoom(problem *Problem) bool { return problem != nil && problem.Reason == v1alpha1.ReasonNoRoom }

// starting says whether a current pod is not Ready.
func (p *planner) starting() bool { return len(p.current) > countReady(p.current) }

// clearWayForRollout deletes an unready outdated pod that leaves the rollout no room.
// One that was started because this very rollout stalled has until its deadline,
// or the two would alternate for ever.
func (p *planner) clearWayForRollout() {
	if len(p.outdated) == 0 {
		return
	}
	worst := p.outdated[len(p.outdated)-1]
	shutOut := p.room() < 1 && !p.starting() && p.obstacle(p.Hash) == nil && (p.needsReplica() || p.needsCandidate())
	if worst.Ready || !shutOut && !noRoom(p.Problem) || worst.StalledHash == p.Hash && p.before(worst.UnreadySince.Add(p.Deadline)) {
		return
	}
	p.outdated = p.keep(p.outdated, len(p.outdated)-1, WhyGaveWay)
	p.Problem = nil // the rollout gets another try first
}

func (p *planner) room() int {
	return p.Replicas + 1 - len(p.current) - len(p.outdated) - len(p.leaving) - len(p.checks)
}

func (p *planner) start(hash string) {
	if p.room() < 1 {
		return
	}
	p.Create = &Creation{Hash: hash, Stamp: Stamp{Content: p.content, Failures: p.failures[hash]}}
	if hash != p.Hash {
		p.Create.StalledHash = p.Hash
	}
}

// stillClearing says whether room is about to come free. A pod on a lost node, or
// one past its grace period, may stay Terminating for ever, and is not waited for.
func (p *planner) stillClearing() bool {
	return slices.ContainsFunc(p.Delete, func(d Deletion) bool { return !d.Lost }) ||
		slices.ContainsFunc(p.Pods, func(pod Pod) bool { return pod.Terminating() && !pod.Lost && p.before(pod.GoneBy) })
}

// obstacle returns what forbids creating a pod with this hash for now.
func (p *planner) obstacle(hash string) *Problem {
	if refusal, refused := p.Refusals[hash]; refused && footprint(p.Pods) >= refusal.Footprint && p.before(refusal.RetryAt) {
		return &refusal.Problem
	}
	return p.backingOff[hash]
}

// footprint counts the pods that a quota may be counting.
func footprint(pods []Pod) int {
	n := 0
	for i := range pods {
		if !pods[i].Finished {
			n++
		}
	}
	return n
}

const (
	firstBackOff = 5 * time.Second
	maxBackOff   = 5 * time.Minute
	// ProvenAfter is how long a pod must have lived for its end not to count as a failed start.
	ProvenAfter = 2 * maxBackOff
	// lastKnownGoodFailures is where the back-off of the last known good starts. Its pod may alternate
	// with a stuck pod in one place, and the count is lost each time.
	lastKnownGoodFailures = 5
)

// collect is the one back-off, and clears away a finished pod. The first of a run is replaced at once;
// each later one stays for a while, and keeps the next from starting.
func (p *planner) collect(pod Pod) {
	if (!pod.Check || p.Gated || p.TryTag) && (pod.Hash == p.Hash || pod.Hash == p.LastKnownGood) {
		failures := pod.Failures
		if pod.Hash != p.Hash && pod.StalledHash == p.Hash {
			failures = max(failures, lastKnownGoodFailures)
		}
		if p.Now.Sub(pod.Created) > ProvenAfter {
			failures = 0
		}
		if waits := failures - pod.Leeway; waits > 0 && p.before(pod.Created.Add(min(firstBackOff<<min(waits-1, 10), maxBackOff))) {
			p.backingOff[pod.Hash] = pod.Problem
			return
		}
		p.failures[pod.Hash] = max(p.failures[pod.Hash], failures+1)
	}
	if !pod.Gone {
		p.Collect = append(p.Collect, Deletion{Pod: pod, Why: WhyFinished})
	}
}
