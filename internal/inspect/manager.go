package inspect

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Manager is who looks after a source.
type Manager string

// The managers of a source.
const (
	ManagerUs  Manager = "catalogpod"
	ManagerOLM Manager = "OLM"
	// ManagerNone is for a source that needs catalogpod, in a namespace that the controller does not watch.
	ManagerNone Manager = "nobody"
)

func (c *Cluster) manager(src *source.Source, conditions []metav1.Condition) Manager {
	ours := c.Config.Manages(src)
	// What a controller has written is better evidence than a guess at its flags.
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); c.ConfigErr != nil && !src.Delegated && ready != nil && status.HasConditions(conditions) {
		ours = ready.Reason != string(v1alpha1.ReasonHandingBack)
	}
	switch {
	case ours:
		return ManagerUs
	case src.Delegated || c.Config.Mode == config.ModeAll,
		src.Kind == source.KindAddress && status.HasConditions(conditions) && !c.Config.Watches(src.Namespace): // it has lost its image annotation
		return ManagerNone
	default:
		return ManagerOLM
	}
}
