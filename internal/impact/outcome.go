package impact

import (
	"cmp"
	"errors"
	"slices"

	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// outcome says what OLM would do with a subject, whose installed bundle has this version.
func (r *resolver) outcome(subject v1alpha1.Subject, version string) v1alpha1.Outcome {
	if len(r.catalog.subscribed[subject.Package].channels) == 0 {
		return Missing(v1alpha1.Channel{Package: subject.Package})
	} else if subject.Name != "" && r.catalog.channelsOf(subject.Channel) == nil {
		return Missing(subject.Channel)
	}
	way := r.follow(subject, version)
	outcome := v1alpha1.Outcome{Type: v1alpha1.OutcomeCurrent}
	var requires []string
	for _, step := range way.steps {
		requires = append(requires, r.fitnessOf(step).elsewhere...)
	}
	if len(way.steps) > 0 {
		next := way.steps[0]
		outcome.Next = &v1alpha1.Step{CSV: shown(next.name), Version: next.label(), Channel: shown(next.channel)}
		r.work.spend(len(requires) * costOfRangeByte)
		outcome.Requires = text.Some(requires)
	}
	switch {
	case way.failure != nil:
		outcome.Type, outcome.Why = v1alpha1.OutcomeFails, sentence(way.failure.Error())
	case way.deadEnd != "":
		outcome.Type, outcome.Why = v1alpha1.OutcomeStranded, sentence(way.deadEnd)
	case len(way.steps) > 0:
		outcome.Type, outcome.Head = v1alpha1.OutcomeUpgrade, way.steps[len(way.steps)-1].label()
	}
	return outcome
}

// Missing returns the outcome under content that lacks a channel. A channel with no name means that the whole package is missing.
func Missing(lacking v1alpha1.Channel) v1alpha1.Outcome {
	what := "package " + shown(lacking.Package)
	if lacking.Name != "" {
		what = "channel " + shown(lacking.Name) + " of " + what
	}
	return v1alpha1.Outcome{Type: v1alpha1.OutcomeFails, Why: sentence("the catalog lacks " + what), Missing: what}
}

// way is the bundles that OLM would install, one after the other. It ends at a head, unless it has a failure or a dead end.
type way struct {
	steps   []*entry
	failure error
	deadEnd string
}

func (r *resolver) follow(subject v1alpha1.Subject, version string) way {
	var steps []*entry
	installed := &entry{name: subject.InstalledCSV, version: version}
	if subject.InstalledCSV == "" {
		first, err := r.firstInstall(subject)
		if err != nil {
			return way{failure: err}
		}
		steps, installed = append(steps, first), first
	}
	entries, err := r.reachable(subject.Channel)
	if err != nil {
		return way{steps: steps, failure: err}
	}
	for passed := map[string]bool{}; !passed[installed.name]; {
		passed[installed.name] = true
		chosen, err := r.choose(r.successors(installed, entries))
		if err != nil {
			return way{steps: steps, failure: err}
		}
		if chosen.next == nil || chosen.next.name == installed.name { // a skipRange may cover its own version
			return way{steps: steps, deadEnd: deadEnd(subject, installed, entries, chosen)}
		}
		steps, installed = append(steps, chosen.next), chosen.next
	}
	return way{steps: steps, deadEnd: "the upgrades go round in a circle, through " + installed.label()}
}

// firstInstall returns the bundle that OLM installs for a Subscription that has none yet.
func (r *resolver) firstInstall(subject v1alpha1.Subject) (*entry, error) {
	options, err := r.reachable(subject.Channel)
	if subject.StartingCSV != "" {
		options, err = r.startingEntries(subject)
	}
	if err != nil {
		return nil, err
	}
	chosen, err := r.choose(options)
	if err == nil && chosen.next == nil {
		err = errors.New(cmp.Or(chosen.obstacle, placeOf(subject)+" lacks the startingCSV "+shown(subject.StartingCSV)))
	}
	return chosen.next, err
}

// deadEnd says why OLM stays at the last bundle, or is empty if that bundle is a channel's head.
// In entries, each channel must begin with its head.
func deadEnd(subject v1alpha1.Subject, last *entry, entries []*entry, chosen choice) string {
	heads := slices.CompactFunc(slices.Clone(entries), func(a, b *entry) bool { return a.channel == b.channel })
	switch {
	case slices.ContainsFunc(heads, func(head *entry) bool { return head.name == last.name }):
		return ""
	case chosen.obstacle != "":
		return chosen.obstacle
	default:
		return "nothing in " + placeOf(subject) + " replaces or skips " + last.label() + "; its head is " + heads[0].label()
	}
}

// placeOf names where OLM looks for a subject's bundles.
func placeOf(subject v1alpha1.Subject) string {
	if subject.Name == "" {
		return "package " + shown(subject.Package)
	}
	return "channel " + shown(subject.Name)
}
