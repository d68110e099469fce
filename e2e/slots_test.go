//go:build e2e

package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Rollout slots", Simulated, func() {
	const change = `defaults: {memoryTarget: 64Mi}`
	changed := HaveField("Spec.Containers", ConsistOf(HaveField("Env", ContainElement(HaveField("Name", "GOMEMLIMIT")))))
	waitingForSlot := And(
		HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonWaitingForTurn),
		HaveCondition(v1alpha1.ConditionStalled, metav1.ConditionFalse, ""),
		BeServing(),
	)

	// split waits until n of the sources are rolling out and the rest wait.
	split := func(sources []*Source, n int) (rolling, waiting []*Source) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			rolling, waiting = nil, nil
			for _, source := range sources {
				if waits, _ := waitingForSlot.Match(source.Status()); waits {
					waiting = append(waiting, source)
				} else {
					g.Expect(source.Status()).To(BeRollingOut())
					rolling = append(rolling, source)
				}
			}
			g.Expect(namesOfSources(rolling)).To(HaveLen(n))
		}).Should(Succeed())
		return rolling, waiting
	}
	// mostAtOnce is the largest number of sources that ever had anything but one Ready pod.
	mostAtOnce := func(sources []*Source, instants []Instant) (most int) {
		for _, instant := range instants {
			most = max(most, len(slices.DeleteFunc(slices.Clone(sources), func(source *Source) bool {
				return len(instant.Pods[source.Name]) == 1 && len(instant.ReadyPods(source.Name)) == 1
			})))
		}
		return most
	}

	DescribeTable("limit the rollouts at every instant, also across a restart", func(strategy string, most int) {
		ns := NewNamespace()
		controller := ns.StartController("--max-fleet-rollouts=2")
		sources, _ := createRolledOutSources(ns, 5, WithAnnotation(v1alpha1.AnnotationConfig, "strategy: "+strategy))
		for _, source := range sources {
			source.HoldNewPods()
			source.AwaitReconcile()
			if strategy == "Recreate" {
				source.AllowGaps()
			}
		}
		instants := ns.RecordInstants()

		policy := ns.CreatePolicy(change)
		rolling, waiting := split(sources, most)
		var held []*corev1.Pod
		for _, source := range rolling {
			held = append(held, source.HeldPod())
		}
		Eventually(policy.Status).
			Should(HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonRollingOut, "0 of 5"))
		controller.Kill()
		controller.Start()
		for _, source := range sources {
			source.AwaitReconcile()
		}
		Expect(mostAtOnce(sources, instants())).To(Equal(most))

		for _, source := range waiting {
			source.AnnotateAndAwait(sandbox.AnnotationStartDelay, "500ms")
		}
		LetPodStart(held[0])
		for _, source := range waiting {
			Expect(source.RolledOutPod()).To(changed)
		}
		for _, pod := range held[1:] {
			LetPodStart(pod)
		}
		Eventually(policy.Status).Should(policyRolledOut("5 of 5"))
		Expect(mostAtOnce(sources, instants())).To(Equal(most))
	},
		Entry("with Surge", "Surge", 2),
		Entry("with Recreate", "Recreate", 1),
	)

	It("hold up neither a source's own edit nor a source that is down, and come back from a stalled or deleted source", func() {
		ns := NewNamespace()
		ns.StartController("--max-fleet-rollouts=1")
		sources, _ := createRolledOutSources(ns, 5)
		for _, source := range sources {
			source.HoldNewPods()
			source.AwaitReconcile()
		}
		ns.CreatePolicy(change)
		rolling, waiting := split(sources, 1)

		By("editing a source that waits")
		edited := waiting[0]
		edited.SetImage(Image("v2"))
		LetPodStart(edited.HeldPod())
		Expect(edited.RolledOutPod()).To(changed)

		By("deleting the pod of another")
		down := waiting[1]
		down.AllowGaps()
		DeletePod(down.Pods()[0])
		LetPodStart(down.HeldPod())
		Expect(down.RolledOutPod()).To(changed)
		split(waiting[2:], 0)

		By("stalling the source that has the rollout slot")
		SetPodFault(rolling[0].HeldPod(), sandbox.FaultCrash)
		Eventually(rolling[0].Status).Should(And(BeStalled(v1alpha1.ReasonCrashLoopBackOff), BeServing()))
		rolling, waiting = split(waiting[2:], 1)

		By("deleting the next")
		rolling[0].Delete()
		split(waiting, 1)
	})

	It("are also taken when a flag of the controller changes the pods", func() {
		ns := NewNamespace()
		controller := ns.StartController()
		sources, pods := createRolledOutSources(ns, 3)
		instants := ns.RecordInstants()

		controller.Stop()
		ns.StartController("--max-fleet-rollouts=1", "--drain-delay=5s")
		for i, source := range sources {
			source.ReplacementOf(pods[i])
		}
		Expect(mostAtOnce(sources, instants())).To(Equal(1))
	})
})

func namesOfSources(sources []*Source) (names []string) {
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return names
}
