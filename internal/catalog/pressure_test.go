package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// schedule is the scheduler, for the one node. It preempts the lowest pods, but those under a budget only if it must.
func (w *world) schedule(pod *corev1.Pod) (preempted []string) {
	if slices.Contains(StampOf(pod).Spares, "node") {
		pod.Status = testutil.YAML[corev1.PodStatus](w.t, noNodeFits)
		return nil
	}
	pdb, _ := w.Owned(PodDisruptionBudget(w.Source, nil)).(*policyv1.PodDisruptionBudget)
	var ours []corev1.Pod
	for _, other := range running(w.Pods) {
		if other.Spec.NodeName != "" {
			ours = append(ours, *other)
		}
	}
	victimsFirst := slices.Concat(ours, w.neighbours)
	if pdb != nil && pdb.Spec.MinAvailable.IntValue() >= len(w.servingPods()) {
		victimsFirst = slices.Concat(w.neighbours, ours)
	}
	stays := func(other *corev1.Pod) bool { return !slices.Contains(preempted, other.Name) }
	for _, victim := range victimsFirst {
		if !fits(pod, w.Nodes["node"], victimsFirst, stays) && priorityOf(&victim) < priorityOf(pod) {
			preempted = append(preempted, victim.Name)
		}
	}
	if !fits(pod, w.Nodes["node"], victimsFirst, stays) {
		pod.Status = testutil.YAML[corev1.PodStatus](w.t, strings.Replace(noNodeFits, "no node fits", "1 Insufficient memory", 1))
		return nil
	}
	w.neighbours = slices.DeleteFunc(w.neighbours, func(other corev1.Pod) bool { return !stays(&other) })
	w.ready(pod)
	return preempted
}

func TestOurOwnSurgeNeverPreemptsAServingPod(t *testing.T) {
	endings := map[string]int{}
	testutil.Run(t, 200, func(r *rand.Rand) {
		config := fmt.Sprint("replicas: ", 1+r.IntN(3))
		w := serving(t, ModeAll, "grpcPodConfig: {memoryTarget: 256Mi}", v1alpha1.AnnotationConfig, config)
		w.Config.Can.ReadClasses, w.Classes = r.IntN(2) == 0, PriorityClasses{{ObjectMeta: metav1.ObjectMeta{Name: "gold"}, Value: 100}}
		for i := range 4 - len(w.Pods) {
			w.neighbours = append(w.neighbours, testutil.YAML[corev1.Pod](t, fmt.Sprintf(
				"metadata: {name: other-%d}, spec: {priority: %d, containers: [{resources: {requests: {memory: 256Mi}}}]}",
				i, testutil.Pick(r, 0, 100, 200))))
		}
		hasVictim := slices.ContainsFunc(w.neighbours, func(pod corev1.Pod) bool { return priorityOf(&pod) == 0 })

		w.edit("grpcPodConfig: {memoryTarget: 256Mi, priorityClassName: gold}", v1alpha1.AnnotationConfig, config)
		for range 20 {
			if w.advance(2 * time.Second); r.IntN(8) == 0 {
				w.Memory = Memory{}
			}
			w.reconcile()
			for _, pod := range running(w.Pods) {
				if pod.Spec.NodeName == "" && slices.ContainsFunc(w.schedule(pod), func(name string) bool { return w.Pod(name) != nil }) {
					t.Fatalf("promise 1: %s preempted a pod that it replaces", pod.Name)
				}
			}
		}
		w.reconcile()
		report := Status(w.Snapshot, Desire(w.Snapshot), nil)
		endings[string(report.Reason)]++
		if report.Ready() != hasVictim || !hasVictim && !strings.Contains(report.Message, "strategy: Recreate") {
			t.Fatalf("with a victim %t: got %+v", hasVictim, report)
		}
		if pdb := w.Owned(PodDisruptionBudget(w.Source, nil)); report.Ready() && (pdb != nil) != (len(running(w.Pods)) > 1) {
			t.Fatal("the budget outlasts the rollout")
		}
	})
	if len(endings) != 2 {
		t.Errorf("the seeds reach too little: %v", endings)
	}
}

func TestEvictionStormsBackOff(t *testing.T) {
	testutil.Run(t, 60, func(r *rand.Rand) {
		replicas := 1 + r.IntN(3)
		w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, fmt.Sprint("replicas: ", replicas))
		way, before, stalled := r.IntN(4), w.uids, false
		hashes := 1 + r.IntN(2)
		if hashes == 2 { // then the wanted pod and the last known good may take turns
			w.edit("image: b", v1alpha1.AnnotationConfig, fmt.Sprint("replicas: ", replicas))
		}
		for second := range 300 {
			if w.advance(time.Second); second > 30 && r.IntN(20) == 0 {
				w.Memory = Memory{}
			}
			w.Pods = running(w.Pods)
			for _, pod := range w.Pods {
				switch {
				case way == 0:
					w.Pods = nil
				case way == 1:
					pod.Status = testutil.YAML[corev1.PodStatus](t, "conditions: [{type: DisruptionTarget, status: 'True', reason: Tainted}]")
				case way == 2:
					pod.Status.Phase = corev1.PodFailed
				case IsReady(pod):
					pod.DeletionTimestamp = &metav1.Time{Time: w.Now}
				default:
					w.ready(pod)
				}
			}
			w.reconcile()
			stalled = stalled || strings.HasPrefix(w.report(nil), "PodFailed")
		}
		if made := w.uids - before; made > 15*replicas*hashes || !stalled {
			t.Fatalf("way %d with %d replicas: %d pods in 5 minutes, and stalled is %t", way, replicas, made, stalled)
		}
	})
}

func TestAHealthyPodThatAUserDeletesIsReplacedAtOnce(t *testing.T) {
	w := serving(t, ModeAll, "")
	for i := range 12 {
		if i >= 5 { // by now it would look like a storm
			w.advance(2 * settledAfter)
		}
		w.Pods = nil
		if wrote := w.reconcile(); !strings.HasSuffix(wrote, "create pod") {
			t.Fatalf("deletion %d: wrote %q", i+1, wrote)
		}
		w.ready(w.Pods...)
		w.reconcile()
	}
}

func TestFlappingDoesNotKeepASlot(t *testing.T) {
	w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "replicas: 2")
	w.Policies, w.HasSlot = append(w.Policies, testutil.Policy(t, "p", "defaults: {memoryTarget: 64Mi}")), true
	for range slotTimeout/time.Minute + 1 {
		w.advance(time.Minute)
		w.Pods = w.Pods[:2]
		if w.reconcile(); !Desire(w.Snapshot).NeedsSlot {
			return
		}
	}
	t.Error("new pods have reset the deadline")
}

func TestUnderRecreateTheOldPodGoesOnlyIfTheNewIsAdmitted(t *testing.T) {
	const quota = "exceeded quota: q, requested: cpu=1,pods=1, used: cpu=1,pods=1, limited: "
	for refusal, want := range map[string]string{
		"no PriorityClass with name gold was found": "PriorityClassNotFound serving=true",
		quota + "cpu=1,pods=1":                      "NoRoom serving=true", // others use the CPU
		quota + "cpu=2,pods=1":                      "RollingOut serving=false",
		quota + "cpu=500m,pods=1":                   "NoRoom serving=true",
		quota + "cpu=2,pods=0":                      "NoRoom serving=true",
	} {
		w := serving(t, ModeAll, "", v1alpha1.AnnotationConfig, "strategy: Recreate")
		w.refusal = errors.New(refusal)
		w.edit("image: b", v1alpha1.AnnotationConfig, "strategy: Recreate")
		if w.reconcile(); w.report(nil) != want {
			t.Errorf("%s: got %s", refusal, w.report(nil))
		}
		if strings.HasSuffix(want, "serving=true") {
			w.Pods[0].Status.Conditions = nil
			if w.reconcile(); len(running(w.Pods)) != 1 {
				t.Errorf("%s: the old pod went when it was not Ready for a moment", refusal)
			}
		}
	}
}

func TestARefusalThatHasPassedLetsNoUnguardedPodThrough(t *testing.T) {
	w := serving(t, ModeAll, "")
	w.Classes, w.refusal = PriorityClasses{{ObjectMeta: metav1.ObjectMeta{Name: "gold"}, Value: 100}}, errors.New("failed quota")
	w.edit("grpcPodConfig: {priorityClassName: gold}")
	w.reconcile()
	w.refusal = nil
	w.advance(3 * time.Second)
	if w.reconcile(); w.Owned(PodDisruptionBudget(w.Source, nil)) == nil {
		t.Errorf("there are %d pods, and no budget", len(w.Pods))
	}
}

func TestTheLastKnownGoodHasTheFlagsThatRan(t *testing.T) {
	const extracts = "grpcPodConfig: {extractContent: {catalogDir: /c}}"
	w := serving(t, ModeAll, extracts)
	ran, config := w.Pods[0], *w.Config
	config.Render.OPMImage, w.Config, w.Memory, w.HasSlot = "missing", &config, Memory{}, true
	w.reconcile()
	w.Pods[1].Status, ran.Status.Conditions = testutil.YAML[corev1.PodStatus](t, cannotPull), nil
	w.expect("", "ImagePullBackOff serving=false")

	w.Pods = w.Pods[1:]
	if w.reconcile(); w.Pods[1].Labels[v1alpha1.LabelHash] != ran.Labels[v1alpha1.LabelHash] {
		t.Errorf("it starts %s", w.Pods[1].Spec.Containers[0].Image)
	}
}

func TestAnnotationsThatAPodMayNotHaveAreLeftOut(t *testing.T) {
	const appArmor = corev1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix
	for _, c := range []struct {
		key, value string
		kept       bool
	}{
		{corev1.PodDeletionCost, "-5", true}, {corev1.PodDeletionCost, "high", false}, {corev1.PodDeletionCost, "+5", false},
		{corev1.PodDeletionCost, "9999999999", false}, {"note", strings.Repeat("x", 100_000), true},
		{"note", strings.Repeat("x", 262_100), false}, {corev1.TolerationsAnnotationKey, "[", false},
		{appArmor + "registry-server", "runtime/default", true}, {appArmor + "other", "runtime/default", false},
		{appArmor + "registry-server", "strict", false}, {corev1.SeccompPodAnnotationKey, "localhost/../a", false},
	} {
		w := serving(t, ModeAll, "", c.key, c.value, "small", "stays")
		_, kept := w.Pods[0].Annotations[c.key]
		if warned := len(Desire(w.Snapshot).warnings()) > 0; kept != c.kept || warned == kept || w.Pods[0].Annotations["small"] == "" {
			t.Errorf("%s: %.20s: kept %t, warned %t", c.key, c.value, kept, warned)
		}
	}
}
