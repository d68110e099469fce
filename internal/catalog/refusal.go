package catalog

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// IsRefusal says whether the API server turned a write down, as opposed to failing to handle it.
func IsRefusal(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	default: // webhooks choose their own codes, and a missing scoped quota has none
		// Phrases with spaces, which no object's name can imitate.
		phrases := []string{"admission webhook ", "failed calling webhook ", "insufficient quota"}
		return slices.ContainsFunc(phrases, func(phrase string) bool {
			return strings.Contains(status.Status().Message, phrase)
		})
	}
}

// PodRefusal explains why a pod with this priority class was turned down.
func PodRefusal(err error, class string) rollout.Problem {
	words := quote(err.Error())
	advise := func(reason v1alpha1.Reason, advice string) rollout.Problem {
		return rollout.Problem{Reason: reason, Message: words + ". " + advice}
	}
	switch message := err.Error(); {
	case strings.Contains(message, "no PriorityClass with name"):
		return rollout.Problem{Reason: v1alpha1.ReasonPriorityClassNotFound, Message: words}
	case strings.Contains(message, "exceeded quota"):
		return rollout.Problem{Reason: v1alpha1.ReasonNoRoom, Message: words, Crowded: fitsAlone(message)}
	case strings.Contains(message, "insufficient quota to match these scopes"):
		return advise(v1alpha1.ReasonPodRefused, fmt.Sprintf("Create a ResourceQuota in this namespace with hard: {pods: 10} and "+
			"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [%s]}]}", class))
	case strings.Contains(message, "failed quota"):
		return advise(v1alpha1.ReasonPodRefused, "Set resources in the "+v1alpha1.AnnotationConfig+" annotation")
	case strings.Contains(message, "violates PodSecurity"):
		return advise(v1alpha1.ReasonPodRefused, "Set securityContextConfig: restricted in spec.grpcPodConfig")
	default:
		return rollout.Problem{Reason: v1alpha1.ReasonPodRefused, Message: words}
	}
}

var quotaAmounts = regexp.MustCompile(`requested: (\S+), used: \S+, limited: (\S+)`)

// fitsAlone is false if a pod asks for more than the whole quota, so that no other's going would make room for it.
func fitsAlone(refusal string) bool {
	amounts := quotaAmounts.FindStringSubmatch(refusal)
	if amounts == nil {
		return true
	}
	limits := strings.Split(amounts[2], ",") // in the order of the requests
	for i, request := range strings.Split(amounts[1], ",") {
		parse := func(amount string) resource.Quantity {
			_, value, _ := strings.Cut(amount, "=")
			quantity, _ := v1alpha1.Quantity(value).Parse()
			return quantity
		}
		if requested := parse(request); i < len(limits) && requested.Cmp(parse(limits[i])) > 0 {
			return false
		}
	}
	return true
}
