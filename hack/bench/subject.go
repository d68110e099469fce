package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/catalogpod/catalogpod/hack/procgroup"
)

// subject is a program that serves CatalogSources.
type subject struct {
	name string
	// agent starts the User-Agent of its requests.
	agent string
	// quiet is how long it must make no request before its work counts as over.
	quiet time.Duration
	// backlog is how long its requests may go on after the pods are Ready, beyond the usual timeout.
	backlog time.Duration
	command func(context.Context, *testbed) (*exec.Cmd, error)
}

func catalogpod(o *options) subject {
	command := func(context.Context, *testbed) (*exec.Cmd, error) {
		return exec.Command(o.catalogpod, "controller", "--manage=all", "--leader-elect", "--poll-registries="), nil
	}
	return subject{name: "catalogpod", agent: "catalogpod/", quiet: 2 * time.Second, command: command}
}

func baseline() subject {
	command := func(context.Context, *testbed) (*exec.Cmd, error) {
		self, err := os.Executable()
		return exec.Command(self, baselineCommand), err
	}
	return subject{name: "baseline", agent: baselineAgent, quiet: 2 * time.Second, command: command}
}

// process is a running subject.
type process struct {
	*procgroup.Process
	subject subject
	pid     int
	began   time.Time
	audit   *auditReader
}

func (c *testbed) start(ctx context.Context, s subject) (*process, error) {
	cmd, err := s.command(ctx, c)
	if err != nil {
		return nil, err
	}
	// Nothing else, so that the user's GOGC or proxy is not measured.
	cmd.Env = []string{"KUBECONFIG=" + c.sandbox.Kubeconfig(), "HOME=" + c.group.Dir, "TMPDIR=" + c.group.Dir}
	p := &process{subject: s}
	if p.audit, err = readAuditFromNow(c.auditLog(), s.agent); err != nil {
		return nil, err
	}
	p.began = time.Now()
	if p.Process, err = c.group.Start(cmd); err != nil {
		return nil, err
	}
	p.pid = cmd.Process.Pid
	return p, nil
}

// startCold starts a subject, and returns how long it took until every source had a Ready pod.
func (c *testbed) startCold(ctx context.Context, s subject) (*process, time.Duration, error) {
	p, err := c.start(ctx, s)
	if err != nil {
		return nil, 0, err
	}
	ready, err := c.awaitRolled(ctx, p, c.sources, image(1))
	return p, ready.Sub(p.began), err
}

// usage is what a process has used so far.
type usage struct{ peakMiB, cpuSeconds float64 }

// usage reads /proc, because the peak that wait4 reports includes the parent's memory at the fork.
func (p *process) usage() (usage, error) {
	proc, err := procfs.NewProc(p.pid)
	if err != nil {
		return usage{}, fmt.Errorf("%s is gone: %w\n%s", p.subject.name, err, p.LogTail(10))
	}
	status, err := proc.NewStatus()
	if err != nil {
		return usage{}, err
	}
	stat, err := proc.Stat()
	return usage{peakMiB: float64(status.VmHWM) / (1 << 20), cpuSeconds: stat.CPUTime()}, err
}

// stop ends the process as a kubelet would, so that it gives up its Lease.
func (p *process) stop() (usage, error) {
	used, err := p.usage()
	p.Signal(syscall.SIGTERM)
	p.ExitCode()
	return used, err
}

// timeout is how long a wait may go without progress.
const timeout = 5 * time.Minute

// await polls until nothing is left, and gives up if the process dies or the count stops falling.
func (p *process) await(ctx context.Context, what string, timeout time.Duration, remaining func() (int, error)) error {
	least, since := -1, time.Now()
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(context.Context) (bool, error) {
		left, err := remaining()
		if least < 0 || left < least {
			least, since = left, time.Now()
		}
		switch {
		case !p.Running():
			err = fmt.Errorf("%s exited with code %d:\n%s", p.subject.name, p.ExitCode(), p.LogTail(10))
		case time.Since(since) > timeout:
			err = fmt.Errorf("%s: gave up waiting for %s, with %d left:\n%s", p.subject.name, what, left, p.LogTail(10))
		}
		return left == 0, err
	})
}

// settle waits until the process has gone quiet, and returns its requests since the last call.
func (p *process) settle(ctx context.Context) ([]request, error) {
	var all []request
	last := time.Now()
	err := p.await(ctx, "its requests to stop", timeout+p.subject.backlog, func() (int, error) {
		fresh, err := p.audit.next()
		if len(fresh) > 0 {
			all, last = append(all, fresh...), time.Now()
		}
		if time.Since(last) < p.subject.quiet {
			return 1, err
		}
		return 0, err
	})
	return all, err
}

// awaitIdle waits until the process has used next to no CPU time for as long as it must be quiet.
func (p *process) awaitIdle(ctx context.Context) error {
	const idleSeconds = 0.2
	var busy usage
	last := time.Now()
	return p.await(ctx, "it to fall idle", timeout, func() (int, error) {
		used, err := p.usage()
		if used.cpuSeconds-busy.cpuSeconds > idleSeconds {
			busy, last = used, time.Now()
		}
		if time.Since(last) < p.subject.quiet {
			return 1, err
		}
		return 0, err
	})
}
