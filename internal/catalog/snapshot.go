// Package catalog decides. From a Snapshot of one source, Desire says what should exist, and Status how the source
// stands. It has no client and no clock, so the controller and the command line reach the same answers.
package catalog

import (
	"slices"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Snapshot is everything known about one source. Its objects may be a cache's, so replace them and never change them.
type Snapshot struct {
	Now    time.Time
	Config *Config

	Source *source.Source
	// Invalid is what could not be decoded of the source, and Stored its status.
	Invalid field.ErrorList
	Stored  *olm.CatalogSourceStatus
	Facts

	// Objects are those under the names of Resources, whoever owns them.
	Objects []Object
	// Pods are those that we made, and OLMPods those that OLM did.
	Pods, OLMPods []*corev1.Pod
	// Strays are the pods that belong to no source, and have the Service's label or that of one of FormerOwners.
	Strays []*corev1.Pod
	// Nodes holds those that our pods run on or keep off, and all that are lost or draining.
	Nodes map[string]*corev1.Node
	// Subscriptions are known only if SeesSubscriptions is true.
	Subscriptions     []Subscription
	SeesSubscriptions bool
	// Incomplete is true if loading failed part of the way.
	Incomplete bool

	// DeletedByUs are the pods that this reconcile has deleted.
	DeletedByUs []types.UID

	// HasSlot is true while the source has a rollout slot.
	HasSlot bool
	// AssumedHash, if set, stands for the wanted hash, for a reader who may not see all that it depends on.
	AssumedHash string
	// AssumedOptIn stands for what the policies say of inPlace, for a reader who has not seen them.
	AssumedOptIn bool
	Memory
}

// Memory is what one reconcile of a source leaves for the next. Every promise holds when a restart loses it.
type Memory struct {
	Driver rollout.Driver
	// Refused holds the API server's last refusal of each resource that is still to be written, by its Key.
	Refused map[string]ResourceRefusal
	// LastKnownGood and Content are the Service's records, in case the Service is deleted.
	LastKnownGood, Content string
	// Checked is the answer to the last check of a candidate, or nil.
	Checked *CheckAnswer
	Poll    Poll
	// TierMissingSince is when the source began to wait for its tier's PriorityClass, or zero.
	TierMissingSince time.Time
	// DryRun is the last of the wanted pod, or nil.
	DryRun *DryRun
	// pdbAwaitedSince is when a pod began to wait for the PodDisruptionBudget, and slotSince when the source got its slot.
	pdbAwaitedSince, slotSince time.Time
	// young pods may yet end early, and earlyEnds are the last that did.
	young     []youngPod
	earlyEnds []EarlyEnd
	// EditedAt is when the source was first seen at its generation, or zero.
	EditedAt time.Time
	editedTo int64
	Moves    Moves
}

// NewSnapshot returns a snapshot that holds the source alone, for a loader to fill.
func NewSnapshot(object *source.Object, config *Config, now time.Time) *Snapshot {
	s := &Snapshot{Now: now, Config: config}
	s.Source, s.Invalid = source.Decode(object)
	// Beside OLM a template is OLM's, which writes the result to spec.image.
	if _, templated := object.Annotations[v1alpha1.AnnotationImageTemplate]; templated && config.Mode == ModeDelegated {
		plain := object.DeepCopy()
		delete(plain.Annotations, v1alpha1.AnnotationImageTemplate)
		if src, invalid := source.Decode(plain); src.Kind == source.KindImage {
			s.Source, s.Invalid = src, invalid
		}
	}
	s.Stored, _ = StoredStatus(object)
	s.GlobalNamespace = config.GlobalNamespace
	return s
}

// Serving is the one meaning of that condition: a call to the source's Service reaches a Ready pod of the source.
func (s *Snapshot) Serving() bool { return len(s.servingPods()) > 0 }

func (s *Snapshot) servingPods() []*corev1.Pod {
	service := s.Service()
	if service == nil || service.DeletionTimestamp != nil || len(service.Spec.Selector) == 0 || !forwardsPort(service) {
		return nil
	}
	selector := labels.SelectorFromValidatedSet(service.Spec.Selector)
	return slices.DeleteFunc(slices.Concat(s.Pods, s.OLMPods), func(pod *corev1.Pod) bool {
		return !IsReady(pod) || terminating(pod) || !selector.Matches(labels.Set(pod.Labels))
	})
}

// Put records an object as it is now. Writes go through it, so that the status is computed from their outcome.
func (s *Snapshot) Put(object Object) {
	pod, isPod := object.(*corev1.Pod)
	switch {
	case !isPod:
		s.Objects = replace(s.Objects, object)
	case slices.ContainsFunc(s.Strays, func(stray *corev1.Pod) bool { return stray.UID == pod.UID }):
		s.Strays = replace(s.Strays, pod)
	case isOrphan(s.Source, pod) && slices.Contains(s.FormerOwners(), pod.Labels[v1alpha1.LabelOwner]):
		s.Strays = append(s.Strays, pod)
	case !IsOwned(s.Source, pod):
	case MadeByUs(pod):
		s.Pods = replace(s.Pods, pod)
	case MadeByOLM(pod):
		s.OLMPods = replace(s.OLMPods, pod)
	}
}

func replace[T Object](objects []T, object T) []T {
	if at := slices.IndexFunc(objects, func(old T) bool { return old.GetUID() == object.GetUID() }); at >= 0 {
		objects[at] = object
		return objects
	}
	return append(objects, object)
}

// Pod returns one of our pods by its name, or nil.
func (s *Snapshot) Pod(name string) *corev1.Pod {
	if at := slices.IndexFunc(s.Pods, func(pod *corev1.Pod) bool { return pod.Name == name }); at >= 0 {
		return s.Pods[at]
	}
	return nil
}

func (s *Snapshot) nodeState(name string) NodeState {
	if node := s.Nodes[name]; node != nil {
		return NodeStateOf(node)
	}
	return NodeUnknown
}
