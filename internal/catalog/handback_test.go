package catalog

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func released(t *testing.T, annotations ...string) *world {
	w := serving(t, ModeDelegated, adoptedSpec, append(annotations, adoptedImage...)...)
	w.edit("", annotations...)
	return w
}

func TestHandBackSteps(t *testing.T) {
	moved := func(w *world) { w.ready(w.olmPod()); w.reconcile() }
	deleted := func(w *world) { moved(w); w.reconcile() }
	for name, c := range map[string]struct {
		config       string
		then         func(*world)
		want         HandBackStep
		writes, ends string
	}{
		"OLM has no pod":        {"", func(*world) {}, HandBackAwaitPod, "", "HandingBack serving=true"},
		"OLM's pod is starting": {"", func(w *world) { w.olmPod() }, HandBackAwaitPod, "", "HandingBack serving=true"},
		"ours dies meanwhile": {
			"", func(w *world) { w.Pods[0].Status.Phase = corev1.PodFailed },
			HandBackAwaitPod, "delete pod, create pod", "HandingBack serving=false",
		},
		"OLM's pod is Ready": {"", func(w *world) { w.ready(w.olmPod()) },
			HandBackMoveService, "patch Service", "HandingBack serving=true"},
		"we have no pod": {"", func(w *world) { w.Pods = nil }, HandBackMoveService, "patch Service", "HandingBack serving=false"},
		"under Recreate": {"strategy: Recreate", func(*world) {},
			HandBackMoveService, "patch Service", "HandingBack serving=false"},
		"the Service is OLM's": {"", moved, HandBackDeletePods, "delete pod", "HandingBack serving=true"},
		"ours still answers":   {"", deleted, HandBackDeletePods, "", "HandingBack serving=true"},
		"ours is gone":         {"", func(w *world) { deleted(w); w.Pods = nil }, HandBackCleanUp, "delete NetworkPolicy", "none"},
		"ours is overdue": {"", func(w *world) { deleted(w); w.advance(30 * time.Second) },
			HandBackCleanUp, "delete NetworkPolicy", "none"},
		"the Service's patch is refused": {
			"", func(w *world) { w.ready(w.olmPod()); w.Refuse(returnedService(w.Source), errors.New("no")) },
			HandBackMoveService, "", "ObjectRefused serving=true",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := released(t, v1alpha1.AnnotationConfig, c.config)
			c.then(w)
			if d := Desire(w.Snapshot); d.HandBack != c.want || !d.NeedsList {
				t.Errorf("got the step %s, want %s", d.HandBack, c.want)
			}
			w.expect(c.writes, c.ends)
		})
	}
}

func TestAHandBackLeavesNothingThatALaterTakeoverWouldUse(t *testing.T) {
	w := released(t)
	w.ready(w.olmPod())
	for w.reconcile() != "" {
		w.Pods = running(w.Pods)
	}
	if w.Role() != RoleNone || w.record() != "" || len(w.Stored.Conditions) > 0 {
		t.Errorf("got the role %s, the record %q and %v", w.Role(), w.record(), w.Stored.Conditions)
	}
}

func TestAHandBackPassesOnSecretsAndDropsOLMsLabel(t *testing.T) {
	w := serving(t, ModeAll, "secrets: [pull]")
	w.Config.Mode = ModeDelegated
	w.expect("patch ServiceAccount, create NetworkPolicy, patch Service, relabel", "HandingBack serving=true")
	account := w.Owned(olmServiceAccount(w.Source)).(*corev1.ServiceAccount)
	if len(account.ImagePullSecrets) != 1 || w.Pods[0].Labels[v1alpha1.LabelOLMSource] != "" {
		t.Errorf("got %v and %v", account.ImagePullSecrets, w.Pods[0].Labels)
	}
}
