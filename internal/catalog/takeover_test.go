package catalog

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// takingOver has OLM's pod Ready behind the Service, and ours starting.
func takingOver(t *testing.T, annotations ...string) *world {
	w := newWorld(t, ModeDelegated, adoptedSpec, append(annotations, adoptedImage...)...)
	w.ready(w.olmPod())
	w.expect("create NetworkPolicy, create NetworkPolicy, create ServiceAccount, create pod", "RollingOut serving=true")
	return w
}

func TestTakeoverSteps(t *testing.T) {
	const notMoved = -time.Hour
	for name, c := range map[string]struct {
		oursReady, olmsReady bool
		movedAgo             time.Duration
		want                 TakeoverStep
		writes               string
	}{
		"ours is starting":        {false, true, notMoved, TakeoverAwaitPod, ""},
		"neither is Ready":        {false, false, notMoved, TakeoverAwaitPod, ""},
		"ours is Ready":           {true, true, notMoved, TakeoverMoveService, "patch Service"},
		"only ours is Ready":      {true, false, notMoved, TakeoverMoveService, "patch Service"},
		"within the drain delay":  {true, true, 3*time.Second - 1, TakeoverDrain, "patch Service"}, // the record
		"after the drain delay":   {true, true, 3 * time.Second, TakeoverDeletePods, "patch Service, delete OLM's pod"},
		"a time that is to come":  {true, true, -time.Minute, TakeoverDeletePods, "patch Service, delete OLM's pod"},
		"ours fails in the delay": {false, true, time.Second, TakeoverRevert, "patch Service"},
		"both fail":               {false, false, time.Minute, TakeoverAwaitPod, ""},
	} {
		w := takingOver(t)
		if c.oursReady {
			w.ready(w.Pods...)
		}
		if !c.olmsReady {
			w.OLMPods[0].Status = corev1.PodStatus{}
		}
		if c.movedAgo != notMoved {
			w.Put(w.service(serviceState{Selector: render.Selector(w.Source), Annotations: map[string]string{
				annotationTakenOver: w.Now.Add(-c.movedAgo).Format(time.RFC3339Nano),
			}}).Mutated(w.Service()))
		}
		d := Desire(w.Snapshot)
		if got := w.reconcile(); d.Takeover != c.want || got != c.writes || !d.NeedsList {
			t.Errorf("%s: got %s and %q, want %s and %q", name, d.Takeover, got, c.want, c.writes)
		}
		if w.Serving() != (c.oursReady || c.olmsReady) {
			t.Errorf("%s: the Service selects %v", name, w.Service().Spec.Selector)
		}
	}
}

func TestATakeoverWaitsOutTheDrainDelay(t *testing.T) {
	w := takingOver(t)
	w.advance(time.Minute)
	w.ready(w.Pods...)
	w.expect("patch Service", "RollingOut serving=true")
	w.expectWake(3 * time.Second)
	w.expect("", "RollingOut serving=true")
	w.advance(time.Millisecond)
	w.expect("delete OLM's pod", "RolledOut serving=true")
	w.expect("", "RolledOut serving=true")
}

func TestOLMsPodGoesFirstOnlyForRoomUnderRecreate(t *testing.T) {
	for _, c := range []struct{ strategy, cause, want string }{
		{"Recreate", "Insufficient memory", "delete OLM's pod"},
		{"Recreate", "no node matches", ""},
		{"Surge", "Insufficient memory", ""},
	} {
		w := takingOver(t, v1alpha1.AnnotationConfig, "strategy: "+c.strategy)
		w.Pods[0].Status = testutil.YAML[corev1.PodStatus](t, noNodeFits)
		w.Pods[0].Status.Conditions[0].Message = c.cause
		if got := w.reconcile(); got != c.want {
			t.Errorf("%+v: wrote %q", c, got)
		}
	}
}

func TestAContestedSourceGoesBackToOLM(t *testing.T) {
	w := newWorld(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 2")
	w.olmPod()
	for w.OLMPods = nil; w.reconcile() != ""; {
		w.ready(w.Pods...)
	}
	w.advance(time.Second)
	w.ready(w.olmPod())
	w.expect("patch Service, delete PodDisruptionBudget", "Contested serving=true")
	w.Pods, w.OLMPods = nil, nil
	w.expect("", "Contested serving=false")
}
