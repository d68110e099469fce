package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/catalogpod/catalogpod/internal/gather"
	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/observe"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// podSet is a source's pods during one pass. It is the rollout.Cluster of the source's driver.
type podSet struct {
	*pass
	// wanted is nil without valid settings, and fallback if none have served.
	wanted, fallback *template
	// seen is the planner's view of pass.pods.
	seen []plan.Pod
	// onTurn is true if the rollout has a fleet turn, and queued if it waits for one.
	onTurn, queued bool
}

// step takes the next step toward the wanted pods. When held, it only keeps up what serves.
func (s *podSet) step(ctx context.Context, held bool) (plan.Plan, error) {
	in := s.input(held)
	if !held {
		s.retryIfAdmissionChanged()
		in.CheckDue = s.checkDue(ctx, in)
	}
	if s.caughtUp {
		s.memory.driver.Inherit(in.Pods)
	}
	next, err := s.memory.driver.Step(ctx, s, in)
	if refused, ok := errors.AsType[*rollout.RefusedError](err); ok {
		s.polled()
		s.checkFailed(ctx, nil, "no check pod could be created: "+refused.Message)
		err = nil
	}
	s.wakeBy(next.WakeAt)
	return next, err
}

func (s *podSet) input(held bool) plan.Input {
	// With no settings at all, whatever serves is kept.
	in := plan.Input{Replicas: v1alpha1.MaxReplicas, Deadline: 24 * time.Hour, Pods: slices.Clone(s.seen), Now: s.now}
	if t := s.operative(held); t != nil {
		in.Replicas, in.Deadline, in.Recreate = t.Replicas, t.ProgressDeadline, t.recreates()
	}
	if s.fallback != nil && (!held || !s.fallback.recreates()) {
		in.Fallback = s.fallback.hash
	}
	if !held {
		in.Hash, in.PollInterval = s.wanted.hash, s.src.PollInterval
	}
	return in
}

// operative returns the settings that are in force, or nil.
func (s *podSet) operative(held bool) *template {
	if held {
		return s.fallback
	}
	return s.wanted
}

// retryIfAdmissionChanged lets a refused pod be tried again as soon as its class or its namespace changes.
func (s *podSet) retryIfAdmissionChanged() {
	admission := s.facts.Namespace.ResourceVersion
	if class := s.facts.Classes.Find(s.wanted.Pod.PriorityClassName); class != nil {
		admission += string(class.UID)
	}
	if admission != s.memory.admission {
		s.memory.admission = admission
		s.memory.driver.ForgetRefusals()
	}
}

func (s *podSet) serving() bool {
	return slices.ContainsFunc(s.seen, func(pod plan.Pod) bool { return pod.Serving() })
}

// observe makes these pods the current view, and mends their labels.
func (s *podSet) observe(ctx context.Context, pods []*corev1.Pod) error {
	around := observe.Surroundings{Node: func(name string) observe.NodeState { return s.nodeState(ctx, name) }, Now: s.now}
	if t := cmp.Or(s.wanted, s.fallback); t != nil {
		around.ProtectFromDrain = t.DrainProtected()
	}
	s.pods, s.seen = pods, make([]plan.Pod, len(pods))
	for i, pod := range pods {
		var err error
		if pod.DeletionTimestamp == nil {
			if pods[i], err = s.label(ctx, pod, pod.Labels[v1alpha1.LabelCheck] != ""); err != nil {
				return err
			}
		}
		s.seen[i] = observe.Pod(pods[i], around)
		if t, problem := s.templateOf(s.seen[i].Hash), s.seen[i].Problem; t != nil && problem != nil && problem.Reason == v1alpha1.ReasonImagePullBackOff {
			lacking := around
			if lacking.AccountSecrets, err = s.accountSecrets(ctx, t); err != nil {
				return err
			}
			s.seen[i] = observe.Pod(pods[i], lacking)
			s.wakeBy(s.now.Add(maxRetryDelay)) // someone else's account is not watched
		}
	}
	return nil
}

func (s *podSet) label(ctx context.Context, pod *corev1.Pod, check bool) (*corev1.Pod, error) {
	mended := &corev1.Pod{}
	mended.Labels = maps.Clone(pod.Labels)
	objects.Label(s.src, mended, check)
	if t := s.templateOf(pod.Labels[v1alpha1.LabelHash]); t != nil && t.Pod.ConfigMap != "" {
		mended.Labels[objects.LabelReadsConfigMap] = "true"
	}
	if maps.Equal(mended.Labels, pod.Labels) {
		return pod, nil // edit would copy and compare the whole pod, in every pass
	}
	return edit(ctx, s.pass, pod, func(pod *corev1.Pod) { pod.Labels = mended.Labels })
}

func (s *podSet) templateOf(hash string) *template {
	for _, t := range []*template{s.wanted, s.fallback} {
		if t != nil && t.hash == hash {
			return t
		}
	}
	return nil
}

func (s *podSet) podOf(uid types.UID) *corev1.Pod {
	return s.pods[slices.IndexFunc(s.pods, func(pod *corev1.Pod) bool { return pod.UID == uid })]
}

// List implements rollout.Cluster.
func (s *podSet) List(ctx context.Context) ([]plan.Pod, error) {
	pods, _, err := gather.Pods(ctx, s.api, s.src, client.MatchingLabels{v1alpha1.LabelOwner: string(s.src.UID)})
	if err == nil {
		err = s.observe(ctx, pods)
	}
	return slices.Clone(s.seen), err
}

// Create implements rollout.Cluster.
func (s *podSet) Create(ctx context.Context, creation plan.Creation) (types.UID, error) {
	t := s.templateOf(creation.Hash)
	creation.Inputs, creation.Turn = t.record.Inputs, s.onTurn && t == s.wanted
	var err error
	if creation.Avoids, err = s.nodesToAvoid(ctx, t); err != nil {
		return "", err
	}
	if creation.Secrets, err = s.accountSecrets(ctx, t); err != nil {
		return "", err
	}

	pod := objects.Pod(s.src, t.pod, t.Settings, creation)
	switch err = s.create(ctx, pod); {
	case apierrors.IsAlreadyExists(err):
		return "", rollout.ErrNameTaken
	case observe.Refused(err):
		return "", &rollout.RefusedError{Problem: observe.Refusal(err, t.Pod.PriorityClassName)}
	case err != nil:
		return "", err
	}
	if creation.Check {
		s.polled()
	}
	ctrl.LoggerFrom(ctx).Info("Started a pod", "pod", pod.Name, "hash", creation.Hash, "check", creation.Check)
	return pod.UID, nil
}

// Delete implements rollout.Cluster.
func (s *podSet) Delete(ctx context.Context, deletion plan.Deletion) error {
	pod := s.podOf(deletion.UID)
	// A pod that goes for not being Ready must not go if it has just become so.
	if err := s.delete(ctx, pod, !deletion.Ready); err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Deleted a pod", "pod", pod.Name, "because", "it "+string(deletion.Why))
	if deletion.Check {
		s.checkEnded(ctx, pod, deletion)
	}
	return nil
}

// Promote implements rollout.Cluster.
func (s *podSet) Promote(ctx context.Context, check plan.Pod) error {
	pod, err := s.label(ctx, s.podOf(check.UID), false)
	if err == nil {
		s.checkPromoted(ctx, pod)
	}
	return err
}

// accountSecrets lists the pull secrets of the pod's account and, if that is a
// substitute, of the account whose name it could not have.
func (p *pass) accountSecrets(ctx context.Context, t *template) ([]string, error) {
	secrets := t.account.ImagePullSecrets
	if first := objects.AccountFor(p.src, &t.Pod.Content).Names[0]; first != t.account.Name {
		var other corev1.ServiceAccount
		if err := p.api.Get(ctx, client.ObjectKey{Namespace: p.src.Namespace, Name: first}, &other); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		secrets = slices.Concat(secrets, other.ImagePullSecrets)
	}
	var names []string
	for _, secret := range secrets {
		if secret.Name != "" {
			names = append(names, secret.Name)
		}
	}
	return names, nil
}
