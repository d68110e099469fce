// Package registry asks a catalog what it holds, and an image registry whether a tag has moved. Only a clear "unchanged"
// spares the caller a check pod, so an error or a doubt here never hides an update.
package registry

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
)

// DefaultRegistries are the well-known public hosts.
var DefaultRegistries = []string{
	"docker.io",
	"gcr.io",
	"ghcr.io",
	"icr.io",
	"mcr.microsoft.com",
	"public.ecr.aws",
	"quay.io",
	"registry.access.redhat.com",
	"registry.connect.redhat.com",
	"registry.redhat.io",
}

// pollTimeout bounds a whole poll: queueing, cool-downs and every credential.
const pollTimeout = 2 * time.Minute

// Registries asks a fixed list of registries about tags. It is safe for
// concurrent use.
type Registries struct {
	throttles map[string]*throttle // by canonical host; never changes
	transport http.RoundTripper
}

// NewRegistries returns a client that dials only hosts, each a name with an
// optional port. A token service or redirect target on another host has to be
// listed too, except for Docker Hub's token service. Loopback and private IP
// addresses may answer in plain HTTP; the rest need HTTPS.
func NewRegistries(hosts []string) *Registries {
	throttles := map[string]*throttle{}
	dialable := sets.New[string]()
	for _, host := range hosts {
		host = canonicalHost(strings.TrimSpace(host))
		throttles[host] = newThrottle(clock.RealClock{})
		dialable.Insert(host)
	}
	if dialable.Has(dockerHub) {
		dialable.Insert(dockerHubTokens)
	}
	return &Registries{
		throttles: throttles,
		transport: &guardedTransport{hosts: dialable, next: remote.DefaultTransport},
	}
}

// Allows reports whether image names one of the listed hosts.
func (r *Registries) Allows(image string) bool {
	_, _, ok := r.lookUp(image)
	return ok
}

// Unchanged reports whether every digest in running is the one that image
// names now, or one of the manifests in its index. It blocks for up to two
// minutes. Its errors quote neither a reply nor a secret, so they are fit for
// a status or an event.
func (r *Registries) Unchanged(
	ctx context.Context, namespace, image string, running []string, secrets []corev1.Secret,
) (bool, error) {
	ref, host, ok := r.lookUp(image)
	if !ok {
		return false, errNotListed
	}
	if len(running) == 0 || slices.Contains(running, "") {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()

	var unchanged bool
	var err error
	for _, credential := range credentialsFor(ref.Context(), secrets) {
		err = host.do(ctx, namespace, func(ctx context.Context) (err error) {
			unchanged, err = r.compare(ctx, ref, credential, sets.New(running...))
			return err
		})
		if !isRefusal(err) {
			break
		}
	}
	if err != nil {
		return false, redact(ref.Context().RegistryStr(), err)
	}
	return unchanged, nil
}

func (r *Registries) lookUp(image string) (name.Reference, *throttle, bool) {
	ref, ok := parseQualified(image)
	if !ok {
		return nil, nil, false
	}
	host, ok := r.throttles[canonicalHost(ref.Context().RegistryStr())]
	return ref, host, ok
}

// compare prefers HEAD, which registries do not count as a pull.
func (r *Registries) compare(
	ctx context.Context, ref name.Reference, credential authn.Authenticator, running sets.Set[string],
) (bool, error) {
	// Given a finished transport, the library adds no retries of its own.
	authorized, err := transport.NewWithContext(ctx, ref.Context().Registry, credential, r.transport,
		[]string{ref.Scope(transport.PullScope)})
	if err != nil {
		return false, err
	}
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(authorized)}

	head, err := remote.Head(ref, options...)
	switch {
	case err == nil:
		same := sets.New(head.Digest.String()).IsSuperset(running)
		if same || head.MediaType.IsImage() {
			return same, nil
		}
	case !getMayHelp(err):
		return false, err
	}

	manifest, err := remote.Get(ref, options...)
	if err != nil {
		return false, err
	}
	current, err := digestsOf(manifest)
	return current.IsSuperset(running), err
}

// digestsOf lists what a runtime may report after pulling manifest: containerd
// gives an index's own digest, and CRI-O sometimes its platform's.
func digestsOf(manifest *remote.Descriptor) (sets.Set[string], error) {
	digests := sets.New(manifest.Digest.String())
	if !manifest.MediaType.IsIndex() {
		return digests, nil
	}
	index, err := v1.ParseIndexManifest(bytes.NewReader(manifest.Manifest))
	if err != nil {
		return nil, err
	}
	for _, platform := range index.Manifests {
		digests.Insert(platform.Digest.String())
	}
	return digests, nil
}
