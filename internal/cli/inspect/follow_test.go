package inspect

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// failing answers each Get with the next of its errors.
type failing struct {
	client.Client
	errs []error
}

func (f *failing) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	err := f.errs[0]
	f.errs = f.errs[1:]
	return err
}

func TestFollowRetriesOnlyTransientErrors(t *testing.T) {
	for _, final := range []error{apierrors.NewBadRequest("no"), &meta.NoKindMatchError{}, &meta.NoResourceMatchError{}} {
		api := &failing{errs: []error{apierrors.NewServiceUnavailable("away"), final, apierrors.NewUnauthorized("one try too many")}}
		var got []error
		connected := &Cluster{Client: api, warn: func(string) {}}
		for _, err := range connected.Follow(t.Context(), client.ObjectKey{}, time.Now().Add(time.Minute)) {
			got = append(got, err)
		}
		NewWithT(t).Expect(got).To(Equal([]error{final}))
	}
}
