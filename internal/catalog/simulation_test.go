package catalog

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// simulation has OLM, kubelets, a user and the controller take turns in any order, on one source.
type simulation struct {
	*world
	random *rand.Rand
	// tag is that of the source's image. The tag "bad" cannot be pulled, and any other is its own content.
	tag                  string
	optedIn, adopted     bool
	olmPodsMade, retired int
	history              []string
}

func (s *simulation) failf(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s, after:\n%s", fmt.Sprintf(format, args...), strings.Join(s.history[max(len(s.history)-30, 0):], "\n"))
}

func (s *simulation) note(format string, args ...any) {
	s.history = append(s.history, s.Now.Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (s *simulation) image() string { return "registry.test/catalog:" + s.tag }

// olm deletes a pod that differs before it makes the next, and never looks at the Service's selector.
func (s *simulation) olm() {
	if s.adopted {
		return
	}
	live, servedByUs := running(s.OLMPods), s.selectsOurs() && s.Serving()
	switch {
	case len(live) == 0:
		pod := s.olmPod()
		s.olmPodsMade++
		pod.Name = fmt.Sprint("olms-", s.olmPodsMade)
		s.note("OLM makes %s of %s", pod.Name, s.tag)
	case live[0].Spec.Containers[0].Image != s.image():
		live[0].DeletionTimestamp = &metav1.Time{Time: s.Now}
		s.note("OLM deletes %s", live[0].Name)
	}
	if s.recordService(); servedByUs && !s.Serving() {
		s.failf("OLM took the catalog down")
	}
}

func (s *simulation) kubelet() {
	gone := func(pod *corev1.Pod) bool { return terminating(pod) && s.random.IntN(2) == 0 }
	s.Pods, s.OLMPods = slices.DeleteFunc(s.Pods, gone), slices.DeleteFunc(s.OLMPods, gone)
	for _, pod := range running(slices.Concat(s.Pods, s.OLMPods)) {
		image, _, _ := strings.Cut(pod.Spec.Containers[0].Image, "@")
		switch _, tag, _ := strings.Cut(image, ":"); {
		case IsReady(pod) || s.random.IntN(2) == 0:
		case tag == "bad":
			pod.Spec.NodeName, pod.Status = "node", testutil.YAML[corev1.PodStatus](s.t, cannotPull)
		default:
			s.readyWith(tag, pod)
			s.note("%s is Ready", pod.Name)
		}
	}
}

func (s *simulation) user() {
	switch s.random.IntN(8) {
	case 0:
		s.optedIn = !s.optedIn
	case 1:
		s.adopted = !s.adopted
	case 2:
		s.tag = "bad"
	default:
		s.tag = fmt.Sprint(s.random.IntN(4))
	}
	s.applyEdit()
}

func (s *simulation) applyEdit() {
	if s.optIn(s.optedIn); s.adopted {
		s.edit(adoptedSpec, v1alpha1.AnnotationImage, s.image())
	} else {
		s.edit("image: '" + s.image() + "'")
	}
	s.note("the source has %s, inPlace %t, adopted %t", s.tag, s.optedIn, s.adopted)
}

func (s *simulation) accident() {
	switch s.random.IntN(3) {
	case 0:
		s.Pods = nil
		s.note("our pods are lost")
	case 1:
		if !s.adopted && len(s.recentMoves()) < maxMoves-1 { // more would be a fight
			s.Objects = slices.DeleteFunc(s.Objects, func(object Object) bool { _, is := object.(*corev1.Service); return is })
			s.create(s.service(serviceState{BesideOLM: true}).New(s.Source, "cat"))
			s.note("OLM remakes the Service")
		}
	default:
		s.Memory = Memory{}
		s.note("the controller restarts")
	}
}

// controller holds the promises across one reconcile.
func (s *simulation) controller() string {
	served, step := s.Serving(), Desire(s.Snapshot).InPlace
	digest, labels := s.StoredContent().Digest, maps.Clone(s.Service().Labels)
	wrote := s.reconcile()
	if wrote != "" {
		s.note("as %s, we %s", s.Role(), wrote)
	}
	s.retired += strings.Count(wrote, "delete OLM's pod")
	ofOtherContent := func(pod *corev1.Pod) bool { return ServesForOLM(pod) && catalogDigest(pod) != digest }
	switch {
	case served && !s.Serving():
		s.failf("we took the catalog down")
	case len(running(s.Pods)) > 2:
		s.failf("%d pods of ours are live", len(running(s.Pods)))
	case slices.ContainsFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelOLMSource] != "" }):
		s.failf("a pod of ours has OLM's label")
	case !maps.Equal(labels, s.Service().Labels):
		s.failf("the Service's labels changed, so OLM would remake it")
	case step == InPlaceStandby && slices.ContainsFunc(s.OLMPods, ofOtherContent):
		s.failf("a standby serves other content")
	}
	return wrote
}

func (s *simulation) settle(rounds int) (wrote string) {
	for range rounds {
		s.advance(5 * time.Second)
		s.olm()
		s.kubelet()
		wrote += s.controller()
	}
	return wrote
}

func TestThePromisesHoldBesideOLM(t *testing.T) {
	endings, retired := map[Role]int{}, 0
	for seed := range uint64(100) {
		s := &simulation{world: newWorld(t, ModeDelegated, ""), random: rand.New(rand.NewPCG(seed, 0)), tag: "1", optedIn: true}
		s.note("seed %d", seed)
		s.HasSlot = true
		s.applyEdit()
		s.olm()
		for range 200 {
			s.advance(time.Duration(s.random.IntN(1500)) * time.Millisecond)
			switch turn := s.random.IntN(40); {
			case turn < 2:
				s.user()
			case turn < 3:
				s.accident()
			case turn < 14:
				s.olm()
			case turn < 25:
				s.kubelet()
			default:
				s.controller()
			}
		}

		s.tag = "1"
		s.applyEdit()
		s.settle(80)
		if made := s.olmPodsMade; s.settle(10) != "" || s.olmPodsMade != made {
			s.failf("seed %d: it does not come to rest", seed)
		}
		ours := s.optedIn || s.adopted
		if want := map[bool]string{true: "RolledOut serving=true", false: "none"}[ours]; s.report(nil) != want || !s.Serving() {
			s.failf("seed %d: it ends as %s", seed, s.report(nil))
		}
		if s.selectsOurs() != ours || !ours && (s.hasAnythingOfOurs() || len(s.Service().Annotations) > 0) {
			s.failf("seed %d: the Service ends with %v and %v", seed, s.Service().Spec.Selector, s.Service().Annotations)
		}
		endings[s.Role()]++
		retired += s.retired
	}
	if len(endings) != 3 || retired == 0 {
		t.Errorf("the seeds reach too little: %v, and %d of OLM's pods deleted", endings, retired)
	}
}
