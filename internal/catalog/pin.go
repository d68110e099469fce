package catalog

import (
	"cmp"
	"slices"
	"time"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// pin returns what a new pod of a template runs in place of its own image, or nothing.
func (d *Desired) pin(t *Template) Content {
	c, lastKnownGood := &d.Content, t != d.Wanted || d.paused != nil
	var content Content
	switch {
	case t.Pod.Image == "":
	case slices.Contains(c.DigestFailed, t.Hash) && !d.s.Serving() && (lastKnownGood || t.recreates()):
		// Nothing serves, and there is no room for a candidate.
	case !lastKnownGood && d.undo != nil:
		content = d.undo.to
	case cmp.Or(c.InPlaceOf, c.Image) != t.Pod.Image:
		// The content is another image's, and no undo has put it in this one's place.
	case lastKnownGood, d.keepsContent():
		content = c.Content
	}
	if content.Reference() == t.Pod.Image {
		return Content{}
	}
	return content
}

// keepsContent says whether a pod of the wanted settings must run the digest that serves.
func (d *Desired) keepsContent() bool {
	c, wanted := &d.Content, d.Wanted
	ours := d.anyPod((*rollout.Pod).Serving)
	switch {
	case !isTag(wanted.Pod.Image):
		return false
	case d.servesWanted():
		return true
	case d.imageEdited():
		return false
	case d.record == nil, !ours && slices.ContainsFunc(d.s.OLMPods, d.canStandBy): // it takes over from OLM's pod
		return true
	case d.s.Source.Requests.Paused, c.Rejected != nil, c.TagFailed == wanted.Hash:
		return true
	case wanted.MinReady > 0 && !d.changesHash() && d.candidate() != nil: // the tag is still on trial
		return true
	default:
		return wanted.ContentPolicy != v1alpha1.ContentLatest && !d.restarted()
	}
}

func (d *Desired) imageEdited() bool {
	if d.record == nil {
		return d.Content.Image != d.Wanted.Pod.Image
	}
	return d.record.Image != d.Wanted.Pod.Image
}

func (d *Desired) restarted() bool {
	return d.record != nil && d.record.RestartedAt != d.Wanted.Pod.RestartedAt
}

func (d *Desired) changesHash() bool {
	return d.lastKnownGood == nil || d.lastKnownGood.Hash != d.Wanted.Hash
}

// noteFailures remembers which of the tag and the digest has failed, so that the next pod tries the other.
// It goes by hash, since the settings may be to blame.
func (d *Desired) noteFailures() {
	c := &d.Content
	if d.Wanted != nil && d.Wanted.Hash != c.TagFailed || d.s.Poll.Failure != nil && *d.s.Poll.Failure == "" {
		c.TagFailed = ""
	}
	for _, pod := range d.pods {
		t := d.templateOf(pod.Hash)
		switch {
		case t == nil || !isTag(t.Pod.Image) || !pod.Live() || !failsToRun(&pod) || c.Digest == "":
		case pod.Pin != "":
			if pod.Problem.Reason != v1alpha1.ReasonOOMKilled && !slices.Contains(c.DigestFailed, pod.Hash) {
				c.DigestFailed = append(c.DigestFailed, pod.Hash)
			}
		case t == d.Wanted && !d.imageEdited() && (pod.Digest != c.Digest || failsToPull(&pod)):
			c.TagFailed = pod.Hash
		}
	}
	c.DigestFailed = slices.DeleteFunc(c.DigestFailed, func(hash string) bool {
		t := d.templateOf(hash)
		return t == nil || d.hasAllReplicas(t) || d.anyPod(func(pod *rollout.Pod) bool {
			tagCrashes := pod.Hash == hash && pod.Live() && !pod.Check && pod.Pin == "" && failsToRun(pod) && !failsToPull(pod)
			return tagCrashes && !d.before(pod.Created.Add(digestRetryDelay))
		})
	})
}

// digestRetryDelay is how long a tag may crash, where there is room for only one of the two, before the digest has another try.
const digestRetryDelay = 2 * time.Minute

func (d *Desired) hasAllReplicas(t *Template) bool {
	ready, undone := 0, d.undoTarget().Digest
	for _, pod := range d.pods {
		wanted := pod.Digest == d.Content.Digest && (undone == "" || pod.Digest == undone)
		ready += count(pod.Serving() && !pod.Leaving && pod.Hash == t.Hash && wanted)
	}
	return ready >= t.Replicas
}

func failsToPull(pod *rollout.Pod) bool {
	return pod.Problem != nil && pod.Problem.Reason == v1alpha1.ReasonImagePullBackOff
}

// failsToRun is true of a problem that another image might not have.
func failsToRun(pod *rollout.Pod) bool {
	return pod.Problem != nil && slices.Contains([]v1alpha1.Reason{
		v1alpha1.ReasonImagePullBackOff, v1alpha1.ReasonCrashLoopBackOff, v1alpha1.ReasonContainerError, v1alpha1.ReasonOOMKilled,
	}, pod.Problem.Reason)
}

// replaceMisdirected has the planner replace a pod that is not Ready, and was not given what a new one would be.
// That covers a container that has restarted, and pulled a tag that has moved.
func (d *Desired) replaceMisdirected() {
	for i := range d.pods {
		pod := &d.pods[i]
		t := d.templateOf(pod.Hash)
		if t == nil || pod.Ready || pod.Check && (!d.gated || t != d.Wanted) {
			continue
		}
		pin := d.pinOfNew(t, pod.Check).Digest
		if failsToRun(pod) && pod.Pin != pin || pin != "" && pod.Digest != "" && pod.Digest != pin {
			pod.Hampered = true
		}
	}
}

// pinOfNew is pin, but a candidate runs the tag unless it is only there to show that the settings work.
func (d *Desired) pinOfNew(t *Template, candidate bool) Content {
	if candidate && (!d.gated || d.tryTag) {
		return Content{}
	}
	return d.pin(t)
}

// ContentChange says how the pods that are to start would change the content, or returns "" if they would not.
func (d *Desired) ContentChange() string {
	c, pin, checked := &d.Content, d.pin(d.Wanted), ""
	if d.verifies() && !d.Wanted.recreates() {
		checked = ", if that passes the check"
	}
	switch image := d.Wanted.Pod.Image; {
	case c.Digest == "" || pin.Digest == c.Digest:
		return ""
	case pin.Digest != "":
		return "would change from " + c.Digest + " to " + pin.Digest
	case image == "":
		return "would change from " + c.Digest + " to that of ConfigMap " + d.Wanted.Pod.ConfigMap
	case image != c.Image:
		return "would change from " + c.Digest + " to that of " + image + checked
	case isTag(image):
		return "would change from " + c.Digest + " if the tag has moved" + checked
	default:
		return ""
	}
}
