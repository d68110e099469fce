//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
)

// The node is full of an extended resource that only this spec's pods ask for, so no other spec's pod is a victim.
var _ = It("Raising a catalog's priority on a full node preempts another pod, with no gap", nodes.Label, func(ctx SpecContext) {
	ns, node, seat := NewNamespace(), UntaintedNode().Name, "e2e.catalogpod.dev/"+UniqueName("seat")
	nodes.Advertise(node, seat, 2)
	ns.AwaitDefaultServiceAccount()
	victim := BystanderPod("victim")
	victim.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceName(seat): resource.MustParse("1")}
	Expect(Kube.CoreV1().Pods(ns.Name).Create(ctx, victim, metav1.CreateOptions{})).Error().To(Succeed())
	stored := func() (*corev1.Pod, error) {
		return Kube.CoreV1().Pods(ns.Name).Get(ctx, victim.Name, metav1.GetOptions{})
	}
	Eventually(stored).Should(nodes.BeReady())

	source := ns.CreateSource("cat", nodes.Adopted(ns, Image("v1")), withConfig("resources: {limits: {"+seat+": 1}}"))
	old, probe := source.RolledOutPod(), nodes.StartProbe(source)
	source.PatchPodConfig(`{"priorityClassName": "system-cluster-critical"}`)
	source.ReplacementOf(old)
	_, err := stored()
	Expect(err).To(Satisfy(errors.IsNotFound))
	probe.ExpectNoLostCall()
})
