package main

import (
	"context"
	"fmt"
	"log"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// growth is the CPU time that a subject took to start a fleet under a policy, and a huge one.
type growth struct{ small, huge float64 }

func (g growth) times() float64 { return g.huge / g.small }

func (g growth) String() string {
	return fmt.Sprintf("%.1f to %.1f s (%.1f times)", g.small, g.huge, g.times())
}

// measureGrowth compares with the baseline, which does the same for each source whatever their number:
// what it grows beyond the count is the machine's share.
func measureGrowth(ctx context.Context, o *options, r *report) error {
	var ours, base growth
	var peakMiB float64
	for _, job := range []struct {
		subject    subject
		sources    int
		cpuSeconds *float64
		peakMiB    *float64 // if wanted
	}{
		{catalogpod(o), o.fleet, &ours.small, nil}, {baseline(), o.fleet, &base.small, nil},
		{catalogpod(o), o.huge, &ours.huge, &peakMiB}, {baseline(), o.huge, &base.huge, nil},
	} {
		used, err := onCluster(ctx, job.sources, func(c *testbed) (usage, error) {
			used, err := c.usageFromCold(ctx, job.subject)
			if err != nil || job.peakMiB == nil {
				return used, err
			}
			restarted, err := c.usageOfRestart(ctx, job.subject)
			*job.peakMiB = max(used.peakMiB, restarted.peakMiB)
			return used, err
		})
		if err != nil {
			return err
		}
		*job.cpuSeconds = used.cpuSeconds
	}
	r.add(growthRows(o, ours, base)...)
	r.add(memoryRow(o.huge, peakMiB, maxHugeMiB))
	return nil
}

func growthRows(o *options, ours, base growth) []row {
	ratio := ours.times() / base.times()
	return []row{
		{work: fmt.Sprintf("CPU time from cold, %d to %d sources", o.fleet, o.huge), ours: ours.String(), baseline: base.String()},
		row{work: "Its growth over the baseline's", ours: fmt.Sprintf("%.2f", ratio)}.atMost(ratio, maxGrowthRatio, ""),
	}
}

func (c *testbed) usageFromCold(ctx context.Context, s subject) (usage, error) {
	if err := c.api.Create(ctx, &v1alpha1.CatalogPodPolicy{ObjectMeta: metav1.ObjectMeta{Name: "everywhere"}}); err != nil {
		return usage{}, err
	}
	p, took, err := c.startCold(ctx, s)
	if err != nil {
		return usage{}, err
	}
	if _, err := p.settle(ctx); err != nil {
		return usage{}, err
	}
	used, err := p.stop()
	log.Printf("%s, %d sources: cold %.1f s, %.1f CPU-seconds, %.0f MiB",
		s.name, len(c.sources), took.Seconds(), used.cpuSeconds, used.peakMiB)
	return used, err
}

// usageOfRestart has the process roll one source, which proves that its caches are full.
// It reconciles the others with no request, so only its CPU time shows when it is done.
func (c *testbed) usageOfRestart(ctx context.Context, s subject) (usage, error) {
	p, err := c.start(ctx, s)
	if err != nil {
		return usage{}, err
	}
	if err := c.setImage(ctx, c.sources[0], image(2)); err != nil {
		return usage{}, err
	}
	if _, err := c.awaitRolled(ctx, p, c.sources[:1], image(2)); err != nil {
		return usage{}, err
	}
	if err := p.awaitIdle(ctx); err != nil {
		return usage{}, err
	}
	used, err := p.stop()
	log.Printf("%s, %d sources: restarted, %.1f CPU-seconds, %.0f MiB", s.name, len(c.sources), used.cpuSeconds, used.peakMiB)
	return used, err
}
