package cli

import "github.com/catalogpod/catalogpod/pkg/source"

// deployerMarks are the labels and annotations that tools leave on what they deploy.
var deployerMarks = []struct{ key, deployer string }{
	{"argocd.argoproj.io/tracking-id", "Argo CD"},
	{"kustomize.toolkit.fluxcd.io/name", "Flux"},
	{"meta.helm.sh/release-name", "Helm"},
	{"operatorframework.io/managed-by", "another operator"},
}

// deployer names what is likely to undo an edit to the source, or returns "".
func deployer(src *source.Source) string {
	for _, mark := range deployerMarks {
		if src.Annotations[mark.key] != "" || src.Labels[mark.key] != "" {
			return mark.deployer
		}
	}
	return ""
}
