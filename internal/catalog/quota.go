package catalog

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var quotaAmounts = regexp.MustCompile(`requested: (\S+), used: (\S+), limited: (\S+)`)

// fitsQuotaWithout says whether the pod that a ResourceQuota has refused would fit, were these pods gone.
func fitsQuotaWithout(refusal string, pods []corev1.Pod) bool {
	amounts := quotaAmounts.FindStringSubmatch(refusal)
	if amounts == nil {
		return true
	}
	used, limited := parseAmounts(amounts[2]), parseAmounts(amounts[3])
	for name, total := range parseAmounts(amounts[1]) {
		total.Add(used[name])
		for i := range pods {
			total.Sub(quotaUse(&pods[i], name))
		}
		if total.Cmp(limited[name]) > 0 {
			return false
		}
	}
	return true
}

func parseAmounts(list string) map[string]resource.Quantity {
	amounts := map[string]resource.Quantity{}
	for amount := range strings.SplitSeq(list, ",") {
		name, value, _ := strings.Cut(amount, "=")
		amounts[name], _ = v1alpha1.Quantity(value).Parse()
	}
	return amounts
}

func quotaUse(pod *corev1.Pod, name string) resource.Quantity {
	if limit, isLimit := strings.CutPrefix(name, "limits."); isLimit {
		return resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})[corev1.ResourceName(limit)]
	}
	return requestsOf(pod)[corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(name, "requests."), "count/"))]
}
