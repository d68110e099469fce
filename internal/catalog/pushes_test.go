package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// Content is told apart by one hexadecimal digit. The decimal ones are good catalogs.
const crashes, dropsChannel, isEmpty = "c", "d", "e"

func digestFor(content string) string { return "sha256:" + strings.Repeat(content, 64) }

// pushes is a world with an image registry, kubelets that pull from it, and catalogs that answer a check.
type pushes struct {
	*world
	spec        string
	annotations map[string]string
	// tag is the content of the source's image, whatever that is. collected can no longer be pulled by its digest.
	tag, collected         string
	registryDown, noAnswer bool
	created                int
}

var subscribed = Subscription{Namespace: "demo", Name: "mine", Channel: Channel{"etcd", "stable"}}

// pushed is at rest, with content 1 and one Subscription.
func pushed(t *testing.T, spec, config string) *pushes {
	t.Helper()
	p := &pushes{world: newWorld(t, ModeAll, ""), spec: spec, annotations: map[string]string{}, tag: "1"}
	p.HasSlot, p.SeesSubscriptions, p.Subscriptions = true, true, []Subscription{subscribed}
	p.annotate(v1alpha1.AnnotationConfig, config)
	p.settle()
	p.expectServing("1", "RolledOut")
	return p
}

func (p *pushes) annotate(key, value string) {
	if p.annotations[key] = value; value == "" {
		delete(p.annotations, key)
	}
	p.editSpec(p.spec)
}

func (p *pushes) editSpec(spec string) {
	var pairs []string
	for key, value := range maps.All(p.annotations) {
		pairs = append(pairs, key, value)
	}
	p.spec = spec
	p.edit(spec, pairs...)
}

func (p *pushes) requestPoll() {
	p.annotate(v1alpha1.AnnotationPollRequestedAt, fmt.Sprint(p.Source.Generation))
}

// pushAndPoll moves the tag, and waits for all that a poll brings.
func (p *pushes) pushAndPoll(content string) {
	p.tag = content
	p.requestPoll()
	p.settle()
}

func (p *pushes) undoTo(content Content) {
	value, _ := json.Marshal(Desire(p.Snapshot).UndoTo(content)) //nolint:errchkjson // strings
	p.annotate(v1alpha1.AnnotationUndo, string(value))
}

func (p *pushes) evict() {
	for _, pod := range p.servingPods() {
		pod.DeletionTimestamp = &metav1.Time{Time: p.Now}
	}
}

// run is the kubelet's step for one pod. A crashing pod pulls again, as it does under Always.
func (p *pushes) run(pod *corev1.Pod) {
	content := p.tag
	_, pin, pinned := strings.Cut(pod.Spec.Containers[0].Image, "@sha256:")
	if pinned {
		content = pin[:1]
	}
	switch {
	case IsReady(pod):
	case p.registryDown || pinned && content == p.collected:
		pod.Spec.NodeName, pod.Status = "node", testutil.YAML[corev1.PodStatus](p.t, cannotPull)
	default:
		p.readyWith(content, pod)
		pod.Status.PodIP, pod.Status.Conditions[0].LastTransitionTime = content, metav1.NewTime(p.Now)
		if content == crashes {
			pod.Status.Conditions = nil
			pod.Status.ContainerStatuses[0].State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		}
	}
}

// answer is what goes on beside the workers. A pod's address is its content.
func (p *pushes) answer() {
	d := Desire(p.Snapshot)
	if d.Poll != nil && !p.Poll.NeedsPod {
		p.Poll.Answered(!p.registryDown && slices.Equal(slices.Compact(d.Poll.Running), []string{digestFor(p.tag)}), p.Now)
	}
	if d.Check == nil {
		return
	}
	list := func(address string) Listing {
		listing := Listing{Empty: address[:1] == isEmpty, Has: map[Channel]bool{}}
		for _, channel := range d.Check.Channels {
			listing.Has[channel] = !listing.Empty && (address[:1] != dropsChannel || channel.Name == "")
		}
		return listing
	}
	if p.Checked = (&CheckAnswer{Key: d.Check.Key, New: list(d.Check.New), Old: list(d.Check.Old)}); p.noAnswer {
		p.Checked.Err = errors.New("no answer")
	}
}

func (p *pushes) step() string {
	p.advance(2 * time.Second)
	p.Pods = slices.DeleteFunc(p.Pods, terminating)
	for _, pod := range p.Pods {
		p.run(pod)
	}
	p.answer()
	wrote := p.reconcile()
	p.created += strings.Count(wrote, "create pod")
	return wrote
}

// settle steps until nothing has been written for a while.
func (p *pushes) settle() {
	p.t.Helper()
	var writes []string
	for quiet := 0; quiet < 4; quiet++ {
		if wrote := p.step(); wrote != "" {
			writes, quiet = append(writes, wrote), 0
		}
		if len(writes) > 100 {
			p.t.Fatalf("it does not come to rest: %q", writes[80:])
		}
	}
}

// served lists the contents behind the Service, each once.
func (p *pushes) served() string {
	var contents []string
	for _, pod := range p.servingPods() {
		contents = append(contents, ShortDigest(catalogDigest(pod))[:1])
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(contents))), "")
}

func (p *pushes) history() (contents string) {
	for _, revision := range slices.Backward(p.Revisions()) {
		contents += ShortDigest(revision.Digest)[:1]
	}
	return contents
}

func (p *pushes) expectServing(content string, reason v1alpha1.Reason, words ...string) {
	p.t.Helper()
	report := Status(p.Snapshot, Desire(p.Snapshot), nil)
	message := report.readyMessage()
	if p.served() != content || report.Reason != reason ||
		slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(message, word) }) {
		p.t.Fatalf("%q serves, as %s: %s\nwant %q, as %s, with %q", p.served(), report.Reason, message, content, reason, words)
	}
}
