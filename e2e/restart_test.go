//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// recordRequests returns a function that takes the requests for one resource since its last call, as their methods.
func recordRequests(proxy *FaultProxy, resource string) func() []string {
	var mu sync.Mutex
	var methods []string
	proxy.Inject(func(request ProxiedRequest) APIFault {
		mu.Lock()
		defer mu.Unlock()
		if path.Base(request.Path) == resource {
			methods = append(methods, request.Method)
		}
		return NoAPIFault
	})
	return func() (taken []string) {
		mu.Lock()
		defer mu.Unlock()
		taken, methods = methods, nil
		return taken
	}
}

var _ = Describe("A new process", Simulated, func() {
	It("starts a pod only after a live list, even when its cache has caught up", func() {
		ns, proxy := NewNamespace(), StartFaultProxy()
		controller := ns.StartController(proxy.Flag)
		first, second := ns.CreateReadySource("first"), ns.CreateReadySource("second")
		controller.Restart()
		old := first.RolledOutPod()
		first.SetImage(Image("v2"))
		first.ReplacementOf(old)

		requests := recordRequests(proxy, "pods")
		second.HoldNewPods()
		second.SetImage(Image("v2"))
		second.HeldPod()
		Expect(requests()).To(Equal([]string{http.MethodGet, http.MethodPost}))
	})

	It("does not trust a cache that fell behind while it stood by", func() {
		ns, lagging := NewNamespace(), StartFaultProxy()
		flags := []string{"--leader-elect", "--leader-election-namespace=" + ns.Name}
		leader := ns.StartController(flags...)
		source := ns.CreateReadySource("cat")
		standby := ns.StartController(append(flags, lagging.Flag)...)
		lagging.DelayWatches(time.Hour, "pods")
		for _, version := range []string{"v2", "v3"} {
			old := source.RolledOutPod()
			source.SetImage(Image(version))
			source.ReplacementOf(old)
		}

		leader.Stop()
		Eventually(standby.SourceReconciles).Should(BeNumerically(">", 0))
		source.AwaitReconcile()
		Expect(source.PodsCreated()).To(Equal(3))
	})

	It("counts a spare pod that lost the cache's label while no process ran", func(ctx SpecContext) {
		ns := NewNamespace()
		controller := ns.StartController()
		source, other := ns.CreateReadySource("cat"), ns.CreateReadySource("other")
		source.HoldNewPods()
		source.SetImage(Image("v2"))
		second := source.HeldPod()
		source.SetImage(Image("v3")) // so that the spare does not have the next pod's name
		Eventually(func() string { return source.HeldPod().Name }).ShouldNot(Equal(second.Name))
		controller.Stop()
		unlabel := fmt.Appendf(nil, `{"metadata": {"labels": {%q: null}}}`, v1alpha1.LabelOLMManaged)
		Expect(Kube.CoreV1().Pods(ns.Name).Patch(ctx, source.HeldPod().Name, types.MergePatchType, unlabel, metav1.PatchOptions{})).
			NotTo(BeNil())
		source.SetImage(Image("v1"))

		controller.Start()
		old := other.RolledOutPod()
		other.SetImage(Image("v2")) // which brings the cache up to date
		other.ReplacementOf(old)
		source.SetImage(Image("v4"))
		Eventually(source.PodsCreated).Should(Equal(4))
		Expect(source.HeldPod().Spec.Containers).To(ContainElement(HaveField("Image", Image("v4"))))
	})

	It("finds its objects among many others", func(ctx SpecContext) {
		ns, proxy := NewNamespace(), StartFaultProxy()
		controller := ns.StartController(proxy.Flag)
		source := ns.CreateReadySource("cat")
		controller.Stop()
		for i := range 260 {
			before := metav1.ObjectMeta{Name: fmt.Sprint("a-", i), Labels: map[string]string{v1alpha1.LabelOLMManaged: "true"}}
			Expect(Kube.CoreV1().ServiceAccounts(ns.Name).
				Create(ctx, &corev1.ServiceAccount{ObjectMeta: before}, metav1.CreateOptions{})).NotTo(BeNil())
		}

		requests := recordRequests(proxy, "serviceaccounts")
		controller.Start()
		source.AwaitReconcile()
		Expect(requests()).To(Not(ContainElement(http.MethodPost)), "it should not try to make the ServiceAccount again")
	})
})
