package registry

import (
	"net/http"

	"k8s.io/apimachinery/pkg/util/sets"
)

// maxBodyBytes is the manifest size that the OCI distribution specification
// asks clients to accept.
const maxBodyBytes = 4 << 20

// guardedTransport sits below the registry client, so its rules also bind
// token requests and redirects, whose targets the registry chooses.
type guardedTransport struct {
	hosts sets.Set[string]
	next  http.RoundTripper
}

func (g *guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if !g.hosts.Has(canonicalHost(req.URL.Host)) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, errSentElsewhere
	}
	resp, err := g.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode >= http.StatusInternalServerError {
		_ = resp.Body.Close()
		return nil, &busyError{status: resp.StatusCode, retryAfter: resp.Header.Get("Retry-After")}
	}
	resp.Body = http.MaxBytesReader(nil, resp.Body, maxBodyBytes)
	return resp, nil
}
