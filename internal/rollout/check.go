package rollout

import "slices"

// promoteCheck puts a Ready candidate behind the Service, unless it is a poll's and has the
// content that serves. If its content is new, the next plan finds every other pod outdated.
func (p *planner) promoteCheck() bool {
	for _, check := range p.checks {
		if check.Ready && !check.Held && p.wanted(&check) && (p.rollsOutByCandidate() || !p.foundNothingNew(&check)) {
			p.Promote, p.Serving = &check, true
			return true
		}
	}
	return false
}

func (p *planner) rollsOutByCandidate() bool { return (p.Gated || p.TryTag) && p.missing() > 0 }

// placeCandidate makes a candidate one of the rollout's pods, so that it stalls and gives way as they do.
func (p *planner) placeCandidate() {
	if at := slices.IndexFunc(p.checks, func(check Pod) bool { return p.wanted(&check) }); at >= 0 && p.rollsOutByCandidate() {
		candidate := p.checks[at]
		candidate.Ready = false
		p.current, p.checks = append(p.current, candidate), slices.Delete(p.checks, at, at+1)
	}
}

func (p *planner) hasCandidate() bool {
	return slices.ContainsFunc(p.current, func(pod Pod) bool { return pod.Check })
}

func (p *planner) needsCandidate() bool {
	return p.rollsOutByCandidate() && !p.hasCandidate() && (!p.AwaitPoll || p.CheckDue)
}

// needsReplica says whether the rollout lacks a pod that is no candidate.
func (p *planner) needsReplica() bool {
	return !p.Gated && (len(p.current) < p.Replicas || len(p.current) == p.Replicas && p.hasCandidate())
}

// settleChecks keeps a poll's candidate only while it may still find something and nothing else needs the spare.
func (p *planner) settleChecks() {
	p.checks = slices.DeleteFunc(p.keep(p.checks, 1, WhyReplaced), func(check Pod) bool {
		timeout := p.Deadline
		if check.Problem != nil {
			timeout = min(timeout, p.PollInterval) // a stuck pod must not cost the next poll
		}
		switch {
		case !p.wanted(&check):
			p.delete(WhyReplaced, check)
		case p.foundNothingNew(&check):
			p.delete(WhyUnchanged, check)
		case !p.Done:
			p.delete(WhyGaveWay, check)
		case !p.before(check.Created.Add(timeout)):
			p.delete(WhyCheckStuck, check)
		default:
			return false
		}
		return true
	})
}

func (p *planner) startCheck() {
	if p.CheckDue && p.PollInterval > 0 && len(p.checks) == 0 {
		p.Create = &Creation{Hash: p.Hash, Check: true}
	}
}

func (p *planner) wanted(check *Pod) bool {
	return p.PollInterval > 0 && check.Hash == p.Hash && !check.Leaving
}

func (p *planner) foundNothingNew(check *Pod) bool {
	serving := p.current[:countReady(p.current)]
	return check.Digest != "" && len(serving) > 0 &&
		!slices.ContainsFunc(serving, func(pod Pod) bool { return pod.Digest != check.Digest })
}
