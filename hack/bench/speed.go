package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"
)

// run is one subject's cold start, and one edit to each source after it.
type run struct {
	sources  int
	phases   [2]phase
	wentDown int
	usage
}

// The phases of a run.
const (
	cold = iota
	edit
)

type phase struct {
	took     time.Duration
	requests []request
}

func measureSpeed(ctx context.Context, o *options, r *report) error {
	var ours, baselines, olms []run
	type job struct {
		subject subject
		sources int
		runs    *[]run
	}
	for repeat := range o.repeats {
		jobs := []job{{catalogpod(o), o.sources, &ours}, {baseline(), o.sources, &baselines}}
		if repeat%2 == 1 { // so that a drift in the machine's speed favours neither
			slices.Reverse(jobs)
		}
		if o.olm != "" && repeat < o.olmRepeats {
			jobs = append(jobs, job{olm(o), o.olmSources, &olms})
		}
		for _, j := range jobs {
			measured, err := onCluster(ctx, j.sources, func(c *testbed) (run, error) {
				_, measured, err := c.coldThenEdit(ctx, j.subject)
				return measured, err
			})
			if err != nil {
				return err
			}
			*j.runs = append(*j.runs, measured)
		}
	}
	speedRows(r, ours, baselines, olms)
	return nil
}

// coldThenEdit leaves the process running, and every source on image(2).
func (c *testbed) coldThenEdit(ctx context.Context, s subject) (p *process, measured run, err error) {
	measured.sources = len(c.sources)
	coldStart, edits := &measured.phases[cold], &measured.phases[edit]
	if p, coldStart.took, err = c.startCold(ctx, s); err != nil {
		return nil, run{}, err
	}
	if coldStart.requests, err = p.settle(ctx); err != nil {
		return nil, run{}, err
	}
	if edits.took, err = c.rollAll(ctx, p, image(2)); err != nil {
		return nil, run{}, err
	}
	if edits.requests, err = p.settle(ctx); err != nil {
		return nil, run{}, err
	}
	if len(coldStart.requests) == 0 {
		return nil, run{}, fmt.Errorf("the audit log has no request from the User-Agent %q", s.agent)
	}
	measured.wentDown = c.pods.wentDown()
	measured.usage, err = p.usage()
	log.Printf("%s, %d sources: cold %.1f s, edit %.1f s, %.1f CPU-seconds, %.0f MiB",
		s.name, measured.sources, coldStart.took.Seconds(), edits.took.Seconds(), measured.cpuSeconds, measured.peakMiB)
	return p, measured, err
}

func speedRows(r *report, ours, baselines, olms []run) {
	// each fills a row's three columns in the same way.
	each := func(work string, cell func([]run) string) row {
		filled := row{work: work, ours: cell(ours), baseline: cell(baselines)}
		if len(olms) > 0 {
			filled.olm = cell(olms)
		}
		return filled
	}
	for i, p := range []struct {
		name, work  string
		maxRequests float64
	}{
		cold: {"cold", "From cold, all pods Ready", maxColdRequests},
		edit: {"edit", "One edit to each, all rolled", maxEditRequests},
	} {
		seconds := func(r run) float64 { return r.phases[i].took.Seconds() }
		perSource := func(runs []run) float64 { return medianOf(runs, seconds) / float64(runs[0].sources) }
		r.add(each(p.work, func(runs []run) string {
			return fmt.Sprintf("%.1f s for %d (%.3f s a source)", medianOf(runs, seconds), runs[0].sources, perSource(runs))
		}))

		ratios := make([]float64, len(ours))
		for pair := range ours {
			ratios[pair] = seconds(ours[pair]) / seconds(baselines[pair])
		}
		r.add(row{
			work: "Time over the baseline's, " + p.name,
			ours: fmt.Sprintf("%.2f (%.2f to %.2f)", median(ratios), slices.Min(ratios), slices.Max(ratios)),
		}.atMost(median(ratios), maxTimeRatio, ""))
		if len(olms) > 0 {
			r.add(row{work: "Times faster than OLM, a source, " + p.name, ours: fmt.Sprintf("%.0f", perSource(olms)/perSource(ours))})
		}

		requests := func(r run) float64 {
			_, total := tally(r.phases[i].requests, request.forSource)
			return float64(total) / float64(r.sources)
		}
		cost := each("API requests a source, "+p.name, func(runs []run) string {
			return fmt.Sprintf("%.2f", medianOf(runs, requests))
		})
		r.add(cost.atMost(medianOf(ours, requests), p.maxRequests, ""))
		addBreakdown(r, "OLM, "+p.name, olms, i)
		addBreakdown(r, "Baseline, "+p.name, baselines, i)
		addBreakdown(r, "catalogpod, "+p.name, ours, i)
	}

	down := each("Sources that were ever down, in the worst run", func(runs []run) string {
		return fmt.Sprint(mostDown(runs), " of ", runs[0].sources)
	})
	down.guard, down.held = "none", mostDown(ours) == 0
	r.add(down, each("Peak memory and CPU time, cold and edit", func(runs []run) string {
		return fmt.Sprintf("%.0f MiB, %.1f s for %d",
			medianOf(runs, func(r run) float64 { return r.peakMiB }),
			medianOf(runs, func(r run) float64 { return r.cpuSeconds }), runs[0].sources)
	}))
}

func mostDown(runs []run) (most int) {
	for _, r := range runs {
		most = max(most, r.wentDown)
	}
	return most
}

func addBreakdown(r *report, column string, runs []run, phase int) {
	var requests []request
	sources := 0
	for _, run := range runs {
		requests, sources = append(requests, run.phases[phase].requests...), sources+run.sources
	}
	if sources > 0 {
		byKind, _ := tally(requests, request.forSource)
		r.addRequests(column, byKind, sources)
	}
}
