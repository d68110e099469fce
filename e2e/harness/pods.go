package harness

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/hack/sandbox"
)

// Pods returns the source's pods that are not terminating.
func (s *Source) Pods() []*corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	for _, pod := range must(Kube.CoreV1().Pods(s.Namespace).List(ctx, metav1.ListOptions{})).Items {
		if ownerOf(&pod).UID == s.UID && pod.DeletionTimestamp == nil {
			pods = append(pods, &pod)
		}
	}
	return pods
}

// ServingPods returns the source's Ready pods that its Service selects.
func (s *Source) ServingPods() []*corev1.Pod {
	GinkgoHelper()
	service := s.Service()
	return slices.DeleteFunc(s.Pods(), func(pod *corev1.Pod) bool { return !serves(pod, service) })
}

// RolledOutPod waits until the source is rolled out to one pod, and returns it.
// An annotation does not raise the generation, so after editing one use ReplacementOf.
func (s *Source) RolledOutPod() *corev1.Pod {
	GinkgoHelper()
	return s.ReplacementOf(&corev1.Pod{})
}

// RolledOutPods waits until the source is rolled out with n pods, all of them serving.
func (s *Source) RolledOutPods(n int) []*corev1.Pod {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		g.Expect(s.Status()).To(BeRolledOut())
		g.Expect(NamesOf(s.ServingPods())).To(And(HaveLen(n), Equal(NamesOf(s.Pods()))))
	}).Should(Succeed())
	return s.Pods()
}

// ReplacementOf waits until the source is rolled out to one pod other than old, and returns it.
func (s *Source) ReplacementOf(old *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func(g Gomega) {
		g.Expect(s.Status()).To(BeRolledOut())
		pods = s.Pods()
		g.Expect(NamesOf(pods)).To(HaveLen(1), "one pod should remain")
		g.Expect(pods[0].UID).NotTo(Equal(old.UID), "pod %s should be replaced", old.Name)
		g.Expect(serves(pods[0], s.Service())).To(BeTrue(), "%s should serve", describePod(pods[0]))
	}).Should(Succeed())
	return pods[0]
}

// NamesOf returns the pods' names.
func NamesOf(pods []*corev1.Pod) []string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Name
	}
	return names
}

// DeletePod deletes a pod, as a user would.
func DeletePod(pod *corev1.Pod) {
	GinkgoHelper()
	Expect(Kube.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{})).To(Succeed())
}

// SetPodFault makes a simulated pod fail, or with sandbox.FaultNone recover.
func SetPodFault(pod *corev1.Pod, fault sandbox.Fault) {
	GinkgoHelper()
	AnnotatePod(pod, sandbox.AnnotationFault, string(fault))
}

// AnnotatePod sets an annotation.
func AnnotatePod(pod *corev1.Pod, key, value string) {
	GinkgoHelper()
	patchPod(pod, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

// SetPodCondition sets a condition of a simulated pod, such as Ready or DisruptionTarget.
func SetPodCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus, reason string) {
	GinkgoHelper()
	patchPod(pod, fmt.Sprintf(`{"status": {"conditions": [{"type": %q, "status": %q, "reason": %q, "lastTransitionTime": %s}]}}`,
		kind, status, reason, must(metav1.Now().MarshalJSON())), "status")
}

// FinishPod leaves a simulated pod Failed or Succeeded, as a node's shutdown does.
func FinishPod(pod *corev1.Pod, phase corev1.PodPhase, reason string) {
	GinkgoHelper()
	patchPod(pod, fmt.Sprintf(`{"status": {"phase": %q, "reason": %q, "conditions": [{"type": "Ready", "status": "False"}]}}`,
		phase, reason), "status")
}

func patchPod(pod *corev1.Pod, patch string, subresource ...string) {
	GinkgoHelper()
	must(Kube.CoreV1().Pods(pod.Namespace).
		Patch(ctx, pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

// serves reports whether a call to the Service can reach the pod. A terminating
// pod does not count, though it stays Ready.
func serves(pod *corev1.Pod, service *corev1.Service) bool {
	selector := service.Spec.Selector
	return isReady(pod) && pod.DeletionTimestamp == nil &&
		len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels))
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// ownerOf returns the reference to the object's CatalogSource, or a zero one.
func ownerOf(object metav1.Object) metav1.OwnerReference {
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == operatorsv1alpha1.CatalogSourceKind {
			return owner
		}
	}
	return metav1.OwnerReference{}
}
