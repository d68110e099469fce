//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// override is a field of grpcPodConfig, with the values that it goes through
// and the value that a pod has without it.
type override struct {
	first, second, empty, unset any
	inPod                       func(*corev1.Pod) any
}

var _ = Describe("Scheduling overrides", func() {
	var (
		ns        *Namespace
		overrides map[string]override
	)

	BeforeEach(func() {
		ns = NewNamespace()
		ns.StartController()

		node, low, high := UntaintedNode(), UniqueName("low"), UniqueName("high")
		CreatePriorityClass(low, 100)
		CreatePriorityClass(high, 200)
		overrides = map[string]override{
			"nodeSelector": {
				first:  map[string]string{corev1.LabelHostname: node.Labels[corev1.LabelHostname]},
				second: map[string]string{corev1.LabelArchStable: node.Labels[corev1.LabelArchStable]},
				empty:  map[string]string{},
				unset:  map[string]string{corev1.LabelOSStable: "linux"},
				inPod:  func(pod *corev1.Pod) any { return pod.Spec.NodeSelector },
			},
			"tolerations": {
				first: []corev1.Toleration{{Key: "first", Operator: corev1.TolerationOpExists}},
				second: []corev1.Toleration{
					{Key: "second", Operator: corev1.TolerationOpEqual, Value: "yes", Effect: corev1.TaintEffectNoSchedule},
				},
				empty: []corev1.Toleration{},
				unset: []corev1.Toleration{},
				inPod: func(pod *corev1.Pod) any { return ownTolerations(pod) },
			},
			"priorityClassName": {
				first: low, second: high, empty: "", unset: "",
				inPod: func(pod *corev1.Pod) any { return pod.Spec.PriorityClassName },
			},
		}
	})

	DescribeTable("reach a new pod when set, changed, emptied and removed, with no gap",
		func(fields ...string) {
			source := ns.CreateSource("cat")
			pod := source.RolledOutPod()

			edit := func(value func(override) any) {
				GinkgoHelper()
				config := map[string]any{}
				for _, field := range fields {
					config[field] = value(overrides[field])
				}
				source.ReplacePodConfig(toJSON(config))
				Expect(source.StoredPodConfig()).To(MatchJSON(toJSON(config)))
				pod = source.ReplacementOf(pod)
				for field, o := range overrides {
					want, edited := config[field]
					if !edited {
						want = o.unset
					}
					Expect(o.inPod(pod)).To(equalOrEmpty(want), field)
				}
			}

			By("setting")
			edit(func(o override) any { return o.first })
			Eventually(source.Events).Should(HaveEvent(v1alpha1.ReasonRollingOut, fields...))
			By("changing")
			edit(func(o override) any { return o.second })
			By("emptying")
			edit(func(o override) any { return o.empty })
			By("setting again, and removing")
			edit(func(o override) any { return o.first })
			source.ReplacePodConfig(`{}`)
			pod = source.ReplacementOf(pod)
			for field, o := range overrides {
				Expect(o.inPod(pod)).To(equalOrEmpty(o.unset), field)
			}

			Expect(source.PodsCreated()).To(Equal(6), "one pod at first, and one for each edit")
			Expect(source.Gaps()).To(BeZero())
			Eventually(source.Events).Should(HaveEvent(v1alpha1.ReasonRolledOut))
		},
		Entry("nodeSelector", "nodeSelector"),
		Entry("tolerations", "tolerations"),
		Entry("priorityClassName", "priorityClassName"),
		Entry("all together", "nodeSelector", "tolerations", "priorityClassName"),
	)

	It("tell an empty nodeSelector from an unset one", func() {
		source := ns.CreateSource("cat")
		unset := source.RolledOutPod()
		Expect(unset.Spec.NodeSelector).To(HaveKeyWithValue(corev1.LabelOSStable, "linux"))

		source.ReplacePodConfig(`{"nodeSelector": {}}`)
		empty := source.ReplacementOf(unset)
		Expect(empty.Spec.NodeSelector).To(BeEmpty())

		source.PatchPodConfig(`{"nodeSelector": null}`)
		Expect(source.ReplacementOf(empty).Labels).To(HaveKeyWithValue(v1alpha1.LabelHash, unset.Labels[v1alpha1.LabelHash]))
	})

	It("give the first pod its class's priority", func() {
		class := UniqueName("class")
		CreatePriorityClass(class, 4321)
		source := ns.CreateSource("cat", WithPodConfig(operatorsv1alpha1.GrpcPodConfig{PriorityClassName: &class}))

		Expect(source.RolledOutPod().Spec.Priority).To(HaveValue(BeEquivalentTo(4321)))
		Expect(source.PodsCreated()).To(Equal(1))
	})

	It("put the pod on a tainted node only with the toleration", Simulated, func() {
		tainted := ns.AddNode()
		source := ns.CreateSource("cat")
		old := source.RolledOutPod()
		Expect(old.Spec.NodeName).NotTo(Equal(tainted))

		source.PatchPodConfig(`{"nodeSelector": %s}`, toJSON(ns.OnOwnNodes().NodeSelector))
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonUnschedulable, "untolerated taint"))
		Expect(source.ServingPods()).To(BeOnly(old))

		source.PatchPodConfig(`{"tolerations": %s}`, toJSON(ns.OnOwnNodes().Tolerations))
		Expect(source.ReplacementOf(old).Spec.NodeName).To(Equal(tainted))
	})
})

// ownTolerations leaves out those that admission gives every pod.
func ownTolerations(pod *corev1.Pod) []corev1.Toleration {
	return slices.DeleteFunc(slices.Clone(pod.Spec.Tolerations), func(t corev1.Toleration) bool {
		return strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
}

// equalOrEmpty allows for the API server, which stores a pod's empty values as absent.
func equalOrEmpty(want any) OmegaMatcher {
	if empty, _ := BeEmpty().Match(want); empty {
		return BeEmpty()
	}
	return Equal(want)
}

func toJSON(value any) string {
	GinkgoHelper()
	encoded, err := json.Marshal(value)
	Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}
