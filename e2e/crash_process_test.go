//go:build e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
)

var _ = Describe("When processes die", Simulated, Label("crash"), inBothForms(func(form crashForm) {
	DescribeTable("finishes every rollout though it is killed in each round", func(rounds int, replicas []int) {
		random, ns, proxy := crashRandom(), NewNamespace(), StartFaultProxy()
		controller := ns.StartController(proxy.Flag)
		var fleet *crashFleet
		// One write has landed unanswered at the kill, and the other workers are anywhere.
		killDuring := func(writes int, work func()) {
			GinkgoHelper()
			killed := proxy.AfterWrites(1+random.IntN(writes), controller.Kill)
			work()
			Eventually(func(g Gomega) {
				if !isClosed(killed) {
					fleet.converged(g)
				}
			}).WithTimeout(fleet.timeout).Should(Succeed())
			if proxy.CallOff(); !isClosed(killed) { // the round took fewer writes
				controller.Kill()
			}
			controller.Start()
			fleet.converge()
		}

		killDuring(6*len(replicas), func() { fleet = newCrashFleet(ns, replicas) })
		for range rounds {
			killDuring(fleet.usualWrites(), fleet.edit)
		}
		fleet.expectNoWastedPods()
	},
		Entry("among a few sources", form.rounds, aFewSources),
		Entry("in a crowd", max(form.rounds/10, 1), slices.Repeat(aFewSources, 5)),
	)

	It("has the standby finish the rollouts of a leader that is killed", func() {
		random, ns, proxy := crashRandom(), NewNamespace(), StartFaultProxy()
		flags := []string{proxy.Flag, "--leader-elect", "--leader-election-namespace=" + ns.Name}
		leader := ns.StartController(flags...)
		fleet := newCrashFleet(ns, aFewSources)
		fleet.converge()

		for range form.failovers {
			standby := ns.StartController(flags...)
			Expect(standby.Metrics()).NotTo(ContainSubstring("catalogsource_ready{"))
			killed := proxy.AfterWrites(1+random.IntN(fleet.leastWrites()-1), leader.Kill)
			fleet.edit()
			Eventually(killed).Should(BeClosed())

			Eventually(standby.Metrics).Should(ContainSubstring("catalogsource_ready{"), "the standby should take over")
			fleet.converge()
			leader = standby
		}
		fleet.expectNoWastedPods()
	})

	It("finishes its rollouts after the API server restarts", func(ctx SpecContext) {
		cluster := SwitchToOwnCluster(sandbox.Options{})
		random, ns, proxy := crashRandom(), NewNamespace(), StartFaultProxy()
		controller := ns.StartController(proxy.Flag)
		fleet := newCrashFleet(ns, aFewSources)
		fleet.converge()

		for range form.restarts {
			underWay := proxy.AfterWrites(1+random.IntN(fleet.leastWrites()), func() {})
			fleet.edit()
			Eventually(underWay).WithPolling(time.Millisecond).Should(BeClosed())
			reconnect := proxy.CutOff()
			Expect(cluster.RestartAPIServer(ctx)).To(Succeed())

			// The monitor's watch broke too. It must be back first, or it would miss what the controller does.
			AnnotatePod(fleet.sources[0].ServingPods()[0], "e2e.catalogpod.dev/seen-after", fleet.image())
			Expect(fleet.sources[0].Gaps()).To(BeZero())
			reconnect()
			fleet.converge()
		}
		fleet.expectNoWastedPods()
		controller.Stop() // which fails if it had exited
	})
}))

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
