package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

var (
	errNotListed     = errors.New("the image names no registry that may be polled")
	errSentElsewhere = errors.New("it refers to a host that may not be polled")
	errRedirectLoop  = errors.New("it redirects more than 10 times")
	errUnreachable   = errors.New("it cannot be reached")
	errUntrusted     = errors.New("its certificate is not trusted")
	errTooLarge      = errors.New("its reply is too large")
	errUnreadable    = errors.New("its reply is not understood")
)

// busyError is a 429 or a 5xx.
type busyError struct {
	status     int
	retryAfter string
}

func (e *busyError) Error() string { return describeStatus(e.status) }

// wait is how long the registry asked us to stay away, in either form of
// Retry-After. It is not positive if the registry did not say.
func (e *busyError) wait(now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(e.retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(e.retryAfter); err == nil {
		return date.Sub(now)
	}
	return 0
}

// isRefusal reports whether another credential might do better. Some
// registries hide a private repository behind a 404.
func isRefusal(err error) bool {
	reply, ok := errors.AsType[*transport.Error](err)
	return ok && (reply.StatusCode == http.StatusUnauthorized ||
		reply.StatusCode == http.StatusForbidden ||
		reply.StatusCode == http.StatusNotFound)
}

// getMayHelp reports whether the registry answered a HEAD, but rejected the
// method or left out a header.
func getMayHelp(headErr error) bool {
	return !isRefusal(headErr) && !isA[*url.Error](headErr)
}

// redact retells err in our own words and drops the original. The libraries
// quote bodies and headers, which may hold tokens, or whatever a tenant would
// like to read from a host that only the controller can reach.
func redact(host string, err error) error {
	return fmt.Errorf("asking %s: %w", host, safeCause(err))
}

func safeCause(err error) error {
	if busy, ok := errors.AsType[*busyError](err); ok {
		return errors.New(describeStatus(busy.status))
	}
	if reply, ok := errors.AsType[*transport.Error](err); ok {
		return errors.New(describeStatus(reply.StatusCode))
	}
	for _, known := range []error{errSentElsewhere, errRedirectLoop, context.DeadlineExceeded, context.Canceled} {
		if errors.Is(err, known) {
			return known
		}
	}
	switch {
	case isA[*http.MaxBytesError](err):
		return errTooLarge
	case isA[*tls.CertificateVerificationError](err):
		return errUntrusted
	case isA[*net.OpError](err):
		return errUnreachable
	default:
		return errUnreadable
	}
}

func describeStatus(code int) string {
	return fmt.Sprintf("it answered %d %s", code, http.StatusText(code))
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
