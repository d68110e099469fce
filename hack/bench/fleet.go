package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

const (
	// restWindow is longer than the controller's longest retry delay.
	restWindow = 35 * time.Second

	editInterval                     = 100 * time.Millisecond
	editsAtRest, editsInFleetRollout = 200, 100
	editsInRestart                   = 20
)

// fleet is a controller that has served a large fleet, and is measured in one state after another.
type fleet struct {
	*testbed
	*process
	report *report
	random *rand.Rand
	// version is the last image that any source was given.
	version int
	peakMiB float64
}

func measureFleet(ctx context.Context, o *options, r *report) error {
	_, err := onCluster(ctx, o.fleet, func(c *testbed) (*fleet, error) {
		p, _, err := c.coldThenEdit(ctx, catalogpod(o))
		if err != nil {
			return nil, err
		}
		f := &fleet{testbed: c, process: p, report: r, random: rand.New(rand.NewPCG(1, 0)), version: 2}
		for _, step := range []func(context.Context) error{f.rest, f.editAtRest, f.editInRestart, f.editInFleetRollout, f.memory} {
			if err := step(ctx); err != nil {
				return nil, err
			}
		}
		return f, nil
	})
	return err
}

func (f *fleet) rest(ctx context.Context) error {
	if err := f.countUnrest("Requests at rest"); err != nil {
		return err
	}
	if err := f.restart(ctx); err != nil {
		return err
	}
	return f.countUnrest("Requests at rest, from a restart on")
}

func (f *fleet) countUnrest(work string) error {
	time.Sleep(restWindow)
	requests, err := f.audit.next()
	byKind, total := tally(requests, request.unrest)
	ours := fmt.Sprintf("%d in %.0f s", total, restWindow.Seconds())
	if total > 0 {
		ours += fmt.Sprint(": ", byKind)
	}
	f.note(row{work: work, ours: ours, guard: "0", held: total == 0})
	return err
}

func (f *fleet) restart(ctx context.Context) error {
	used, err := f.stop()
	if err != nil {
		return err
	}
	f.peakMiB = max(f.peakMiB, used.peakMiB)
	f.process, err = f.start(ctx, f.subject)
	return err
}

func (f *fleet) editAtRest(ctx context.Context) error {
	return f.guardDelays(ctx, "at rest", editsAtRest, maxMillisAtRest)
}

// editInRestart sends its first edit as the process is started, so that one waits for the whole start-up.
func (f *fleet) editInRestart(ctx context.Context) error {
	if err := f.restart(ctx); err != nil {
		return err
	}
	delays, err := f.timeEdits(ctx, editsInRestart)
	if err == nil {
		f.note(f.delayRow("during a restart", delays))
	}
	return err
}

func (f *fleet) editInFleetRollout(ctx context.Context) error {
	policy := &v1alpha1.CatalogPodPolicy{ObjectMeta: metav1.ObjectMeta{Name: "everywhere"}}
	policy.Spec.Defaults.SecurityContextConfig = "restricted"
	if err := f.api.Create(ctx, policy); err != nil {
		return err
	}
	return f.guardDelays(ctx, "during a fleet rollout", editsInFleetRollout, maxMillisInFleetRollout)
}

func (f *fleet) memory(context.Context) error {
	used, err := f.stop()
	peak, down := max(f.peakMiB, used.peakMiB), f.pods.wentDown()
	f.note(memoryRow(len(f.sources), peak, maxFleetMiB))
	f.note(row{work: "Of those, sources that were ever down", ours: fmt.Sprint(down), guard: "none", held: down == 0})
	return err
}

// timeEdits edits random sources at a steady pace, however slow the answers. It returns
// the milliseconds from sending each edit until a watch showed its pod.
func (f *fleet) timeEdits(ctx context.Context, count int) ([]float64, error) {
	f.version++
	image := image(f.version)
	chosen := slices.Clone(f.sources)
	f.random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	chosen = chosen[:min(count, len(chosen))]

	var edits errgroup.Group
	sent := map[client.ObjectKey]time.Time{}
	for _, key := range chosen {
		sent[key] = time.Now()
		edits.Go(func() error { return f.setImage(ctx, key, image) })
		time.Sleep(editInterval)
	}
	if err := edits.Wait(); err != nil {
		return nil, err
	}
	if _, err := f.awaitRolled(ctx, f.process, chosen, image); err != nil {
		return nil, err
	}
	var delays []float64
	for _, key := range chosen {
		delays = append(delays, f.pods.firstSeen(key, image).Sub(sent[key]).Seconds()*1000)
	}
	return delays, nil
}

func (f *fleet) guardDelays(ctx context.Context, when string, edits int, maxMillis float64) error {
	delays, err := f.timeEdits(ctx, edits)
	if err == nil {
		f.note(f.delayRow(when, delays).atMost(p99(delays), maxMillis, "ms"))
	}
	return err
}

func (f *fleet) delayRow(when string, delays []float64) row {
	return row{
		work: fmt.Sprintf("Edit to replacement pod, p99, among %d sources, %s", len(f.sources), when),
		ours: fmt.Sprintf("%.0f ms (median %.0f, of %d)", p99(delays), median(delays), len(delays)),
	}
}

func (f *fleet) note(measured row) {
	log.Printf("%s: %s", measured.work, measured.ours)
	f.report.add(measured)
}
