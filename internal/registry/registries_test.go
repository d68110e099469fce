package registry

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAllows(t *testing.T) {
	r := NewRegistries([]string{"docker.io", " Registry.test", "localhost:5000", ""})
	for image, want := range map[string]bool{
		"registry.test/team/catalog:v1":     true,
		"registry.test:443/catalog":         true,
		"localhost:5000/catalog":            true,
		"docker.io/team/catalog":            true,
		"index.docker.io/team/catalog":      true,
		"registry-1.docker.io/team/catalog": true,
		"auth.docker.io/team/catalog":       false,
		"registry.test:5000/catalog":        false,
		"registry.test.example/catalog":     false,
		"eu.registry.test/catalog":          false,
		"team/catalog:v1":                   false,
		"catalog":                           false,
		"registry.test":                     false,
		"registry.test/Not Valid":           false,
		"":                                  false,
	} {
		if got := r.Allows(image); got != want {
			t.Errorf("Allows(%q) = %t, want %t", image, got, want)
		}
	}
}

func TestUnchangedComparesDigests(t *testing.T) {
	f := startRegistry(t, nil)
	r, _ := f.client()
	for name, tc := range map[string]struct {
		image    string
		running  []string
		want     bool
		requests string
	}{
		"same image":       {f.image, []string{f.imageDigest}, true, "HEAD"},
		"moved image":      {f.image, []string{f.indexDigest}, false, "HEAD"},
		"one pod behind":   {f.image, []string{f.imageDigest, f.indexDigest}, false, "HEAD"},
		"same index":       {f.index, []string{f.indexDigest}, true, "HEAD"},
		"platform digests": {f.index, f.platformDigests, true, "HEAD GET"},
		"mixed runtimes":   {f.index, []string{f.indexDigest, f.platformDigests[1]}, true, "HEAD GET"},
		"moved index":      {f.index, []string{f.platformDigests[0], f.imageDigest}, false, "HEAD GET"},
		"nothing running":  {f.image, nil, false, ""},
		"unknown digest":   {f.image, []string{f.imageDigest, ""}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f.mu.Lock()
			f.methods = nil
			f.mu.Unlock()
			if got, err := r.Unchanged(t.Context(), "demo", tc.image, tc.running, nil); got != tc.want || err != nil {
				t.Errorf("got %t, %v; want %t", got, err, tc.want)
			}
			if got := f.manifestRequests(); got != tc.requests {
				t.Errorf("sent %q, want %q", got, tc.requests)
			}
		})
	}
}

func TestUnchangedFallsBackToGet(t *testing.T) {
	for name, status := range map[string]int{"HEAD is rejected": http.StatusMethodNotAllowed, "HEAD has no digest": http.StatusOK} {
		t.Run(name, func(t *testing.T) {
			f := startRegistry(t, func(w http.ResponseWriter, req *http.Request) bool {
				if req.Method == http.MethodHead {
					w.WriteHeader(status)
				}
				return req.Method == http.MethodHead
			})
			r, _ := f.client()
			f.expectUnchanged(t, r)
		})
	}
}

func TestUnchangedTriesEachCredential(t *testing.T) {
	for name, auth := range map[string]gate{"basic": basicAuth, "token": tokenAuth} {
		t.Run(name, func(t *testing.T) {
			f := startRegistry(t, auth)
			r, _ := f.client()
			wrong, right := pullSecret(f.host, "ann", "wrong"), pullSecret(f.host, "ann", "right")

			if got, err := r.Unchanged(t.Context(), "demo", f.index, f.platformDigests, []corev1.Secret{wrong, right}); !got ||
				err != nil {
				t.Errorf("with the right password: got %t, %v; want unchanged", got, err)
			}
			_, err := r.Unchanged(t.Context(), "demo", f.index, f.platformDigests, []corev1.Secret{wrong})
			if want := "asking " + f.host + ": it answered 401 Unauthorized"; fmt.Sprint(err) != want {
				t.Errorf("with the wrong one: got %v, want %q", err, want)
			}

			// Neither an earlier caller's login nor the process's own is lent out.
			dir := t.TempDir()
			t.Setenv("DOCKER_CONFIG", dir)
			if err := os.WriteFile(filepath.Join(dir, "config.json"), right.Data[corev1.DockerConfigJsonKey], 0o600); err != nil {
				t.Fatal(err)
			}
			f.expectFailure(t, r, "it answered 401 Unauthorized")
		})
	}
}

func TestUnchangedDialsOnlyListedHosts(t *testing.T) {
	unlisted := httptest.NewUnstartedServer(http.NotFoundHandler())
	unlisted.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("an unlisted host was dialled") }
	unlisted.Start()
	defer unlisted.Close()

	t.Run("image", func(t *testing.T) {
		_, err := NewRegistries(nil).Unchanged(t.Context(), "demo", unlisted.Listener.Addr().String()+"/catalog",
			[]string{"sha256:0"}, nil)
		if !errors.Is(err, errNotListed) {
			t.Errorf("got %v, want %v", err, errNotListed)
		}
	})
	t.Run("redirect", func(t *testing.T) {
		f := startRegistry(t, func(w http.ResponseWriter, req *http.Request) bool {
			http.Redirect(w, req, unlisted.URL, http.StatusTemporaryRedirect)
			return true
		})
		r, _ := f.client()
		f.expectFailure(t, r, errSentElsewhere.Error())
	})
	t.Run("token service", func(t *testing.T) {
		f := startRegistry(t, func(w http.ResponseWriter, _ *http.Request) bool {
			challenge(w, unlisted.URL)
			return true
		})
		r, _ := f.client()
		if got, err := r.Unchanged(t.Context(), "demo", f.image, []string{f.imageDigest}, nil); got || err == nil {
			t.Errorf("got %t, %v; want an error", got, err)
		}
	})
}

func TestUnchangedReportsFaultsInItsOwnWords(t *testing.T) {
	for cause, g := range map[string]gate{
		"it answered 404 Not Found": func(w http.ResponseWriter, _ *http.Request) bool {
			http.Error(w, "confidential", http.StatusNotFound)
			return true
		},
		errUnreadable.Error(): func(w http.ResponseWriter, req *http.Request) bool {
			if req.URL.Path != "/token" {
				return tokenAuth(w, req)
			}
			_, _ = io.WriteString(w, `{"confidential": true}`)
			return true
		},
		errTooLarge.Error(): func(w http.ResponseWriter, req *http.Request) bool {
			if isManifest(req) {
				_, _ = w.Write(make([]byte, maxBodyBytes+1))
			}
			return isManifest(req)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			f := startRegistry(t, g)
			r, _ := f.client()
			f.expectFailure(t, r, cause)
		})
	}
	t.Run("down", func(t *testing.T) {
		f := startRegistry(t, nil)
		r, _ := f.client()
		f.server.Close()
		f.expectFailure(t, r, errUnreachable.Error())
	})
}
