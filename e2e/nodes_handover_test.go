//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/e2e/nodes"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Beside OLM, no call is lost", nodes.Label, func() {
	var (
		ns     *Namespace
		source *Source
		probe  *nodes.Probe
	)

	BeforeEach(func() { ns = NewNamespace() })

	apply := func(annotations, spec string) {
		GinkgoHelper()
		nodes.Apply(fmt.Sprintf(`{"apiVersion": "operators.coreos.com/v1alpha1", "kind": "CatalogSource",
			"metadata": {"name": "cat", "namespace": %q, "annotations": {%s}}, "spec": {"sourceType": "grpc", %s}}`,
			ns.Name, annotations, spec))
	}
	applyPlain := func() { apply("", fmt.Sprintf(`"image": %q`, Image("v1"))) }
	release := func() { nodes.Catalogpod("release", "cat", "-n", ns.Name) }

	adopted := func() {
		source = ns.CreateSource("cat")
		applyPlain()
		olms := nodes.PodOfOLM(source)
		probe = nodes.StartProbe(source)
		nodes.Catalogpod("adopt", "cat", "-n", ns.Name)
		source.ReplacementOf(olms)
		report := probe.Outcome()
		Expect(report.Failed()).To(BeZero(), "while adopting: %s", report)
	}
	createdAdopted := func() {
		source = ns.CreateReadySource("cat", nodes.Adopted(ns, Image("v1")))
		apply(fmt.Sprintf(`%q: %q`, v1alpha1.AnnotationImage, Image("v1")), fmt.Sprintf(`"address": "cat.%s.svc:50051"`, ns.Name))
		probe = nodes.StartProbe(source)
	}

	DescribeTable("to a source",
		func(makeOurs, handBack func()) {
			makeOurs()
			Expect(source.RolledOutPod().Labels).To(HaveKey(v1alpha1.LabelOwner), "the pod should be ours")
			service := source.Service()

			handBack()
			nodes.PodOfOLM(source)
			probe.ExpectNoLostCall()
			Expect(source.Service().UID).To(Equal(service.UID))
		},
		Entry("that is adopted, then released", adopted, release),
		Entry("that is adopted, then gets its old manifest", adopted, applyPlain),
		Entry("that is created adopted, then released", createdAdopted, release),
		Entry("that is created adopted, then gets a plain manifest", createdAdopted, applyPlain),
	)
})
