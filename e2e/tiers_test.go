//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Priority tiers", Simulated, func() {
	classesOf := func(policy *Policy, low, medium, high int32) map[string]int32 {
		return map[string]int32{
			fmt.Sprint(policy.Name, "-low-", low): low, fmt.Sprint(policy.Name, "-medium-", medium): medium,
			fmt.Sprint(policy.Name, "-high-", high): high,
		}
	}

	It("give the global namespace high and the rest medium, unless a source chooses", func() {
		global, ns := NewNamespace(), NewNamespace()
		StartController("--namespaces="+global.Name+","+ns.Name, "--global-namespace="+global.Name)
		class := UniqueName("explicit")
		CreatePriorityClass(class, 7)
		low := WithAnnotation(v1alpha1.AnnotationConfig, "priorityTier: low")
		early := ns.CreateSource("early", low)
		Eventually(early.Status).Should(BeStalled(v1alpha1.ReasonInvalidSpec, "priorityTier", "no CatalogPodPolicy"))

		policy := ns.ApplyPolicyExample("tiers.yaml")
		policy.Patch(`namespaceSelector: {matchLabels: null, `+
			`matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [%s, %s]}]}`, global.Name, ns.Name)
		Eventually(policy.Status).Should(policyRolledOut())
		Expect(policy.Classes()).To(Equal(classesOf(policy, 1000, 1100, 5000)))
		for source, priority := range map[*Source]OmegaMatcher{
			early:                           havePriority(policy.Name+"-low-1000", 1000),
			ns.CreateSource("cat"):          havePriority(policy.Name+"-medium-1100", 1100),
			global.CreateSource("cat"):      havePriority(policy.Name+"-high-5000", 5000),
			global.CreateSource("low", low): havePriority(policy.Name+"-low-1000", 1000),
			ns.CreateSource("class", low,
				WithPodConfig(operatorsv1alpha1.GrpcPodConfig{PriorityClassName: &class})): havePriority(class, 7),
			ns.CreateSource("none", WithPodConfig(operatorsv1alpha1.GrpcPodConfig{PriorityClassName: new("")})): havePriority("", 0),
		} {
			Expect(source.RolledOutPod()).To(priority, "source %s/%s", source.Namespace, source.Name)
		}
	})

	It("roll out a new value, and collect a class once no pod needs it", func(ctx SpecContext) {
		ns := NewNamespace()
		controller := ns.StartController()
		policy := ns.CreatePolicy(`priorityTiers: {}`)
		Eventually(policy.Classes).Should(Equal(classesOf(policy, 0, 100, 200)))
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()
		oldMedium := policy.Name + "-medium-100"

		source.HoldNewPods()
		source.AwaitReconcile()
		policy.Patch(`priorityTiers: {medium: 300}`)
		next := source.HeldPod()
		Expect(next).To(havePriority(policy.Name+"-medium-300", 300))
		meanwhile := classesOf(policy, 0, 300, 400)
		meanwhile[oldMedium] = 100
		Eventually(policy.Classes).Should(Equal(meanwhile))
		controller.Restart()
		source.AwaitReconcile()
		Consistently(policy.Classes).Should(Equal(meanwhile))
		LetPodStart(next)
		pod = source.ReplacementOf(pod)
		Eventually(policy.Classes).Should(Equal(classesOf(policy, 0, 300, 400)))

		By("making again a class that someone deletes")
		Expect(Kube.SchedulingV1().PriorityClasses().Delete(ctx, pod.Spec.PriorityClassName, metav1.DeleteOptions{})).To(Succeed())
		Eventually(policy.Classes).Should(Equal(classesOf(policy, 0, 300, 400)))

		By("taking the tiers away")
		policy.Patch(`priorityTiers: null`)
		LetPodStart(source.HeldPod())
		Expect(source.ReplacementOf(pod)).To(havePriority("", 0))
		Eventually(policy.Classes).Should(BeEmpty())

		By("deleting a policy that has tiers")
		policy.Patch(`{priorityTiers: {}, selector: {matchLabels: {selects: nothing}}}`)
		Eventually(policy.Classes).Should(HaveLen(3))
		policy.Delete()
		Eventually(policy.Classes).Should(BeEmpty())
	})

	It("report derived values that are too high or out of order, and warn of a low one", func() {
		ns := NewNamespace()
		ns.StartController()
		policy := ns.CreatePolicy(`priorityTiers: {low: -10, medium: 100}`)
		Eventually(policy.Status).Should(policyRolledOut("Warning", "-10, is below"))
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()

		for _, step := range []struct{ tiers, field, detail string }{
			{`{low: null, medium: 999999950}`, "priorityTiers.high", "must not be above 1000000000"},
			{`{medium: null, high: 50}`, "priorityTiers.high", "must be above medium, which is 100"},
			{`{medium: -5, high: null}`, "priorityTiers.medium", "must be above low, which is 0"},
		} {
			policy.Patch(`priorityTiers: %s`, step.tiers)
			Eventually(policy.Status).Should(BeStalled(v1alpha1.ReasonInvalidPolicy, step.field, step.detail))
			Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonInvalidPolicy, step.detail), BeServing()))
		}
		Expect(policy.Classes()).To(Equal(classesOf(policy, -10, 100, 200)))
		Expect(source.Pods()).To(BeOnly(pod))
	})

	It("give no pod a class of the right name and the wrong value", func(ctx SpecContext) {
		ns := NewNamespace()
		ns.StartController()
		policy := ns.CreatePolicy(`{}`)
		source := ns.CreateSource("cat")
		pod, taken := source.RolledOutPod(), policy.Name+"-medium-100"
		CreatePriorityClass(taken, 999)

		policy.Patch(`priorityTiers: {}`)
		Eventually(policy.Status).Should(BeStalled(v1alpha1.ReasonObjectRefused, taken, "999"))
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonInvalidPolicy, taken))
		source.AwaitReconcile()
		Expect(source.Pods()).To(BeOnly(pod))

		Expect(Kube.SchedulingV1().PriorityClasses().Delete(ctx, taken, metav1.DeleteOptions{})).To(Succeed())
		Expect(source.ReplacementOf(pod)).To(havePriority(taken, 100))
	})

	It("start from the cluster's default priority, and follow it", Serial, func(ctx SpecContext) {
		ns := NewNamespace()
		ns.StartController()
		policy := ns.CreatePolicy(`priorityTiers: {}`)
		Eventually(policy.Status).Should(policyRolledOut())
		source := ns.CreateSource("cat")
		pod := source.RolledOutPod()

		class := createDefaultClass(ctx, ns, 500)
		Expect(source.ReplacementOf(pod)).To(havePriority(policy.Name+"-medium-600", 600))
		Eventually(policy.Classes).Should(Equal(classesOf(policy, 500, 600, 700)))

		policy.Patch(`priorityTiers: {low: 499, medium: 600}`)
		Eventually(policy.Status).Should(policyRolledOut("Warning", "499, is below the cluster's default priority, 500"))

		deleteDefaultClass(ctx, ns, class)
		createDefaultClass(ctx, ns, -5)
		policy.Patch(`priorityTiers: {low: -1}`)
		Eventually(policy.Status).Should(policyRolledOut("Warning", "-1, is below 0"))
	})
})
