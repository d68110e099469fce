package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

const badNeighbours = 200

// measureNeighbours times the replacement of a dead pod while two other namespaces go wrong.
func measureNeighbours(ctx context.Context, o *options, r *report) error {
	_, err := onCluster(ctx, sourcesPerNamespace, func(c *testbed) (p *process, err error) {
		if p, _, err = c.startCold(ctx, catalogpod(o)); err != nil {
			return nil, err
		}
		stop, err := sandbox.HangPodCreates(ctx, kubernetes.NewForConfigOrDie(c.sandbox.Config()), "hanging")
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, stop()) }()
		if err := c.addBadNeighbours(ctx); err != nil {
			return nil, err
		}
		delays, err := c.timeReplacements(ctx, p)
		if err != nil {
			return nil, err
		}
		r.add(row{
			work: fmt.Sprintf("Dead pod to replacement, p99, beside %d sources behind a hanging webhook and %[1]d that are evicted",
				badNeighbours),
			ours: fmt.Sprintf("%.0f ms (median %.0f, of %d)", p99(delays), median(delays), len(delays)),
		}.atMost(p99(delays), maxMillisBesideFailures, "ms"))
		return p, nil
	})
	return err
}

// addBadNeighbours returns once each of the evicted sources has had a pod.
func (c *testbed) addBadNeighbours(ctx context.Context) error {
	node := sandbox.NewNode("evicting")
	node.Spec.Taints = []corev1.Taint{{Key: "evicts", Effect: corev1.TaintEffectNoExecute}}
	podConfigs := map[string]string{
		"hanging": "{}",
		"evicted": `{"nodeSelector": {"kubernetes.io/hostname": "evicting"},
			"tolerations": [{"key": "evicts", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}]}`,
	}
	err := c.api.Create(ctx, node)
	for _, name := range []string{"hanging", "evicted"} {
		err = errors.Join(err, c.api.Create(ctx, namespace(name)), c.create(ctx, badNeighbours, func(i int) client.Object {
			return newSource(client.ObjectKey{Namespace: name, Name: fmt.Sprint("cat-", i)},
				fmt.Appendf(nil, `{"sourceType": "grpc", "image": %q, "grpcPodConfig": %s}`, image(1), podConfigs[name]))
		}))
	}
	return errors.Join(err, wait.PollUntilContextTimeout(ctx, time.Second, timeout, true, func(context.Context) (bool, error) {
		return !c.pods.firstSeen(client.ObjectKey{Namespace: "evicted", Name: fmt.Sprint("cat-", badNeighbours-1)},
			image(1)).IsZero(), nil
	}))
}

// timeReplacements deletes each source's pod at a steady pace. It returns the milliseconds until a watch showed the next.
func (c *testbed) timeReplacements(ctx context.Context, p *process) ([]float64, error) {
	sent := map[client.ObjectKey]time.Time{}
	for _, key := range c.sources {
		sent[key] = time.Now()
		if err := c.api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(key.Namespace),
			client.MatchingLabels{v1alpha1.LabelSource: key.Name}); err != nil {
			return nil, err
		}
		time.Sleep(3 * editInterval)
	}
	var delays []float64
	err := p.await(ctx, "the replacements", timeout, func() (int, error) {
		delays = delays[:0]
		for key, at := range sent {
			if seen := c.pods.lastCreated(key); seen.After(at) {
				delays = append(delays, seen.Sub(at).Seconds()*1000)
			}
		}
		return len(sent) - len(delays), nil
	})
	return delays, err
}
