package catalog

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestRole(t *testing.T) {
	const address = "image: null, address: 'elsewhere:1'"
	olmsPodLater := func(w *world) { w.advance(time.Second); w.olmPod() }
	for name, c := range map[string]struct {
		world func() *world
		then  func(*world)
		want  Role
	}{
		"a plain source beside OLM": {func() *world { return newWorld(t, ModeDelegated, "") }, olmsPodLater, RoleNone},
		"an address beside OLM":     {func() *world { return newWorld(t, ModeDelegated, address) }, nil, RoleNone},
		"an adopted source": {
			func() *world { return serving(t, ModeDelegated, adoptedSpec, adoptedImage...) }, olmsPodLater, RoleServe,
		},
		"a released source": {
			func() *world { return serving(t, ModeDelegated, adoptedSpec, adoptedImage...) }, func(w *world) { w.edit("") }, RoleHandBack,
		},
		"after a change of mode": {
			func() *world { return serving(t, ModeAll, "") }, func(w *world) { w.Config.Mode = ModeDelegated }, RoleHandBack,
		},
		"a plain source alone": {func() *world { return newWorld(t, ModeAll, "") }, nil, RoleServe},
		"an invalid one alone": {func() *world { return newWorld(t, ModeAll, "sourceType: ftp") }, nil, RoleServe},
		"an address alone":     {func() *world { return newWorld(t, ModeAll, address) }, nil, RoleAddress},
		"a pod that OLM left": {
			func() *world { return newWorld(t, ModeAll, "") }, func(w *world) { w.olmPod(); w.reconcile() }, RoleServe,
		},
		"a new pod of OLM's": {func() *world { return serving(t, ModeAll, "") }, olmsPodLater, RoleContested},
		"while OLM is between pods": {
			func() *world { return serving(t, ModeAll, "") },
			func(w *world) { olmsPodLater(w); w.reconcile(); w.OLMPods = nil }, RoleContested,
		},
		"a deleted source": {
			func() *world { return serving(t, ModeAll, "") },
			func(w *world) { w.Source.DeletionTimestamp = new(metav1.Now()) }, RoleDeleting,
		},
		"a deleted namespace": {
			func() *world { return newWorld(t, ModeAll, "") },
			func(w *world) { w.Namespace.DeletionTimestamp = new(metav1.Now()) }, RoleDeleting,
		},
	} {
		w := c.world()
		if c.then != nil {
			c.then(w)
		}
		if got := w.Role(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
		if d := Desire(w.Snapshot); (c.want == RoleNone || c.want == RoleDeleting) && (d.Acts() || d.NeedsList) {
			t.Errorf("%s: is not left alone: %+v", name, d)
		}
	}
}
