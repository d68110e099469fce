//go:build e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Beside OLM's objects", Simulated, func() {
	var ns *Namespace
	BeforeEach(func() { ns = NewNamespace() })

	servedByOLM := func(name string) (*Source, *corev1.Pod) {
		GinkgoHelper()
		source := ns.CreateSource(name)
		source.RequireNetworkPolicy()
		return source, source.AsOLM().Serve()
	}
	adopt := func(source *Source, image string) {
		GinkgoHelper()
		source.Patch(`{"metadata": {"annotations": {%q: %q}}, "spec": {"image": null, "address": %q}}`,
			v1alpha1.AnnotationImage, image, ownServiceAddress(ns, source.Name))
	}
	release := func(source *Source) {
		GinkgoHelper()
		source.Patch(`{"metadata": {"annotations": {%q: null}}, "spec": {"image": %q, "address": null}}`,
			v1alpha1.AnnotationImage, Image("v1"))
	}
	handingBack := func(words ...string) OmegaMatcher {
		return And(HaveCondition(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonHandingBack, words...), BeServing())
	}
	reapplyOldManifest := func(source *Source) { source.SetImage(Image("v1")) }

	It("an adopted source is served, and no other is touched", func(ctx SpecContext) {
		olms, _ := servedByOLM("olms")
		others := []*Source{
			olms,
			ns.CreateSource("unserved"),
			ns.CreateSource("annotated", WithAnnotation(v1alpha1.AnnotationImage, Image("v2"))),
			ns.CreateSource("invalid", WithImage("")),
			ns.CreateSource("address", func(s *operatorsv1alpha1.CatalogSource) { s.Spec.Image, s.Spec.Address = "", "127.0.0.1:1" }),
			ns.CreateSource("configmap", func(s *operatorsv1alpha1.CatalogSource) {
				s.Spec = operatorsv1alpha1.CatalogSourceSpec{SourceType: operatorsv1alpha1.SourceTypeConfigmap, ConfigMap: "bundles"}
			}),
		}
		untouched := expectNoWritesTo(others...)
		policy := ns.CreatePolicy(`defaults: {memoryTarget: 64Mi}`)
		ns.StartController("--manage=delegated")

		source := ns.CreateSource("cat", adoptedAt(ownServiceAddress(ns, "cat")))
		source.RequireNetworkPolicy()
		pod := source.RolledOutPod()
		Expect(pod.Labels).NotTo(HaveKey(v1alpha1.LabelOLMSource), "OLM deletes pods that have this label")
		Expect(source.Status().GRPCConnectionState).To(BeNil(), "OLM writes that")
		source.AsOLM().ExpectToKeepService()
		Expect(Kube.NetworkingV1().NetworkPolicies(ns.Name).Get(ctx, "cat-unpack-bundles", metav1.GetOptions{})).To(And(
			HaveField("Spec", source.AsOLM().UnpackPolicy().Spec), HaveField("Labels", source.AsOLM().UnpackPolicy().Labels)))

		source.Annotate(v1alpha1.AnnotationImage, Image("v2"))
		Expect(source.ReplacementOf(pod).Spec.Containers).To(ConsistOf(HaveField("Image", Image("v2"))))

		Eventually(policy.Counts).Should(Equal(PolicyCounts{Matched: 1, UpToDate: 1}))
		untouched()
		for _, other := range others {
			Expect(other.Events()).To(BeEmpty())
		}
	})

	DescribeTable("taking over moves the Service once our pod is Ready, and deletes OLM's pods after the drain delay",
		func(mode string, killed bool) {
			const drainDelay = 4 * time.Second
			source, olms := servedByOLM("cat")
			poll := source.AsOLM().StartPollPod()
			Eventually(source.Pods).Should(HaveEach(HaveField("Status.Phase", corev1.PodRunning)))
			service, before := source.Service(), source.OwnedVersions()
			instants := ns.RecordInstants()
			source.HoldNewPods()
			if mode == "delegated" {
				adopt(source, Image("v1"))
			}
			controller := ns.StartController("--manage="+mode, "--drain-delay="+drainDelay.String())
			interrupt := func() {
				if killed {
					controller.Kill()
					controller.Start()
				}
			}

			By("leaving the Service to OLM's pod while ours starts")
			Eventually(source.Status).Should(And(BeRollingOut(), BeServing()))
			Eventually(source.Pods).Should(HaveLen(3))
			ours := slices.DeleteFunc(source.Pods(), func(pod *corev1.Pod) bool { return pod.UID == olms.UID || pod.UID == poll.UID })[0]
			interrupt()
			source.AwaitReconcile()
			Expect(source.Service()).To(HaveField("Spec.Selector", service.Spec.Selector))
			Expect(source.ServingPods()).To(BeOnly(olms))

			By("changing the selector in place")
			started := time.Now()
			LetPodStart(ours)
			Eventually(source.ServingPods).Should(BeOnly(ours))
			interrupt()
			Expect(source.Service()).To(And(HaveField("UID", service.UID), HaveField("Labels", service.Labels)))

			By("deleting both of OLM's pods")
			Expect(source.RolledOutPod().UID).To(Equal(ours.UID))
			for _, instant := range instants() {
				if instant.Seen.Before(started.Add(drainDelay)) {
					Expect(NamesOf(instant.Pods["cat"])).To(ContainElements(olms.Name, poll.Name),
						"%s after ours was let start", instant.Seen.Sub(started))
				}
			}
			Expect(source.PodsCreated()).To(Equal(3))
			Expect(ours.Spec.ServiceAccountName).To(Equal(olms.Spec.ServiceAccountName))
			after := source.OwnedVersions()
			for _, kept := range []string{"serviceaccounts/cat", "networkpolicies/cat-grpc-server", "networkpolicies/cat-unpack-bundles"} {
				Expect(after).To(HaveKeyWithValue(kept, before[kept]))
			}
			source.AsOLM().ExpectToKeepService()
		},
		Entry("when the source is adopted", "delegated", false),
		Entry("when the controller is killed at each step", "delegated", true),
		Entry("under --manage=all, from an OLM that has stopped", "all", false),
	)

	It("taking over with bad settings leaves OLM's pod serving, and can be undone", func() {
		ns.StartController("--manage=delegated")
		source, olms := servedByOLM("cat")
		stalls := func(reason v1alpha1.Reason) {
			GinkgoHelper()
			Eventually(source.Status).Should(And(BeStalled(reason), BeServing()))
			Expect(source.ServingPods()).To(BeOnly(olms))
		}

		source.Annotate(v1alpha1.AnnotationConfig, "replicas: 9")
		adopt(source, MissingImage())
		stalls(v1alpha1.ReasonInvalidSpec)
		source.Annotate(v1alpha1.AnnotationConfig, "")
		stalls(v1alpha1.ReasonImagePullBackOff)
		source.PatchPodConfig(`{"nodeSelector": {"disk": "tape"}}`)
		stalls(v1alpha1.ReasonUnschedulable)
		source.PatchPodConfig(`{"priorityClassName": "no-such-class"}`)
		stalls(v1alpha1.ReasonPriorityClassNotFound)

		release(source)
		expectOLMsAgain(ns, source, olms)
	})

	It("a source that is released during the drain delay keeps OLM's pod", func() {
		ns.StartController("--manage=delegated", "--drain-delay=25s")
		source, olms := servedByOLM("cat")
		adopt(source, Image("v1"))
		Eventually(source.ServingPods).Should(ConsistOf(HaveField("UID", Not(Equal(olms.UID)))))

		release(source)
		expectOLMsAgain(ns, source, olms)
	})

	DescribeTable("handing back serves until OLM's pod is Ready, and then removes what was only ours",
		func(adopted bool, handBack func(*Source)) {
			controller := ns.StartController("--manage=delegated", "--drain-delay=1s")
			ns.CreatePolicy(`defaults: {protectFromDrain: true}`)
			var source *Source
			if adopted {
				source, _ = servedByOLM("cat")
				adopt(source, Image("v1"))
			} else {
				source = ns.CreateSource("cat", adoptedAt(ownServiceAddress(ns, "cat")))
				source.RequireNetworkPolicy()
			}
			ours, service := source.RolledOutPod(), source.Service()
			Eventually(ns.Objects).Should(ContainElement("PodDisruptionBudget/cat-catalogpod"))
			source.AsOLM().ExpectToKeepService()

			source.HoldNewPods()
			handBack(source)
			Eventually(source.Status).Should(handingBack())
			olms := source.AsOLM().StartPod()
			Expect(source.HeldPod().UID).To(Equal(olms.UID))
			controller.Kill()
			controller.Start()
			source.AwaitReconcile()
			// For longer than this controller's drain delay.
			Consistently(source.ServingPods).
				Should(And(BeOnly(ours), HaveEach(HaveField("Labels", Not(HaveKey(v1alpha1.LabelOLMSource))))))
			source.AsOLM().ExpectToKeepService()

			LetPodStart(olms)
			expectOLMsAgain(ns, source, olms)
			Expect(source.Service().UID).To(Equal(service.UID))
		},
		Entry("an adopted source", true, release),
		Entry("an adopted source whose old manifest is applied again", true, reapplyOldManifest),
		Entry("a source that was created adopted", false, release),
		Entry("a source that was created adopted, and gains spec.image", false, reapplyOldManifest),
	)

	It("a pod of ours that dies while OLM's cannot start is replaced", func() {
		ns.StartController("--manage=delegated")
		source := ns.CreateSource("cat", adoptedAt(ownServiceAddress(ns, "cat")))
		source.RequireNetworkPolicy()
		ours := source.RolledOutPod()
		source.SetImage(MissingImage())
		source.AsOLM().StartPod()
		Eventually(source.Status).Should(handingBack())

		source.AllowGaps()
		DeletePod(ours)
		Eventually(source.ServingPods).Should(ConsistOf(And(
			HaveField("Spec.Containers", ConsistOf(HaveField("Image", BeImage(Image("v1"))))),
			HaveField("Labels", Not(HaveKey(v1alpha1.LabelOLMSource))),
		)))
	})

	It("handing back gives OLM's pod its pull secrets, and says why that pod is late", func(ctx SpecContext) {
		ns.StartController("--manage=delegated")
		source := ns.CreateReadySource("cat", adoptedAt(ownServiceAddress(ns, "cat")), WithSpecSecrets("pull"))
		source.SetImage(MissingImage())
		Eventually(source.Status).Should(handingBack("OLM has made none yet"))
		Expect(Kube.CoreV1().ServiceAccounts(ns.Name).Get(ctx, "cat", metav1.GetOptions{})).
			To(HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "pull"))))

		olms := source.AsOLM().StartPod()
		Eventually(source.Status).Should(handingBack("pod " + olms.Name + " cannot pull"))
	})

	It("handing back under Recreate makes room for OLM's pod", func() {
		ns.StartController("--manage=delegated")
		source := ns.CreateReadySource("cat", adoptedAt(ownServiceAddress(ns, "cat")),
			WithAnnotation(v1alpha1.AnnotationConfig, "strategy: Recreate"))
		source.AllowGaps()
		release(source)
		Eventually(source.Pods).Should(BeEmpty())
		olms := source.AsOLM().StartPod()
		Eventually(source.ServingPods).Should(BeOnly(olms))
		expectOLMsAgain(ns, source, olms)
	})

	It("a second takeover that stalls does not bring back what the first served", func() {
		ns.StartController("--manage=delegated", "--drain-delay=1s")
		source := ns.CreateReadySource("cat", adoptedAt(ownServiceAddress(ns, "cat")))
		release(source)
		Eventually(source.Status).Should(handingBack())
		olms := source.AsOLM().StartPod()
		expectOLMsAgain(ns, source, olms)

		created := source.PodsCreated()
		source.PatchPodConfig(`{"priorityClassName": "no-such-class"}`)
		adopt(source, Image("v2"))
		Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonPriorityClassNotFound), BeServing()))
		source.AwaitReconcile()
		Expect(source.PodsCreated()).To(Equal(created))
	})

	It("after --manage=all, --manage=delegated readies a source for OLM and hands it back", func() {
		controller := ns.StartController()
		source := ns.CreateSource("cat")
		source.RequireNetworkPolicy()
		ours := source.RolledOutPod()

		controller.Stop()
		ns.StartController("--manage=delegated")
		Eventually(source.Status).Should(handingBack())
		Expect(source.ServingPods()).To(And(BeOnly(ours), HaveEach(HaveField("Labels", Not(HaveKey(v1alpha1.LabelOLMSource))))))
		source.AsOLM().ExpectToKeepService()
		expectOLMsAgain(ns, source, source.AsOLM().StartPod())
	})

	It("under --manage=all, a source can be adopted and released with no new pod", func() {
		ns.StartController()
		source := ns.CreateSource("cat")
		source.RequireNetworkPolicy()
		pod := source.RolledOutPod()

		adopt(source, Image("v1"))
		Expect(source.RolledOutPod()).To(And(HaveField("UID", pod.UID), HaveField("Labels", Not(HaveKey(v1alpha1.LabelOLMSource)))))
		source.AsOLM().ExpectToKeepService()
		release(source)
		Expect(source.RolledOutPod()).To(And(HaveField("UID", pod.UID), HaveField("Labels", pod.Labels)))
	})

	Describe("under --manage=all, a new pod of OLM's makes the source Contested", func() {
		var (
			controller *Controller
			source     *Source
			olms       *corev1.Pod
		)

		BeforeEach(func() {
			source, _ = servedByOLM("cat")
			controller = ns.StartController("--drain-delay=1s")
			ours := source.RolledOutPod()

			// A running OLM deletes our pod as well. The gap is its doing.
			source.AllowGaps()
			olms = source.AsOLM().StartPod()
			Eventually(source.Status).
				Should(BeStalled(v1alpha1.ReasonContested, "--manage=delegated", "delete NetworkPolicy cat-catalogpod"))
			Eventually(source.Events).Should(HaveWarning(v1alpha1.ReasonContested))
			DeletePod(ours)
			Eventually(source.ServingPods).Should(BeOnly(olms))

			By("staying so while OLM is between pods, and across a restart")
			created := source.PodsCreated()
			DeletePod(olms)
			source.SetImage(Image("v2"))
			controller.Restart()
			source.AwaitReconcile()
			Expect(source.Status()).To(BeStalled(v1alpha1.ReasonContested))
			Expect(source.PodsCreated()).To(Equal(created))
			olms = source.AsOLM().StartPod()
			Eventually(source.Status).Should(And(BeStalled(v1alpha1.ReasonContested), BeServing()))
			Expect(source.ServingPods()).To(BeOnly(olms))
		})

		It("until the controller runs with --manage=delegated", func() {
			gaps := source.Gaps()
			controller.Stop()
			ns.StartController("--manage=delegated")
			expectOLMsAgain(ns, source, olms)
			Expect(source.Gaps()).To(Equal(gaps))
		})

		It("until its NetworkPolicy is deleted", func(ctx SpecContext) {
			gaps := source.Gaps()
			Expect(Kube.NetworkingV1().NetworkPolicies(ns.Name).Delete(ctx, "cat-catalogpod", metav1.DeleteOptions{})).To(Succeed())
			Expect(source.ReplacementOf(olms).Spec.Containers).To(ConsistOf(HaveField("Image", BeImage(Image("v2")))))
			Expect(source.Gaps()).To(Equal(gaps))
		})
	})
})

var _ = It("--manage=auto serves every source unless the cluster has OLM's Subscription API", Simulated, func() {
	cluster := SwitchToOwnCluster(sandbox.Options{})
	ns := NewNamespace()
	controller := ns.StartController("--manage=auto")
	Expect(linesOf(controller.Log())[0]).To(ContainSubstring(`"manage":"all"`))
	ns.CreateReadySource("before")
	controller.Stop()

	InstallSubscriptionCRD(cluster)

	untouched := expectNoWritesTo(ns.CreateSource("olms"))
	controller.Start()
	Expect(linesOf(controller.Log())[0]).To(ContainSubstring(`"manage":"delegated"`))
	ns.CreateReadySource("cat", adoptedAt(ownServiceAddress(ns, "cat")))
	untouched()
})

func ownServiceAddress(ns *Namespace, name string) string { return name + "." + ns.Name + ".svc:50051" }

func adoptedAt(address string) Option {
	return func(source *operatorsv1alpha1.CatalogSource) {
		WithAnnotation(v1alpha1.AnnotationImage, source.Spec.Image)(source)
		source.Spec.Image, source.Spec.Address = "", address
	}
}

// expectNoWritesTo returns a check that the sources and their objects are still as they are now.
func expectNoWritesTo(sources ...*Source) func() {
	GinkgoHelper()
	versions := func() (all []map[string]string) {
		for _, source := range sources {
			all = append(all, source.OwnedVersions())
		}
		return all
	}
	before := versions()
	return func() {
		GinkgoHelper()
		Consistently(versions).WithPolling(time.Second).Should(Equal(before))
	}
}
