// Package harness drives catalogpod from outside, for Ginkgo specs: the real
// binary, against whichever cluster KUBECONFIG names. Its helpers fail the spec
// instead of returning errors, and undo what they did when the spec ends.
package harness

import (
	"cmp"
	"context"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Simulated labels the specs that need the sandbox's simulated kubelets.
var Simulated = Label("simulated")

// The cluster's clients, which Connect sets.
var (
	Config *rest.Config
	Kube   kubernetes.Interface
	OLM    versioned.Interface
)

// ctx is never cancelled: Ginkgo abandons a helper that outlasts the suite.
var ctx = context.Background()

// Connect prepares the clients and Gomega's timeouts. Call it in BeforeSuite.
func Connect() {
	GinkgoHelper()
	// Never ~/.kube/config by default: the suite changes nodes and priority classes.
	Expect(os.Getenv("KUBECONFIG")).NotTo(BeEmpty(), "set KUBECONFIG to a disposable cluster, or run `make e2e`")

	var err error
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	Config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	Expect(err).NotTo(HaveOccurred())
	Config.QPS = -1
	Kube = kubernetes.NewForConfigOrDie(Config)
	OLM = versioned.NewForConfigOrDie(Config)

	ctrllog.SetLogger(GinkgoLogr)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
}

// Image returns a catalog image that serves. E2E_REGISTRY names the registry
// that has it, on a cluster with real nodes.
func Image(tag string) string { return registry() + "/catalog:" + tag }

// MissingImage returns an image that cannot be pulled.
func MissingImage() string { return registry() + "/missing:v1" }

// CrashingImage returns an image that exits at start. It is for Simulated specs.
func CrashingImage() string { return registry() + "/crash:v1" }

// OOMImage returns an image that runs out of memory. It is for Simulated specs.
func OOMImage() string { return registry() + "/oom:v1" }

func registry() string { return cmp.Or(os.Getenv("E2E_REGISTRY"), "registry.test") }

// UniqueName returns a name that no other spec uses, for cluster-scoped objects.
func UniqueName(prefix string) string { return prefix + "-" + rand.String(6) }

// CreatePriorityClass makes a class that lasts until the spec ends, and waits until admission gives pods its value.
func CreatePriorityClass(name string, value int32) {
	GinkgoHelper()
	classes := Kube.SchedulingV1().PriorityClasses()
	must(classes.Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value},
		metav1.CreateOptions{}))
	deleteAfterSpec(classes.Delete, name)
	Eventually(AdmitPod).WithArguments(metav1.NamespaceDefault, name).Should(HaveField("Spec.Priority", HaveValue(Equal(value))))
}

func deleteAfterSpec(remove func(context.Context, string, metav1.DeleteOptions) error, name string) {
	DeferCleanup(func() error { return client.IgnoreNotFound(remove(ctx, name, metav1.DeleteOptions{})) })
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
