package rollout_test

import (
	"fmt"
	"time"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/testutil"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var hashes = []string{"A", "B", "C", "D"}

// mishaps are what users and the cluster do to a source. Each returns its line of the story.
var mishaps = []func(*simulation) string{
	func(s *simulation) string {
		s.want.Hash = testutil.Pick(s.Rand, hashes...)
		return "edit to " + s.want.Hash
	},
	func(s *simulation) string {
		s.want.Hash = testutil.Pick(s.Rand, "", s.want.LastKnownGood, s.want.LastKnownGood)
		return fmt.Sprintf("pause, or undo, to %q", s.want.Hash)
	},
	func(s *simulation) string {
		s.want.Replicas = testutil.Pick(s.Rand, 1, 1, 1, 2, 2, 3, 4, 5)
		return fmt.Sprint("replicas: ", s.want.Replicas)
	},
	func(s *simulation) string {
		s.want.Recreate, s.want.PollInterval = s.IntN(4) == 0, testutil.Pick(s.Rand, 0, time.Minute, time.Hour)
		return fmt.Sprint("recreate: ", s.want.Recreate, ", interval: ", s.want.PollInterval)
	},
	func(s *simulation) string {
		s.want.CheckDue = true
		s.tag += s.IntN(2)
		return fmt.Sprint("a poll is due, and the tag is at ", s.tag)
	},
	func(s *simulation) string {
		hash := testutil.Pick(s.Rand, hashes...)
		s.fates[hash] = testutil.Pick(s.Rand, serves, serves, serves, serves, serves, refused, unpullable, silent, dies, repels)
		return fmt.Sprintf("%s now %q", hash, s.fates[hash])
	},
	func(s *simulation) string {
		s.quota = testutil.Pick(s.Rand, noQuota, noQuota, noQuota, s.want.Replicas+1, s.want.Replicas, 0)
		return fmt.Sprint("quota: ", s.quota)
	},
	func(s *simulation) string {
		if len(s.pods) > 0 && s.IntN(4) == 0 {
			s.squatted[s.pods[len(s.pods)-1].Number+2] = true
		}
		s.want.Now = s.want.Now.Add(time.Duration(s.IntN(300)) * time.Second)
		return "time passes, and someone may take a name"
	},
	func(s *simulation) string {
		s.record()
		s.driver = &rollout.Driver{}
		for i := range s.inFlight {
			s.inFlight[i].stray = true
		}
		s.seen = max(s.seen-s.IntN(5), 0) // a new cache may start from an older list
		return "restart"
	},
	toSomePod("fails", func(_ *simulation, pod *rollout.Pod) { finish(pod) }),
	toSomePod("is evicted", func(s *simulation, pod *rollout.Pod) { s.terminate(pod) }),
	toSomePod("fails its probe", func(s *simulation, pod *rollout.Pod) { s.unready(pod) }),
	toSomePod("flaps", func(s *simulation, pod *rollout.Pod) {
		if ready := pod.Ready; ready {
			s.unready(pod)
			s.record()
			pod.Ready = ready
		}
	}),
	toSomePod("starts or stops draining", func(_ *simulation, pod *rollout.Pod) { pod.Leaving = pod.Lost || !pod.Leaving }),
	toSomePod("loses or regains its node", func(s *simulation, pod *rollout.Pod) {
		s.unready(pod)
		pod.Lost, pod.Leaving = !pod.Lost, !pod.Lost
	}),
	toSomePod("lacks a new pull secret", func(_ *simulation, pod *rollout.Pod) { pod.Hampered = pod.Problem != nil }),
}

func toSomePod(what string, happen func(*simulation, *rollout.Pod)) func(*simulation) string {
	return func(s *simulation) string {
		if len(s.pods) == 0 {
			return "nothing"
		}
		pod := &s.pods[s.IntN(len(s.pods))]
		happen(s, pod)
		return pod.Name + " " + what
	}
}

func (s *simulation) unready(pod *rollout.Pod) {
	if pod.Ready {
		pod.Ready, pod.UnreadySince = false, s.want.Now
	}
}

var (
	podFailed  = &rollout.Problem{Reason: v1alpha1.ReasonPodFailed}
	cannotPull = &rollout.Problem{Reason: v1alpha1.ReasonImagePullBackOff}
	noRoom     = &rollout.Problem{Reason: v1alpha1.ReasonNoRoom}
)

func finish(pod *rollout.Pod) { pod.Finished, pod.Ready, pod.Problem = true, false, podFailed }

// advance is the scheduler and the kubelet: it takes a pod one stage toward its fate.
func (s *simulation) advance(pod *rollout.Pod) {
	if !pod.Live() || pod.Ready || pod.Hampered {
		return
	}
	switch fate := s.fates[pod.Hash]; {
	case fate == unpullable:
		pod.Problem = cannotPull
	case fate == dies:
		finish(pod)
	case fate == repels && s.count(func(other *rollout.Pod) bool { return !other.Finished && !other.Lost }) > 1:
		pod.Problem = noRoom
	case pod.Digest == "":
		pod.Problem, pod.Digest = nil, fmt.Sprint("content ", s.tag)
	case fate != silent:
		pod.Problem, pod.Ready = nil, true
		s.tell("%s is Ready", pod.Name)
	}
}
