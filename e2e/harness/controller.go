package harness

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/catalogpod/catalogpod/hack/procgroup"
	"github.com/catalogpod/catalogpod/hack/sandbox"
)

// Run starts bin/catalogpod, or the program that E2E_BINARY names. The process is
// killed when the spec ends, and its output is shown if the spec failed. A data
// race or a panic fails the spec, even a panic that the process survived.
func Run(args ...string) *procgroup.Process {
	GinkgoHelper()
	return run("", args...)
}

// run is Run with another binary, unless that is empty.
func run(binary string, args ...string) *procgroup.Process {
	GinkgoHelper()
	group := must(procgroup.New("catalogpod-e2e"))
	DeferCleanup(group.Close)

	binary = cmp.Or(binary, os.Getenv("E2E_BINARY"), filepath.Join(must(sandbox.RepositoryRoot()), "bin", "catalogpod"))
	Expect(binary).To(BeARegularFile(), "run `make build` first")
	process := must(group.Start(exec.Command(binary, args...)))
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			AddReportEntry(fmt.Sprint("catalogpod ", args), process.LogTail(100))
		}
	})
	DeferCleanup(func() {
		Expect(crashReport.FindString(process.Log())).To(BeEmpty(), "catalogpod should neither race nor panic")
	})
	return process
}

// crashReport matches the start of a report by the race detector, the runtime or controller-runtime, and what follows.
var crashReport = regexp.MustCompile(`(?m)(WARNING: DATA RACE|^panic: |^fatal error: |Observed a panic)(.*\n?){1,80}`)

// Controller is a `catalogpod controller` that can be stopped and started again.
type Controller struct {
	binary          string // empty for this tree's
	flags           []string
	process         *procgroup.Process
	probes, metrics string // addresses
}

// StartController starts a controller that serves only this namespace. The
// flags overrule the harness's own.
func (ns *Namespace) StartController(flags ...string) *Controller {
	GinkgoHelper()
	return StartController(append([]string{"--namespaces=" + ns.Name}, flags...)...)
}

// StartController starts a controller. Unless the flags confine it, it serves
// every namespace, and the spec must be Serial.
func StartController(flags ...string) *Controller {
	GinkgoHelper()
	c := &Controller{flags: flags}
	c.Start()
	return c
}

// Start starts a controller that is not running, and waits until it is ready.
func (c *Controller) Start() {
	GinkgoHelper()
	c.launch()
	Eventually(func() (string, error) {
		if !c.process.Running() {
			return "", StopTrying("the controller exited: " + c.process.LogTail(5))
		}
		return c.Probe("/readyz")
	}).Should(Equal("ok"))
}

func (c *Controller) launch() {
	GinkgoHelper()
	ports := must(procgroup.FreePorts(2))
	c.probes, c.metrics = fmt.Sprint("127.0.0.1:", ports[0]), fmt.Sprint("127.0.0.1:", ports[1])
	c.process = run(c.binary, slices.Concat([]string{
		"controller",
		"--manage=all",
		"--poll-registries=",
		"--log-level=debug",
		"--health-probe-bind-address=" + c.probes,
		"--metrics-bind-address=" + c.metrics,
	}, c.flags)...)
	listUntilSpecEnds(&controllers, c)
}

// Stop sends SIGTERM and expects a clean exit.
func (c *Controller) Stop() {
	GinkgoHelper()
	c.process.Signal(syscall.SIGTERM)
	Expect(ExitCodeOf(c.process)).To(BeZero())
}

// Kill sends SIGKILL and waits for the process to end.
func (c *Controller) Kill() { c.process.Kill() }

// Signal sends any other.
func (c *Controller) Signal(signal syscall.Signal) { c.process.Signal(signal) }

// Restart stops the controller and starts it with the same flags.
func (c *Controller) Restart() {
	GinkgoHelper()
	c.Stop()
	c.Start()
}

// Log returns the output since the last start.
func (c *Controller) Log() string { return c.process.Log() }

// Probe returns the body of a health endpoint, and an error unless it is healthy.
func (c *Controller) Probe(path string) (string, error) { return get(c.probes, path) }

// Metrics returns the metrics in Prometheus's text format.
func (c *Controller) Metrics() (string, error) { return get(c.metrics, "/metrics") }

// ExitCodeOf waits for the process to exit by itself.
func ExitCodeOf(process *procgroup.Process) int {
	GinkgoHelper()
	Eventually(process.Running).Should(BeFalse(), "the process should exit")
	return process.ExitCode()
}

func get(address, path string) (string, error) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get("http://" + address + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}
