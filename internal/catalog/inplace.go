package catalog

import (
	"slices"
	"strconv"
	"strings"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/names"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
)

// What OLM's Service holds of ours while it is served in place.
const (
	// annotationInPlace is markInPlace, or during a hand-back markLeaving.
	annotationInPlace        = v1alpha1.KeyPrefix + "in-place"
	markInPlace, markLeaving = "true", "false"
	// annotationRetiring lists the UIDs of OLM's pods that are to be deleted. OLM
	// makes a new pod for each at once, so deleting any others would be a loop.
	annotationRetiring = v1alpha1.KeyPrefix + "retiring-pods"
)

// InPlaceStep is how a source that is served in place stands. OLM keeps a pod of its own throughout.
type InPlaceStep string

// The steps, in their usual order.
const (
	// InPlaceAwaitOLM waits for OLM's Service. Until OLM has recorded that in the status, it would make another.
	InPlaceAwaitOLM InPlaceStep = "AwaitOLM"
	// InPlaceAwaitPod leaves the Service as it is until our pod is Ready.
	InPlaceAwaitPod InPlaceStep = "AwaitPod"
	// InPlaceMoveService points the Service at our pod, and records OLM's pods of that moment.
	InPlaceMoveService InPlaceStep = "MoveService"
	// InPlaceDrain gives those the drain delay.
	InPlaceDrain InPlaceStep = "Drain"
	// InPlaceDeletePods deletes them: OLM and the packageserver hold connections to them, and would read them for ever.
	InPlaceDeletePods InPlaceStep = "DeletePods"
	// InPlaceServe has nothing to do about OLM.
	InPlaceServe InPlaceStep = "Serve"
	// InPlaceStandby points the Service at OLM's pod, while none of ours is Ready.
	InPlaceStandby InPlaceStep = "Standby"
)

// serveInPlace runs our pods beside OLM's, and points OLM's Service at ours. OLM never looks at that selector.
func (d *Desired) serveInPlace() {
	if !d.s.olmHasService() && !d.hasServed() {
		d.InPlace = InPlaceAwaitOLM
		return
	}
	if !d.prepare() {
		return
	}
	d.InPlace = d.inPlaceStep()
	d.pointService()
	d.passOnSecrets()
	d.rollOut()
	if d.InPlace == InPlaceDeletePods && d.Plan.Serving {
		d.deletePods(d.s.retiring())
	}
}

func (s *Snapshot) olmHasService() bool {
	service, recorded := s.Service(), s.Stored.RegistryServiceStatus
	return service != nil && service.Name == names.OLMService(s.Source.Name) && recorded != nil &&
		recorded.ServiceName == service.Name && recorded.ServiceNamespace == service.Namespace &&
		recorded.Protocol == "grpc" && recorded.Port == strconv.Itoa(render.Port)
}

func (d *Desired) inPlaceStep() InPlaceStep {
	service, ready, moved := d.s.Service(), d.anyPod((*rollout.Pod).Serving), d.s.selectsOurs()
	switch {
	case service == nil:
		return InPlaceAwaitOLM
	case !ready && moved && slices.ContainsFunc(d.s.OLMPods, d.canStandBy):
		return InPlaceStandby
	case !ready:
		return InPlaceAwaitPod
	case !moved:
		return InPlaceMoveService
	case len(d.s.retiring()) == 0:
		return InPlaceServe
	case d.draining():
		return InPlaceDrain
	default:
		return InPlaceDeletePods
	}
}

// canStandBy is false of a pod with other content, which Subscriptions must not see.
func (d *Desired) canStandBy(pod *corev1.Pod) bool {
	return ServesForOLM(pod) && catalogDigest(pod) == d.Content.Digest
}

// pointService changes only the selector and our annotations. The Service is OLM's to make.
func (d *Desired) pointService() {
	state := serviceState{Annotations: map[string]string{annotationContent: d.Content.String()}, BesideOLM: true}
	switch d.InPlace {
	case InPlaceAwaitOLM:
		return
	case InPlaceAwaitPod:
	case InPlaceStandby:
		state.Selector = olmSelector(d.s.Source)
	default:
		state.Selector = render.Selector(d.s.Source)
		d.noteRetiring(state.Annotations)
	}
	if d.Record != "" {
		state.Annotations[v1alpha1.AnnotationLastServed] = d.Record
	}
	if d.Record != "" || d.s.selectsOurs() || d.InPlace == InPlaceMoveService {
		state.Annotations[annotationInPlace] = markInPlace
	}
	d.NeedsList = d.NeedsList || d.InPlace == InPlaceMoveService || d.InPlace == InPlaceStandby
	d.ensure(d.s.service(state))
}

// noteRetiring records which of OLM's pods are to go: at a move all that the Service selected,
// all again to make OLM dial, and after a change of content those that have yet to catch up.
func (d *Desired) noteRetiring(annotations map[string]string) {
	moves := d.InPlace == InPlaceMoveService
	if moves {
		annotations[annotationTakenOver] = d.s.Now.UTC().Format(time.RFC3339Nano)
	} else if d.NewContent == nil && !d.redial {
		return
	}
	var uids []string
	for _, pod := range slices.SortedFunc(slices.Values(running(d.s.OLMPods)), byName) {
		behind := catalogDigest(pod) != "" && catalogDigest(pod) != d.Content.Digest
		if pod.Labels[v1alpha1.LabelOLMSource] != "" && (moves || d.redial || behind || slices.Contains(d.s.retiring(), pod)) {
			uids = append(uids, string(pod.UID))
		}
	}
	annotations[annotationRetiring] = strings.Join(uids, ",")
}

// retiring returns OLM's pods that are still to be deleted.
func (s *Snapshot) retiring() []*corev1.Pod {
	uids := strings.Split(s.serviceAnnotation(annotationRetiring), ",")
	return slices.DeleteFunc(running(s.OLMPods), func(pod *corev1.Pod) bool { return !slices.Contains(uids, string(pod.UID)) })
}

// InPlaceMark is empty unless the source has been served in place, and has yet to be handed back.
func (s *Snapshot) InPlaceMark() string { return s.serviceAnnotation(annotationInPlace) }

// ServedInPlace says whether the Service has it that the source is served in place.
func (s *Snapshot) ServedInPlace() bool { return s.InPlaceMark() == markInPlace }

// hasCalls is true of a pod of OLM's that the Service selects, or did until a moment ago.
func (s *Snapshot) hasCalls(pod *corev1.Pod) bool { return ServesForOLM(pod) && !s.Idle(pod) }

// Idle says whether one of OLM's pods gets no calls, since the source is served in place.
func (s *Snapshot) Idle(pod *corev1.Pod) bool {
	hadCalls := slices.Contains(s.retiring(), pod) && !pod.CreationTimestamp.After(s.takenOverAt())
	return MadeByOLM(pod) && s.ServedInPlace() && s.selectsOurs() && !hadCalls
}

// Someone who changes the selector back after this many of our moves in this time is taken to mean it.
const maxMoves, movesWindow = 3, 5 * time.Minute

// Moves are the times at which we have pointed the Service at a pod of ours that was Ready all along.
type Moves struct {
	At       []time.Time
	last     time.Time
	wasReady bool
}

func (d *Desired) moves() Moves {
	if d.Role != RoleInPlace {
		return Moves{}
	}
	before := d.s.Moves
	after := Moves{At: d.s.recentMoves(), last: d.s.takenOverAt(), wasReady: slices.ContainsFunc(d.s.Pods, servesForUs)}
	if before.wasReady && after.last.After(before.last) {
		after.At = append(after.At, after.last)
	}
	return after
}

func (s *Snapshot) recentMoves() []time.Time {
	return slices.DeleteFunc(slices.Clone(s.Moves.At), func(at time.Time) bool { return s.Now.Sub(at) > movesWindow })
}

func (s *Snapshot) fightsOverService() bool {
	return len(s.recentMoves()) >= maxMoves && s.Service() != nil && !s.selectsOurs() &&
		s.Moves.wasReady && slices.ContainsFunc(s.Pods, servesForUs)
}

// olmPodRefused is true while OLM has no pod, and says that it could not make one.
func (s *Snapshot) olmPodRefused() bool {
	return len(running(s.OLMPods)) == 0 && s.Stored.Reason == olm.CatalogSourceRegistryServerError
}
