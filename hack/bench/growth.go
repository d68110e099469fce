package main

import (
	"context"
	"fmt"
	"log"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// passSpacing is how far apart a restarted controller looks at its settled sources. It makes no request that would show the last.
const passSpacing = 2 * time.Millisecond

// fleetUsage is what a subject used to start a fleet under a policy, and then after a restart.
type fleetUsage struct{ cold, restarted usage }

func (u fleetUsage) coldSeconds() float64 { return u.cold.cpuSeconds }
func (u fleetUsage) cpuSeconds() float64  { return u.cold.cpuSeconds + u.restarted.cpuSeconds }
func (u fleetUsage) peakMiB() float64     { return max(u.cold.peakMiB, u.restarted.peakMiB) }

// growth is one subject's usage for a fleet, and for a huge one.
type growth struct{ small, huge fleetUsage }

func (g growth) times(figure func(fleetUsage) float64) float64 {
	return figure(g.huge) / figure(g.small)
}

func (g growth) cell(figure func(fleetUsage) float64, unit string) string {
	return fmt.Sprintf("%.1f to %.1f %s (%.1f times)", figure(g.small), figure(g.huge), unit, g.times(figure))
}

// measureGrowth includes the floor, which does the same for each source whatever their number, to show the machine's share.
func measureGrowth(ctx context.Context, o *options, r *report) error {
	var ours, floors growth
	for _, turn := range []struct {
		subject subject
		sources int
		used    *fleetUsage
	}{{catalogpod(o), o.fleet, &ours.small}, {floor(), o.fleet, &floors.small}, {catalogpod(o), o.huge, &ours.huge}, {floor(), o.huge, &floors.huge}} {
		var err error
		if *turn.used, err = usageOfFleet(ctx, turn.subject, turn.sources); err != nil {
			return err
		}
	}
	count, span := float64(o.huge)/float64(o.fleet), fmt.Sprintf(", %d to %d sources", o.fleet, o.huge)
	bounded := func(what, unit string, figure func(fleetUsage) float64) row {
		return row{work: what + span, ours: ours.cell(figure, unit), target: fmt.Sprintf("at most %.3g times", count), held: ours.times(figure) <= count}
	}
	peak := ours.huge.peakMiB()
	r.add(
		bounded("CPU time", "s", fleetUsage.cpuSeconds),
		row{work: "CPU time from cold alone" + span, ours: ours.cell(fleetUsage.coldSeconds, "s"), floor: floors.cell(fleetUsage.coldSeconds, "s")},
		bounded("Peak memory", "MiB", fleetUsage.peakMiB),
		row{work: fmt.Sprintf("Peak memory at %d sources", o.huge), ours: fmt.Sprintf("%.0f MiB", peak), target: "at most 350 MiB", held: peak <= 350},
	)
	return nil
}

func usageOfFleet(ctx context.Context, s subject, sources int) (fleetUsage, error) {
	return onCluster(ctx, sources, func(c *cluster) (used fleetUsage, err error) {
		if err := c.api.Create(ctx, &v1alpha1.CatalogPodPolicy{ObjectMeta: metav1.ObjectMeta{Name: "everywhere"}}); err != nil {
			return used, err
		}
		p, took, err := c.startCold(ctx, s)
		if err != nil {
			return used, err
		}
		if _, err := p.settle(ctx); err != nil {
			return used, err
		}
		if used.cold, err = p.stop(); err != nil {
			return used, err
		}
		log.Printf("%s, %d sources: cold %.1f s, %.1f CPU-seconds, %.0f MiB", s.name, sources, took.Seconds(), used.cold.cpuSeconds, used.cold.peakMiB)
		if s.agent == floorAgent {
			return used, nil // it would make everything again
		}

		if p, err = c.start(ctx, s); err != nil {
			return used, err
		}
		time.Sleep(restWindow + time.Duration(sources)*passSpacing)
		used.restarted, err = p.stop()
		log.Printf("%s, %d sources: restarted, %.1f CPU-seconds, %.0f MiB", s.name, sources, used.restarted.cpuSeconds, used.restarted.peakMiB)
		return used, err
	})
}
