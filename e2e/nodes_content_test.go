//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// subscribed is a catalog of its own on real nodes, whose operator is installed.
type subscribed struct {
	*Source
	ns  *Namespace
	tag string
}

// subscribeInPlace has it served under the README's policy.
func subscribeInPlace(options ...Option) *subscribed {
	GinkgoHelper()
	s := &subscribed{ns: NewNamespace(), tag: nodes.OwnImage(Image("with-spare"))}
	s.Source = s.ns.CreateSource("cat", append([]Option{WithImage(s.tag)}, options...)...)
	nodes.PodOfOLM(s.Source)
	nodes.Subscribe(s.Source)
	nodes.OptIn(s.ns)
	s.InPlacePod()
	nodes.AwaitInstalled(s.Source, 1)
	return s
}

func subscribeAdopted(config string, options ...Option) *subscribed {
	GinkgoHelper()
	s := &subscribed{ns: NewNamespace(), tag: nodes.OwnImage(Image("v1"))}
	s.Source = s.ns.CreateReadySource("cat", append([]Option{nodes.Adopted(s.ns, s.tag), withConfig(config)}, options...)...)
	nodes.Subscribe(s.Source)
	nodes.AwaitInstalled(s.Source, 1)
	return s
}

func (s *subscribed) run(command string, flags ...string) Outcome {
	GinkgoHelper()
	return s.ns.CLI(command, append([]string{s.Name, "--controller-namespace=catalogpod-system"}, flags...)...)
}

func (s *subscribed) pushAndPoll(tag string) Outcome {
	GinkgoHelper()
	nodes.MoveTag(s.tag, Image(tag))
	return s.run("poll")
}

// evict expects the same content to come back.
func (s *subscribed) evict() {
	GinkgoHelper()
	pod := s.ServingPods()[0]
	s.AllowGaps()
	DeletePod(pod)
	replacement := And(HaveField("UID", Not(Equal(pod.UID))), HaveField("Labels", HaveKey(v1alpha1.LabelOwner)))
	Eventually(s.ServingPods, 2*time.Minute).Should(ConsistOf(replacement))
	Expect(s.ServedDigests()).To(ConsistOf(DigestOf(pod)))
}

func (s *subscribed) moveTo(node string) {
	GinkgoHelper()
	s.ReplacePodConfig(`{"nodeSelector": {"` + corev1.LabelHostname + `": "` + node + `"}}`)
}

var _ = Describe("A push", nodes.Label, func() {
	const verified = "contentPolicy: Verified"

	DescribeTable("reaches a Subscription only if it is harmless, and loses no call,", func(subscribe func() *subscribed) {
		s := subscribe()
		Expect(s.pushAndPoll("with-spare")).To(ExitWith(0))
		good, probe, expectUntouched := s.ServedDigests(), nodes.StartProbe(s.Source), nodes.WatchSubscription(s.Source, 1)
		for _, bad := range [][2]string{
			{"empty", "is rejected as an empty catalog"},
			{"no-package", "it lacks package demo. The Subscriptions that would break: demo."},
			{"no-channel", "it lacks channel stable"}, {"crashing", "CrashLoopBackOff"},
		} {
			By(bad[0])
			Expect(s.pushAndPoll(bad[0])).To(ExitWith(3, bad[1]))
			Expect(s.ServedDigests()).To(Equal(good))
		}
		probe.ExpectNoLostCall()

		By("an eviction while the tag crashes")
		s.evict()
		expectUntouched()

		By("dropping a package that nobody uses")
		probe = nodes.StartProbe(s.Source)
		nodes.MoveTag(s.tag, Image("v2"))
		began := time.Now()
		Expect(s.run("poll")).To(And(ExitWith(0, "serves "+nodes.DigestOfImage(s.tag)), Not(ExitWith(0, "could not be made"))))
		nodes.AwaitResolved(s.Source, 2)
		nodes.Figure("%.1f s from poll until OLM unpacks the new bundle", time.Since(began).Seconds())
		nodes.AwaitInstalled(s.Source, 2)
		probe.ExpectNoLostCall()
	},
		Entry("in place", func() *subscribed { return subscribeInPlace() }),
		Entry("adopted", func() *subscribed { return subscribeAdopted(verified) }),
	)

	It("does what diff has predicted, once it is accepted", func() {
		s := subscribeAdopted("contentPolicy: Manual")
		probe, expectUntouched := nodes.StartProbe(s.Source), nodes.WatchSubscription(s.Source, 1)
		Eventually(s.run).WithArguments("diff").Should(ExitWith(0, "demo stable 1.0.0 Current"))

		By("an upgrade")
		Expect(s.pushAndPoll("v2")).To(ExitWith(0, "waits to be accepted"))
		Expect(s.run("diff")).To(ExitWith(0, "demo stable 1.0.0 Current Upgrade to 2.0.0"))
		expectUntouched()
		Expect(s.run("accept")).To(ExitWith(0, "serves "+nodes.DigestOfImage(s.tag)))
		nodes.AwaitInstalled(s.Source, 2)
		Eventually(s.run).WithArguments("diff").Should(ExitWith(0, "demo stable 2.0.0 Current"))

		By("a stranding")
		Expect(s.pushAndPoll("pruned")).To(ExitWith(0, "1 would be stranded or fail"))
		Expect(s.run("diff")).To(ExitWith(3,
			"2.0.0 Current Stranded: nothing in channel stable replaces or skips 2.0.0; its head is 4.0.0"))
		Expect(s.run("accept")).To(ExitWith(0, "serves "+nodes.DigestOfImage(s.tag)))
		nodes.ExpectStranded(s.Source, 2, 4)
		Expect(s.run("diff")).To(ExitWith(0, "demo stable 2.0.0 Stranded"))
		probe.ExpectNoLostCall()
		nodes.ExpectNewSubscriptionToGet(s.Source, 4)
	})

	It("whose server dies 10 s after it is Ready does not serve under minReady", func() {
		s := subscribeAdopted("{contentPolicy: Verified, minReady: 20s}")
		pod, probe, expectUntouched := s.RolledOutPod(), nodes.StartProbe(s.Source), nodes.WatchSubscription(s.Source, 1)
		nodes.MoveTag(s.tag, Image("mortal"))
		s.Annotate(v1alpha1.AnnotationPollRequestedAt, "now")
		Eventually(s.Pods).Should(ContainElement(And(nodes.BeReady(), HaveField("Labels", HaveKey(v1alpha1.LabelCheck)))))
		Eventually(s.Events, 2*time.Minute, time.Second).Should(HaveWarning("PollFailed", "the server dies"))
		Expect(s.Pods()).To(BeOnly(pod))
		expectUntouched()
		probe.ExpectNoLostCall()
	})

	It("is not needed to come back from an eviction while the registry is down", nodes.InNodeNetwork, func() {
		s := &subscribed{ns: NewNamespace()}
		image, stop := nodes.ThroughOwnRegistry(nodes.OwnImage(Image("v1")))
		s.Source = s.ns.CreateSource("cat", nodes.Adopted(s.ns, image))
		s.moveTo(s.RolledOutPod().Spec.NodeName) // the one that has the image
		Expect(s.run("wait")).To(ExitWith(0))
		stop()
		s.evict()
		Eventually(s.Status).Should(beReadyAndSay("the tag could not be pulled"))
	})

	It("takes the place of a digest that the registry has collected, if it passes the check", func() {
		oneNode := olm.GrpcPodConfig{NodeSelector: map[string]string{corev1.LabelHostname: nodes.OtherThan("")}}
		s := subscribeAdopted(verified, PolledEvery("24h"), WithPodConfig(oneNode)) // so that only this node has the digest
		pod, probe, expectUntouched := s.RolledOutPod(), nodes.StartProbe(s.Source), nodes.WatchSubscription(s.Source, 1)
		nodes.MoveTag(s.tag, Image("empty"))
		nodes.DeleteDigest(s.tag, DigestOf(pod))
		s.moveTo(nodes.OtherThan(pod.Spec.NodeName))
		Eventually(s.Status).Should(And(BeServing(), BeStalled(v1alpha1.ReasonImagePullBackOff),
			BeHeld(v1alpha1.ReasonContentRejected, "empty")))
		expectUntouched()

		Expect(s.pushAndPoll("v2")).To(ExitWith(0, "serves "+nodes.DigestOfImage(Image("v2"))))
		nodes.AwaitInstalled(s.Source, 2)
		probe.ExpectNoLostCall()
	})

	It("that broke a Subscription is undone, and polls leave it so", func() {
		s := subscribeInPlace(withConfig("contentPolicy: Latest"), PolledEvery("30s"))
		good := s.ServedDigests()
		Expect(s.pushAndPoll("no-channel")).To(ExitWith(0))
		nodes.AwaitResolution(s.Source, false)

		probe, began := nodes.StartProbe(s.Source), time.Now()
		Expect(s.run("undo")).To(ExitWith(0))
		nodes.AwaitResolution(s.Source, true)
		nodes.Figure("%.1f s from undo until OLM resolves again", time.Since(began).Seconds())
		pod := s.InPlacePod()
		Expect(s.run("poll")).To(ExitWith(0, "still serves "+good[0]))
		Eventually(s.LastPoll).Should(BeTemporally(">", time.Now()))
		Eventually(s.OurPods).Should(BeOnly(pod))
		Expect(s.ServedDigests()).To(Equal(good))
		probe.ExpectNoLostCall()
	})

	It("reaches OLM through two replicas", func() {
		s := subscribeAdopted(verified)
		s.AllowReplicas(2)
		nodes.MoveTag(s.tag, Image("v2"))
		s.Annotate(v1alpha1.AnnotationConfig, verified+"\nreplicas: 2")
		s.RolledOutPods(2)
		Expect(s.ServedDigests()).To(ConsistOf(nodes.DigestOfImage(Image("v1"))))

		probe := nodes.StartProbe(s.Source)
		Expect(s.run("poll")).To(ExitWith(0))
		Expect(s.ServedDigests()).To(ConsistOf(nodes.DigestOfImage(Image("v2"))))
		nodes.AwaitInstalled(s.Source, 2)
		nodes.AwaitPackageManifest(s.Source, 2)
		probe.ExpectNoLostCall()
	})

	It("reaches OLM after the catalog's node is lost, or a warning says what to do", nodes.InNodeNetwork, Serial, func() {
		node, uncordon := nodes.NodeToLose()
		inPlace, adopted, polled := subscribeInPlace(), subscribeAdopted(verified), subscribeAdopted(verified, PolledEvery("24h"))
		uncordon()
		all := []*subscribed{inPlace, adopted, polled}
		for _, s := range all {
			s.ns.CreatePolicy(`defaults: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
				{weight: 100, preference: {matchFields: [{key: metadata.name, operator: In, values: [%s]}]}}]}}}`, node)
		}
		for _, s := range all {
			Eventually(s.OurPods).Should(ConsistOf(And(nodes.BeReady(), HaveField("Spec.NodeName", node))))
			nodes.StartProbe(s.Source).ExpectNoLostCall() // by its end the old pod is gone, and OLM has dialled the new one
			Eventually(s.Status).Should(HaveField("GRPCConnectionState.LastObservedState", "READY"))
			s.AllowGaps()
			s.ns.ExpectToLoseNode(node)
		}

		nodes.LoseNode(node)
		for _, s := range all {
			Eventually(s.OurPods, 3*time.Minute, time.Second).Should(ConsistOf(And(nodes.BeReady(),
				HaveField("Spec.NodeName", Not(Equal(node))))))
			Expect(s.pushAndPoll("v2")).To(ExitWith(0))
		}
		nodes.AwaitInstalled(inPlace.Source, 2)
		nodes.AwaitInstalled(adopted.Source, 2)
		Expect(polled.Status()).To(BeDegraded(v1alpha1.ReasonStaleConnection, "node "+node+" was lost",
			"kubectl rollout restart -n olm deployment/catalog-operator"))
		nodes.RestartOLM()
		nodes.AwaitInstalled(polled.Source, 2)
		Eventually(polled.Status).ShouldNot(BeDegraded(""))
	})

	It("and an undo lose no call to a kill after every write", Serial, func() {
		s := subscribeInPlace()
		first, kills := s.ServedDigests(), nodes.KillControllerAfterEachWrite()
		probe, expectUntouched := nodes.StartProbe(s.Source), nodes.WatchSubscription(s.Source, 1)
		comesToRest := func(command string, status, digests OmegaMatcher) {
			GinkgoHelper()
			Expect(s.run(command, "--wait=false")).To(ExitWith(0))
			Eventually(func(g Gomega) {
				g.Expect(s.Status()).To(status)
				g.Expect(s.OurPods()).To(HaveLen(1))
				g.Expect(s.ServedDigests()).To(digests)
			}, 3*time.Minute).Should(Succeed())
		}

		before := kills()
		nodes.MoveTag(s.tag, Image("no-channel"))
		comesToRest("poll", BeStalled(v1alpha1.ReasonContentRejected), Equal(first))
		nodes.MoveTag(s.tag, Image("v1"))
		comesToRest("poll", BeRolledOut(), ConsistOf(nodes.DigestOfImage(s.tag)))
		comesToRest("undo", beReadyAndSay("an undo"), Equal(first))
		Expect(kills() - before).To(BeNumerically(">", 12))
		nodes.Figure("%d kills", kills()-before)
		expectUntouched()
		probe.ExpectNoLostCall()
	})
})
