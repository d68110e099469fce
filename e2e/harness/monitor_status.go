package harness

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var sourceResource = operatorsv1alpha1.SchemeGroupVersion.WithResource("catalogsources")

// What the current spec has started. A process runs one spec at a time.
var (
	monitors    []*monitor
	controllers []*Controller
)

func listUntilSpecEnds[T comparable](list *[]T, item T) {
	*list = append(*list, item)
	DeferCleanup(func() { *list = slices.DeleteFunc(*list, func(other T) bool { return other == item }) })
}

// allowLag tells the monitors that a controller's view may be this far behind from now on.
func allowLag(lag time.Duration) {
	for _, m := range monitors {
		m.ledger.allowLag(lag)
	}
}

// ExpectServingToSettle waits until Serving is right for each source whose controller still runs. The ledger judges
// what is written, and this finds what never is. Call it in an AfterEach, which comes before any cleanup.
func ExpectServingToSettle() {
	GinkgoHelper()
	if CurrentSpecReport().Failed() {
		return
	}
	onNodes := slices.Contains(CurrentSpecReport().Labels(), "nodes") // where the chart's controller serves every namespace
	for _, m := range monitors {
		if onNodes || slices.ContainsFunc(controllers, func(c *Controller) bool { return c.runsFor(m.namespace) }) {
			Eventually(wronglyServing).WithArguments(m.namespace).Should(BeEmpty(), "Serving should match the pods and the Service")
		}
	}
}

func (c *Controller) runsFor(namespace string) bool {
	confined, listed := false, false
	for _, flag := range c.flags {
		if names, ok := strings.CutPrefix(flag, "--namespaces="); ok {
			confined, listed = true, listed || slices.Contains(strings.Split(names, ","), namespace)
		}
	}
	return c.process.Running() && (listed || !confined)
}

// wronglyServing lists the sources whose Serving is untrue now.
func wronglyServing(namespace string) (wrong []string) {
	GinkgoHelper()
	stored, err := Kube.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || must(stored, err).DeletionTimestamp != nil {
		return nil // the controller writes nothing there
	}
	all := metav1.ListOptions{}
	pods, services := map[types.UID][]*corev1.Pod{}, map[types.UID][]*corev1.Service{}
	for _, pod := range must(Kube.CoreV1().Pods(namespace).List(ctx, all)).Items {
		pods[ownerOf(&pod).UID] = append(pods[ownerOf(&pod).UID], &pod)
	}
	for _, service := range must(Kube.CoreV1().Services(namespace).List(ctx, all)).Items {
		services[ownerOf(&service).UID] = append(services[ownerOf(&service).UID], &service)
	}
	sources := dynamic.NewForConfigOrDie(Config).Resource(sourceResource).Namespace(namespace)
	for _, source := range must(sources.List(ctx, all)).Items {
		serving := meta.FindStatusCondition(ourStatus(&source).Conditions, v1alpha1.ConditionServing)
		if contradicts(serving, reachable(pods[source.GetUID()], services[source.GetUID()])) {
			wrong = append(wrong, source.GetName()+" says Serving="+string(serving.Status))
		}
	}
	return wrong
}
