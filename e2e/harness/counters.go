package harness

import (
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
)

// PollsCounted returns the polls since the last start, by method (registry, pod) and result (unchanged, changed, failed).
func (c *Controller) PollsCounted(method, result string) int {
	GinkgoHelper()
	return sumOfSeries(must(c.Metrics()), "catalogpod_polls_total", `method="`+method+`"`, `result="`+result+`"`)
}

// WritesAccepted returns how many writes the API server has accepted since the last start, as client-go counts them.
func (c *Controller) WritesAccepted() int {
	GinkgoHelper()
	metrics := must(c.Metrics())
	const requests, accepted = "rest_client_requests_total", `code="2`
	return sumOfSeries(metrics, requests, accepted) - sumOfSeries(metrics, requests, accepted, `method="GET"`)
}

// SourceReconciles returns how often a source has been reconciled since the last start.
func (c *Controller) SourceReconciles() int {
	GinkgoHelper()
	return sumOfSeries(must(c.Metrics()), "controller_runtime_reconcile_total", `controller="catalogsource"`)
}

func sumOfSeries(metrics, metric string, labels ...string) int {
	GinkgoHelper()
	sum := 0
	for line := range strings.Lines(metrics) {
		if series, value, _ := strings.Cut(line, "} "); strings.HasPrefix(series, metric+"{") && mentions(series, labels) {
			sum += must(strconv.Atoi(strings.TrimSpace(value)))
		}
	}
	return sum
}
