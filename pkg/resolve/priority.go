package resolve

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// tierStep is the distance from one tier to the next when the policy gives no value.
const tierStep = 100

// TierClass is the PriorityClass behind one tier of a policy.
type TierClass struct {
	Tier v1alpha1.Tier
	// Name includes the value, which a class cannot change: a new value is a new class, and so an ordinary rollout.
	Name  string
	Value int32
}

// TierClasses returns a policy's low, medium and high classes, or none if it has no priorityTiers.
func TierClasses(policy *v1alpha1.CatalogPodPolicy, defaultPriority int32) ([]TierClass, field.ErrorList) {
	given := policy.Spec.PriorityTiers
	if given == nil {
		return nil, nil
	}
	var classes []TierClass
	value := int64(defaultPriority)
	for i, tier := range []v1alpha1.Tier{v1alpha1.TierLow, v1alpha1.TierMedium, v1alpha1.TierHigh} {
		if chosen := []*int32{given.Low, given.Medium, given.High}[i]; chosen != nil {
			value = int64(*chosen)
		}
		path := field.NewPath("spec", "priorityTiers", string(tier))
		if value > v1alpha1.MaxPriority {
			return nil, field.ErrorList{field.Invalid(path, value,
				fmt.Sprintf("must not be above %d; give this tier a value, or lower the one below it", v1alpha1.MaxPriority))}
		}
		if i > 0 && value <= int64(classes[i-1].Value) {
			return nil, field.ErrorList{field.Invalid(path, value,
				fmt.Sprintf("must be above %s, which is %d", classes[i-1].Tier, classes[i-1].Value))}
		}
		classes = append(classes, TierClass{Tier: tier, Name: fmt.Sprintf("%s-%s-%d", policy.Name, tier, value), Value: int32(value)})
		value += tierStep
	}
	return classes, nil
}

// settlePriority turns a tier into a class, and checks that the namespace may use the class.
func (m *merged) settlePriority(namespace string, selecting []*v1alpha1.CatalogPodPolicy, cluster Cluster) *Error {
	if m.PriorityClassName == nil {
		if err := m.classFromTier(namespace, selecting, cluster); err != nil {
			return err
		}
	}
	m.PriorityTier = ""
	if m.PriorityClassName == nil || *m.PriorityClassName == "" {
		return nil
	}

	class := *m.PriorityClassName
	var refusing *v1alpha1.CatalogPodPolicy
	for i := range cluster.Policies {
		p := &cluster.Policies[i]
		// The first by name, so that the message does not depend on the order of a cache.
		if selects(p.Spec.NamespaceSelector, cluster.NamespaceLabels) && !allows(p, class, cluster.Policies) &&
			(refusing == nil || p.Name < refusing.Name) {
			refusing = p
		}
	}
	if refusing == nil {
		return nil
	}
	detail := fmt.Sprintf("%s asks for %q, but CatalogPodPolicy %s allows only %q in this namespace",
		m.from[classSetting].origin, class, refusing.Name, refusing.Spec.AllowedPriorityClasses)
	return &Error{
		Reason: v1alpha1.ReasonPriorityClassNotAllowed, Policy: refusing.Name,
		Fields: field.ErrorList{field.Forbidden(field.NewPath(classSetting), detail)},
	}
}

// classFromTier takes the classes of the strongest policy that has any.
func (m *merged) classFromTier(namespace string, selecting []*v1alpha1.CatalogPodPolicy, cluster Cluster) *Error {
	for _, policy := range slices.Backward(selecting) {
		classes, _ := TierClasses(policy, cluster.DefaultPriority) // the policy has been validated
		if classes == nil {
			continue
		}
		if m.PriorityTier == "" {
			m.PriorityTier, m.from[tierSetting] = v1alpha1.TierMedium, policyLayer(policy)
			if namespace == cluster.GlobalNamespace {
				m.PriorityTier = v1alpha1.TierHigh // every install depends on these catalogs
			}
		}
		chosen := slices.IndexFunc(classes, func(c TierClass) bool { return c.Tier == m.PriorityTier })
		m.PriorityClassName, m.from[classSetting] = &classes[chosen].Name, m.from[tierSetting]
		return nil
	}
	if m.PriorityTier != "" {
		return m.blame(tierSetting, string(m.PriorityTier), "no CatalogPodPolicy that selects this source has priorityTiers")
	}
	return nil
}

var tierClassName = regexp.MustCompile(`^((.+)-(?:low|medium|high))--?[0-9]+$`)

// allows takes <policy>-<tier> to mean that tier at any value, if there is such a policy.
func allows(policy *v1alpha1.CatalogPodPolicy, class string, all []v1alpha1.CatalogPodPolicy) bool {
	allowed := policy.Spec.AllowedPriorityClasses
	if allowed == nil || slices.Contains(allowed, class) {
		return true
	}
	tier := tierClassName.FindStringSubmatch(class)
	return tier != nil && slices.Contains(allowed, tier[1]) &&
		slices.ContainsFunc(all, func(p v1alpha1.CatalogPodPolicy) bool { return p.Name == tier[2] })
}
