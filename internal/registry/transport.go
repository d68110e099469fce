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
	if err := g.refuse(req); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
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

// maxRedirects is net/http's own limit, which the registry client turns off.
const maxRedirects = 10

func (g *guardedTransport) refuse(req *http.Request) error {
	if !g.hosts.Has(canonicalHost(req.URL.Host)) {
		return errSentElsewhere
	}
	for hops := 0; req.Response != nil; req = req.Response.Request {
		if hops++; hops > maxRedirects {
			return errRedirectLoop
		}
	}
	return nil
}
