package catalog

import (
	"fmt"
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

// TestThePromisesHoldThroughPushes has pushes, evictions, commands and restarts fall between any two steps.
func TestThePromisesHoldThroughPushes(t *testing.T) {
	testutil.Run(t, 60, func(r *rand.Rand) {
		policy, replicas := testutil.Pick(r, "Latest", "Pinned", "Verified", "Verified"), 1+r.IntN(3)
		config := fmt.Sprintf("{contentPolicy: %s, replicas: %d, minReady: %s}", policy, replicas, testutil.Pick(r, "0s", "0s", "3s"))
		p := pushed(t, testutil.Pick(r, "", polledSpec), config)
		story, mayChange, mayBeLastResort := []string{config, p.spec}, policy == "Latest" || p.spec != "", false
		require := func(holds bool, broken string) {
			if t.Helper(); !holds {
				t.Fatalf("%s, with %q serving and %s, after:\n%s", broken, p.served(), p.Content, strings.Join(story, "\n"))
			}
		}

		for range 120 {
			if r.IntN(4) == 0 {
				what := p.mishap(r)
				story = append(story, what)
				mayChange = mayChange || !slices.Contains([]string{"push", "evict", "setting", "restart", "registry"},
					strings.Fields(what)[0])
			}
			p.passASecond(r)
			serving := len(p.servingPods())
			if wrote := p.reconcile(); wrote != "" {
				story = append(story, fmt.Sprintf("  %s; %q serves", wrote, p.served()))
			}
			require(len(p.servingPods()) >= min(serving, replicas), "promise 1: a needed pod was removed")
			require(len(running(p.Pods)) <= replicas+1, "promise 2: too many pods")
			mayBeLastResort = mayBeLastResort || len(p.StoredContent().DigestFailed) > 0 && serving == 0
			require(policy != "Verified" || mayBeLastResort || !strings.ContainsAny(p.served(), isEmpty+dropsChannel), "a bad push serves")
			require(mayChange || mayBeLastResort || strings.Trim(p.served(), "1") == "", "the content changed unasked")
			require(len(p.served()) < 2 || !Desire(p.Snapshot).Plan.Settled(), "promise 10: two contents outside a rollout")
		}

		story = append(story, "all is mended")
		p.registryDown = false
		p.annotate(v1alpha1.AnnotationPaused, "")
		p.pushAndPoll("9")
		require(p.served() == "9" && p.report(nil) == "RolledOut serving=true", "a good push does not serve")
		require(p.StoredContent().Digest == digestFor("9") && strings.HasSuffix(p.history(), "9"), "promise 10: it is not recorded")
		require(len(p.servingPods()) == replicas && len(p.Pods) == replicas, "it ends with the wrong pods")
	})
}

func (p *pushes) passASecond(r *rand.Rand) {
	p.advance(time.Second)
	p.Pods = slices.DeleteFunc(p.Pods, func(pod *corev1.Pod) bool { return terminating(pod) && r.IntN(2) == 0 })
	for _, pod := range running(p.Pods) {
		if r.IntN(3) == 0 {
			p.run(pod)
		}
	}
	if r.IntN(2) == 0 {
		p.answer()
	}
}

func (p *pushes) mishap(r *rand.Rand) string {
	polled := map[bool]string{true: polledSpec + ", "}[p.Source.PollInterval > 0]
	switch turn := r.IntN(20); {
	case turn < 5:
		p.tag = testutil.Pick(r, "1", "2", "3", crashes, dropsChannel, isEmpty)
		return "push " + p.tag
	case turn < 8 && len(p.Pods) > 0:
		pod := testutil.Pick(r, p.Pods...)
		pod.DeletionTimestamp = &metav1.Time{Time: p.Now}
		return "evict " + pod.Name
	case turn < 10:
		p.Memory = Memory{}
		return "restart of the controller"
	case turn < 11:
		p.registryDown = !p.registryDown && r.IntN(2) == 0
		return fmt.Sprint("registry down: ", p.registryDown)
	case turn < 13:
		p.editSpec(fmt.Sprintf("%simage: '%s', grpcPodConfig: {memoryTarget: %dMi}", polled, p.Source.Content.Image, 64+r.IntN(2)))
		return "setting " + p.spec
	case turn < 14:
		p.editSpec(fmt.Sprintf("%simage: 'registry.test/catalog:v%d'", polled, 1+r.IntN(2)))
		return "edit " + p.spec
	case turn < 16:
		p.requestPoll()
		return "poll"
	case turn < 17:
		p.undoTo(testutil.Pick(r, p.Revisions()...).Content)
		return "undo " + p.annotations[v1alpha1.AnnotationUndo]
	case turn < 18:
		p.annotate(v1alpha1.AnnotationPaused, testutil.Pick(r, "", "", "true"))
		return "pause " + p.annotations[v1alpha1.AnnotationPaused]
	case turn < 19:
		p.annotate(v1alpha1.AnnotationRestartedAt, p.Now.String())
		return "new pods are asked for"
	default:
		p.advance(15 * time.Minute)
		return "time passes"
	}
}
