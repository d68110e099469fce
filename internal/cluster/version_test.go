package cluster

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/version"
)

type awayAtFirst struct{ calls int }

func (s *awayAtFirst) ServerVersion() (*version.Info, error) {
	if s.calls++; s.calls == 1 {
		return nil, errors.New("connection refused")
	}
	return &version.Info{GitVersion: "v1.37.2"}, nil
}

func TestOnlyAnAnswerIsRemembered(t *testing.T) {
	g, server := NewWithT(t), &awayAtFirst{}
	cache := &VersionCache{Server: server}
	g.Expect(cache.Get()).Error().To(HaveOccurred())
	for range 2 {
		g.Expect(cache.Get()).To(HaveField("String()", "1.37.2"))
	}
	g.Expect(server.calls).To(Equal(2))
}
