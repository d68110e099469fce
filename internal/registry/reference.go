package registry

import (
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

const (
	dockerHub       = "docker.io"
	dockerHubTokens = "auth.docker.io"
)

// canonicalHost gives each registry one name.
func canonicalHost(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if host == "index.docker.io" || host == "registry-1.docker.io" {
		return dockerHub
	}
	return host
}

// parseQualified parses an image that names its registry. It refuses a short
// name, which each node resolves by its own configuration.
func parseQualified(image string) (name.Reference, bool) {
	ref, err := name.ParseReference(image, name.WithDefaultRegistry(""))
	return ref, err == nil && ref.Context().RegistryStr() != ""
}
