package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestStatistics(t *testing.T) {
	g := NewWithT(t)
	g.Expect(median([]float64{9, 1, 2})).To(Equal(2.0))
	g.Expect(median([]float64{9, 1, 2, 4})).To(Equal(3.0))
	var values []float64
	for i := range 200 {
		values = append(values, float64(200-i))
	}
	g.Expect(p99(values)).To(Equal(198.0))
	g.Expect(p99([]float64{1, 7, 3})).To(Equal(7.0))
}

func TestOnlyAMissedGuardFails(t *testing.T) {
	g := NewWithT(t)
	r := &report{}
	r.add(row{work: "plain", ours: "1"}, row{work: "fast", ours: "2", guard: "3", held: true})
	g.Expect(r.verdict()).To(Succeed())

	r.add(row{work: "slow", ours: "4", guard: "3"})
	g.Expect(r.verdict()).To(MatchError("missed: slow"))
	g.Expect(r.markdown()).To(HaveSuffix("| fast |  |  | 2 | 3 | held |\n| slow |  |  | 4 | 3 | **missed** |\n"))
}

func TestGrowthIsGuardedByTheBaselines(t *testing.T) {
	verdict := func(ours growth) error {
		return (&report{rows: growthRows(&options{}, ours, growth{small: 2, huge: 26})}).verdict()
	}
	g := NewWithT(t)
	g.Expect(verdict(growth{small: 10, huge: 149})).To(Succeed())
	g.Expect(verdict(growth{small: 10, huge: 151})).To(MatchError("missed: Its growth over the baseline's"))
}

func TestBadFlags(t *testing.T) {
	for arg, complaint := range map[string]string{
		"-scenarios=speed,sped": `no "sped"`,
		"-repeats=0":            "at least 1",
		"speed":                 "unexpected argument",
	} {
		_, _, err := parseFlags(flag.NewFlagSet("bench", flag.ContinueOnError), []string{arg})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(complaint)), arg)
	}
}

func TestAuditReader(t *testing.T) {
	g := NewWithT(t)
	line := func(agent, verb, namespace, resource string, code int) string {
		return fmt.Sprintf(`{"verb":%q,"userAgent":%q,"objectRef":{"namespace":%q,"resource":%q},"responseStatus":{"code":%d}}`+"\n",
			verb, agent, namespace, resource, code)
	}
	path := filepath.Join(t.TempDir(), "audit.log")
	log := line("catalog/v1", "create", "fleet-0", "pods", 201)
	write := func(more string) {
		log += more
		g.Expect(os.WriteFile(path, []byte(log), 0o600)).To(Succeed())
	}
	write("")
	reader, err := readAuditFromNow(path, "catalog/")
	g.Expect(err).NotTo(HaveOccurred())

	split := line("catalog/v1", "create", "fleet-0", "services", 409)
	write(line("catalogpod/v1", "delete", "fleet-0", "pods", 200) +
		line("catalog/v1", "watch", "", "pods", 200) +
		line("catalog/v1", "update", "catalogpod-system", "leases", 200) +
		line("catalog/v1", "get", "", "", 200) +
		line("catalog/v1", "get", "catalogpod-system", "configmaps", 200) +
		line("catalog/v1", "patch", "catalogpod-system", "configmaps", 200) +
		line("catalog/v1", "list", "fleet-0", "pods", 200) +
		line("catalog/v1", "get", "fleet-0", "pods", 200) + split[:60])
	requests, err := reader.next()
	g.Expect(err).NotTo(HaveOccurred())
	forSources, _ := tally(requests, request.forSource)
	g.Expect(forSources).To(Equal(map[string]int{"list pods": 1, "get pods": 1}))
	unrest, _ := tally(requests, request.unrest)
	g.Expect(unrest).To(Equal(map[string]int{"patch configmaps": 1, "get pods": 1}))

	write(split[60:])
	g.Expect(reader.next()).To(ConsistOf(WithTransform(request.String, Equal("create services (409)"))))
}

func TestTracker(t *testing.T) {
	g := NewWithT(t)
	tracker := &tracker{sources: map[client.ObjectKey]*sourcePods{}}
	sources := []client.ObjectKey{{Name: "cat"}}
	see := func(second int64, version int, ready corev1.ConditionStatus, terminating bool) {
		pod := &corev1.Pod{}
		pod.UID, pod.OwnerReferences = types.UID(image(version)), []metav1.OwnerReference{{Name: "cat"}}
		pod.Spec.Containers = []corev1.Container{{Image: image(version)}}
		pod.Status.Phase = corev1.PodRunning
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
		if terminating {
			pod.DeletionTimestamp = &metav1.Time{}
		}
		tracker.see(pod, false, time.Unix(second, 0))
	}

	see(1, 1, corev1.ConditionTrue, false)
	see(2, 2, corev1.ConditionFalse, false)
	see(3, 2, corev1.ConditionTrue, false)
	left, _ := tracker.unrolled(sources, image(2))
	g.Expect(left).To(Equal(1), "the old pod is still there")

	see(4, 1, corev1.ConditionTrue, true)
	see(5, 2, corev1.ConditionTrue, false)
	left, at := tracker.unrolled(sources, image(2))
	g.Expect(left).To(BeZero())
	g.Expect(at).To(Equal(time.Unix(4, 0)))
	g.Expect(tracker.firstSeen(sources[0], image(2))).To(Equal(time.Unix(2, 0)))
	g.Expect(tracker.wentDown()).To(BeZero())

	see(6, 2, corev1.ConditionTrue, true)
	see(7, 3, corev1.ConditionTrue, false)
	g.Expect(tracker.wentDown()).To(Equal(1))
}
