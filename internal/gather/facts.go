// Package gather reads what a source's pods depend on. The controller gives it a
// cache and the command line the API server, so the two reach the same result.
package gather

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Reader reads only what the configured controller can.
type Reader struct {
	client.Reader
	Config *config.Controller
	// KubernetesVersion is called only for an image template.
	KubernetesVersion func() (*version.Version, error)
}

// Facts is the cluster as it bears on one source.
type Facts struct {
	resolve.Cluster
	Namespace corev1.Namespace
	Classes   observe.Classes
	// ConfigMap is the source's, if it has one that exists.
	ConfigMap *metav1.ObjectMeta

	can config.Abilities
}

// Facts reads them. The error is NotFound if the namespace is.
func (r *Reader) Facts(ctx context.Context, src *source.Source) (*Facts, error) {
	f := &Facts{can: r.Config.Can}
	err := r.Get(ctx, client.ObjectKey{Name: src.Namespace}, &f.Namespace)
	if err != nil {
		return nil, err
	}
	if f.Policies, err = r.Policies(ctx); err != nil {
		return nil, err
	}
	if f.Classes, err = r.Classes(ctx); err != nil {
		return nil, err
	}
	f.NamespaceLabels, f.GlobalNamespace, f.DefaultPriority = f.Namespace.Labels, r.Config.GlobalNamespace, f.Classes.DefaultValue()

	if src.Content.HasVariables() {
		if f.KubernetesVersion, err = r.KubernetesVersion(); err != nil {
			return nil, fmt.Errorf("asking for the Kubernetes version: %w", err)
		}
	}
	if name := src.Content.ConfigMap; f.can.ServeConfigMaps && len(validation.IsDNS1123Subdomain(name)) == 0 {
		configMap := ConfigMapMetadata()
		if err := r.Get(ctx, client.ObjectKey{Namespace: src.Namespace, Name: name}, configMap); err != nil {
			return f, client.IgnoreNotFound(err)
		}
		f.ConfigMap, f.ConfigMapVersion = &configMap.ObjectMeta, string(configMap.UID)+"/"+configMap.ResourceVersion
	}
	return f, nil
}

// ForgetUnreadable drops supposed facts that the controller would have no right to read.
func (f *Facts) ForgetUnreadable() {
	if !f.can.ServeConfigMaps {
		f.ConfigMap = nil
	}
	if !f.can.ReadPolicies {
		f.Policies = nil
	}
}

// Policies lists them all.
func (r *Reader) Policies(ctx context.Context) ([]v1alpha1.CatalogPodPolicy, error) {
	if !r.Config.Can.ReadPolicies {
		return nil, nil
	}
	var list v1alpha1.CatalogPodPolicyList
	err := r.List(ctx, &list)
	return list.Items, err
}

// Classes lists the PriorityClasses.
func (r *Reader) Classes(ctx context.Context) (observe.Classes, error) {
	if !r.Config.Can.ReadClasses {
		return nil, nil
	}
	var list schedulingv1.PriorityClassList
	err := r.List(ctx, &list)
	return list.Items, err
}

// ConfigMapMetadata returns an empty ConfigMap that reads without its body.
func ConfigMapMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}}
}

// Resolve returns the source's settings, or why it has none. invalid is what source.Decode found.
func (f *Facts) Resolve(src *source.Source, invalid field.ErrorList) (*resolve.Settings, *plan.Problem) {
	var settings *resolve.Settings
	var err error = &resolve.Error{Reason: v1alpha1.ReasonInvalidSpec, Fields: invalid}
	if len(invalid) == 0 {
		settings, err = resolve.Resolve(src, f.Cluster)
	}
	if unresolved, ok := errors.AsType[*resolve.Error](err); ok {
		return nil, &plan.Problem{Reason: unresolved.Reason, Message: unresolved.Error()}
	}
	if tier := f.Tier(settings.Pod.PriorityClassName); tier != nil {
		if err := f.Classes.CheckTier(*tier); err != nil {
			return nil, &plan.Problem{Reason: v1alpha1.ReasonInvalidPolicy, Message: err.Error()}
		}
	}
	if src.Kind == source.KindConfigMap && f.ConfigMap == nil {
		message := fmt.Sprintf("spec.configMap: there is no ConfigMap %s in this namespace", src.Content.ConfigMap)
		if !f.can.ServeConfigMaps {
			message = "the controller lacks the rights over ConfigMaps and Roles that this source needs. Install it with rbac.configMapSources=true"
		}
		return nil, &plan.Problem{Reason: v1alpha1.ReasonConfigMapUnavailable, Message: message}
	}
	return settings, nil
}

// ResolveRecord returns the settings that last served, or nil if they would not be accepted now.
func (f *Facts) ResolveRecord(src *source.Source, record *served.Record) *resolve.Settings {
	if record == nil || record.ConfigMap != "" && !f.can.ServeConfigMaps {
		return nil
	}
	cluster := f.Cluster
	cluster.Policies, cluster.ConfigMapVersion = served.Policies(f.Policies), record.ConfigMapVersion
	settings, _ := resolve.Resolve(record.Source(src), cluster)
	return settings
}

// Tier returns the tier that a class stands for, if it is one that the controller keeps for a policy.
func (f *Facts) Tier(class string) *resolve.TierClass {
	for i := range f.Policies {
		tiers, _ := resolve.TierClasses(&f.Policies[i], f.DefaultPriority)
		if at := slices.IndexFunc(tiers, func(tier resolve.TierClass) bool { return tier.Name == class }); at >= 0 {
			return &tiers[at]
		}
	}
	return nil
}
