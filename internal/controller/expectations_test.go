package controller

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// onePod is a cache of at most one pod.
type onePod struct {
	client.Reader
	pod *metav1.ObjectMeta
}

func (c onePod) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if c.pod == nil {
		return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
	}
	object.(*corev1.Pod).ObjectMeta = *c.pod
	return nil
}

func TestExpectations(t *testing.T) {
	now := time.Unix(1e6, 0)
	version := func(version string) *metav1.ObjectMeta { return &metav1.ObjectMeta{UID: "a", ResourceVersion: version} }
	for name, c := range map[string]struct {
		written, cached *metav1.ObjectMeta
		after, want     time.Duration
	}{
		"an unseen create":         {version("9"), nil, time.Second, 2 * time.Second},
		"an unseen patch":          {version("10"), version("9"), 0, 3 * time.Second},
		"a patch that is seen":     {version("9"), version("9"), 0, 0},
		"one that is overtaken":    {version("9"), version("10"), 0, 0},
		"one that is never seen":   {version("10"), version("9"), expectationsTimeout, 0},
		"an unseen deletion":       {version(""), version("9"), 0, 3 * time.Second},
		"a deletion that is begun": {version(""), &metav1.ObjectMeta{UID: "a", DeletionTimestamp: &metav1.Time{Time: now}}, 0, 0},
		"a deletion that is over":  {version(""), nil, 0, 0},
		"a namesake":               {version(""), &metav1.ObjectMeta{UID: "b"}, 0, 0},
	} {
		var e expectations
		e.expect(&corev1.Pod{ObjectMeta: *c.written}, now)
		if got := e.wait(t.Context(), onePod{pod: c.cached}, now.Add(c.after)); got != c.want {
			t.Errorf("%s: waits %s, want %s", name, got, c.want)
		}
	}
}
