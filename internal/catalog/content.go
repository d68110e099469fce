package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/text"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// annotationContent is on the Service, and holds a ContentState as JSON.
const annotationContent = v1alpha1.KeyPrefix + "content"

// Content is an image, and the digest that it had.
type Content struct {
	Image  string `json:"image,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// Reference names the content to a node.
func (c Content) Reference() string {
	if !isTag(c.Image) {
		return c.Image
	}
	return c.Image + "@" + c.Digest
}

// valid is for what a tenant may have edited. It allows no more than a source could ask for.
func (c Content) valid() bool {
	return isImage(c.Image) && isDigest(c.Digest)
}

func isImage(image string) bool {
	return image != "" && text.Line(image, MaxMessage) == image && !strings.ContainsAny(image, " {}")
}

func isTag(image string) bool { return image != "" && !strings.Contains(image, "@") }

// ContentState is what must be known of a source's content, and cannot be read from its pods.
type ContentState struct {
	// Content is what serves, or last did. Architecture is that of the node that reported its digest.
	Content
	Architecture string `json:"architecture,omitempty"`
	// InPlaceOf is the source's image, while an undo has put another in its place.
	InPlaceOf string `json:"inPlaceOf,omitempty"`
	// Admitted is the digest of the last candidate that was let in.
	Admitted string `json:"admitted,omitempty"`
	// Warning is about how a digest came to serve.
	Warning *ContentWarning `json:"warning,omitempty"`

	// TagFailed is the hash whose pod could not pull or run the tag, and DigestFailed those whose pods could not the digest.
	TagFailed    string     `json:"tagFailed,omitempty"`
	DigestFailed []string   `json:"digestFailed,omitempty"`
	Rejected     *Rejection `json:"rejected,omitempty"`

	// Undo and PollRequest are hashes of those annotations as they were last seen: we cannot remove one that has had its effect.
	Undo        string `json:"undo,omitempty"`
	UndoEnded   bool   `json:"undoEnded,omitempty"`
	PollRequest string `json:"pollRequest,omitempty"`
	// PollDue is when a poll was called for that is yet to be tried. Superseded is the candidate that there was at the time.
	PollDue    string    `json:"pollDue,omitempty"`
	Superseded types.UID `json:"superseded,omitempty"`

	LostNode *LostNode `json:"lostNode,omitempty"`
	// Flags are those that the last known good settings ran with.
	Flags     *render.Options `json:"flags,omitempty"`
	EarlyEnds []EarlyEnd      `json:"earlyEnds,omitempty"`
}

// ContentWarning is shown for as long as its digest serves.
type ContentWarning struct {
	Digest  string `json:"digest"`
	Message string `json:"message"`
}

// String is the annotation's value.
func (c *ContentState) String() string {
	encoded, _ := json.Marshal(c) //nolint:errchkjson // strings and times
	if string(encoded) == "{}" {
		return ""
	}
	return string(encoded)
}

// StoredContent returns the state as the Service has it. Failing that, the newest revision says what served.
func (s *Snapshot) StoredContent() ContentState {
	var state ContentState
	stored := cmp.Or(s.serviceAnnotation(annotationContent), s.Content)
	if json.Unmarshal([]byte(stored), &state) == nil && (state.valid() || state.Digest == "") {
		return state
	}
	if revisions := s.Revisions(); len(revisions) > 0 {
		return ContentState{Content: revisions[0].Content}
	}
	return ContentState{}
}

// decideContent says what new pods run and what becomes of candidates, and leaves in d.Content what the Service is to record.
func (d *Desired) decideContent() {
	d.followServingPods()
	d.noteFailures()
	d.noteLostNode()
	if d.Wanted != nil && d.Wanted.Pod.Image != "" {
		d.readRequests()
		d.reviewRejection()
		d.chooseCandidate()
		d.assessCandidates()
	} else if d.Wanted != nil {
		d.Content.Rejected, d.Content.PollDue = nil, ""
	}
	d.replaceMisdirected()
}

// followServingPods takes the content from the pod that has brought the newest, or before we have served from OLM's.
func (d *Desired) followServingPods() {
	c := &d.Content
	before := c.Content
	if d.leader = d.findLeader(); d.leader != nil {
		c.Content = Content{Image: cmp.Or(d.leader.Image, before.Image), Digest: d.leader.Digest}
		if t := d.templateOf(d.leader.Hash); t != nil && t.Pod.Image != c.Image {
			c.InPlaceOf = t.Pod.Image
		} else {
			c.InPlaceOf = ""
		}
		if c.Digest != before.Digest {
			c.Architecture, c.DigestFailed, c.Admitted = d.s.architectureOf(d.s.Pod(d.leader.Name)), nil, ""
		}
	} else if pod := d.s.olmServingPod(); pod != nil && d.Record == "" && d.Wanted != nil {
		c.Content = Content{Image: catalogImage(pod), Digest: catalogDigest(pod)}
		if path.Base(c.Image) == path.Base(d.Wanted.Pod.Image) { // admission may have put a mirror's name in front
			c.Image = d.Wanted.Pod.Image
		}
	}
	if !c.valid() {
		c.Content, c.Architecture = Content{}, ""
	}
	if d.leader == nil || before.Digest == "" || c.Digest == "" || c.Digest == before.Digest {
		return
	}

	d.NeedsList = true // a stale cache must not take the content back
	d.NewContent = &Event{corev1.EventTypeNormal, eventNewContent,
		fmt.Sprintf("pod %s serves %s in place of %s (%s)", d.leader.Name, c.Digest, before.Digest, causeOf(d.leader))}
	if c.Warning != nil && c.Warning.Digest != c.Digest {
		c.Warning = nil
	}
	if d.leader.Cause == causeFallback {
		c.Warning = cmp.Or(c.Warning, &ContentWarning{c.Digest, before.Digest + " could not be pulled or run"})
	}
}

// findLeader returns the serving pod whose content the others are to have, or nil.
func (d *Desired) findLeader() *rollout.Pod {
	pods := slices.DeleteFunc(slices.Clone(d.pods), func(pod rollout.Pod) bool {
		onItsWayOut := d.templateOf(pod.Hash) == nil || d.drifted(&pod)
		return !pod.Serving() || onItsWayOut && d.Content.Digest != ""
	})
	if len(pods) == 0 {
		return nil
	}
	undone := d.undoTarget().Digest
	rank := func(pod rollout.Pod) []int {
		age := pod.Content
		if pod.Cause == causePoll || pod.Cause == causeRequest || pod.Cause == causeFallback {
			age = pod.Number
		}
		return []int{
			count(d.Wanted != nil && pod.Hash == d.Wanted.Hash), count(undone != "" && pod.Digest == undone),
			count(d.Wanted != nil && pod.Image == d.Wanted.Pod.Image && !isTag(pod.Image)),
			age, count(pod.Digest == d.Content.Digest), -pod.Number,
		}
	}
	return new(slices.MaxFunc(pods, func(a, b rollout.Pod) int { return slices.Compare(rank(a), rank(b)) }))
}

// drifted is true of a pod whose container has restarted and pulled a moved tag, where that may bring no new content.
func (d *Desired) drifted(pod *rollout.Pod) bool {
	c := &d.Content
	guarded := d.Wanted == nil || d.Wanted.ContentPolicy != v1alpha1.ContentLatest || d.s.Source.Requests.Paused
	return guarded && pod.Pin == "" && isTag(pod.Image) && pod.Digest != c.Digest && pod.Digest != c.Admitted &&
		d.lastKnownGood != nil && pod.Hash == d.lastKnownGood.Hash && !slices.Contains(c.DigestFailed, pod.Hash)
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func (s *Snapshot) olmServingPod() *corev1.Pod {
	if pods := slices.DeleteFunc(slices.Clone(s.OLMPods), func(pod *corev1.Pod) bool { return !ServesForOLM(pod) }); len(pods) > 0 {
		return slices.MinFunc(pods, byName)
	}
	return nil
}

func (s *Snapshot) architectureOf(pod *corev1.Pod) string {
	if node := s.Nodes[pod.Spec.NodeName]; node != nil {
		return node.Labels[corev1.LabelArchStable]
	}
	return ""
}

// servesMixed is true of pods that an earlier release started with different digests. An upgrade replaces neither.
func (d *Desired) servesMixed() bool {
	return d.undo == nil && d.leader != nil && d.anyPod(func(pod *rollout.Pod) bool {
		return pod.Serving() && pod.Cause == "" && pod.Hash == d.leader.Hash && pod.Content == d.leader.Content &&
			pod.Digest != d.Content.Digest
	})
}

func (d *Desired) contentWarnings() []string {
	c, poll := &d.Content, "`catalogpod poll "+d.s.Source.Name+" -n "+d.s.Source.Namespace+"`"
	pinned := d.anyPod(func(pod *rollout.Pod) bool { return pod.Serving() && pod.Pin != "" })
	var warnings []string
	add := func(holds bool, warning string) {
		if holds {
			warnings = append(warnings, warning)
		}
	}
	if d.undo != nil {
		add(true, "an undo has it serve "+d.undo.to.Reference()+
			", until the image is edited or the tag moves on from "+d.undo.from.Digest)
	} else if d.Plan.Settled() && c.Digest != "" {
		add(c.Image != d.Wanted.Pod.Image, "it still serves "+c.Reference()+" from an undo: run "+poll)
	}
	if c.Warning != nil && c.Warning.Digest == c.Digest {
		add(true, c.Digest+" serves because "+text.Line(c.Warning.Message, maxQuote))
	}
	add(d.s.Source.Requests.Paused, "changes of content are paused")
	add(c.TagFailed != "" && pinned && d.s.Source.PollInterval == 0,
		"the tag could not be pulled or run, so pods run "+c.Digest+": to try it again, run "+poll)
	add(d.servesMixed(), "its pods report different digests: to give them the same one, run "+poll)
	add(d.verifies() && d.s.Config.Can.Subscriptions && !d.s.Config.Can.ReadSubscriptions,
		"the controller may not list and watch Subscriptions, so the check rejects only an empty catalog")
	add(c.LostNode != nil && d.s.Source.HasRegistryPoll, c.LostNode.warning(d.s.Config.GlobalNamespace))
	return warnings
}
