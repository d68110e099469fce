package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/catalogpod/catalogpod/hack/procgroup"
	"github.com/catalogpod/catalogpod/internal/content"
	"github.com/catalogpod/catalogpod/internal/registry"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// measureCheck runs the controller's check against two real opm servers, and again at ten times the size.
func measureCheck(ctx context.Context, o *options, r *report) error {
	for _, scale := range []int{1, 10} {
		packages, subscriptions := 500*scale, 50*scale
		seconds, mib, err := timeCheck(ctx, o, packages, subscriptions)
		if err != nil {
			return err
		}
		work := fmt.Sprintf("A check of %d packages and %d bundles, for %d Subscriptions", packages, 10*packages, subscriptions)
		r.add(row{work: work, ours: fmt.Sprintf("%.3f s", seconds)}.atMost(seconds, maxCheckSeconds*float64(scale), "s"),
			row{work: "All that it allocates", ours: fmt.Sprintf("%.1f MiB", mib)}.atMost(mib, float64(maxCheckMiB*scale), "MiB"))
	}
	return nil
}

// timeCheck gives the worst of the repeats. The first finds both servers cold.
func timeCheck(ctx context.Context, o *options, packages, subscriptions int) (seconds, mib float64, err error) {
	group, err := procgroup.New("catalogpod-bench")
	if err != nil {
		return 0, 0, err
	}
	defer group.Close()
	query := &content.CheckQuery{}
	for i := range subscriptions {
		name := fmt.Sprint("package-", 10*i)
		query.Subjects = append(query.Subjects, v1alpha1.Subject{
			Channel: v1alpha1.Channel{Package: name, Name: "stable"}, InstalledCSV: name + ".v0.0.0",
		})
	}
	for _, address := range []*string{&query.Old, &query.New} {
		if *address, err = startOPM(ctx, group, o.opm, packages); err != nil {
			return 0, 0, err
		}
	}
	for range o.repeats {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		answer := registry.NewCatalogs().Check(ctx, "bench", query)
		seconds = max(seconds, time.Since(began).Seconds())
		runtime.ReadMemStats(&after)
		mib = max(mib, float64(after.TotalAlloc-before.TotalAlloc)/(1<<20))
		isWrong := func(f v1alpha1.Forecast) bool {
			return f.Before == nil || f.Outcome.Head != "9.0.0" || f.Outcome.Requires != ""
		}
		if len(answer.Forecasts) != subscriptions || slices.ContainsFunc(answer.Forecasts, isWrong) {
			return 0, 0, errors.New("the check did not find the way to every head: " + answer.Error + answer.Failure)
		}
	}
	return seconds, mib, nil
}

func startOPM(ctx context.Context, group *procgroup.Group, opm string, packages int) (string, error) {
	dir, err := os.MkdirTemp("", "catalog-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) // opm serves from its cache
	ports, err := procgroup.FreePorts(1)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "catalog.json"), fileBasedCatalog(packages), 0o600)); err != nil {
		return "", err
	}
	process, err := group.Start(exec.Command(opm, "serve", dir, fmt.Sprint("--port=", ports[0]), "--pprof-addr=",
		"--termination-log="+os.DevNull))
	if err != nil {
		return "", err
	}
	address := fmt.Sprint("127.0.0.1:", ports[0])
	return address, wait.PollUntilContextTimeout(ctx, time.Second, 20*time.Minute, true, func(context.Context) (bool, error) {
		if !process.Running() {
			return false, errors.New("opm exited: " + process.LogTail(3))
		}
		connection, refused := net.Dial("tcp", address)
		return refused == nil && connection.Close() == nil, nil
	})
}

// fileBasedCatalog gives each package one channel of ten bundles. Each provides an API, and requires the next package.
func fileBasedCatalog(packages int) (text []byte) {
	for i := range packages {
		name, replaces := fmt.Sprint("package-", i), ""
		var entries []string
		for version := range 10 {
			bundle := fmt.Sprintf("%s.v%d.0.0", name, version)
			entries, replaces = append(entries, fmt.Sprintf(`{"name": %q, "replaces": %q}`, bundle, replaces)), bundle
			text = fmt.Appendf(text, `{"schema": "olm.bundle", "name": %q, "package": %[2]q, "image": "registry.test/%[1]s",
				"properties": [{"type": "olm.package", "value": {"packageName": %[2]q, "version": "%[3]d.0.0"}},
					{"type": "olm.gvk", "value": {"group": "%[2]s.example.com", "version": "v1", "kind": "Widget"}},
					{"type": "olm.package.required", "value": {"packageName": "package-%[4]d", "versionRange": ">=1.0.0"}}]}`,
				bundle, name, version, (i+1)%packages)
		}
		text = fmt.Appendf(text, `{"schema": "olm.package", "name": %q, "defaultChannel": "stable"}
			{"schema": "olm.channel", "name": "stable", "package": %[1]q, "entries": [%s]}`, name, strings.Join(entries, ", "))
	}
	return text
}
