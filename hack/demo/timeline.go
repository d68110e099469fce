package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// timeline prints each change to the source's pods and conditions.
type timeline struct {
	podWatch, sourceWatch watch.Interface
	began                 time.Time
	printed               map[string]string // the last line about each subject

	source     *operatorsv1alpha1.CatalogSource
	pods       map[string]*corev1.Pod
	gaps       int
	podChanges int
}

func watchTimeline(ctx context.Context, config *rest.Config) (*timeline, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), operatorsv1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	ctrllog.SetLogger(logr.Discard()) // or it prints a stack trace, once the first run has compiled for 30 s
	cluster, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, err
	}
	t := &timeline{began: time.Now(), printed: map[string]string{}, pods: map[string]*corev1.Pod{}}
	t.podWatch, err = cluster.Watch(ctx, &corev1.PodList{}, client.MatchingLabels{v1alpha1.LabelOLMSource: sourceName})
	if err != nil {
		return nil, err
	}
	if t.sourceWatch, err = cluster.Watch(ctx, &operatorsv1alpha1.CatalogSourceList{},
		client.MatchingFields{"metadata.name": sourceName}); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *timeline) stop() {
	t.podWatch.Stop()
	t.sourceWatch.Stop()
}

// followUntil prints changes until the source has the condition at this generation.
func (t *timeline) followUntil(ctx context.Context, generation int64, condition string) error {
	for !t.reached(generation, condition) {
		var event watch.Event
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event = <-t.podWatch.ResultChan():
		case event = <-t.sourceWatch.ResultChan():
		}
		switch object := event.Object.(type) {
		case *corev1.Pod:
			t.notePod(object, event.Type == watch.Deleted)
		case *operatorsv1alpha1.CatalogSource:
			t.noteSource(object)
		default:
			return errors.Join(errors.New("a watch ended"), context.Cause(ctx))
		}
	}
	return nil
}

func (t *timeline) reached(generation int64, condition string) bool {
	if t.source == nil {
		return false
	}
	c := meta.FindStatusCondition(t.source.Status.Conditions, condition)
	oldPodsGone := len(t.pods) == 1 || condition != v1alpha1.ConditionReady
	return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == generation && oldPodsGone
}

func (t *timeline) noteSource(source *operatorsv1alpha1.CatalogSource) {
	t.source = source
	for _, c := range source.Status.Conditions {
		// Ready's reason and message cover Stalled's.
		if c.Type != v1alpha1.ConditionStalled && t.changed(c.Type, c.Reason) {
			t.print("source", fmt.Sprintf("%s=%s (%s): %s", c.Type, c.Status, c.Reason, c.Message))
		}
	}
}

func (t *timeline) notePod(pod *corev1.Pod, gone bool) {
	t.podChanges++
	wasServing := t.serving()
	state := describe(pod)
	t.pods[pod.Name] = pod
	if gone {
		state = "is gone"
		delete(t.pods, pod.Name)
	}
	if t.changed(pod.Name, state) {
		t.print("pod", pod.Name+" "+state)
	}
	if wasServing && !t.serving() {
		t.gaps++
	}
}

func (t *timeline) serving() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(t.pods)), serves)
}

func (t *timeline) changed(subject, state string) bool {
	changed := t.printed[subject] != state
	t.printed[subject] = state
	return changed
}

func (t *timeline) print(kind, text string) {
	fmt.Printf("   %5.1fs  %-6s  %s\n", time.Since(t.began).Seconds(), kind, text)
}

func describe(pod *corev1.Pod) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "is terminating"
	case serves(pod):
		return "is Ready on " + pod.Spec.NodeName
	case pod.Spec.NodeName != "":
		return "is starting on " + pod.Spec.NodeName
	case pod.Spec.PriorityClassName != "":
		return "is created, with priority class " + pod.Spec.PriorityClassName
	default:
		return "is created"
	}
}

func serves(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
