//go:build e2e

package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// A stopped controller stretches "straight after an edit" for as long as a spec needs.
var _ = Describe("The command line: wait and restart", func() {
	var (
		ns         *Namespace
		controller *Controller
		source     *Source
	)
	BeforeEach(func() {
		ns = NewNamespace()
		controller = ns.StartPublishingController("--drain-delay=1s") // not the default, so the hash depends on reading it
		source = ns.CreateReadySource("cat")
		source.AllowReplicas(2)
	})
	lookOnce := func(args ...string) Outcome { return ns.CLI("wait", append(args, "cat", "--timeout=0")...) }

	DescribeTable("does not take the last Ready for that of an edited annotation",
		func(before, after string, pods int, args ...string) {
			source.Annotate(v1alpha1.AnnotationConfig, before)
			Expect(ns.CLI("wait", append(args, "cat")...)).To(ExitWith(0))
			controller.Stop()
			source.Annotate(v1alpha1.AnnotationConfig, after)
			Expect(source.Status()).To(BeRolledOut())

			Expect(lookOnce(args...)).To(ExitWith(4, "Pending"))

			controller.Start()
			Expect(ns.CLI("wait", append(args, "cat")...)).To(ExitWith(0))
			Expect(source.ServingPods()).To(HaveLen(pods))
		},
		Entry("a new pod", "", "startupTimeout: 5m", 1),
		Entry("more replicas", "", "replicas: 2", 2),
		Entry("fewer replicas", "replicas: 2", "", 1),
		Entry("a new pod, without the controller's settings", "", "startupTimeout: 5m", 1, "--controller-namespace=nowhere"),
	)

	DescribeTable("does not take the last Ready for that of an edited policy",
		func(unread string) {
			reader := ns.AsReaderWithout(unread)
			policy := ns.CreatePolicy("weight: 1")
			old := source.RolledOutPod()
			controller.Stop()
			policy.Patch(`{"defaults": {"startupTimeout": "5m"}}`)
			Expect(source.Status()).To(BeRolledOut())

			Expect(lookOnce(reader)).To(ExitWith(4, "Pending"))

			controller.Start()
			Expect(ns.CLI("wait", "cat", reader)).To(ExitWith(0))
			Expect(source.ServingPods()).To(ConsistOf(HaveField("UID", Not(Equal(old.UID)))))
		},
		Entry("for someone who may read everything", ""),
		Entry("for someone who may not read priority classes", "priorityclasses"),
	)

	It("exits with 130 when interrupted, also while it reads a file", func() {
		interrupt := func(cmd *exec.Cmd) int {
			defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
			Expect(cmd.Process.Signal(os.Interrupt)).To(Succeed())
			_ = cmd.Wait() // the exit code says it all
			return cmd.ProcessState.ExitCode()
		}
		for _, command := range []string{"check", "render", "adopt", "plan"} {
			cmd := ns.CLICommand(command, "-f", "-")
			input, err := cmd.StdinPipe()
			Expect(err).NotTo(HaveOccurred())
			Expect(cmd.Start()).To(Succeed())
			Expect(input.Write(bytes.Repeat([]byte("#"), 2<<20))).Error().NotTo(HaveOccurred()) // more than a pipe holds, so it is reading
			Expect(interrupt(cmd)).To(Equal(130), command)
		}

		controller.Stop()
		source.SetImage(Image("v2"))
		cmd := ns.CLICommand("wait", "cat")
		output, err := cmd.StdoutPipe()
		Expect(err).NotTo(HaveOccurred())
		Expect(cmd.Start()).To(Succeed())
		Expect(output.Read(make([]byte, 1))).To(Equal(1))
		Expect(interrupt(cmd)).To(Equal(130))
	})

	It("reports an invalid annotation at once, and not once it is mended", func() {
		source.Annotate(v1alpha1.AnnotationConfig, "replicas: many")
		Expect(lookOnce()).To(ExitWith(3, "InvalidSpec", "replicas"))
		Expect(ns.CLI("restart", "cat")).To(ExitWith(3, "can get no new pod"))
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonInvalidSpec))

		controller.Stop()
		source.Annotate(v1alpha1.AnnotationConfig, "")
		Expect(lookOnce()).To(ExitWith(4, "Pending"))
	})

	It("reports a stall with its cause, but not for the next settings", func() {
		class := UniqueName("gold")
		source.Annotate(v1alpha1.AnnotationPriorityClass, class)
		Expect(ns.CLI("wait", "cat")).To(ExitWith(3, "PriorityClassNotFound", class))

		controller.Stop()
		CreatePriorityClass(class, 10)
		Expect(lookOnce()).To(ExitWith(4, "Pending"))
		source.Annotate(v1alpha1.AnnotationPriorityClass, class+"-other")
		Expect(lookOnce()).To(ExitWith(4, "Pending"))
	})

	It("does not report a stall that an edit with the same hash has ended", func() {
		ns.ImposeQuota(corev1.ResourcePods, "1")
		Expect(ns.CLI("restart", "cat")).To(ExitWith(3, "NoRoom", "exceeded quota"))

		controller.Stop()
		source.AllowGaps()
		source.Annotate(v1alpha1.AnnotationConfig, "strategy: Recreate")
		Expect(lookOnce()).To(ExitWith(4, "Pending"))
	})

	It("restarts with no gap, and shows each step", func() {
		old := source.RolledOutPod()
		outcome := ns.CLI("restart", "catalogsource.operators.coreos.com/cat")
		pods := source.ServingPods()
		Expect(pods).To(ConsistOf(HaveField("UID", Not(Equal(old.UID)))))
		Expect(outcome).To(ExitWith(0, "cat restarted", "pod "+pods[0].Name+": Ready", "cat: Ready"))
		Expect(ns.CLI("wait", "dog")).To(ExitWith(1, `"dog" not found`))
	})

	It("completes the names of sources", func() {
		Expect(exec.Command("../bin/catalogpod", "__complete", "wait", "-n", ns.Name, "c").Output()).To(HavePrefix("cat\n"))
	})
})
