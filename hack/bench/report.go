package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The guards. Besides these there is no request at rest, and no source is ever down.
const (
	maxTimeRatio, maxGrowthRatio     = 1.8, 1.15 // over the baseline's
	maxColdRequests, maxEditRequests = 12.2, 12  // for each source
	maxFleetMiB, maxHugeMiB          = 130, 480
	maxTypicalMiB                    = 90
	maxCheckSeconds, maxCheckMiB     = 0.25, 28 // for 500 packages, and in proportion for more

	// From an edit or a deletion to the replacement pod, at p99.
	maxMillisAtRest         = 150
	maxMillisInFleetRollout = 850
	maxMillisBesideFailures = 500
)

// row is one measurement. A row with no guard is there to be read, and cannot be missed.
type row struct {
	work, olm, baseline, ours, guard string
	held                             bool
}

// atMost guards the row's figure.
func (r row) atMost(figure, limit float64, unit string) row {
	r.guard, r.held = strings.TrimSpace(fmt.Sprintf("at most %g %s", limit, unit)), figure <= limit
	return r
}

func memoryRow(sources int, peakMiB, limit float64) row {
	return row{work: fmt.Sprintf("Peak memory at %d sources", sources), ours: fmt.Sprintf("%.0f MiB", peakMiB)}.
		atMost(peakMiB, limit, "MiB")
}

type report struct {
	rows []row
	// requests has the count for one source, by kind and then by column.
	requests map[string]map[string]float64
	columns  []string
}

func (r *report) add(rows ...row) { r.rows = append(r.rows, rows...) }

// addRequests adds a column to the table of requests.
func (r *report) addRequests(column string, byKind map[string]int, sources int) {
	if r.requests == nil {
		r.requests = map[string]map[string]float64{}
	}
	r.columns = append(r.columns, column)
	for kind, count := range byKind {
		if r.requests[kind] == nil {
			r.requests[kind] = map[string]float64{}
		}
		r.requests[kind][column] = float64(count) / float64(sources)
	}
}

func (r *report) verdict() error {
	var missed []string
	for _, row := range r.rows {
		if row.result() == resultMissed {
			missed = append(missed, row.work)
		}
	}
	if len(missed) > 0 {
		return fmt.Errorf("missed: %s", strings.Join(missed, "; "))
	}
	return nil
}

const resultMissed = "**missed**"

func (r row) result() string {
	switch {
	case r.guard == "":
		return ""
	case r.held:
		return "held"
	}
	return resultMissed
}

func (r *report) markdown() string {
	figures := [][]string{{"Work", "OLM", "Baseline", "catalogpod", "Guard", "Result"}}
	for _, row := range r.rows {
		figures = append(figures, []string{row.work, row.olm, row.baseline, row.ours, row.guard, row.result()})
	}
	if len(r.columns) == 0 {
		return table(figures)
	}

	requests := [][]string{append([]string{"Requests a source"}, r.columns...)}
	byResource := func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Fields(a)[1], strings.Fields(b)[1]), cmp.Compare(a, b))
	}
	for _, kind := range slices.SortedFunc(maps.Keys(r.requests), byResource) {
		line := []string{kind}
		for _, column := range r.columns {
			cell := ""
			if count, made := r.requests[kind][column]; made {
				cell = fmt.Sprintf("%.2f", count)
			}
			line = append(line, cell)
		}
		requests = append(requests, line)
	}
	return table(figures) + "\n" + table(requests)
}

func table(lines [][]string) string {
	var out strings.Builder
	for i, cells := range lines {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(cells, " | "))
		if i == 0 {
			fmt.Fprintf(&out, "|%s\n", strings.Repeat("---|", len(cells)))
		}
	}
	return out.String()
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func medianOf[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return median(values)
}

// p99 is the least value that 99% of the values do not exceed.
func p99(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[int(math.Ceil(0.99*float64(len(values))))-1]
}
