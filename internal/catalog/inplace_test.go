package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

const polledSpec = "updateStrategy: {registryPoll: {interval: 10m}}"

// readyWith makes pods Ready, with content that is told apart by one hexadecimal digit.
func (w *world) readyWith(content string, pods ...*corev1.Pod) {
	w.ready(pods...)
	for _, pod := range pods {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: render.ServerContainer, ImageID: "registry.test/catalog@sha256:" + strings.Repeat(content, 64)},
		}
	}
}

func (w *world) optIn(in bool) {
	if w.Policies = nil; in {
		w.Policies = []v1alpha1.CatalogPodPolicy{testutil.Policy(w.t, "in-place", "defaults: {inPlace: true}")}
	}
}

func (w *world) recordService() {
	w.Stored.RegistryServiceStatus = &olm.RegistryServiceStatus{
		Protocol: "grpc", ServiceName: "cat", ServiceNamespace: "demo", Port: "50051",
	}
}

// servedByOLM has a policy that opts the source in, and nothing of ours yet.
func servedByOLM(t *testing.T, spec string, annotations ...string) *world {
	w := newWorld(t, ModeDelegated, spec, annotations...)
	w.readyWith("1", w.olmPod())
	w.create(olmServiceAccount(w.Source).New(w.Source, "cat"))
	w.recordService()
	w.optIn(true)
	w.HasSlot = true
	return w
}

// inPlace is at rest, with a second pod of OLM's idle.
func inPlace(t *testing.T, spec string, annotations ...string) *world {
	t.Helper()
	w := servedByOLM(t, spec, annotations...)
	w.expect("create NetworkPolicy, patch Service, create pod", "RollingOut serving=true")
	w.readyWith("1", w.Pods...)
	w.expect("create ControllerRevision, patch Service", "RollingOut serving=true")
	w.expectWake(3 * time.Second)
	w.expect("", "RollingOut serving=true")
	w.advance(time.Millisecond)
	w.expect("delete OLM's pod", "RolledOut serving=true")
	w.OLMPods = nil
	w.readyWith("1", w.olmPod())
	w.expect("", "RolledOut serving=true")
	return w
}

func TestWhoIsServedInPlace(t *testing.T) {
	const on, off, invalid = "defaults: {inPlace: true}", "defaults: {inPlace: false}", "defaults: {progressDeadline: soon"
	const configMap, address = "sourceType: configmap, image: null, configMap: bundles", "image: null, address: 'elsewhere:50051'"
	for name, c := range map[string]struct {
		mode         Mode
		spec, config string
		policies     []string
		was          bool
		want         Role
	}{
		"nothing asks":                         {want: RoleNone},
		"a policy":                             {policies: []string{on}, want: RoleInPlace},
		"the annotation":                       {config: "inPlace: true", want: RoleInPlace},
		"the annotation, against a policy":     {config: "inPlace: false", policies: []string{on}, want: RoleNone},
		"a later policy":                       {policies: []string{on, off}, want: RoleNone},
		"a later policy that is silent":        {policies: []string{on, "defaults: {replicas: 2}"}, want: RoleInPlace},
		"under all":                            {mode: ModeAll, config: "inPlace: true", want: RoleServe},
		"a ConfigMap source under a policy":    {spec: configMap, policies: []string{on}, want: RoleNone},
		"a ConfigMap source that asks":         {spec: configMap, config: "inPlace: true", want: RoleDeclined},
		"an address that asks":                 {spec: address, config: "inPlace: true", want: RoleDeclined},
		"an invalid annotation takes nothing":  {config: "{inPlace: true, replicas: 9}", want: RoleNone},
		"an invalid policy takes nothing":      {policies: []string{invalid + ", inPlace: true}"}, want: RoleNone},
		"the policy is deleted":                {was: true, want: RoleHandBack},
		"the annotation opts out":              {was: true, config: "inPlace: false", policies: []string{on}, want: RoleHandBack},
		"a misspelt annotation gives nothing":  {was: true, config: "inPlaec: true", want: RoleInPlace},
		"an unreadable annotation, the same":   {was: true, config: "inPlace: [", want: RoleInPlace},
		"an invalid policy gives nothing back": {was: true, policies: []string{invalid + "}"}, want: RoleInPlace},
	} {
		w := newWorld(t, ModeDelegated, "")
		if c.was {
			w = inPlace(t, "")
		}
		if c.mode != "" {
			w.Config.Mode = c.mode
		}
		w.edit(c.spec, v1alpha1.AnnotationConfig, c.config)
		w.Policies = nil
		for i, spec := range c.policies {
			w.Policies = append(w.Policies, testutil.Policy(t, fmt.Sprint("policy-", i), spec))
		}
		if got := w.Role(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestNothingStartsInPlaceUntilOLMHasRecordedItsService(t *testing.T) {
	w := servedByOLM(t, "")
	w.Stored.RegistryServiceStatus = nil
	w.expect("", "RollingOut serving=true")
	w.recordService()
	w.expect("create NetworkPolicy, patch Service, create pod", "RollingOut serving=true")
	if _, has := w.Pods[0].Labels[v1alpha1.LabelOLMSource]; has {
		t.Error("OLM would delete a pod that has its label")
	}
}

func TestAnOLMThatIsTooOldIsLeftAlone(t *testing.T) {
	w := servedByOLM(t, "")
	w.Service().Labels[labelOLMServiceHash] = "6b8d7f5c49"
	w.expect("", "OLMTooOld serving=true")
	w.optIn(false)
	w.expect("", "none")
}

func TestOLMsPodStandsByOnlyWithTheSameContent(t *testing.T) {
	for content, want := range map[string]string{"1": "RollingOut serving=true", "2": "RollingOut serving=false"} {
		w := inPlace(t, "")
		w.readyWith(content, w.OLMPods...)
		w.Pods = nil
		w.reconcile()
		if got := w.report(nil); got != want {
			t.Errorf("content %s: got %q, want %q", content, got, want)
		}
		w.readyWith("1", w.Pods...)
		if w.reconcile(); !w.selectsOurs() {
			t.Errorf("content %s: the Service stays with OLM's pod", content)
		}
	}
}

func TestOLMsPodIsDeletedOnceAfterAChangeOfContent(t *testing.T) {
	w := inPlace(t, "")
	w.edit("", v1alpha1.AnnotationRestartedAt, "now")
	w.expect("create pod", "RollingOut serving=true")
	w.readyWith("2", w.Pods[1])
	w.expect("create ControllerRevision, patch Service, delete pod", "RolledOut serving=true")
	w.expect("delete OLM's pod", "RolledOut serving=true")

	w.OLMPods = nil
	w.readyWith("1", w.olmPod()) // from a node's cache
	w.expect("", "RolledOut serving=true")
}

func TestOLMsPodIsNeverDeletedForRoom(t *testing.T) {
	w := servedByOLM(t, "", v1alpha1.AnnotationConfig, "strategy: Recreate")
	w.reconcile()
	w.Pods[0].Status = testutil.YAML[corev1.PodStatus](t,
		"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: 1 Insufficient memory}]")
	w.advance(time.Minute)
	w.expect("", "Unschedulable serving=true")
	if message := Status(w.Snapshot, Desire(w.Snapshot), nil).Message; !strings.Contains(message, "catalogpod adopt") {
		t.Errorf("no advice in %q", message)
	}
}

func TestThePollTimeIsWrittenBeforeOLMWouldPoll(t *testing.T) {
	for name, config := range map[string]string{"at rest": "", "stalled": "replicas: 9"} {
		w := inPlace(t, polledSpec)
		w.edit(polledSpec, v1alpha1.AnnotationConfig, config)
		w.Now = noon.Add(8*time.Minute - time.Second)
		for range 10 {
			before := w.lastPoll()
			w.expectWake(before.Add(8 * time.Minute).Sub(w.Now))
			w.advance(time.Millisecond)
			if wrote := w.reconcile(); wrote != "" || w.Stored.LatestImageRegistryPoll.Sub(before) != 8*time.Minute {
				t.Fatalf("%s: wrote %q and the time %s, after %s", name, wrote, w.Stored.LatestImageRegistryPoll, before)
			}
			if polls := Desire(w.Snapshot).Poll != nil; polls != (config == "") {
				t.Fatalf("%s: polls is %t", name, polls)
			}
			w.Poll.Answered(true, w.Now)
		}
	}
}

func TestAFightOverTheSelectorEndsAsContested(t *testing.T) {
	w := inPlace(t, "")
	revert := func() {
		w.advance(time.Second)
		w.Put(w.service(serviceState{Selector: olmSelector(w.Source)}).Mutated(w.Service()))
	}
	for range 2 * maxMoves { // rare ones are mended for ever
		revert()
		w.expect("patch Service", "RollingOut serving=true")
		w.advance(movesWindow)
	}
	w.advance(time.Second)
	for range maxMoves {
		revert()
		w.expect("patch Service", "RollingOut serving=true")
	}
	revert()
	w.expect("patch Service", "Contested serving=true") // our annotations go
	w.Memory = Memory{}
	w.advance(time.Hour)
	w.expect("", "Contested serving=true")
}

func TestHandingBackInPlace(t *testing.T) {
	for name, c := range map[string]struct {
		oursReady, olmsReady, overdue bool
		want                          HandBackStep
	}{
		"both are Ready":                    {true, true, false, HandBackMoveService},
		"only ours is":                      {true, false, false, HandBackAwaitPod},
		"only ours is, and time is up":      {true, false, true, HandBackMoveService},
		"neither is, so nothing is at risk": {false, false, false, HandBackMoveService},
	} {
		w := inPlace(t, "")
		w.optIn(false)
		if w.Config.Overdue = c.overdue; !c.oursReady {
			w.Pods[0].Status = corev1.PodStatus{}
		}
		if !c.olmsReady {
			w.OLMPods[0].Status = corev1.PodStatus{}
		}
		if got := Desire(w.Snapshot).HandBack; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhileOLMsPodIsRefusedTheStatusWarns(t *testing.T) {
	w := inPlace(t, "")
	warns := func() bool {
		return slices.ContainsFunc(Status(w.Snapshot, Desire(w.Snapshot), nil).Warnings, func(warning string) bool {
			return strings.Contains(warning, "If OLM restarts")
		})
	}
	if w.OLMPods = nil; warns() {
		t.Error("it warns between two of OLM's pods")
	}
	if w.Stored.Reason = olm.CatalogSourceRegistryServerError; !warns() {
		t.Error("it does not warn")
	}
}

func TestInPlaceEditsKeepTheRestOfTheAnnotation(t *testing.T) {
	for _, c := range []struct {
		before  string
		inPlace *bool
		want    string
	}{
		{"", new(true), "inPlace: true"},
		{"replicas: 2 # for drains\n", new(true), "replicas: 2 # for drains\ninPlace: true\n"},
		{"{inPlace: true, replicas: 2}", new(false), "{replicas: 2, inPlace: false}"},
		{"inPlace: true\nreplicas: 2", nil, "replicas: 2"},
		{"inPlace: true", nil, "removed"},
	} {
		edit, err := (*Edit)(nil).WithInPlace(testutil.Source(t, "", v1alpha1.AnnotationConfig, c.before), c.inPlace)
		if err != nil {
			t.Fatal(err)
		}
		got := "removed"
		if text := edit.Annotations[v1alpha1.AnnotationConfig]; text != nil {
			got = *text
		}
		if got != c.want {
			t.Errorf("%q: got %q, want %q", c.before, got, c.want)
		}
	}
}

func TestOLMsOwnPollsDoNotPutOffOurs(t *testing.T) {
	w, polls := inPlace(t, "updateStrategy: {registryPoll: {interval: 15s}}"), 0
	for second := range 240 {
		if w.advance(time.Second); second%20 == 0 {
			w.Stored.LatestImageRegistryPoll = &metav1.Time{Time: w.Now}
		}
		if w.reconcile(); Desire(w.Snapshot).Poll != nil {
			w.Poll.Answered(true, w.Now)
			polls++
		}
	}
	if polls != 10 {
		t.Errorf("%d polls in 4 minutes, want one every 24 s", polls)
	}
}

func TestAnEditThatAlsoOptsOutWaitsForOLMToSeeIt(t *testing.T) {
	w := inPlace(t, "")
	w.advance(time.Hour)
	w.edit("grpcPodConfig: {nodeSelector: {disk: tape}}")
	w.optIn(false)
	w.expect("patch Service", "HandingBack serving=true")
	w.expectWake(olmReactionTime)
	if w.expect("", "HandingBack serving=true"); !w.selectsOurs() {
		t.Error("the Service selects a pod that OLM is about to delete")
	}
	w.advance(time.Millisecond)
	if w.expect("patch Service", "HandingBack serving=true"); w.selectsOurs() {
		t.Error("the Service stays, though OLM has kept its pod")
	}
}

func TestUnderRecreateOurPodGoesFirstOnlyForRoom(t *testing.T) {
	const recreate = "strategy: Recreate"
	for name, w := range map[string]*world{
		"in place":           inPlace(t, "", v1alpha1.AnnotationConfig, recreate),
		"with no controller": serving(t, ModeAll, "", v1alpha1.AnnotationConfig, recreate),
	} {
		w.Config.Stopped, w.Config.Mode, w.OLMPods = name != "in place", ModeDelegated, nil
		if w.optIn(false); Desire(w.Snapshot).HandBack != HandBackAwaitPod {
			t.Errorf("%s: it does not wait", name)
		}
		if w.Stored.Reason = olm.CatalogSourceRegistryServerError; Desire(w.Snapshot).HandBack != HandBackMoveService {
			t.Errorf("%s: it makes no room", name)
		}
	}
}

func TestAnInvalidAnnotationOutlastsARemadeService(t *testing.T) {
	w := inPlace(t, "")
	w.edit("", v1alpha1.AnnotationConfig, "replicas: 9")
	w.delete(w.Service(), nil)
	w.expect("", "InvalidSpec serving=false")
	w.create(w.service(serviceState{BesideOLM: true}).New(w.Source, "cat"))
	w.expect("patch Service", "InvalidSpec serving=true")
}

func TestASourceThatWeNeverServedLosesOnlyOurConditions(t *testing.T) {
	w := servedByOLM(t, "")
	w.Service().Labels[labelOLMServiceHash] = "6b8d7f5c49"
	w.reconcile()
	w.edit("secrets: [pull]")
	w.optIn(false)
	w.expect("", "none")

	const address = "image: null, address: 'elsewhere:50051'"
	w.edit(address, v1alpha1.AnnotationConfig, "inPlace: true")
	w.expect("", "ExternalAddress serving=true")
	w.edit(address)
	w.expect("", "none")
}
