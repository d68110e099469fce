package controller

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// On a real API server, the time between the mark and a source's first pass is too short to aim at.
func TestTheHorizonIsLostWithAPodThatLeavesTheCacheUndeleted(t *testing.T) {
	ours := map[string]string{v1alpha1.LabelOwner: "cat"}
	for name, c := range map[string]struct {
		last    metav1.ObjectMeta
		reached bool
	}{
		"ours, deleted":    {metav1.ObjectMeta{Labels: ours, DeletionTimestamp: new(metav1.Now())}, true},
		"ours, unlabelled": {metav1.ObjectMeta{Labels: ours}, false},
		"OLM's":            {metav1.ObjectMeta{}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, horizon, changes := NewWithT(t), &podHorizon{}, watch.NewFake()
				pod := corev1.Pod{ObjectMeta: c.last}
				pod.Name, pod.ResourceVersion = "cat-1", "8"
				informer := informerFactory{paged: true, horizon: horizon}.new(&toolscache.ListWatch{
					WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return changes, nil },
					ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
						return &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "6"}, Items: []corev1.Pod{*pod.DeepCopy()}}, nil
					},
				}, &corev1.Pod{}, 0, nil)
				go informer.RunWithContext(t.Context())
				horizon.version.Store(new("7"))
				synctest.Wait()
				g.Expect(horizon.reached()).To(BeFalse())

				changes.Delete(&pod)
				synctest.Wait()
				g.Expect(horizon.reached()).To(Equal(c.reached))
			})
		})
	}
}
