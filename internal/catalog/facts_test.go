package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
)

func TestNodeStates(t *testing.T) {
	for text, want := range map[string]NodeState{
		"status: {conditions: [{type: Ready, status: 'True'}, {type: DiskPressure, status: 'False'}]}": NodeHealthy,
		"spec: {taints: [{key: role}]}":                                                       NodeHealthy,
		"spec: {unschedulable: true}":                                                         NodeDraining,
		"spec: {taints: [{key: ToBeDeletedByClusterAutoscaler}]}":                             NodeDraining,
		"spec: {taints: [{key: karpenter.sh/disrupted}]}":                                     NodeDraining,
		"spec: {unschedulable: true}, status: {conditions: [{type: Ready, status: Unknown}]}": NodeLost,
	} {
		node := testutil.YAML[corev1.Node](t, text)
		whole := NodeStateOf(&node)
		if SlimNode(&node); whole != want || NodeStateOf(&node) != want {
			t.Errorf("%s: got %d, and once slimmed %d, want %d", text, whole, NodeStateOf(&node), want)
		}
	}
}

func apiError(code int32, message string) error {
	return fmt.Errorf("creating: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}})
}

func TestRefused(t *testing.T) {
	for err, want := range map[error]bool{
		apiError(403, "forbidden"):                                       true,
		apiError(422, "invalid"):                                         true,
		apiError(500, "insufficient quota to match these scopes"):        true,
		apiError(418, `admission webhook "a.test" denied the request`):   true,
		apiError(500, `Internal error: failed calling webhook "a.test"`): true,
		apiError(500, "etcdserver: request timed out"):                   false,
		apiError(429, "slow down"):                                       false,
		context.DeadlineExceeded:                                         false,
	} {
		if got := IsRefusal(err); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}

func TestRefusalsSayWhatToChange(t *testing.T) {
	for _, c := range []struct{ message, reason, advice string }{
		{"no PriorityClass with name gold was found", "PriorityClassNotFound", ""},
		{"exceeded quota: pods", "NoRoom", ""},
		{"insufficient quota to match these scopes", "PodRefused", "operator: In, values: [gold]"},
		{"failed quota: q: must specify limits.memory", "PodRefused", "Set resources in the catalogpod.dev/config annotation"},
		{"violates PodSecurity", "PodRefused", "securityContextConfig: restricted"},
		{"no", "PodRefused", ""},
	} {
		got := PodRefusal(errors.New(c.message+strings.Repeat(" and so on", 500)), "gold")
		if string(got.Reason) != c.reason || !strings.HasPrefix(got.Message, c.message) ||
			!strings.Contains(got.Message, c.advice) || len(got.Message) > 1024 {
			t.Errorf("%s: got %v", c.message, got)
		}
	}
}

func TestStalePriority(t *testing.T) {
	classes := PriorityClasses{
		{ObjectMeta: metav1.ObjectMeta{Name: "usual"}, Value: 20, GlobalDefault: true},
		{ObjectMeta: metav1.ObjectMeta{Name: "lower"}, Value: 10, GlobalDefault: true},
		{ObjectMeta: metav1.ObjectMeta{Name: "gold"}, Value: 5},
	}
	for _, c := range []struct {
		class    string
		priority int32
		want     string
	}{
		{"", 10, ""},
		{"gold", 5, ""},
		{"", 0, "pod p has priority 0, but the cluster's default is now 10"},
		{"gold", 7, "pod p has priority 7, but PriorityClass gold is now 5"},
		{"tin", 7, "pod p has priority 7, but PriorityClass tin is gone, and must exist before a new pod can"},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{Priority: &c.priority}}
		if got := classes.stalePriority(pod, c.class); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
