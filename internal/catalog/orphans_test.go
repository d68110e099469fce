package catalog

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
)

// madeAgain is a new source of the same name, over what an orphaning delete has left.
func madeAgain(t *testing.T, spec string) (*world, *corev1.Pod) {
	old, w := serving(t, ModeAll, ""), newWorld(t, ModeAll, spec)
	w.Source.UID, w.uids = "again", old.uids
	for _, object := range append(old.Objects, old.Pods[0]) {
		object.SetOwnerReferences(nil)
		w.Put(object)
	}
	return w, old.Pods[0]
}

func TestAnOrphanedPodKeepsItsNetworkPolicyUntilItIsReplaced(t *testing.T) {
	w, orphan := madeAgain(t, "")
	w.expect("patch NetworkPolicy, create ServiceAccount, patch Service, create pod", "RollingOut serving=false")
	w.expect("", "RollingOut serving=false")
	selected := selectedOwners(w.Owned(NetworkPolicy(w.Source)).(*networkingv1.NetworkPolicy))
	if !slices.Equal(selected, []string{"uid", "again"}) {
		t.Errorf("the NetworkPolicy selects the pods of %q", selected)
	}
	w.ready(w.Pods...)
	if w.reconcile(); !terminating(orphan) {
		t.Error("the orphan stays")
	}
}

func TestAnOrphanedPodGoesBeforeItsNetworkPolicy(t *testing.T) {
	w, _ := madeAgain(t, "image: null, address: 'elsewhere:50051'")
	w.expect("delete Service, delete pod", "ExternalAddress serving=false")
	w.advance(30 * time.Second)
	w.expect("delete NetworkPolicy", "ExternalAddress serving=false")
}
