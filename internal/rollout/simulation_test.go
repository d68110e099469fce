package rollout_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/internal/testutil"
)

// TestSimulation drives a source through a storm of edits and faults. The world
// checks each write against the promises; once it is calm, the source must settle.
func TestSimulation(t *testing.T) {
	testutil.Run(t, 2000, func(r *rand.Rand) {
		s := &simulation{
			world: newWorld(t), Rand: r, driver: &rollout.Driver{}, history: [][]rollout.Pod{nil}, due: true, eager: r.IntN(2) == 0,
		}
		s.storm()
		s.settlesAsFarAsItCan()
		s.rollsOutOnceMended()
		s.pollBringsNewContent()
	})
}

// simulation is a world, and a controller that steps only when a real one would be woken.
type simulation struct {
	*world
	*rand.Rand
	driver *rollout.Driver
	// tag counts the pushes to the image's tag.
	tag int
	// eager records the last known good at the first Ready pod, not the last. The driver must cope with either.
	eager bool

	// history holds each state of the pods, and seen is the one that the cache shows.
	history [][]rollout.Pod
	seen    int

	due     bool
	last    rollout.Plan
	stalled bool
}

func (s *simulation) storm() {
	faultRate, cacheSpeed := testutil.Pick(s.Rand, 0, 0.1, 0.4), testutil.Pick(s.Rand, 0.1, 0.5, 1)
	calmness := testutil.Pick(s.Rand, 2, 5, 12)
	s.nextFault = func() fault {
		if s.Float64() < faultRate {
			return testutil.Pick(s.Rand, failed, replyLost, delayed)
		}
		return none
	}
	s.betweenRequests = func() {
		if s.IntN(8) == 0 {
			s.land()
		}
	}
	s.afterList = s.mayPause
	for range 20 + s.IntN(300) {
		if s.IntN(calmness) == 0 {
			s.tell("%s", testutil.Pick(s.Rand, mishaps...)(s))
			s.due = true
		}
		s.betweenRequests()
		s.tick(time.Second, 0.4, cacheSpeed)
	}
	s.nextFault, s.afterList = func() fault { return none }, func() {}
	for len(s.inFlight) > 0 {
		s.land()
	}
}

// mayPause stops the leader for longer than its Lease. The pod that would have taken another's place dies meanwhile.
func (s *simulation) mayPause() {
	if s.IntN(30) == 0 && len(s.pods) > 0 {
		s.tell("the leader is paused")
		s.want.Now, s.due = s.want.Now.Add(20*time.Second), true
		finish(&s.pods[len(s.pods)-1])
	}
}

// settlesAsFarAsItCan leaves bad edits and quotas as the storm left them.
func (s *simulation) settlesAsFarAsItCan() {
	s.calm(30 * time.Minute)
	created := s.created
	s.stalled = s.last.Problem != nil
	s.calm(10 * time.Minute)
	created = s.created - created

	wanted, lastKnownGood := s.fates[cmp.Or(s.want.Hash, s.want.LastKnownGood)], s.fates[s.want.LastKnownGood]
	roomy := s.quota > s.want.Replicas
	switch {
	case s.want.Hash == "" && s.want.LastKnownGood == "":
	case wanted == serves && roomy:
		s.require(s.atRest() && s.last.Done, "a good edit did not roll out")
	case !s.atRest():
		s.require(s.stalled, "a source that is not as wanted reports no problem")
		if s.want.LastKnownGood != "" && lastKnownGood == serves && s.quota >= s.want.Replicas && !s.want.Recreate {
			s.require(s.serving() >= s.want.Replicas, "the last settings that served were not started again")
		}
	}

	// Only pods that keep failing are made again and again, and slowly.
	if wanted == dies || lastKnownGood != serves {
		s.require(created <= 10*(s.want.Replicas+1), "%d pods in 10 minutes is no back-off", created)
	} else {
		s.require(created == 0, "promise 4: %d pods were created while nothing changed", created)
	}
}

func (s *simulation) rollsOutOnceMended() {
	s.tell("everything is mended")
	clear(s.fates)
	s.quota = noQuota
	s.due, s.want.Hash = s.want.Hash == "", cmp.Or(s.want.Hash, "A")
	s.calm(15 * time.Minute)
	s.require(s.atRest() && s.last.Done && s.last.Serving && s.last.Problem == nil, "the source did not converge")

	requests := s.requests
	s.driver, s.due = &rollout.Driver{}, true
	s.calm(time.Minute)
	s.require(s.requests == requests && s.last.WakeAt.IsZero(), "promise 4: a restart found something to do")
}

func (s *simulation) pollBringsNewContent() {
	s.tag++
	s.want.PollInterval, s.want.CheckDue, s.due = time.Minute, true, true
	s.calm(5 * time.Minute)
	fresh := s.count(func(pod *rollout.Pod) bool { return pod.Serving() && pod.Digest == fmt.Sprint("content ", s.tag) })
	s.require(s.atRest() && fresh == s.want.Replicas, "a poll did not bring the new content")
}

func (s *simulation) calm(duration time.Duration) {
	const step = 5 * time.Second
	for range duration / step {
		s.tick(step, 1, 1)
	}
}

// tick lets time pass. The speeds are the chances that a pod moves on, and that the cache does.
func (s *simulation) tick(step time.Duration, podSpeed, cacheSpeed float64) {
	s.want.Now = s.want.Now.Add(step)
	s.record()
	s.pods = slices.DeleteFunc(s.pods, func(pod rollout.Pod) bool {
		return pod.Terminating() && !pod.Lost && s.Float64() < podSpeed
	})
	for i := range s.pods {
		if s.Float64() < podSpeed {
			s.advance(&s.pods[i])
		}
	}
	s.record()
	for s.seen < len(s.history)-1 && s.Float64() < cacheSpeed {
		s.seen, s.due = s.seen+1, true
	}

	if wake := s.last.WakeAt; s.due || !wake.IsZero() && !s.want.Now.Before(wake) {
		s.reconcile()
	} else if s.seen == len(s.history)-1 && s.IntN(10) == 0 {
		requests, problem := s.requests, s.last.Problem
		s.reconcile()
		s.require(s.requests == requests, "promise 4: acted with no change and no wake-up")
		s.require((problem == nil) == (s.last.Problem == nil), "the status changed with no change and no wake-up")
	}
}

func (s *simulation) record() {
	same := func(a, b rollout.Pod) bool {
		return a.UID == b.UID && a.GoneBy.Equal(b.GoneBy) && a.Ready == b.Ready && a.Check == b.Check && a.Finished == b.Finished &&
			a.Lost == b.Lost && a.Leaving == b.Leaving && a.Hampered == b.Hampered && a.Digest == b.Digest && a.Problem == b.Problem
	}
	if !slices.EqualFunc(s.pods, s.history[len(s.history)-1], same) {
		s.history = append(s.history, slices.Clone(s.pods))
	}
}

func (s *simulation) reconcile() {
	in := s.want
	in.Pods = slices.Clone(s.history[s.seen])
	// A drain that was called off may still show in the cache, and cost a pod.
	idle := s.atRest() && !in.CheckDue && len(s.inFlight) == 0 &&
		!slices.ContainsFunc(in.Pods, func(pod rollout.Pod) bool { return pod.Leaving })
	created := s.created

	var err error
	s.last, err = s.world.reconcile(s.driver, in)
	s.require(!idle || s.created == created, "promise 4: created a pod, though all was as wanted")
	s.due, s.stalled = err != nil, s.stalled || s.last.Problem != nil

	_, turnedDown := errors.AsType[*rollout.RefusedError](err)
	if turnedDown || err == nil && s.last.Create != nil && s.last.Create.Check {
		s.want.CheckDue = false
	}
	served := s.last.Done ||
		s.eager && slices.ContainsFunc(in.Pods, func(pod rollout.Pod) bool { return pod.Serving() && pod.Hash == in.Hash })
	if err == nil && served && in.Hash != "" && in.LastKnownGood != in.Hash {
		s.want.LastKnownGood, s.due = in.Hash, true
	}
}
