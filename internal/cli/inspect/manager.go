package inspect

import (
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

// How is the way in which catalogpod serves a source. It is empty for one that it does not.
type How string

// The ways of serving.
const (
	HowInPlace How = "in-place"
	HowAdopted How = "adopted"
	HowAll     How = "all"
)

// How says how catalogpod serves the source.
func (s *Source) How() How {
	switch managed := s.Config.Manages(s.Source); {
	case managed && s.Source.Delegated:
		return HowAdopted
	case managed:
		return HowAll
	case s.ServesInPlace():
		return HowInPlace
	default:
		return ""
	}
}

// Manager says who looks after the source.
func (s *Source) Manager() Manager {
	src := s.Source
	lostImage := src.Kind == source.KindAddress && catalog.HasConditions(s.Stored.Conditions)
	switch {
	case s.How() != "":
		return ManagerUs
	case src.Delegated || s.Config.Mode == catalog.ModeAll, lostImage && !s.Config.Watches(src.Namespace):
		return ManagerNone
	default:
		return ManagerOLM
	}
}

// guessConfig goes by what a controller has written, which is better evidence than its default flags.
func (s *Source) guessConfig() {
	config, ready := *s.Config, s.ready()
	if ready == nil || !catalog.HasConditions(s.Stored.Conditions) {
		return
	}
	besideOLM := s.InPlaceMark() != "" || config.Mode == catalog.ModeDelegated && (len(s.OLMPods) > 0 || s.Source.Delegated)
	if config.Mode = catalog.ModeAll; besideOLM || ready.Reason == string(v1alpha1.ReasonHandingBack) {
		config.Mode = catalog.ModeDelegated
	}
	s.Config = &config
}

// guessOptIn does the same for policies that were not read.
func (s *Source) guessOptIn() {
	ready := s.ready()
	s.AssumedOptIn = s.ServedInPlace() || !s.Source.Delegated && ready != nil && catalog.HasConditions(s.Stored.Conditions) &&
		ready.ObservedGeneration == s.Source.Generation && ready.Reason != string(v1alpha1.ReasonHandingBack)
}
