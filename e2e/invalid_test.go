//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("An odd source", Simulated, func() {
	var ns *Namespace

	BeforeEach(func() { ns = NewNamespace() })

	It("that is invalid names the field, keeps its pod, and disturbs no other", func() {
		spec := func(json string) string { return `{"spec": ` + json + `}` }
		memory := func(target string) string { return spec(`{"grpcPodConfig": {"memoryTarget": "` + target + `"}}`) }
		config := func(yaml string) string {
			return fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, v1alpha1.AnnotationConfig, yaml)
		}
		cases := []struct{ name, patch, words string }{
			{"exponent", memory("1e99999999999999999999"), "spec.grpcPodConfig.memoryTarget"},
			{"digits", memory(strings.Repeat("9", 100_000)), "spec.grpcPodConfig.memoryTarget"},
			{"millibytes", memory("500m"), "spec.grpcPodConfig.memoryTarget"},
			{"zero", memory("0"), "spec.grpcPodConfig.memoryTarget"},
			{"negative", memory("-1Mi"), "spec.grpcPodConfig.memoryTarget"},
			{"type", spec(`{"sourceType": "ftp", "address": "catalog.test:50051"}`), "spec.sourceType"},
			{"long-type", spec(`{"sourceType": "` + strings.Repeat("é", 100_000) + `"}`), "spec.sourceType"},
			{"no-configmap", spec(`{"sourceType": "configmap"}`), "spec.configMap"},
			{"spaces", spec(`{"image": "two words\n%s"}`), "spec.image"},
			{"secret", spec(`{"secrets": ["Not/A/Name"]}`), "spec.secrets[0]"},
			{"selector", spec(`{"grpcPodConfig": {"nodeSelector": {"not a key": "a"}}}`), "spec.grpcPodConfig.nodeSelector"},
			{"no-directory", spec(`{"grpcPodConfig": {"extractContent": {"catalogDir": ""}}}`), "extractContent.catalogDir"},
			{"not-yaml", config("{"), v1alpha1.AnnotationConfig},
			{"misspelt", config("stratgy: Recreate"), "stratgy"},
			{"shape", config("replicas: two"), "replicas"},
			{"duration", config("startupTimeout: 200"), "startupTimeout"},
			{"oversized", config(strings.Repeat("#", 200_000)), "16384 bytes"},
		}
		sources, pods := make([]*Source, len(cases)), make([]*corev1.Pod, len(cases))
		for i, c := range cases {
			sources[i] = ns.CreateSource(c.name)
		}
		sound := ns.CreateSource("sound")
		controller := ns.StartController()
		for i, c := range cases {
			pods[i] = sources[i].RolledOutPod()
			sources[i].Patch("%s", c.patch)
		}
		for i, c := range cases {
			Eventually(sources[i].Status).Should(And(BeServing(), BeStalled(v1alpha1.ReasonInvalidSpec, c.words)), c.name)
			Eventually(sources[i].Events).Should(HaveWarning(v1alpha1.ReasonInvalidSpec, c.words), c.name)
			Expect(len(sources[i].Status().Message)).To(BeNumerically("<=", 1024), c.name)
		}

		By("starting up among them")
		controller.Kill()
		stillborn := ns.CreateSource("stillborn")
		stillborn.Patch("%s", cases[0].patch)
		controller.Start()
		old := sound.RolledOutPod()
		sound.SetImage(Image("v2"))
		sound.ReplacementOf(old)

		Eventually(stillborn.Status).Should(BeStalled(v1alpha1.ReasonInvalidSpec, cases[0].words))
		Expect(ns.Objects()).NotTo(ContainElement(ContainSubstring("stillborn")))
		for i, source := range sources {
			Expect(source.Pods()).To(BeOnly(pods[i]))
			Expect(source.PodsCreated()).To(Equal(1))
		}

		By("keeping the same pod once it is corrected")
		sources[0].PatchPodConfig(`{"memoryTarget": null}`)
		Expect(sources[0].RolledOutPod().UID).To(Equal(pods[0].UID))
	})

	It("that only the API server can fault gets the API server's words", func() {
		source := ns.CreateSource("cat")
		ns.StartController()
		old := source.RolledOutPod()

		source.PatchPodConfig(`{"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
			{"matchExpressions": [{"key": "disk", "operator": "Resembles"}]}]}}}}`)
		Eventually(source.Status).Should(BeStalled(v1alpha1.ReasonPodRefused, "affinity.nodeAffinity", "Resembles"))
		Expect(source.Pods()).To(BeOnly(old))
	})

	It("whose status OLM's types cannot decode is served, and gets one that they can", func() {
		source := ns.CreateSource("cat", PolledEvery("10m"))
		source.MergeIntoStatus(`{"latestImageRegistryPoll": "2026-01-01t00:00:00z"}`)
		ns.StartController()

		Eventually(func() string { return toJSON(source.Raw()) }).ShouldNot(ContainSubstring("2026-01-01t"))
		source.RolledOutPod()
	})
})
