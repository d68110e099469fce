package inspect

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

func TestASourceThatLosesItsImageBesideOLMIsNotJudgedByItsOldConditions(t *testing.T) {
	for name, c := range map[string]struct {
		watched string
		was     v1alpha1.Reason
		problem *plan.Problem
		want    State
	}{
		"had served":       {"demo", v1alpha1.ReasonRolledOut, gather.LostImage(), StateStalled},
		"had never served": {"demo", v1alpha1.ReasonPodRefused, nil, StatePending},
		"is not watched":   {"other", v1alpha1.ReasonRolledOut, gather.LostImage(), StateUnmanaged},
		"was never ours":   {"demo", "", nil, StateUnmanaged},
	} {
		src, cluster := &source.Source{}, &Cluster{}
		src.Namespace, src.Kind = "demo", source.KindAddress
		cluster.Config = config.Controller{Mode: config.ModeDelegated, Namespaces: []string{c.watched}}
		var conditions []metav1.Condition
		if c.was != "" {
			(&status.Report{Reason: c.was}).SetConditions(&conditions, src.Generation)
		}

		s := &Source{Source: src, Conditions: conditions, Manager: cluster.manager(src, conditions), Problem: c.problem}
		if got := s.Verdict().State; got != c.want {
			t.Errorf("one that %s: got %s, want %s", name, got, c.want)
		}
	}
}
