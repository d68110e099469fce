package nodes

import (
	"path/filepath"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/catalogpod/catalogpod/e2e/harness"
)

// InstallRelease puts the last release's chart and image in place of this tree's, until the spec ends.
// The result is `helm upgrade` to this tree's. The spec must be Serial.
func InstallRelease() (upgrade func()) {
	ginkgo.GinkgoHelper()
	chart, registry := filepath.Join(harness.LastRelease.Tree(), "deploy", "chart"), env("E2E_REGISTRY")
	ginkgo.DeferCleanup(func() {
		switchTo("deploy/chart", env("E2E_IMAGE"), "--set=catalogPods.opmImage=,catalogPods.utilImage=")
	})
	// Conflicts are forced because an earlier spec may have left another field manager, such as Argo CD, on the CRDs.
	// The opm and util images are set because the last release does not look for OLM's.
	switchTo(chart, env("E2E_RELEASED_IMAGE"), "--force-conflicts",
		"--set=catalogPods.opmImage="+registry+"/opm:e2e,catalogPods.utilImage="+registry+"/util:e2e")
	return func() { switchTo("deploy/chart", env("E2E_IMAGE")) }
}

// switchTo keeps the values that were set before, and returns once no other controller runs.
func switchTo(chart, image string, flags ...string) {
	ginkgo.GinkgoHelper()
	helm("", append([]string{"upgrade", release, chart, "--wait", "--reset-then-reuse-values", "--set=image=" + image}, flags...)...)
	awaitNoTerminatingPod(chartNamespace)
	Eventually(ControllerPods).Should(HaveEach(HaveField("Spec.Containers", ConsistOf(HaveField("Image", image)))))
}
