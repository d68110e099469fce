package inspect

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/served"
	"github.com/catalogpod/catalogpod/internal/status"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/resolve"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// Source is a source with all that the controller would gather about it.
type Source struct {
	*source.Source
	Conditions []metav1.Condition
	Manager    Manager
	Facts      *gather.Facts

	// Settings, and the Pod and Hash that they give, are set for a source that has pods, unless Problem says why not.
	Settings *resolve.Settings
	Pod      *corev1.Pod
	Hash     string
	Problem  *plan.Problem

	Pods, OLMPods []*corev1.Pod
	// LastServed is nil until some settings have had a Ready pod.
	LastServed *served.Record

	exact, policiesUnknown bool
	// doubted is a problem that may come only from not knowing which policies apply.
	doubted      *plan.Problem
	fallbackHash string
	seen         []plan.Pod
}

// Read fetches a source and inspects it.
func (v *View) Read(ctx context.Context, key client.ObjectKey) (*Source, error) {
	object := &source.Object{}
	if err := v.Get(ctx, key, object); err != nil {
		return nil, err
	}
	return v.Inspect(ctx, object, nil)
}

// Resolve is the part of Inspect that needs none of the source's own objects.
// suppose, unless nil, may replace facts.
func (v *View) Resolve(ctx context.Context, object *source.Object, suppose func(*source.Source, *gather.Facts)) (*Source, error) {
	src, invalid := source.Decode(object)
	facts, err := v.Facts(ctx, src)
	if err != nil {
		return nil, err
	}
	if suppose != nil {
		suppose(src, facts)
		facts.ForgetUnreadable()
	}
	stored, _ := status.Of(object)
	s := &Source{Source: src, Conditions: stored.Conditions, Manager: v.manager(src, stored.Conditions), Facts: facts, exact: v.exact(src, facts)}
	if src.Kind == source.KindAddress {
		return s, nil
	}
	s.Settings, s.Problem = facts.Resolve(src, invalid)
	s.policiesUnknown = v.unread[aNamespace+src.Namespace] || !s.exact && len(facts.Policies) == 0
	if s.Problem != nil && (v.unread[aNamespace+src.Namespace] || v.unread[thePolicies] && len(facts.Policies) == 0) {
		// We cannot tell which policies apply, so only a problem that the source has without any is sure.
		asked, alone := *src, *facts
		alone.Policies, s.doubted = nil, s.Problem
		if slices.Contains([]v1alpha1.Tier{v1alpha1.TierLow, v1alpha1.TierMedium, v1alpha1.TierHigh}, src.Config.PriorityTier) {
			asked.Config.PriorityTier = ""
		}
		s.Settings, s.Problem = alone.Resolve(&asked, invalid)
	}
	return s, nil
}

// Inspect resolves a source, which need not be stored, renders its pod and finds the pods that it has.
func (v *View) Inspect(ctx context.Context, object *source.Object, suppose func(*source.Source, *gather.Facts)) (*Source, error) {
	s, err := v.Resolve(ctx, object, suppose)
	if err != nil {
		return nil, err
	}
	if s.Settings != nil {
		if s.Pod, err = v.render(ctx, s.Source, s.Settings); err != nil {
			return nil, err
		}
		s.Hash = s.Pod.Labels[v1alpha1.LabelHash]
	}
	if s.Pods, _, err = gather.Pods(ctx, v, s.Source, client.MatchingLabels{v1alpha1.LabelOwner: string(s.UID)}); err != nil {
		return nil, err
	}
	if s.OLMPods, err = gather.OLMPods(ctx, v, s.Source); err != nil {
		return nil, err
	}
	if err := v.readService(ctx, s); err != nil {
		return nil, err
	}
	around := observe.Surroundings{Node: func(name string) observe.NodeState { return v.nodeState(ctx, name) }, Now: time.Now()}
	if s.Settings != nil {
		around.ProtectFromDrain = s.Settings.DrainProtected()
	}
	for _, pod := range s.Pods {
		s.seen = append(s.seen, observe.Pod(pod, around))
	}
	return s, nil
}

// readService needs the source's Pods.
func (v *View) readService(ctx context.Context, s *Source) error {
	service, err := gather.Owned(ctx, v, s.Source, objects.Service(s.Source, objects.ServiceState{}))
	if service == nil {
		return err
	}
	s.LastServed = served.Parse(service.Annotations[v1alpha1.AnnotationLastServed])
	if s.Kind == source.KindAddress && objects.Reaches(s.Address, service) && (len(s.Pods) > 0 || s.LastServed != nil) {
		s.Problem = gather.LostImage()
	}
	if settings := s.Facts.ResolveRecord(s.Source, s.LastServed); settings != nil {
		pod, err := v.render(ctx, s.Source, settings)
		if err != nil {
			return err
		}
		s.fallbackHash = pod.Labels[v1alpha1.LabelHash]
	}
	return nil
}

func (v *View) render(ctx context.Context, src *source.Source, settings *resolve.Settings) (*corev1.Pod, error) {
	account, err := nameOf(ctx, v, src, objects.AccountFor(src, &settings.Pod.Content))
	return render.Pod(src, &settings.Pod, account, v.Config.Render), err
}

func (v *View) nodeState(ctx context.Context, name string) observe.NodeState {
	var node corev1.Node
	switch err := v.Get(ctx, client.ObjectKey{Name: name}, &node); {
	case apierrors.IsNotFound(err):
		return observe.NodeUnknown
	case err != nil:
		if apierrors.IsForbidden(err) {
			v.warn("you may not read nodes, so they are taken to be healthy")
		}
		return observe.NodeHealthy
	default:
		return observe.Node(&node)
	}
}

func (s *Source) input() plan.Input {
	return plan.Input{
		Hash: s.Hash, Fallback: s.fallbackHash, Replicas: s.Settings.Replicas, Recreate: s.Settings.Strategy == v1alpha1.StrategyRecreate,
		Deadline: s.Settings.ProgressDeadline, PollInterval: s.PollInterval, Pods: slices.Clone(s.seen), Now: time.Now(),
	}
}
