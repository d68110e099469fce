package catalog

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/catalogpod/catalogpod/internal/rollout"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/render"
	"github.com/catalogpod/catalogpod/pkg/source"
)

// leaveToAddress is for a source that someone else serves. It removes what the source had when we did.
func (d *Desired) leaveToAddress() {
	src := d.s.Source
	if service := d.s.Service(); service != nil && Reaches(src.Address, service) {
		if d.hasServed() { // or else what OLM left behind is what serves
			d.Unresolved = lostImage
			d.pause(lostImage)
		}
		return
	}

	d.Record = ""
	d.removeRevisions(nil)
	d.remove(d.s.service(serviceState{}), PodDisruptionBudget(src, nil))
	pods := slices.Concat(d.s.Pods, d.s.OLMPods, d.s.orphanedPods())
	d.NeedsList = len(d.s.FormerOwners()) > 0 // the cache does not know all their pods
	d.deletePods(pods)
	// The NetworkPolicy keeps the pods in until they stop.
	if !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !terminating(pod) || d.before(pod.DeletionTimestamp.Time) }) {
		d.remove(configMapAccess(src)...)
		d.remove(ServiceAccount(src, source.KindImage), unpackPolicy(src), NetworkPolicy(src))
	}
}

// lostImage is the problem of a source that we have run, and that now has only the address of its own Service.
// Most likely it was adopted, and has lost its annotation.
var lostImage = &rollout.Problem{
	Reason: v1alpha1.ReasonInvalidSpec,
	Message: "spec.address is this source's own Service, but there is no image: set the " +
		v1alpha1.AnnotationImage + " annotation or spec.image",
}

// AddressMismatch is the problem of an adopted source whose address does not lead to its Service, or nil.
func AddressMismatch(src *source.Source, service *corev1.Service) *rollout.Problem {
	if !src.Delegated || service == nil || Reaches(src.Address, service) {
		return nil
	}
	return &rollout.Problem{
		Reason: v1alpha1.ReasonAddressMismatch,
		Message: fmt.Sprintf("spec.address is %.128q, so OLM does not dial our pods: set it to %s",
			src.Address, Address(service.Namespace, service.Name)),
	}
}

// Address is the spec.address of an adopted source with this Service.
func Address(namespace, service string) string {
	return net.JoinHostPort(service+"."+namespace+".svc", strconv.Itoa(render.Port))
}

// Reaches says whether an address leads to the Service from any namespace. OLM cannot dial one with a scheme, such as dns:///.
func Reaches(address string, service *corev1.Service) bool {
	host, port, err := net.SplitHostPort(strings.ToLower(address))
	if err != nil || port != strconv.Itoa(render.Port) {
		return false
	}
	short := service.Name + "." + service.Namespace
	return host == short || strings.HasPrefix(host+".", short+".svc.") || slices.Contains(service.Spec.ClusterIPs, host)
}
