//go:build e2e

package e2e

import (
	"net/http"
	"path"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("The status, while requests fail,", Simulated, func() {
	const proxyError = "a fault of the proxy"
	var (
		ns    *Namespace
		proxy *FaultProxy
	)
	fail := func(method, resource string) {
		proxy.Inject(func(request ProxiedRequest) APIFault {
			if request.Method == method && path.Base(request.Path) == resource {
				return InternalError
			}
			return NoAPIFault
		})
	}
	BeforeEach(func() { ns, proxy = NewNamespace(), StartFaultProxy() })

	It("of a policy says Retrying, and does not stall", func() {
		ns.StartController(proxy.Flag)
		fail(http.MethodPost, "priorityclasses")
		policy := ns.CreatePolicy(`priorityTiers: {}`)
		Eventually(policy.Status).Should(beUnreadyButNotStalled(v1alpha1.ReasonRetrying, proxyError))

		proxy.Inject(nil)
		Eventually(policy.Status).Should(policyRolledOut())
		Expect(policy.Classes()).To(HaveLen(3))
	})

	// The first image template makes the controller ask for the Kubernetes version.
	It("of a source that cannot be loaded gives the cause, even as its first status", func() {
		ns.StartController(proxy.Flag)
		fail(http.MethodGet, "version")
		source := ns.CreateSource("cat", WithAnnotation(v1alpha1.AnnotationImageTemplate, Image("v{kube_major_version}")))
		Eventually(source.Status).Should(And(beUnreadyButNotStalled(v1alpha1.ReasonRetrying, "version"), haveNoReadyPod()))

		proxy.Inject(nil)
		source.RolledOutPod()
	})
})
