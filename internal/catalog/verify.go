package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// Subscription is one that OLM would resolve from the source.
type Subscription struct {
	Namespace, Name string
	Channel
}

// Channel is one of a package's. With no name it is whichever is the default, and so stands for the package.
type Channel struct {
	Package string `json:"package"`
	Name    string `json:"channel,omitempty"`
}

func compareChannels(a, b Channel) int {
	return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Name, b.Name))
}

// Listing is what a catalog answers to a check.
type Listing struct {
	Empty bool
	// Has holds those that it has of the channels that it was asked about.
	Has map[Channel]bool
}

// CheckQuery asks a candidate and a serving pod, at their addresses, about some channels.
type CheckQuery struct {
	// Key changes whenever an earlier answer would not do.
	Key      string
	New, Old string
	Channels []Channel
}

// CheckAnswer answers the query that has its Key. Err is in our own words.
type CheckAnswer struct {
	Key      string
	New, Old Listing
	Err      error
}

// Rejection is content that did not pass the check.
type Rejection struct {
	Content
	Empty bool `json:"empty,omitempty"`
	// Dropped holds the first of the channels that Subscriptions use, and that only the old content has.
	Dropped []Channel `json:"dropped,omitempty"`
}

// maxDropped keeps the record small. Once these are out of use, another check finds the rest.
const maxDropped = 50

// passesCheck asks for the check until it has an answer, and records a rejection.
func (d *Desired) passesCheck(candidate *rollout.Pod) bool {
	if !d.verifies() || candidate.Digest != "" && candidate.Digest == d.s.Source.Requests.Accept {
		return true
	}
	query, answer := d.checkQuery(d.s.Pod(candidate.Name)), d.s.Checked
	if answer == nil || answer.Key != query.Key {
		d.Check = query
		return false
	}
	if answer.Err != nil || candidate.Digest == "" {
		why := fmt.Sprint("the check could not be made: ", cmp.Or(answer.Err, errNoDigest))
		d.Content.Warning = &ContentWarning{candidate.Digest, why}
		return true
	}
	dropped := slices.DeleteFunc(query.Channels, func(channel Channel) bool {
		return !answer.Old.Has[channel] || answer.New.Has[channel]
	})
	if empty := answer.New.Empty && !answer.Old.Empty; empty || len(dropped) > 0 {
		d.Content.Rejected = &Rejection{Content{d.Wanted.Pod.Image, candidate.Digest}, empty, dropped[:min(len(dropped), maxDropped)]}
		return false
	}
	return true
}

var errNoDigest = errors.New("the node reports no digest")

func (d *Desired) checkQuery(candidate *corev1.Pod) *CheckQuery {
	old := slices.MinFunc(d.s.servingPods(), byName)
	address := func(pod *corev1.Pod) string { return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(render.Port)) }
	query := &CheckQuery{New: address(candidate), Old: address(old)}
	for _, subscription := range d.s.Subscriptions {
		query.Channels = append(query.Channels, subscription.Channel)
	}
	slices.SortFunc(query.Channels, compareChannels)
	query.Channels = slices.Compact(query.Channels)
	// A pod that went away or restarted during the check must not count as one that cannot be asked.
	query.Key = names.Hash([]string{
		string(candidate.UID), readySince(candidate).String(), string(old.UID), readySince(old).String(), names.Hash(query.Channels),
	})
	return query
}

// reviewRejection lifts one whose grounds are gone, and has the tag tried again.
func (d *Desired) reviewRejection() {
	rejected := d.Content.Rejected
	switch {
	case rejected == nil:
	case rejected.Image != d.Wanted.Pod.Image || !rejected.valid() || rejected.Digest == d.Content.Digest:
		d.Content.Rejected = nil
	case !d.verifies(), rejected.Digest == d.s.Source.Requests.Accept,
		!rejected.Empty && d.s.SeesSubscriptions && len(d.s.subscribersOf(rejected)) == 0:
		d.Content.Rejected = nil
		d.callForPoll()
	}
}

func (s *Snapshot) subscribersOf(rejected *Rejection) []Subscription {
	return slices.DeleteFunc(slices.Clone(s.Subscriptions), func(subscription Subscription) bool {
		return !slices.Contains(rejected.Dropped, subscription.Channel)
	})
}

// rejection is the stall of a source whose new content is rejected, or nil. Other namespaces' Subscriptions are only counted.
func (d *Desired) rejection() *rollout.Problem {
	rejected, src := d.Content.Rejected, d.s.Source
	if rejected == nil {
		return nil
	}
	var channels, own, users []string
	others := 0
	for _, subscription := range d.s.subscribersOf(rejected) {
		if channels = append(channels, subscription.describe()); subscription.Namespace == src.Namespace {
			own = append(own, subscription.Name)
		} else {
			others++
		}
	}
	if len(own) > 0 {
		users = append(users, listSome(own))
	}
	if others > 0 {
		users = append(users, fmt.Sprintf("%d in other namespaces", others))
	}

	message := rejected.Digest + " is rejected"
	if rejected.Empty {
		message += " as an empty catalog"
	}
	if len(channels) > 0 {
		message += ": it lacks " + listSome(channels) + ". The Subscriptions that would break: " + strings.Join(users, ", and ")
	}
	return &rollout.Problem{
		Reason: v1alpha1.ReasonContentRejected,
		Message: message + ". Push a corrected catalog and run `catalogpod poll " + src.Name + " -n " + src.Namespace +
			"`, or let this one serve with `catalogpod accept`",
	}
}

func (c Channel) describe() string {
	if c.Name == "" {
		return "package " + text.Line(c.Package, 64)
	}
	return "channel " + text.Line(c.Name, 64) + " of package " + text.Line(c.Package, 64)
}

// listSome leaves room in a message for what follows.
func listSome(items []string) string {
	const most = 3
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	list := text.Line(strings.Join(items[:min(len(items), most)], ", "), 240)
	if len(items) > most {
		list += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return list
}
