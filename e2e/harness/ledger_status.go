package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// usualLag is how old the facts behind a status may be when it lands, on a busy machine with no fault injected.
const usualLag = 15 * time.Second

// statusHistory is what an audit knows about one source's status.
type statusHistory struct {
	conditions []metav1.Condition
	generation int64 // the highest observed
	// reachable is what Serving should say. Until flipped, it should have said the opposite.
	reachable bool
	flipped   time.Time
}

func (s *statusHistory) setReachable(reachable bool, now time.Time) {
	if reachable != s.reachable {
		s.reachable, s.flipped = reachable, now
	}
}

// reachable is the one meaning of Serving, given what a source owns.
func reachable(pods []*corev1.Pod, services []*corev1.Service) bool {
	registryPort := func(port corev1.ServicePort) bool { return port.Port == 50051 && port.Protocol == corev1.ProtocolTCP }
	return slices.ContainsFunc(services, func(service *corev1.Service) bool {
		return service.DeletionTimestamp == nil && slices.ContainsFunc(service.Spec.Ports, registryPort) &&
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return serves(pod, service) })
	})
}

// putSource applies the rules that need no history at once, so that the ledger need not keep a huge source.
func (l *ledger) putSource(object *unstructured.Unstructured) {
	status := ourStatus(object)
	broken, conditions := testutil.CheckStatus(object.GetGeneration(), status), testutil.OurConditions(status)
	source := metav1.OwnerReference{Name: object.GetName(), UID: object.GetUID()}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.stored[source.UID] = object.GetResourceVersion()
	l.add(versionOf(object), func(a *audit) {
		for _, rule := range broken {
			a.report(source, "a status in which "+rule, nil)
		}
		a.putConditions(source, conditions)
	})
}

// allowLag is for a spec that keeps news from the controller for this long.
func (l *ledger) allowLag(lag time.Duration) {
	l.fromNow(func(a *audit) { a.extraLag = max(a.extraLag, lag) })
}

// putConditions judges only what was just written: what stays stored goes stale while no controller runs.
func (a *audit) putConditions(owner metav1.OwnerReference, conditions []metav1.Condition) {
	source := a.source(owner.UID)
	status := &source.status
	written := !slices.Equal(conditions, status.conditions)
	status.conditions = conditions
	serving := meta.FindStatusCondition(conditions, v1alpha1.ConditionServing)
	if !written || serving == nil {
		return
	}

	if serving.ObservedGeneration < status.generation {
		problem := fmt.Sprintf("a status that went back from generation %d to %d", status.generation, serving.ObservedGeneration)
		a.report(owner, problem, nil)
	}
	status.generation = max(status.generation, serving.ObservedGeneration)
	if lag := usualLag + a.extraLag; contradicts(serving, status.reachable) && a.now.Sub(status.flipped) > lag {
		problem := fmt.Sprintf("Serving=%s written, which was never so in the last %s", serving.Status, lag)
		a.report(owner, problem, owned[*corev1.Pod](source))
	}
}

// contradicts is false of a source that we do not serve.
func contradicts(serving *metav1.Condition, reachable bool) bool {
	return serving != nil && serving.Status != metav1.ConditionUnknown && (serving.Status == metav1.ConditionTrue) != reachable
}

// ourStatus picks out what the rules are about. It reads no time, since the CRD admits some that OLM's types cannot decode.
func ourStatus(object *unstructured.Unstructured) *operatorsv1alpha1.CatalogSourceStatus {
	textOfOurs := func(path ...string) string {
		if writtenByOthers(object, path) {
			return ""
		}
		text, _, _ := unstructured.NestedString(object.Object, path...)
		return text
	}
	status := &operatorsv1alpha1.CatalogSourceStatus{
		Message:             textOfOurs("status", "message"),
		GRPCConnectionState: &operatorsv1alpha1.GRPCConnectionState{Address: textOfOurs("status", "connectionState", "address")},
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, condition := range conditions {
		fields, _ := condition.(map[string]any)
		text := func(key string) string { value, _ := fields[key].(string); return value }
		generation, _ := fields["observedGeneration"].(int64)
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: text("type"), Status: metav1.ConditionStatus(text("status")), Reason: text("reason"), Message: text("message"),
			ObservedGeneration: generation,
		})
	}
	return status
}

// writtenByOthers tells OLM's words from ours, in the fields that either may write.
func writtenByOthers(object metav1.Object, path []string) bool {
	managed := strings.Fields("f:" + strings.Join(path, " f:"))
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		var fields map[string]any
		ours := strings.HasPrefix(entry.Manager, "catalogpod")
		if ours || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return false
		}
		_, found, _ := unstructured.NestedFieldNoCopy(fields, managed...)
		return found
	})
}
