package controller

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// A real API server cannot be made to compact between two pages.
func TestACacheIsWholeThoughItsPagesExpire(t *testing.T) {
	const services = 2*pageSize + 1
	lister := &toolscache.ListWatch{
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.Continue != "" {
				return nil, apierrors.NewResourceExpired("the continue token is too old")
			}
			list, count := &corev1.ServiceList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}, services
			if options.Limit > 0 {
				count, list.Continue = int(options.Limit), strconv.FormatInt(options.Limit, 10)
			}
			for i := range count {
				list.Items = append(list.Items, corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("cat-", i)}})
			}
			return list, nil
		},
	}
	informer := informerFactory{paged: true}.new(lister, &corev1.Service{}, 0, nil)
	go informer.RunWithContext(t.Context())

	g := NewWithT(t)
	g.Eventually(informer.HasSynced, "1m").Should(BeTrue())
	g.Expect(informer.GetStore().ListKeys()).To(HaveLen(services))
}

func TestAListIsPagedThoughItIsAskedForWhole(t *testing.T) {
	var limits []int64
	lister := inPages(&toolscache.ListWatch{ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		limits = append(limits, options.Limit)
		page := &corev1.ServiceList{Items: make([]corev1.Service, 1)}
		if options.Continue == "" {
			page.Continue = "more"
		}
		return page, nil
	}}, pageSize)

	g := NewWithT(t)
	g.Expect(lister.ListWithContext(t.Context(), metav1.ListOptions{})).To(HaveField("Items", HaveLen(2)))
	g.Expect(limits).To(Equal([]int64{pageSize, pageSize}))
}
