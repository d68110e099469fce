package harness

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/catalogpod/catalogpod/hack/sandbox"
)

// SwitchToOwnCluster points the harness, and the processes that it starts, at a
// new sandbox until the spec ends. Call it first. Specs that run side by side
// are in separate processes, so they keep the shared cluster.
func SwitchToOwnCluster(options sandbox.Options) *sandbox.Sandbox {
	GinkgoHelper()
	cluster := must(sandbox.Start(ctx, options))
	DeferCleanup(cluster.Stop)
	DeferCleanup(Connect) // This runs after KUBECONFIG is restored.
	GinkgoT().Setenv("KUBECONFIG", cluster.Kubeconfig())
	Connect()
	return cluster
}
