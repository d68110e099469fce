// Package controller connects the pure steps to a cluster: it watches, gathers, and writes what they decide.
//
// Start at Reconcile in source.go. Policies have a reconciler of their own, in policy.go.
package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/catalogpod/catalogpod/internal/config"
	"github.com/catalogpod/catalogpod/internal/fleet"
	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/metrics"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/poll"
)

// Options are the controller's flags.
type Options struct {
	config.Controller

	LeaderElect bool
	// Namespace holds the Lease and the published settings.
	Namespace                    string
	ProbeAddress, MetricsAddress string
	SecureMetrics                bool
}

// Run serves sources until ctx ends. It logs nothing before it knows that it can work.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	cluster = rest.CopyConfig(cluster)
	cluster.QPS = -1                  // the number of workers is the limit, and the API server has fairness of its own
	cluster.DisableCompression = true // it costs both sides more time than it saves inside a cluster
	cluster.UserAgent = "catalogpod/" + options.Version

	versions, err := preflight(ctx, cluster, &options)
	if err != nil {
		return err
	}
	ctrl.Log.Info("Starting", "manage", options.Mode, "version", options.Version, "namespaces", options.Namespaces,
		"drainDelay", options.Render.DrainDelay.String(), "can", options.Can)

	kubernetes, err := versions.Get()
	if err != nil {
		return fmt.Errorf("asking for the Kubernetes version: %w", err)
	}
	horizon := &podHorizon{}
	mgr, err := newManager(cluster, &options, informerFactory{paged: kubernetes.AtLeast(cheapPagesSince), horizon: horizon})
	if err != nil {
		return err
	}
	api, err := client.New(cluster, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	summaries := &fleet.Summaries{}
	sources := &sourceReconciler{
		config:     &options.Controller,
		cache:      &gather.Reader{Reader: mgr.GetCache(), Config: &options.Controller, KubernetesVersion: versions.Get},
		api:        api,
		events:     mgr.GetEventRecorder("catalogpod"),
		registries: poll.NewRegistries(options.PollRegistries),
		summaries:  summaries,
		metrics:    metrics.New(summaries),
		horizon:    horizon,

		startReports: newStartReports(),
	}
	policies := &policyReconciler{config: sources.config, cache: sources.cache, api: api, summaries: summaries}

	if err := errors.Join(
		sources.watch(ctx, mgr),
		policies.watch(mgr),
		ctrlmetrics.Registry.Register(sources.metrics),
		mgr.Add(publisher(api, &options)),
		mgr.AddHealthzCheck("alive", healthz.Ping),
		mgr.AddReadyzCheck("cache", cacheFilled(mgr)),
	); err != nil {
		return fmt.Errorf("setting up: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(cluster *rest.Config, options *Options, informers informerFactory) (manager.Manager, error) {
	metricsOptions := metricsserver.Options{BindAddress: options.MetricsAddress}
	if options.SecureMetrics {
		metricsOptions.SecureServing, metricsOptions.FilterProvider = true, metrics.Guard
	}
	return ctrl.NewManager(cluster, ctrl.Options{
		Scheme:                        gather.Scheme(),
		Cache:                         cacheOptions(options.Namespaces, informers),
		Metrics:                       metricsOptions,
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              config.Name,
		LeaderElectionNamespace:       options.Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
}

// publisher runs in the leader. Catalogs do not depend on it, so it fails softly.
func publisher(api client.Client, options *Options) manager.RunnableFunc {
	return func(ctx context.Context) error {
		mayPass := func(err error) bool { return ctx.Err() == nil && !apierrors.IsNotFound(err) && !observe.Refused(err) }
		backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 7}
		if err := retry.OnError(backoff, mayPass, func() error { return options.Publish(ctx, api, options.Namespace) }); err != nil {
			ctrl.Log.Info("Could not publish the settings; the command line will assume the defaults", "namespace", options.Namespace, "cause", err.Error())
		}
		return nil
	}
}

func cacheFilled(mgr manager.Manager) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !mgr.GetCache().WaitForCacheSync(ctx) {
			return errors.New("the cache is not filled yet")
		}
		return nil
	}
}
