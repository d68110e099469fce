package harness

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

func TestLedgerOfStatus(t *testing.T) {
	type step = func(*ledger)
	selector := map[string]string{"app": "cat"}
	owned := func(uid types.UID) metav1.ObjectMeta {
		owners := []metav1.OwnerReference{{Kind: "CatalogSource", UID: "cat"}}
		return metav1.ObjectMeta{UID: uid, Labels: selector, OwnerReferences: owners}
	}
	pod := func(change func(*corev1.Pod)) step {
		pod := &corev1.Pod{ObjectMeta: owned("pod")}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		change(pod)
		return func(l *ledger) { l.put(pod) }
	}
	service := func(change func(*corev1.Service)) step {
		service := &corev1.Service{ObjectMeta: owned("service")}
		service.Spec = corev1.ServiceSpec{Selector: selector, Ports: []corev1.ServicePort{{Port: 50051, Protocol: corev1.ProtocolTCP}}}
		change(service)
		return func(l *ledger) { l.put(service) }
	}
	source := func(manager, status string) step {
		object := &unstructured.Unstructured{}
		NewWithT(t).Expect(object.UnmarshalJSON(fmt.Appendf(nil, `{"kind": "CatalogSource", "status": %s, "metadata": {
			"uid": "cat", "generation": 9, "managedFields": [{"manager": %q,
			"fieldsV1": {"f:status": {"f:message": {}, "f:connectionState": {"f:address": {}}}}}]}}`, status, manager))).To(Succeed())
		return func(l *ledger) { l.putSource(object) }
	}
	says := func(serving string, generation int) step {
		return source("catalogpod", fmt.Sprintf(`{"conditions": [
			{"type": "Serving", "status": %q, "reason": %q, "observedGeneration": %[3]d, "lastTransitionTime": "2026-01-01t00:00:00z"},
			{"type": "Ready", "status": "False", "reason": "RollingOut", "observedGeneration": %[3]d},
			{"type": "Stalled", "status": "False", "reason": "RollingOut", "observedGeneration": %[3]d}]}`,
			serving, map[string]string{"True": "PodReady", "False": "NoReadyPod"}[serving], generation))
	}
	later := func(l *ledger) {
		for i := range l.entries {
			l.entries[i].seen = l.entries[i].seen.Add(-time.Hour)
		}
	}
	delayed := func(l *ledger) { l.allowLag(2 * time.Hour) }
	unready := pod(func(p *corev1.Pod) { p.Status.Conditions = nil })
	terminating := pod(func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} })
	orphaned := pod(func(p *corev1.Pod) { p.OwnerReferences = nil })
	otherSelector := service(func(s *corev1.Service) { s.Spec.Selector = map[string]string{"app": "dog"} })
	otherPort := service(func(s *corev1.Service) { s.Spec.Ports[0].Port = 80 })
	deletedService := service(func(s *corev1.Service) { s.DeletionTimestamp = &metav1.Time{} })

	const untrue = "Serving=True written"
	for name, tc := range map[string]struct {
		steps []step // long after the source began to serve, and said so at generation 2
		want  string
	}{
		"true":                     {[]step{says("True", 3), unready, later, says("False", 3)}, ""},
		"just overtaken":           {[]step{unready, says("True", 3)}, ""},
		"stale, and not written":   {[]step{unready, later, says("True", 2)}, ""},
		"behind a delayed watch":   {[]step{delayed, unready, later, says("True", 3)}, ""},
		"False while it serves":    {[]step{says("False", 3)}, "Serving=False written"},
		"an unready pod":           {[]step{unready, later, says("True", 3)}, untrue},
		"a terminating pod":        {[]step{terminating, later, says("True", 3)}, untrue},
		"someone else's pod":       {[]step{orphaned, later, says("True", 3)}, untrue},
		"another selector":         {[]step{otherSelector, later, says("True", 3)}, untrue},
		"another port":             {[]step{otherPort, later, says("True", 3)}, untrue},
		"a Service being deleted":  {[]step{deletedService, later, says("True", 3)}, untrue},
		"an older generation":      {[]step{source("catalogpod", `{}`), says("True", 1)}, "went back from generation 2 to 1"},
		"our message of two lines": {[]step{source("catalogpod", `{"message": "a\nb"}`)}, "status.message is not one printable"},
		"our address of two lines": {[]step{source("catalogpod", `{"connectionState": {"address": "a\nb"}}`)}, "address is not"},
		"the same of OLM's":        {[]step{source("catalog", `{"message": "a\nb", "connectionState": {"address": "a\nb"}}`)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLedger()
			l.allowGaps("cat")
			serves := []step{service(func(*corev1.Service) {}), pod(func(*corev1.Pod) {}), says("True", 2), later}
			for _, step := range append(serves, tc.steps...) {
				step(l)
			}
			if g := NewWithT(t); tc.want == "" {
				g.Expect(l.violations()).To(BeEmpty())
			} else {
				g.Expect(l.violations()).To(ConsistOf(ContainSubstring(tc.want)))
			}
		})
	}
}
