package catalog

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// RecheckDelay is how long to wait for a cure that no watch announces.
const RecheckDelay = 10 * time.Second

// Desired is the difference between a snapshot and what should exist.
type Desired struct {
	Role     Role
	Takeover TakeoverStep
	InPlace  InPlaceStep
	HandBack HandBackStep

	// The writes, in the order of these fields. Ensure holds only resources that are missing or differ.
	Ensure  []Resource
	Relabel []Relabel
	Delete  []Object
	Plan    rollout.Plan
	// Input is what Plan was made from.
	Input rollout.Input
	// NeedsList is true if the writes may be made only when the pods come from the API server, and not from a cache.
	NeedsList bool

	// NeedsSlot keeps the source's rollout slot, or its place in the queue for one.
	NeedsSlot bool
	// Casualty is true of a source that such a rollout has taken down, under Recreate.
	Casualty bool
	// Poll is set while a poll is due. PollBegins has the time of a poll written now, whether or not it can be made.
	Poll       *PollQuery
	PollBegins bool
	// DryRun is set if the plan waits for one, or goes by one that is old.
	DryRun *DryRunQuery
	// Check is set while a candidate waits for the answer to it.
	Check *CheckQuery
	// Record is the last known good settings, and Content the state of the content, as the Service is to hold them.
	Record  string
	Content ContentState
	// NewContent is set until the Service records that the content has changed.
	NewContent *Event
	// WakeAt is when to decide again even if nothing happens, or zero.
	WakeAt time.Time

	// Wanted is what the source asks for, unless Unresolved says why it has no valid settings.
	Wanted     *Template
	Unresolved *rollout.Problem

	s             *Snapshot
	lastKnownGood *Template
	// record is the stored one, if it can be read.
	record *Record
	// pods is the planner's view of s.Pods.
	pods []rollout.Pod
	// leader is the pod that the content is taken from, or nil.
	leader *rollout.Pod
	undo   *undo
	// gated, tryTag and awaitPoll are as in the planner's input. redial has OLM drop its connection.
	gated, tryTag, awaitPoll, redial bool
	// paused is why no rollout may start. refused is the first resource that the API server turned down.
	paused, refused *rollout.Problem
	// unrecorded is why the content has no revision.
	unrecorded string
	// heldBack is why only a user can let a Ready candidate in.
	heldBack *rollout.Problem
	// These are what of Memory still holds.
	refusals                          map[string]ResourceRefusal
	tierMissingSince, pdbAwaitedSince time.Time
	earlyEnds                         []EarlyEnd
	// onSlot is true if the rollout is one that takes a slot.
	onSlot bool
}

// Relabel gives a pod these labels and no others.
type Relabel struct {
	Pod    *corev1.Pod
	Labels map[string]string
}

// Desire decides what to do about a source.
func Desire(s *Snapshot) *Desired {
	d := &Desired{s: s, Role: s.Role(), Record: s.record(), Content: s.StoredContent(), refusals: map[string]ResourceRefusal{}}
	switch d.Role {
	case RoleNone:
		d.Record = ""
	case RoleDeleting:
		d.letGo()
	case RoleUninstalled:
		d.remove(PodDisruptionBudget(s.Source, nil)) // nobody would lift it
	case RoleDeclined:
		d.decline()
	case RoleContested:
		d.standDown()
	case RoleHandBack:
		d.ifComplete(d.handBack)
	case RoleAddress:
		d.ifComplete(d.leaveToAddress)
	case RoleInPlace:
		d.ifComplete(d.serveInPlace)
	case RoleServe:
		d.ifComplete(d.serve)
	}
	return d
}

// ifComplete leaves pods alone on half a snapshot.
func (d *Desired) ifComplete(decide func()) {
	if d.s.Incomplete {
		d.timeDrain()
	} else {
		decide()
	}
}

// Memory is what to remember for the next reconcile.
func (d *Desired) Memory() Memory {
	memory := d.s.Memory
	memory.LastKnownGood, memory.Refused, memory.TierMissingSince = d.Record, d.refusals, d.tierMissingSince
	if memory.Content = ""; d.Record != "" {
		memory.Content = d.Content.String()
	}
	if !d.s.Incomplete {
		memory.pdbAwaitedSince, memory.young, memory.earlyEnds = d.pdbAwaitedSince, d.youngPods(), d.earlyEnds
		if memory.slotSince = cmp.Or(memory.slotSince, d.s.Now); !d.s.HasSlot || !d.NeedsSlot {
			memory.slotSince = time.Time{}
		}
	}
	memory.EditedAt, memory.editedTo = d.s.editedAt(), d.s.Source.Generation
	memory.Moves, memory.Poll.ours = d.moves(), d.ourLastPoll()
	return memory
}

// Acts says whether there is anything to write.
func (d *Desired) Acts() bool { return len(d.Ensure)+len(d.Relabel)+len(d.Delete) > 0 || d.Plan.Acts() }

// letGo removes the PodDisruptionBudget, which a finalizer can keep from the garbage collector, and which nobody would lift.
func (d *Desired) letGo() {
	if d.s.Source.DeletionTimestamp != nil {
		d.remove(PodDisruptionBudget(d.s.Source, nil))
	}
}

// standDown leaves a contested source to OLM, which never looks at the selector of a Service that has its hash.
func (d *Desired) standDown() {
	if service := d.s.Service(); service != nil && service.Labels[labelOLMServiceHash] != "" {
		d.returnService()
	}
	d.remove(PodDisruptionBudget(d.s.Source, nil))
}

// ensure asks for a resource. It returns false if the resource is missing, and the API server has refused to create it.
func (d *Desired) ensure(resource Resource) bool {
	current := d.s.Owned(resource)
	if current != nil && !IsOwned(d.s.Source, current) {
		// The live list makes sure that the source is not the one whose deletion orphaned it.
		resource, d.NeedsList = resource.withOwner(d.s.Source), true
	}
	if current != nil && resource.Mutated(current) == nil {
		return true
	}
	refusal, refused := d.s.Refused[resource.Key()]
	if refused && resource.Optional {
		d.refusals[resource.Key()], d.unrecorded = refusal, refusal.Message
	} else if refused {
		d.refusals[resource.Key()] = refusal
		problem := &rollout.Problem{Reason: v1alpha1.ReasonObjectRefused, Message: refusal.Message}
		d.refused = cmp.Or(d.refused, problem)
		if resource.neededByPods(current) {
			d.paused = cmp.Or(d.paused, problem)
		}
	}
	switch resource.Name = d.s.nameOf(resource); {
	case refused && refusal.Generation == d.s.Source.Generation && d.before(refusal.At.Add(RecheckDelay)):
	case slices.ContainsFunc(d.Ensure, func(asked Resource) bool { return asked.Key() == resource.Key() }):
	case resource.Standalone:
		d.Ensure = append([]Resource{resource}, d.Ensure...)
	default:
		d.Ensure = append(d.Ensure, resource)
	}
	return current != nil || !refused
}

// remove asks for the deletion of whichever of these resources the source has.
func (d *Desired) remove(resources ...Resource) {
	for _, resource := range resources {
		if object := d.s.Owned(resource); object != nil && object.GetDeletionTimestamp() == nil {
			d.Delete = append(d.Delete, object)
		}
	}
}

// deletePods is for pods that no plan covers.
func (d *Desired) deletePods(pods []*corev1.Pod) {
	for _, pod := range running(pods) {
		d.Delete, d.NeedsList = append(d.Delete, pod), true
	}
}

// before says whether t is still to come, and if so plans to wake for it.
func (d *Desired) before(t time.Time) bool {
	if !d.s.Now.Before(t) {
		return false
	}
	if d.WakeAt.IsZero() || t.Before(d.WakeAt) {
		d.WakeAt = t
	}
	return true
}

func (d *Desired) wakeIn(delay time.Duration) { d.before(d.s.Now.Add(delay)) }
