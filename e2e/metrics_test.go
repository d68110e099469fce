//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Metrics", func() {
	var (
		ns         *Namespace
		controller *Controller
	)
	BeforeEach(func() {
		ns = NewNamespace()
		controller = ns.StartController()
	})
	samplesWith := func(text string) ([]string, error) {
		metrics, err := controller.Metrics()
		return slices.DeleteFunc(linesOf(metrics), func(line string) bool {
			return strings.HasPrefix(line, "#") || !strings.Contains(line, text)
		}), err
	}
	expectSeries := func(name string, ready, stalled int, reason v1alpha1.Reason) {
		GinkgoHelper()
		const condition = `catalogpod_source_condition{condition=%q,name=%q,namespace=%q,reason=%q} %d`
		Eventually(samplesWith).WithArguments(fmt.Sprintf("name=%q", name)).Should(ConsistOf(
			fmt.Sprintf(`catalogsource_ready{name=%q,namespace=%q} 1`, name, ns.Name),
			fmt.Sprintf(condition, v1alpha1.ConditionServing, name, ns.Name, v1alpha1.ReasonPodReady, 1),
			fmt.Sprintf(condition, v1alpha1.ConditionReady, name, ns.Name, reason, ready),
			fmt.Sprintf(condition, v1alpha1.ConditionStalled, name, ns.Name, reason, stalled),
		))
	}

	It("give the reason of a stall, and drop it on recovery", func() {
		source := ns.CreateReadySource("cat")
		expectSeries("cat", 1, 0, v1alpha1.ReasonRolledOut)

		source.PatchPodConfig(`{"nodeSelector": {"disk": "tape"}}`)
		expectSeries("cat", 0, 1, v1alpha1.ReasonUnschedulable)

		source.PatchPodConfig(`{"nodeSelector": null}`)
		expectSeries("cat", 1, 0, v1alpha1.ReasonRolledOut)
	})

	It("lose a source's series when it goes", func() {
		gone := ns.CreateReadySource("gone")
		ns.CreateReadySource("kept")
		expectSeries("gone", 1, 0, v1alpha1.ReasonRolledOut)

		gone.Delete()

		Eventually(samplesWith).WithArguments(`"gone"`).Should(BeEmpty())
		expectSeries("kept", 1, 0, v1alpha1.ReasonRolledOut)
	})

	It("time each rollout once", Simulated, func() {
		rollouts := func(suffix string) (float64, error) {
			samples, err := samplesWith("catalogpod_rollout_duration_seconds_" + suffix)
			if len(samples) != 1 {
				return 0, fmt.Errorf("got the samples %q: %w", samples, err)
			}
			return strconv.ParseFloat(strings.Fields(samples[0])[1], 64)
		}
		source := ns.CreateSource("cat", WithAnnotation(sandbox.AnnotationStartDelay, "2s"))
		old := source.RolledOutPod()
		Eventually(rollouts).WithArguments("count").Should(BeEquivalentTo(1))

		source.SetImage(Image("v2"))
		source.ReplacementOf(old)

		Eventually(rollouts).WithArguments("count").Should(BeEquivalentTo(2))
		Expect(rollouts("sum")).To(BeNumerically(">=", 4), "each pod took 2 s to start")
	})
})
