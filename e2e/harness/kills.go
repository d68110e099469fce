package harness

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// KillAfterEachWrite has the controller, which must use the proxy, killed whenever a write of its has landed, and starts
// it again, until the assertions hold. It returns how often that was.
func (c *Controller) KillAfterEachWrite(proxy *FaultProxy, start func(), until func(Gomega)) (kills int) {
	GinkgoHelper()
	killed := proxy.AfterWrites(1, c.Kill)
	revive := func() {
		select {
		case <-killed:
			kills++
			c.launch()
			killed = proxy.AfterWrites(1, c.Kill)
		default:
		}
	}
	start()
	Eventually(func(g Gomega) { revive(); until(g) }, "3m").Should(Succeed())
	if proxy.CallOff(); !c.process.Running() {
		c.Start()
	}
	return kills
}
