//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("The last known good", Simulated, func() {
	var (
		ns         *Namespace
		controller *Controller
	)
	// lastKnownGoodFor waits for a pod that serves in the place of a dead one, with its settings.
	lastKnownGoodFor := func(source *Source, dead *corev1.Pod) *corev1.Pod {
		GinkgoHelper()
		var serving []*corev1.Pod
		Eventually(func() []string {
			serving = slices.DeleteFunc(source.ServingPods(), func(pod *corev1.Pod) bool { return pod.UID == dead.UID })
			return NamesOf(serving)
		}).Should(HaveLen(1), "source %s should serve again", source.Name)
		Expect(serving[0].Labels).To(Equal(dead.Labels))
		Expect(imagesInOrder(serving[0])).To(ConsistOf(Image("v1") + "@" + DigestOf(dead)))
		return serving[0]
	}

	BeforeEach(func() {
		ns = NewNamespace()
		controller = ns.StartController()
	})

	It("start again when the pod dies under a bad edit, also after a restart", func() {
		edits := []struct {
			reason v1alpha1.Reason
			spec   string
			source *Source
			pod    *corev1.Pod
		}{
			{reason: v1alpha1.ReasonImagePullBackOff, spec: `{"image": "` + MissingImage() + `"}`},
			{reason: v1alpha1.ReasonCrashLoopBackOff, spec: `{"image": "` + CrashingImage() + `"}`},
			{reason: v1alpha1.ReasonUnschedulable, spec: `{"grpcPodConfig": {"nodeSelector": {"disk": "tape"}}}`},
			{reason: v1alpha1.ReasonPriorityClassNotFound, spec: `{"grpcPodConfig": {"priorityClassName": "no-such-class"}}`},
			{reason: v1alpha1.ReasonInvalidSpec, spec: `{"grpcPodConfig": {"memoryTarget": "500m"}}`},
			{reason: v1alpha1.ReasonConfigMapUnavailable, spec: `{"sourceType": "configmap", "configMap": "absent"}`},
		}
		for i, e := range edits {
			edits[i].source = ns.CreateSource(strings.ToLower(string(e.reason)), WithSpecSecrets("pull-a"))
			edits[i].source.AllowGaps()
		}
		for i, e := range edits {
			edits[i].pod = e.source.RolledOutPod()
			e.source.Patch(`{"spec": %s}`, e.spec)
		}
		expectLastKnownGood := func() {
			for i, e := range edits {
				edits[i].pod = lastKnownGoodFor(e.source, e.pod)
				Eventually(e.source.Status).Should(And(BeServing(), BeStalled(e.reason)))
			}
		}

		for _, e := range edits {
			Eventually(e.source.Status).Should(BeStalled(e.reason))
			FinishPod(e.pod, corev1.PodFailed, "Evicted")
		}
		expectLastKnownGood()

		controller.Kill()
		for _, e := range edits {
			DeletePod(e.pod)
		}
		controller.Start()
		expectLastKnownGood()

		By("giving way to a good edit")
		for _, e := range edits {
			e.source.Patch(`{"spec": {"sourceType": "grpc", "image": %q, "grpcPodConfig": null}}`, Image("v2"))
		}
		for _, e := range edits {
			Expect(imagesInOrder(e.source.ReplacementOf(e.pod))).To(ConsistOf(Image("v2")))
			Expect(e.source.Gaps()).To(Equal(2))
		}
	})

	DescribeTable("get the only place that there is, if the bad edit's pod has taken it",
		func(crowd func(*olm.GrpcPodConfig)) {
			ns.AddNode()
			config := ns.OnOwnNodes()
			crowd(&config)
			source := ns.CreateSource("cat", WithPodConfig(config))
			source.AllowGaps()
			old := source.RolledOutPod()
			source.SetImage(MissingImage())
			Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonNoRoom))

			DeletePod(old)
			lastKnownGood := lastKnownGoodFor(source, old)
			Eventually(source.Status).Should(And(BeServing(), BeStalled(v1alpha1.ReasonNoRoom)))
			source.AwaitReconcile()
			Expect(source.ServingPods()).To(BeOnly(lastKnownGood))
		},
		Entry("under a quota", func(*olm.GrpcPodConfig) { ns.ImposeQuota(corev1.ResourcePods, "1") }),
		Entry("with anti-affinity", func(config *olm.GrpcPodConfig) {
			config.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
					TopologyKey:   corev1.LabelHostname,
					LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelOLMSource: "cat"}},
				}},
			}}
		}),
	)

	It("start no pod under Recreate, or from a record that a source could not have asked for", func() {
		ns.CreatePolicy(`{"allowedPriorityClasses": ["modest"]}`)
		sound := ns.CreateSource("sound")
		recreate := WithAnnotation(v1alpha1.AnnotationConfig, "strategy: Recreate")
		records := map[*Source]string{
			sound:                                 `"memoryTarget": "64Mi", "serviceAccountName": "default", "podLabels": {"team": "a"}`,
			ns.CreateSource("garbage"):            `"image": null`,
			ns.CreateSource("class"):              `"priorityClassName": "system-node-critical"`,
			ns.CreateSource("duration"):           `"progressDeadline": "999h"`,
			ns.CreateSource("quantity"):           `"memoryTarget": "1e99999999999999999999"`,
			ns.CreateSource("recreate", recreate): "",
		}
		stuck := ns.CreateSource("recreate-stuck", recreate)
		stuck.AllowGaps()
		stuck.RolledOutPod()
		stuck.SetImage(MissingImage())

		pods := map[*Source]*corev1.Pod{}
		for source, record := range records {
			pods[source] = source.RolledOutPod()
			source.PatchPodConfig(`{"memoryTarget": "0"}`)
			Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonInvalidSpec))
			source.PatchState(`{"lastKnownGood": {"settings": {` + record + `}}}`)
		}

		By("keeping the pods that serve")
		controller.Restart()
		Eventually(controller.SourceReconciles).Should(BeNumerically(">", len(records)))
		for source, pod := range pods {
			Expect(source.Pods()).To(BeOnly(pod))
			source.AllowGaps()
			DeletePod(pod)
		}

		Eventually(sound.ServingPods).Should(ConsistOf(And(
			HaveField("Spec.Containers", ConsistOf(HaveField("Env", Not(BeEmpty())))),
			HaveField("Spec.ServiceAccountName", "sound"), HaveField("Labels", Not(HaveKey("team"))),
		)))
		delete(pods, sound)
		for source := range pods {
			Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonInvalidSpec), Not(BeServing())), source.Name)
			Expect(source.PodsCreated()).To(Equal(1), source.Name)
		}
		Eventually(stuck.Status).Should(And(BeStalled(v1alpha1.ReasonImagePullBackOff), Not(BeServing())))
		Expect(stuck.PodsCreated()).To(Equal(2))
	})
})
