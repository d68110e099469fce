//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = It("Nothing is written for sources that are at rest or stalled", Simulated, func() {
	ns := NewNamespace()
	controller := ns.StartController("--leader-election-namespace=no-such-namespace") // so that it publishes no settings
	accessReviews := controller.WritesAccepted()

	ns.PutCatalogConfigMap("content")
	replicated := ns.CreateSource("replicated", WithAnnotation(v1alpha1.AnnotationConfig, "replicas: 2"))
	replicated.AllowReplicas(2)
	edited := ns.CreateSource("edited")
	states := map[*Source]OmegaMatcher{
		replicated: BeRolledOut(),
		edited:     And(BeServing(), BeStalled(v1alpha1.ReasonImagePullBackOff)),

		ns.CreateSource("warned", PolledEvery("soon")):               BeRolledOut(),
		ns.CreateSource("configmap", ServedFromConfigMap("content")): BeRolledOut(),

		ns.CreateSource("address", ServedAtAddress("catalog.test:50051")): connectedAs("READY", "catalog.test:50051"),
		ns.CreateSource("no-configmap", ServedFromConfigMap("absent")):    BeStalled(v1alpha1.ReasonConfigMapUnavailable),

		ns.CreateSource("invalid", WithImage("two words")):      BeStalled(v1alpha1.ReasonInvalidSpec),
		ns.CreateSource("crashing", WithImage(CrashingImage())): BeStalled(v1alpha1.ReasonCrashLoopBackOff),

		ns.CreateSource("refused", WithPodConfig(olm.GrpcPodConfig{PriorityClassName: new("no-such-class")})): BeStalled(
			v1alpha1.ReasonPriorityClassNotFound),
	}
	edited.RolledOutPod()
	edited.SetImage(MissingImage())
	for source, state := range states {
		Eventually(source.Status).Should(state, source.Name)
	}
	Expect(controller.WritesAccepted()).To(BeNumerically(">", accessReviews+len(states)), "the counter should count")

	// A new process has no write under way, and has to reconcile every source afresh.
	controller.Restart()
	Eventually(controller.SourceReconciles).Should(BeNumerically(">=", len(states)))
	for _, level := range []string{"baseline", "privileged"} {
		reconciles := controller.SourceReconciles()
		ns.EnforcePodSecurity(level) // wakes them all, and changes no pod
		Eventually(controller.SourceReconciles).Should(BeNumerically(">=", reconciles+len(states)))
	}
	Consistently(controller.WritesAccepted).Should(Equal(accessReviews))
})
