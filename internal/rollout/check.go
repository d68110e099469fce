package rollout

import "slices"

// promoteCheck puts a Ready check pod behind the Service, unless its image is
// known to be the one that serves. The next plan finds every other pod outdated.
func (p *planner) promoteCheck() bool {
	for _, check := range p.checks {
		if check.Ready && p.wanted(&check) && !p.foundNothingNew(&check) {
			p.Promote, p.Serving = &check, true
			return true
		}
	}
	return false
}

// settleChecks keeps a check pod only while it may still find something and nothing else needs the spare.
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
	return check.Image != "" && len(serving) > 0 &&
		!slices.ContainsFunc(serving, func(pod Pod) bool { return pod.Image != check.Image })
}
