package harness

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// AwaitReconcile makes an edit that changes no pod, and waits for its status. By then the running controller
// has seen every earlier edit of the source, and has done what it would do at once. It proves nothing about
// a timer, or about a change to another kind of object, which has a watch of its own.
func (s *Source) AwaitReconcile() {
	GinkgoHelper()
	s.Patch(`{"spec": {"displayName": %q}}`, UniqueName("generation"))
	ofThisGeneration := HaveField("ObservedGeneration", s.Status().Generation)
	Eventually(s.Status).Should(HaveField("Conditions", ContainElement(ofThisGeneration)), "source %s should be reconciled", s.Name)
}
