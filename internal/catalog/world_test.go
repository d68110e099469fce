package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// The specs and annotations of the source demo/cat that tests have in common.
const adoptedSpec = "image: null, address: 'cat.demo.svc:50051'"

var adoptedImage = []string{v1alpha1.AnnotationImage, "registry.test/catalog:v1"}

// world is a snapshot that a test moves through time. It takes each write as a willing API server would.
type world struct {
	*Snapshot
	t    *testing.T
	uids int
	// refusal is what a dry run gets. neighbours are others' pods, on the one node.
	refusal    error
	neighbours []corev1.Pod
	// announced holds the messages of the NewContent events.
	announced []string
}

func newWorld(t *testing.T, mode Mode, spec string, annotations ...string) *world {
	t.Helper()
	config, object := DefaultConfig(), testutil.Object(t, spec, annotations...)
	config.Mode, object.Generation, object.CreationTimestamp = mode, 1, metav1.NewTime(noon)
	w := &world{Snapshot: NewSnapshot(object, &config, noon), t: t}
	w.Nodes = map[string]*corev1.Node{"node": new(testutil.YAML[corev1.Node](t,
		"metadata: {name: node, labels: {kubernetes.io/os: linux}}, status: {allocatable: {cpu: 1, memory: 1Gi, pods: 10}}"))}
	return w
}

// serving is a world in which our pod has rolled out.
func serving(t *testing.T, mode Mode, spec string, annotations ...string) *world {
	t.Helper()
	w := newWorld(t, mode, spec, annotations...)
	for w.reconcile() != "" {
		w.ready(w.Pods...)
	}
	return w
}

// edit replaces the source's spec and annotations.
func (w *world) edit(spec string, annotations ...string) {
	object := testutil.Object(w.t, spec, annotations...)
	object.Generation, object.CreationTimestamp = w.Source.Generation+1, w.Source.CreationTimestamp
	w.Source, w.Invalid = source.Decode(object)
}

func (w *world) advance(d time.Duration) { w.Now = w.Now.Add(d) }

func (w *world) create(object Object) {
	if pod, isPod := object.(*corev1.Pod); isPod {
		w.admit(pod)
	}
	w.uids++
	object.SetUID(types.UID(fmt.Sprint("uid-", w.uids)))
	object.SetCreationTimestamp(metav1.NewTime(w.Now))
	w.Put(object)
}

func (w *world) admit(pod *corev1.Pod) {
	if class := w.Classes.Find(pod.Spec.PriorityClassName); class != nil {
		pod.Spec.Priority = &class.Value
	}
}

func (w *world) dryRun(query *DryRunQuery) {
	w.admit(query.Pod)
	answer, nodes := query.Answer(query.Pod, w.refusal, w.Now)
	if answer.OverQuota() {
		var own []corev1.Pod
		for _, pod := range w.Pods {
			own = append(own, *pod)
		}
		answer.SeeOwnPods(own)
	}
	for _, name := range nodes {
		neighbours := slices.Clone(w.neighbours)
		for _, pod := range slices.Concat(w.Pods, w.OLMPods) {
			if pod.Spec.NodeName == name {
				neighbours = append(neighbours, *pod)
			}
		}
		answer.See(w.Source, query.Pod, w.Nodes[name], neighbours)
	}
	w.DryRun = answer
}

func (w *world) ready(pods ...*corev1.Pod) {
	for _, pod := range pods {
		pod.Spec.NodeName, pod.Status = "node", testutil.YAML[corev1.PodStatus](w.t, ready)
	}
}

// olmPod starts a pod of OLM's, and makes OLM's Service if there is none.
func (w *world) olmPod() *corev1.Pod {
	if w.Service() == nil {
		w.create(w.service(serviceState{BesideOLM: true}).New(w.Source, "cat"))
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: "olms", Labels: olmSelector(w.Source), OwnerReferences: []metav1.OwnerReference{render.Owner(w.Source)},
	}}
	pod.Spec.Containers = []corev1.Container{{Name: render.ServerContainer, Image: w.Source.Content.Image}}
	w.create(pod)
	return pod
}

// reconcile makes the writes that Desire asks for, stores the status, and tells what it wrote.
func (w *world) reconcile() string {
	w.t.Helper()
	d := Desire(w.Snapshot)
	if d.DryRun != nil {
		w.dryRun(d.DryRun)
		d = Desire(w.Snapshot)
	}
	var wrote []string
	for _, resource := range d.Ensure {
		if current := w.Owned(resource); current != nil {
			w.Put(resource.Mutated(current))
			wrote = append(wrote, "patch "+resource.Kind())
		} else {
			w.create(resource.New(w.Source, resource.Name))
			wrote = append(wrote, "create "+resource.Kind())
		}
	}
	for _, relabel := range d.Relabel {
		relabel.Pod.Labels, wrote = relabel.Labels, append(wrote, "relabel")
	}
	if promoted := d.Plan.Promote; promoted != nil {
		pod := w.Pod(promoted.Name)
		pod.Labels, wrote, d.Plan = d.PodLabels(pod, false), append(wrote, "promote"), rollout.Plan{}
	}
	for _, deletion := range slices.Concat(d.Plan.Delete, d.Plan.Collect) {
		d.Delete = append(d.Delete, w.Pod(deletion.Name))
	}
	for _, object := range d.Delete {
		wrote = append(wrote, "delete "+w.delete(object, d))
	}
	if creation := d.Plan.Create; creation != nil {
		creation.Number = w.uids + 1
		if d.Plan.Polls() {
			creation.Content = creation.Number
		}
		if w.create(d.NewPod(*creation)); creation.Check {
			d.TriedCandidate()
		}
		wrote = append(wrote, "create pod")
	}
	if d.PollBegins {
		w.Poll.Begin(w.Now)
	}
	remaining := Desire(w.Snapshot)
	if d.NewContent != nil && remaining.NewContent == nil {
		w.announced = append(w.announced, d.NewContent.Message)
	}
	memory := remaining.Memory()
	w.report(nil)
	memory.Poll.At, memory.Poll.Failure = w.Poll.At, w.Poll.Failure
	w.Memory, w.DeletedByUs = memory, nil
	return strings.Join(wrote, ", ")
}

func (w *world) delete(object Object, d *Desired) string {
	pod, isPod := object.(*corev1.Pod)
	if !isPod {
		w.Objects = slices.DeleteFunc(w.Objects, func(o Object) bool { return o == object })
		return fmt.Sprintf("%T", object)[len("*v1."):]
	}
	w.DeletedByUs = append(w.DeletedByUs, pod.UID)
	if !d.NeedsList {
		w.t.Errorf("pod %s is deleted on a cache's word", pod.Name)
	}
	if pod.DeletionTimestamp = new(metav1.NewTime(w.Now.Add(30 * time.Second))); MadeByOLM(pod) {
		return "OLM's pod"
	}
	return "pod"
}

// report stores the status, checks it against the rules, and returns its reason and whether the source serves.
func (w *world) report(failure *Failure) string {
	w.t.Helper()
	report := Status(w.Snapshot, Desire(w.Snapshot), failure)
	if report == nil {
		return "unchanged"
	}
	if fields := report.Fields(w.Snapshot); fields != nil {
		w.Stored, w.Poll.At, w.Poll.Failure = fields, time.Time{}, nil
	}
	if broken := testutil.CheckStatus(w.Source.Generation, w.Stored); len(broken) > 0 {
		w.t.Errorf("the status breaks the rules: %q", broken)
	}
	if report.Reason == "" {
		return "none"
	}
	return fmt.Sprint(report.Reason, " serving=", report.Serving)
}

// expect reconciles once.
func (w *world) expect(writes, status string) {
	w.t.Helper()
	if got := w.reconcile(); got != writes {
		w.t.Fatalf("wrote %q, want %q", got, writes)
	}
	if got := w.report(nil); got != status {
		w.t.Fatalf("got the status %q, want %q", got, status)
	}
}

// expectWake checks the timer, and lets its time pass but for a moment.
func (w *world) expectWake(in time.Duration) {
	w.t.Helper()
	if got := Desire(w.Snapshot).WakeAt; !got.Equal(w.Now.Add(in)) {
		w.t.Fatalf("wakes in %s, want %s", got.Sub(w.Now), in)
	}
	w.advance(in - time.Millisecond)
}

func (w *world) newPod(creation rollout.Creation) *corev1.Pod {
	d := Desire(w.Snapshot)
	creation.Hash = d.Wanted.Hash
	return d.NewPod(creation)
}
