package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/hack/procgroup"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cluster"
	"github.com/catalogpod/catalogpod/pkg/source"
)

const (
	// The scheduler goes through a namespace's Services for each pod, so one huge namespace would measure the scheduler.
	sourcesPerNamespace = 100
	namespacePrefix     = "fleet-"
)

// testbed is a sandbox of one run's own, with sources that nothing serves yet.
type testbed struct {
	sandbox *sandbox.Sandbox
	group   *procgroup.Group
	api     client.Client
	pods    *tracker
	sources []client.ObjectKey
}

// onCluster gives measure a new cluster whose sources all name image(1).
func onCluster[T any](ctx context.Context, sources int, measure func(*testbed) (T, error)) (result T, err error) {
	c := &testbed{}
	if c.group, err = procgroup.New("catalogpod-bench"); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, c.group.Close()) }()
	if c.sandbox, err = sandbox.Start(ctx, sandbox.Options{AuditLog: c.auditLog()}); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, c.sandbox.Stop()) }()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.api, err = client.New(c.sandbox.Config(), client.Options{Scheme: cluster.Scheme()}); err != nil {
		return result, err
	}
	if c.pods, err = track(ctx, c.sandbox.Config()); err != nil {
		return result, err
	}
	if err := c.createSources(ctx, sources); err != nil {
		return result, fmt.Errorf("creating the sources: %w", err)
	}
	return measure(c)
}

func (c *testbed) auditLog() string { return filepath.Join(c.group.Dir, "audit.log") }

func image(version int) string { return fmt.Sprint("registry.test/catalog:v", version) }

func (c *testbed) createSources(ctx context.Context, count int) error {
	namespaces := []string{cluster.DefaultNamespace, catalog.DefaultConfig().GlobalNamespace}
	for i := range count {
		key := client.ObjectKey{Namespace: fmt.Sprint(namespacePrefix, i/sourcesPerNamespace), Name: fmt.Sprint("cat-", i)}
		c.sources = append(c.sources, key)
		if i%sourcesPerNamespace == 0 {
			namespaces = append(namespaces, key.Namespace)
		}
	}
	if err := c.create(ctx, len(namespaces), func(i int) client.Object { return namespace(namespaces[i]) }); err != nil {
		return err
	}
	return c.create(ctx, count, func(i int) client.Object {
		return newSource(c.sources[i], fmt.Appendf(nil, `{"sourceType": "grpc", "image": %q}`, image(1)))
	})
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func newSource(key client.ObjectKey, spec []byte) *source.Object {
	object := &source.Object{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Spec: spec}
	object.SetGroupVersionKind(source.GroupVersionKind)
	return object
}

func (c *testbed) create(ctx context.Context, count int, object func(int) client.Object) error {
	return inParallel(count, func(i int) error { return c.api.Create(ctx, object(i)) })
}

func (c *testbed) setImage(ctx context.Context, key client.ObjectKey, image string) error {
	patch := fmt.Appendf(nil, `{"spec": {"image": %q}}`, image)
	return c.api.Patch(ctx, newSource(key, nil), client.RawPatch(types.MergePatchType, patch))
}

// rollAll edits every source, and returns the time from the first edit until the last has rolled.
func (c *testbed) rollAll(ctx context.Context, p *process, image string) (time.Duration, error) {
	began := time.Now()
	if err := inParallel(len(c.sources), func(i int) error { return c.setImage(ctx, c.sources[i], image) }); err != nil {
		return 0, err
	}
	rolled, err := c.awaitRolled(ctx, p, c.sources, image)
	return rolled.Sub(began), err
}

// awaitRolled returns the moment from which each source had a Ready pod of the image, and no other that was not terminating.
func (c *testbed) awaitRolled(ctx context.Context, p *process, sources []client.ObjectKey, image string) (time.Time, error) {
	var at time.Time
	err := p.await(ctx, "sources to roll to "+image, timeout, func() (left int, err error) {
		left, at = c.pods.unrolled(sources, image)
		return left, nil
	})
	return at, err
}

func inParallel(count int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
