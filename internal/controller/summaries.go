package controller

import (
	"maps"
	"reflect"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// summary is how a source stood at the end of its last reconcile.
type summary struct {
	// Reason is empty for a source that is not ours.
	Reason                  v1alpha1.Reason
	Serving, Ready, Stalled bool
	PollFailed, Rejected    bool
	// LeftToOLM is true if OLM runs its pods.
	LeftToOLM bool
	// HandBack is the step that a hand-back has yet to take.
	HandBack catalog.HandBackStep
	// Policies are those that selected the source, as they were then.
	Policies []policyVersion
	// PriorityClasses are those that the source uses, or would fall back on.
	PriorityClasses []string
}

func summarize(s *catalog.Snapshot, desired *catalog.Desired, report *catalog.Report) *summary {
	result := &summary{
		Reason: report.Reason, Serving: report.Serving, Ready: report.Ready(), Stalled: report.Stalled(),
		PriorityClasses: desired.PriorityClasses(), LeftToOLM: report.Reason == "" && s.Source.Kind != source.KindAddress,
		HandBack: desired.HandBack, PollFailed: report.PollFailure != "", Rejected: report.Rejected,
	}
	for _, policy := range s.SelectingPolicies() {
		result.Policies = append(result.Policies, versionOf(policy))
	}
	return result
}

// policyVersion is one version of one policy's spec.
type policyVersion struct {
	UID        types.UID
	Generation int64
}

func versionOf(policy *v1alpha1.CatalogPodPolicy) policyVersion {
	return policyVersion{UID: policy.UID, Generation: policy.Generation}
}

// summaries has an entry for each source that has been reconciled. The zero value is empty.
type summaries struct {
	// changed is set whenever an entry changes.
	changed atomic.Bool

	mu      sync.Mutex
	entries map[types.NamespacedName]*summary
}

// set replaces a source's entry, or with nil removes it. An entry is never modified afterwards.
func (s *summaries) set(source types.NamespacedName, entry *summary) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if reflect.DeepEqual(s.entries[source], entry) {
		return
	}
	if s.entries == nil {
		s.entries = map[types.NamespacedName]*summary{}
	}
	if s.entries[source] = entry; entry == nil {
		delete(s.entries, source)
	}
	s.changed.Store(true)
}

func (s *summaries) get(source types.NamespacedName) *summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[source]
}

// all returns the entries as they are now.
func (s *summaries) all() map[types.NamespacedName]*summary {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.entries)
}

func (s *summaries) len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.entries)
}
