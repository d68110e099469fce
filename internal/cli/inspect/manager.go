package inspect

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/catalogpod/catalogpod/internal/catalog"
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

func managerOf(s *catalog.Snapshot) Manager {
	src := s.Source
	lostImage := src.Kind == source.KindAddress && catalog.HasConditions(s.Stored.Conditions)
	switch {
	case s.Config.Manages(src):
		return ManagerUs
	case src.Delegated || s.Config.Mode == catalog.ModeAll, lostImage && !s.Config.Watches(src.Namespace):
		return ManagerNone
	default:
		return ManagerOLM
	}
}

// guessConfig goes by what a controller has written, which is better evidence than its default flags.
func guessConfig(s *catalog.Snapshot) *catalog.Config {
	config := *s.Config
	ready := meta.FindStatusCondition(s.Stored.Conditions, v1alpha1.ConditionReady)
	if ready != nil && catalog.HasConditions(s.Stored.Conditions) {
		if config.Mode = catalog.ModeAll; ready.Reason == string(v1alpha1.ReasonHandingBack) {
			config.Mode = catalog.ModeDelegated
		}
	}
	return &config
}
