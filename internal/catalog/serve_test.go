package catalog

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func TestANewSourceAndAnEdit(t *testing.T) {
	w := newWorld(t, ModeAll, "")
	w.expect("create NetworkPolicy, create ServiceAccount, create Service, create pod", "RollingOut serving=false")
	w.ready(w.Pods...)
	w.expect("patch Service", "RolledOut serving=true")
	w.expect("", "RolledOut serving=true")
	if d := Desire(w.Snapshot); d.NeedsList || !d.WakeAt.IsZero() {
		t.Errorf("a source at rest is not left alone: %+v", d)
	}

	w.edit("image: b")
	w.expect("create pod", "RollingOut serving=true")
	w.expect("", "RollingOut serving=true")
	w.ready(w.Pods...)
	w.expect("patch Service, delete pod", "RolledOut serving=true")
}

func TestInvalidSettingsMakeNothingNew(t *testing.T) {
	newWorld(t, ModeAll, "image: two words").expect("", "InvalidSpec serving=false")

	w := serving(t, ModeAll, "")
	w.edit("image: two words")
	w.expect("", "InvalidSpec serving=true")
	w.Pods = nil
	w.expect("create pod", "InvalidSpec serving=false") // the last known good
}

func TestARefusedResourceIsTriedAgainLater(t *testing.T) {
	for kind, c := range map[string]struct{ meanwhile, later string }{
		"NetworkPolicy":  {"create PodDisruptionBudget, create ServiceAccount, create Service", "create NetworkPolicy"},
		"ServiceAccount": {"create NetworkPolicy, create Service", "create ServiceAccount"},
		"Service":        {"create PodDisruptionBudget, create NetworkPolicy, create ServiceAccount", "create Service"},
		"PodDisruptionBudget": {"create NetworkPolicy, create ServiceAccount, create Service, create pod",
			"create PodDisruptionBudget"},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 2")
			for _, resource := range Desire(w.Snapshot).Ensure {
				if resource.Kind() == kind {
					w.Refuse(resource, errors.New("no"))
				}
			}
			w.expect(c.meanwhile, "ObjectRefused serving=false")
			w.expectWake(RecheckDelay)
			if d := Desire(w.Snapshot); len(d.Ensure) > 0 {
				t.Errorf("the %s is tried too soon", d.Ensure[0].Kind())
			}
			w.advance(time.Millisecond)
			if d := Desire(w.Snapshot); len(d.Ensure) != 1 || "create "+d.Ensure[0].Kind() != c.later {
				t.Errorf("got %+v", d.Ensure)
			}
		})
	}
}

func TestARefusalIsForgottenOnceItMayNotHold(t *testing.T) {
	w := serving(t, ModeAll, "")
	w.Refuse(NetworkPolicy(w.Source), errors.New("no"))
	if w.reconcile(); len(w.Refused) > 0 {
		t.Errorf("a resource that needs no write is still refused: %v", w.Refused)
	}

	w.delete(w.Owned(NetworkPolicy(w.Source)), nil)
	w.Refuse(NetworkPolicy(w.Source), errors.New("no"))
	w.expect("", "ObjectRefused serving=true")
	w.edit("priority: 1")
	w.expect("create NetworkPolicy", "RolledOut serving=true")
}

func TestARefusedServiceAccountGivesNoTemplate(t *testing.T) {
	w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 2")
	account := ServiceAccount(w.Source, w.Source.Kind)
	w.delete(w.Owned(account), nil)
	w.Refuse(account, errors.New("no"))
	w.reconcile()
	w.advance(RecheckDelay)
	if d := Desire(w.Snapshot); len(d.Ensure) != 1 || len(d.templates()) > 0 {
		t.Errorf("the next try also makes %+v", d.Ensure)
	}
}

func TestNoPodRunsAsSomeoneElsesServiceAccount(t *testing.T) {
	w := newWorld(t, ModeAll, "")
	theirs := testutil.YAML[corev1.ServiceAccount](t, "metadata: {name: cat}, imagePullSecrets: [{name: theirs}]")
	w.create(&theirs)
	w.reconcile()
	if spec := w.Pods[0].Spec; spec.ServiceAccountName == "cat" || len(spec.ImagePullSecrets) != 1 {
		t.Errorf("got %s and %v", spec.ServiceAccountName, spec.ImagePullSecrets)
	}
}

func TestAChangeThatIsNotTheSourcesOwnNeedsASlot(t *testing.T) {
	w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "progressDeadline: 1h")
	needsSlot := func(want bool) {
		t.Helper()
		if got := Desire(w.Snapshot).NeedsSlot; got != want {
			t.Fatalf("NeedsSlot is %t", got)
		}
	}
	w.Policies = append(w.Policies, testutil.Policy(t, "p", "defaults: {memoryTarget: 64Mi}"))
	w.expect("", "WaitingForTurn serving=true")
	needsSlot(true)

	w.HasSlot = true
	w.expect("create pod", "RollingOut serving=true")
	if !TookSlot(w.Pods) {
		t.Error("a restart would forget the slot")
	}
	w.expectWake(slotTimeout) // whatever the source's own deadline
	needsSlot(true)
	w.advance(time.Millisecond)
	needsSlot(false)

	w.HasSlot = false
	w.edit("image: b")
	w.expect("delete pod, create pod", "RollingOut serving=true")
	needsSlot(false)
}

func TestASourceWaitsForItsTierForAWhile(t *testing.T) {
	w := newWorld(t, ModeAll, "")
	w.Policies = append(w.Policies, testutil.Policy(t, "p", "priorityTiers: {}"))
	w.expect("create NetworkPolicy, create ServiceAccount, create Service", "RollingOut serving=false")
	w.expectWake(tierTimeout)
	w.expect("", "RollingOut serving=false")
	w.advance(time.Millisecond)
	w.expect("create pod", "RollingOut serving=false")
}

func TestAPodDisruptionBudgetIsLiftedWhenADrainHasWaitedTooLong(t *testing.T) {
	for _, loads := range []bool{true, false} {
		w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 3")
		for _, step := range []struct {
			minute   int
			draining bool
			want     int
		}{{1, false, 2}, {2, true, 2}, {11, true, 2}, {12, true, 0}, {13, false, 2}, {14, true, 2}} { // the next drain waits afresh
			w.Now, w.Nodes["node"].Spec.Unschedulable = noon.Add(time.Duration(step.minute)*time.Minute), step.draining
			w.Incomplete = !loads && step.draining
			if w.reconcile(); step.minute == 1 {
				w.Pods[2].Status.Conditions = nil // from now on the budget blocks
			}
			w.reconcile()
			pdb := w.Owned(PodDisruptionBudget(w.Source, nil)).(*policyv1.PodDisruptionBudget)
			if pdb.Spec.MinAvailable.IntValue() != step.want {
				t.Errorf("at minute %d: got %v, want %d", step.minute, pdb.Spec.MinAvailable, step.want)
			}
			if step.minute == 11 {
				w.expectWake(time.Minute)
			}
		}
	}
}

func TestAPollIsDueOnlyAtItsTimeAndAtRest(t *testing.T) {
	const polled = "updateStrategy: {registryPoll: {interval: 10m}}"
	w := serving(t, ModeAll, polled)
	due := func(want bool) {
		t.Helper()
		if got := Desire(w.Snapshot).Poll; (got != nil) != want {
			t.Fatalf("after %s: got %+v", w.Now.Sub(noon), got)
		}
	}
	w.expectWake(pollDue(w.Source.UID, noon, 10*time.Minute).Sub(noon))
	due(false)
	w.advance(time.Millisecond)
	due(true)
	w.expect("", "RolledOut serving=true")

	w.Poll.Answered(true, w.Now)
	w.expect("", "RolledOut serving=true")
	due(false)
	w.advance(11 * time.Minute)
	w.Poll.Answered(false, w.Now)
	w.expect("create pod", "RolledOut serving=true")
	due(false) // one poll starts one pod

	w.edit("image: b, " + polled)
	w.expect("delete pod, create pod", "RollingOut serving=true")
	due(false)
}

func TestOnlyAFailedCheckIsAFailedPoll(t *testing.T) {
	check := func(problem *rollout.Problem) rollout.Pod {
		return rollout.Pod{Name: "p", Check: true, Problem: problem}
	}
	pull := &rollout.Problem{Reason: v1alpha1.ReasonImagePullBackOff, Message: "the registry's reply"}
	for want, deletion := range map[string]rollout.Deletion{
		"no check":                       {Why: rollout.WhyFinished},
		"called off":                     {Pod: check(nil), Why: rollout.WhyGaveWay},
		"unchanged ":                     {Pod: check(nil), Why: rollout.WhyUnchanged},
		"failed check pod p has stopped": {Pod: check(nil), Why: rollout.WhyFinished},
		"failed check pod p did not become Ready in time: it could not pull the image": {Pod: check(pull), Why: rollout.WhyCheckStuck},
	} {
		got := CheckEnded(deletion)
		if none := want == "no check" || want == "called off"; none != (got == nil) || !none && got.Result+" "+got.Failure != want {
			t.Errorf("%s: got %+v", want, got)
		}
	}
}
