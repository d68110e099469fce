package simulation

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// onOneNode is at rest on a node with room for this many pods, and has a PriorityClass named gold.
func onOneNode(t *testing.T, room int64, config ...string) *World {
	t.Helper()
	w := created(t, catalog.ModeAll, plain, config...)
	w.Cordon(true, Nodes[1:]...)
	Change(w, Get[*corev1.Node](w, Nodes[0]), func(node *corev1.Node) {
		node.Status.Allocatable[corev1.ResourcePods] = *resource.NewQuantity(room, resource.DecimalSI)
	})
	w.Create(&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "gold"}, Value: 100})
	w.expect(A, v1alpha1.ReasonRolledOut)
	return w
}

func (w *World) budget() *policyv1.PodDisruptionBudget {
	return Get[*policyv1.PodDisruptionBudget](w, Name+"-catalogpod")
}

// The world fails the test if a pod of ours preempts one that serves.
func TestOurOwnSurgeNeverPreemptsAServingPod(t *testing.T) {
	endings := map[v1alpha1.Reason]int{}
	testutil.Run(t, 100, func(r *rand.Rand) {
		replicas, hasVictim := 1+r.IntN(3), false
		w := onOneNode(t, 4, fmt.Sprint("replicas: ", replicas), testutil.Pick(r, latest, pinned))
		w.Config.Can.ReadClasses = r.IntN(2) == 0
		w.StartController()
		for i := range 4 - replicas {
			priority := testutil.Pick[int32](r, 0, 100, 200)
			w.AddNeighbour(fmt.Sprint("other-", i), Nodes[0], priority)
			hasVictim = hasVictim || priority == 0
		}
		w.SetPodConfig("priorityClassName: gold")
		for range 30 {
			if w.Run(2 * time.Second); r.IntN(8) == 0 {
				w.StartController()
			}
		}
		w.Settle()
		endings[w.reason()]++
		if !hasVictim {
			w.expectNow(A, v1alpha1.ReasonNoRoom, "strategy: Recreate")
			return
		}
		w.expectNow(A, v1alpha1.ReasonRolledOut)
		w.require((w.budget() != nil) == (replicas > 1), "the budget outlasts the rollout")
	})
	if len(endings) != 2 {
		t.Errorf("the seeds reach too little: %v", endings)
	}
}

func TestANodeThatBecomesEligibleLaterIsSparedToo(t *testing.T) {
	w := onOneNode(t, 1)
	w.Cordon(true, Nodes[0])
	w.SetPodConfig("priorityClassName: gold")
	w.Settle()
	w.Cordon(false, Nodes[0])
	w.neverDown(5 * time.Minute)
}

func TestANodeAtItsLimitOfPodsIsFull(t *testing.T) {
	w := onOneNode(t, 1)
	w.SetPodConfig("memoryTarget: 64Mi")
	w.expect(A, v1alpha1.ReasonUnschedulable, "Too many pods", "strategy: Recreate")
}

func TestARefusalThatHasPassedLetsNoUnguardedPodThrough(t *testing.T) {
	w := onOneNode(t, 1)
	w.PodRefusal = "failed quota"
	w.SetPodConfig("priorityClassName: gold")
	w.Run(3 * time.Second)
	w.PodRefusal = ""
	w.neverDown(time.Minute)
	w.expectNow(A, v1alpha1.ReasonNoRoom, "where it would preempt")
}

func TestARefusalThatEndsRightAfterTheDryRunLetsNoUnguardedPodThrough(t *testing.T) {
	w, triedOnce := onOneNode(t, 1), false
	w.PodRefusal = "failed quota"
	w.Faults.Choose = func(request string) Fault {
		if triedOnce {
			w.PodRefusal = ""
		}
		triedOnce = triedOnce || request == "dry run"
		return NoFault
	}
	w.SetPodConfig("priorityClassName: gold")
	w.neverDown(time.Minute)
	w.expectNow(A, v1alpha1.ReasonNoRoom, "where it would preempt")
}

func TestUnderRecreateTheOldPodGoesOnlyIfTheNewIsAdmitted(t *testing.T) {
	const quota = "exceeded quota: q, requested: cpu=1,pods=1, used: cpu=1,pods=1, limited: "
	for refusal, stays := range map[string]v1alpha1.Reason{
		"no PriorityClass with name gold was found": v1alpha1.ReasonPriorityClassNotFound,
		quota + "cpu=1,pods=1":                      v1alpha1.ReasonNoRoom, // others use the CPU
		quota + "cpu=2,pods=1":                      "",
		quota + "cpu=500m,pods=1":                   v1alpha1.ReasonNoRoom,
		quota + "cpu=2,pods=0":                      v1alpha1.ReasonNoRoom,
		"exceeded quota, in words that are new":     v1alpha1.ReasonNoRoom,
	} {
		w := alone(t, plain, recreate)
		w.PodRefusal = refusal
		w.editImage(B)
		if w.Run(time.Second); stays == "" {
			w.require(w.Serves() == "", "%s: the old pod stays", refusal)
			continue
		}
		w.expectNow(A, stays)
		w.FailProbe(w.OurPods()[0], 5*time.Second) // and it does not go for that
		w.expect(A, stays)
	}
}

func TestACandidateForAHeldEditSparesTheServingPodToo(t *testing.T) {
	w := onOneNode(t, 2, verified)
	w.editImage(X)
	w.expect(A, v1alpha1.ReasonContentRejected)
	w.AddNeighbour("other", Nodes[0], 200)
	w.SetPodConfig("priorityClassName: gold")
	w.Run(time.Minute)
	w.Push(B)
	w.Poll()
	w.neverDown(5 * time.Minute)
}

func TestARefusedOldDigestKeepsNoCandidateOfHigherPriorityOut(t *testing.T) {
	w := onOneNode(t, 2)
	w.RefusedContent = A
	w.Push(B)
	w.SetPodConfig("priorityClassName: gold")
	w.expect(B, v1alpha1.ReasonRolledOut)
}
