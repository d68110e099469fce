package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/catalogpod/catalogpod/internal/decode"
	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

const recordVersion = 1

// Record is the last known good settings, flattened to a single layer, so that they can be started again while a bad
// edit is stalled. It lives in an annotation on the Service, which a tenant may be able to edit. So it holds only what
// a source could ask for, and is resolved like a source.
type Record struct {
	Version int `json:"version"`
	// Inputs is the hash of the source's own inputs at the time.
	Inputs string `json:"inputs"`
	// ConfigMapVersion only serves to name what changed.
	ConfigMapVersion string `json:"configMapVersion,omitempty"`

	source.Content
	v1alpha1.PodConfig
	v1alpha1.Config
}

// NewRecord records the settings that were resolved from a source.
func NewRecord(src *source.Source, settings *resolve.Settings) *Record {
	config := settings.Declared.Config
	config.InPlace, config.ContentPolicy, config.MinReady, config.StallAfter = nil, "", "", "" // they are no part of what served
	return &Record{
		Version:          recordVersion,
		Inputs:           Inputs(src, settings.Pod.ConfigMapVersion),
		ConfigMapVersion: settings.Pod.ConfigMapVersion,
		Content:          settings.Pod.Content,
		PodConfig:        settings.Declared.PodConfig,
		Config:           config,
	}
}

// Inputs hashes whatever the source itself contributes to its pod.
func Inputs(src *source.Source, configMapVersion string) string {
	return names.Hash(struct {
		Record
		Class string `json:"class,omitempty"`
	}{
		Record{Content: src.Content, PodConfig: src.PodConfig, Config: podPart(src.Config), ConfigMapVersion: configMapVersion},
		src.PriorityClassOverride,
	})
}

func podPart(config v1alpha1.Config) v1alpha1.Config {
	config.Replicas, config.Strategy, config.ProgressDeadline, config.InPlace = nil, "", "", nil
	config.ContentPolicy, config.MinReady, config.StallAfter = "", "", ""
	return config
}

// ParseRecord reads an annotation, and returns nil unless it holds a record.
func ParseRecord(annotation string) *Record {
	var r Record
	if errs := decode.StrictJSON([]byte(annotation), &r, field.NewPath("record")); len(errs) > 0 ||
		r.Version != recordVersion || len(r.Inputs) > 64 || (r.Image == "") == (r.ConfigMap == "") {
		return nil
	}
	return &r
}

// String is the annotation's value.
func (r *Record) String() string {
	encoded, _ := json.Marshal(r) //nolint:errchkjson // strings, numbers and API types
	return string(encoded)
}

// Source returns src as it would be if it asked for the recorded settings.
func (r *Record) Source(src *source.Source) *source.Source {
	recorded := &source.Source{
		ObjectMeta: src.ObjectMeta, Delegated: src.Delegated, Kind: source.KindImage,
		Content: r.Content, ImageField: field.NewPath("image"), PodConfig: r.PodConfig, Config: r.Config,
	}
	if r.ConfigMap != "" {
		recorded.Kind, recorded.Content.ExtractContent = source.KindConfigMap, nil
	}
	return recorded
}

// recreates says whether a source's pods give way to OLM's at once. The record has the strategy that a policy gave.
func recreates(src *source.Source, service *corev1.Service) bool {
	strategy := src.Config.Strategy
	if record := ParseRecord(service.Annotations[v1alpha1.AnnotationLastServed]); record != nil {
		strategy = cmp.Or(strategy, record.Strategy)
	}
	return strategy == v1alpha1.StrategyRecreate
}

// policiesForRecord returns what still applies to a record: each policy's limits, and the
// settings that only a policy can make. The other defaults may be the bad edit.
func policiesForRecord(policies []v1alpha1.CatalogPodPolicy) []v1alpha1.CatalogPodPolicy {
	policies = slices.Clone(policies)
	for i := range policies {
		spec := &policies[i].Spec
		spec.PriorityTiers, policies[i].Undecoded = nil, ""
		spec.Defaults = v1alpha1.Settings{PodLabels: spec.Defaults.PodLabels, ProtectFromDrain: spec.Defaults.ProtectFromDrain}
		if len(resolve.ValidatePolicy(&policies[i], 0)) > 0 {
			// Select no source, but go on binding the namespaces.
			spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "any", Operator: metav1.LabelSelectorOpExists},
				{Key: "any", Operator: metav1.LabelSelectorOpDoesNotExist},
			}}
		}
	}
	return policies
}

// changedSettings names the settings of the pod that differ between two records.
func changedSettings(before, after *Record) []string {
	a, b := before.podFields(), after.podFields()
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return bytes.Equal(a[name], b[name]) })
}

func (r *Record) podFields() map[string]json.RawMessage {
	pod := Record{Content: r.Content, PodConfig: r.PodConfig, Config: podPart(r.Config), ConfigMapVersion: r.ConfigMapVersion}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(pod.String()), &fields) // our own encoding
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool {
		return slices.Contains([]string{`""`, `[]`, `{}`}, string(value)) // once resolved, empty and unset give the same pod
	})
	return fields
}
