package gather

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/objects"
	"github.com/catalogpod/catalogpod/internal/plan"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// AddressMismatch is the problem of a delegated source whose address does not lead to its Service, or nil.
func AddressMismatch(src *source.Source, service *corev1.Service) *plan.Problem {
	if !src.Delegated || service == nil || objects.Reaches(src.Address, service) {
		return nil
	}
	return &plan.Problem{
		Reason:  v1alpha1.ReasonAddressMismatch,
		Message: fmt.Sprintf("spec.address is %.256q, so OLM does not dial our pods: set it to %s", src.Address, objects.Address(service.Namespace, service.Name)),
	}
}

// LostImage is the problem of a source that we have run, and that now has only the address of its own Service.
// Most likely it was delegated, and has lost its annotation.
func LostImage() *plan.Problem {
	return &plan.Problem{
		Reason:  v1alpha1.ReasonInvalidSpec,
		Message: "spec.address is this source's own Service, but there is no image: set the " + v1alpha1.AnnotationImage + " annotation or spec.image",
	}
}
