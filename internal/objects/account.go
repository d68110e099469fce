package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// AccountFor is the Account of the pods that serve this content.
func AccountFor(src *source.Source, content *source.Content) Piece[*corev1.ServiceAccount] {
	if content.ConfigMap != "" {
		return Account(src, source.KindConfigMap)
	}
	return Account(src, source.KindImage)
}

// Account is the ServiceAccount of a source's pods of one kind. Its pull secrets
// are left to others: spec.secrets go on the pod, where removing one takes effect.
func Account(src *source.Source, kind source.Kind) Piece[*corev1.ServiceAccount] {
	suffix := ""
	if kind == source.KindConfigMap {
		suffix = "-configmap-server"
	}
	return Piece[*corev1.ServiceAccount]{
		Kind: "ServiceAccount", Names: names.WithSuffix(src.Name, suffix), Blank: blank[corev1.ServiceAccount],
		shape: func(*corev1.ServiceAccount) {},
	}
}

// WithSecrets adds the named pull secrets that a list lacks.
func WithSecrets(secrets []corev1.LocalObjectReference, added []string) []corev1.LocalObjectReference {
	for _, name := range added {
		if secret := (corev1.LocalObjectReference{Name: name}); name != "" && !slices.Contains(secrets, secret) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// Role allows reading the named ConfigMaps, of which there must be at least one: none would mean all.
func Role(src *source.Source, configMaps []string) Piece[*rbacv1.Role] {
	return Piece[*rbacv1.Role]{
		Kind: "Role", Names: names.WithSuffix(src.Name, "-configmap-reader"), Blank: blank[rbacv1.Role],
		shape: func(role *rbacv1.Role) {
			role.Rules = []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: configMaps, Verbs: []string{"get"}}}
		},
	}
}

// RoleBinding gives the role to the account.
func RoleBinding(src *source.Source, role, account string) Piece[*rbacv1.RoleBinding] {
	return Piece[*rbacv1.RoleBinding]{
		Kind: "RoleBinding", Names: names.WithSuffix(src.Name, "-server-configmap-reader"), Blank: blank[rbacv1.RoleBinding],
		shape: func(binding *rbacv1.RoleBinding) {
			binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role}
			binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: src.Namespace, Name: account}}
		},
	}
}
