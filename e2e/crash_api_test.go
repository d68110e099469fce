//go:build e2e

package e2e

import (
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/catalogpod/catalogpod/e2e/harness"
)

var everyAPIFault = []APIFault{Throttled, ThrottledBare, InternalError, ReplyDropped, LandedTimedOut, LandsLate}

// faultDeck deals each fault once in every 18 cards, so that even a short run meets them all.
func faultDeck(random *rand.Rand) func() APIFault {
	var deck []APIFault
	return func() APIFault {
		if len(deck) == 0 {
			deck = slices.Concat(everyAPIFault, make([]APIFault, 12))
			random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		card := deck[0]
		deck = deck[1:]
		return card
	}
}

func onPodCreates(fault APIFault) func(ProxiedRequest) APIFault {
	return func(request ProxiedRequest) APIFault {
		if request.CreatesPod() {
			return fault
		}
		return NoAPIFault
	}
}

var _ = Describe("When the API server is unreliable", Simulated, Label("crash"), inBothForms(func(form crashForm) {
	It("converges though a third of its requests fail, before or after they land", func() {
		ns, proxy := NewNamespace(), StartFaultProxy()
		ns.StartController(proxy.Flag)
		writes, others := faultDeck(crashRandom()), faultDeck(crashRandom())
		proxy.Inject(func(request ProxiedRequest) APIFault {
			if request.IsWrite() {
				return writes()
			}
			return others()
		})

		fleet := newCrashFleet(ns, aFewSources)
		for round := range 1 + form.rounds {
			if round > 0 {
				fleet.edit()
			}
			Eventually(func(g Gomega) {
				proxy.LandLateWrites()
				fleet.converged(g)
			}).WithTimeout(fleet.timeout).WithPolling(300 * time.Millisecond).Should(Succeed())
		}
		fleet.expectNoWastedPods()
		for _, fault := range everyAPIFault {
			Expect(proxy.Writes(fault)).To(BeNumerically(">=", form.rounds/2), "writes that were %s", fault)
		}
	})

	DescribeTable("takes two edits within one delay of its watches",
		func(resources ...string) {
			ns, proxy := NewNamespace(), StartFaultProxy()
			ns.StartController(proxy.Flag)
			fleet := newCrashFleet(ns, aFewSources)
			fleet.converge()
			fleet.timeout += 10 * form.watchDelay

			proxy.DelayWatches(form.watchDelay, resources...)
			fleet.edit()
			Eventually(proxy.WatchBacklog).Should(BeNumerically(">", 0), "the watches should lag")
			time.Sleep(form.watchDelay / 3) // so that the edits arrive apart
			fleet.edit()
			fleet.converge()

			// Lists may have got it there first, and the old news must then do no harm.
			proxy.DelayWatches(0, resources...)
			Eventually(proxy.WatchBacklog).WithTimeout(fleet.timeout).Should(BeZero())
			fleet.converge()
			for i, source := range fleet.sources {
				Expect(source.PodsCreated()).To(BeNumerically("<=", fleet.version*fleet.replicas[i]), "pods that %s has had", source.Name)
			}
		},
		Entry("of pods", "pods"),
		Entry("of sources", "catalogsources"),
		Entry("of all that it writes", "catalogsources", "pods", "services", "serviceaccounts", "networkpolicies"),
	)

	It("makes no second pod when every create lands but times out, and its watch lags", func() {
		ns, proxy := NewNamespace(), StartFaultProxy()
		ns.StartController(proxy.Flag)
		proxy.Inject(onPodCreates(LandedTimedOut))
		proxy.DelayWatches(form.watchDelay, "pods")

		fleet := newCrashFleet(ns, aFewSources)
		fleet.timeout += 10 * form.watchDelay
		fleet.converge()
		fleet.edit()
		fleet.converge()

		fleet.expectNoWastedPods()
		Expect(proxy.Writes(LandedTimedOut)).To(BeNumerically(">=", 2*len(fleet.sources)))
	})
}))

var _ = Describe("When a create that timed out lands late", Simulated, Label("crash"), func() {
	var (
		ns     *Namespace
		proxy  *FaultProxy
		source *Source
	)
	holdCreatesOf := func(image string, tries int) {
		GinkgoHelper()
		before := proxy.Writes(LandsLate)
		proxy.Inject(onPodCreates(LandsLate))
		source.SetImage(image)
		Eventually(proxy.Writes).WithArguments(LandsLate).Should(BeNumerically(">=", before+tries))
	}
	expectOnlyPodOf := func(image string) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			pod := source.RolledOutPod()
			g.Expect(pod.Spec.Containers[0].Image).To(BeImage(image))
			g.Expect(ns.Objects()).To(ConsistOf(objectsOfServing(source.Name, pod.Name)))
		}).Should(Succeed())
	}
	BeforeEach(func() {
		ns, proxy = NewNamespace(), StartFaultProxy()
		ns.StartController(proxy.Flag)
		source = ns.CreateReadySource("cat")
	})

	It("gets one pod from all its tries, even those for different edits", func() {
		holdCreatesOf(Image("v2"), 2)
		holdCreatesOf(Image("v3"), 2)

		Expect(proxy.LandLateWrites()).To(Equal(1))
		proxy.Inject(nil)
		expectOnlyPodOf(Image("v3"))
	})

	It("removes a pod that arrives after its rollout and the next are over", func() {
		holdCreatesOf(Image("v2"), 1)
		proxy.Inject(nil)
		expectOnlyPodOf(Image("v2"))
		source.SetImage(Image("v3"))
		expectOnlyPodOf(Image("v3"))
		serving := source.RolledOutPod()

		Expect(proxy.LandLateWrites()).To(Equal(1))
		Eventually(source.Pods).Should(BeOnly(serving))
		expectOnlyPodOf(Image("v3"))
	})
})
