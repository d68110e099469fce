//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/catalogpod/catalogpod/e2e/harness"
	"github.com/catalogpod/catalogpod/hack/sandbox"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

var _ = Describe("Polling", Simulated, func() {
	var (
		ns         *Namespace
		controller *Controller
		// Both may be dialled. digest is what the first one's tag names at the start.
		registry, second *LoopbackRegistry
		digest           string
	)
	nodesPull := func(digest string) Option { return WithAnnotation(sandbox.AnnotationDigest, digest) }
	polled := func(name string, options ...Option) *Source {
		GinkgoHelper()
		return ns.CreateSource(name,
			append([]Option{WithImage(registry.Image()), nodesPull(digest), PolledEvery("10m")}, options...)...)
	}
	pollsWithoutAPod := func(source *Source) {
		GinkgoHelper()
		source.RolledOutPod()
		before := source.PodsCreated()
		source.PollNow()
		Expect(source.PodsCreated()).To(Equal(before), source.Name)
	}
	pollsWithAPodThatFindsNothing := func(source *Source) {
		GinkgoHelper()
		pod := source.RolledOutPod()
		created, unchanged := source.PodsCreated(), controller.PollsCounted("pod", "unchanged")
		source.PollNow()
		Eventually(controller.PollsCounted).WithArguments("pod", "unchanged").Should(Equal(unchanged+1), source.Name)
		Expect(source.PodsCreated()).To(Equal(created + 1))
		Expect(source.Pods()).To(BeOnly(pod))
		Expect(source.Status()).To(BeRolledOut())
	}

	BeforeEach(func() {
		registry, second = StartLoopbackRegistry(), StartLoopbackRegistry()
		digest = registry.Push()
		ns = NewNamespace()
		controller = ns.StartController("--poll-registries=" + registry.Host + "," + second.Host)
	})

	It("starts no pod in a day of polls on an unchanged tag, and never polls a digest", func() {
		const day = 144 // at 10m
		source, pinned := polled("cat"), polled("pinned", WithImage(second.Host+"/catalog@"+digest))
		pod := source.RolledOutPod()
		pinned.RolledOutPod()
		backdated := pinned.BackdatePoll(24 * time.Hour)

		for range day {
			source.PollNow()
		}
		Expect(controller.PollsCounted("registry", "unchanged")).To(Equal(day))
		Expect(source.Pods()).To(BeOnly(pod))
		Expect(source.PodsCreated()).To(Equal(1))

		Expect(pinned.LastPoll()).To(BeTemporally("==", backdated))
		Expect(pinned.PodsCreated()).To(Equal(1))
		Expect(second.Connections()).To(BeZero())
	})

	It("promotes a moved tag once it is Ready, even if the controller is killed meanwhile", func() {
		source := polled("cat", WithAnnotation(v1alpha1.AnnotationConfig, "imagePullPolicy: IfNotPresent"))
		old := source.RolledOutPod()

		source.Annotate(sandbox.AnnotationDigest, registry.Push())
		source.Annotate(sandbox.AnnotationStartDelay, "1h")
		source.PollNow()
		check := source.PodOtherThan(old)
		Expect(check.Labels).NotTo(Or(HaveKey(v1alpha1.LabelSource), HaveKey(v1alpha1.LabelOLMSource)),
			"it should be outside the Service")
		Expect(check.Spec.Containers[0].ImagePullPolicy).To(Equal(corev1.PullAlways))
		Expect(source.Status()).To(BeRolledOut())
		Expect(controller.PollsCounted("registry", "changed")).To(Equal(1))

		controller.Kill()
		controller.Start()
		AnnotatePod(check, sandbox.AnnotationStartDelay, "0s")
		promoted := source.ReplacementOf(old)
		Expect(promoted.UID).To(Equal(check.UID))
		Expect(promoted.Labels).To(Equal(old.Labels), "content is not in the hash")
		Eventually(source.Events).Should(HaveEvent("NewContent", DigestOf(promoted)))
		Expect(controller.PollsCounted("pod", "changed")).To(Equal(1))

		pollsWithoutAPod(source)
	})

	It("brings new content to every replica, and to a source that extracts it", func() {
		replicated, extracted := polled("replicated", WithAnnotation(v1alpha1.AnnotationConfig, "replicas: 2")), polled("extracted")
		replicated.AllowReplicas(2)
		Eventually(replicated.Status).Should(BeRolledOut())
		first := extracted.RolledOutPod()
		extracted.PatchPodConfig(`{"extractContent": {"catalogDir": "/configs"}}`)
		old := extracted.ReplacementOf(first)
		pollsWithoutAPod(extracted)

		moved := registry.Push()
		for _, source := range []*Source{replicated, extracted} {
			source.Annotate(sandbox.AnnotationDigest, moved)
			source.PollNow()
		}
		runsMoved := HaveField("Status.ContainerStatuses", ConsistOf(HaveField("ImageID", HaveSuffix(moved))))
		Eventually(replicated.Pods).Should(ConsistOf(runsMoved, runsMoved))
		Expect(replicated.PodsCreated()).To(Equal(4))
		extracted.ReplacementOf(old)
	})

	It("knows a multi-arch image by its index or its platform, and lets the node settle a disagreement", func() {
		index, platform := registry.PushIndex()
		containerd, crio, mirrored := polled("containerd", nodesPull(index)), polled("crio", nodesPull(platform)), polled("mirrored")

		pollsWithoutAPod(containerd)
		pollsWithoutAPod(crio)
		pollsWithAPodThatFindsNothing(mirrored)
		mirrored.AwaitReconcile()
		Expect(mirrored.PodsCreated()).To(Equal(2), "one poll should start one pod")
		Expect(mirrored.Events()).NotTo(HaveEvent("NewContent"))
	})

	It("uses the pull secrets of the spec and of the ServiceAccount, and a pod without them", func(ctx SpecContext) {
		registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if user, password, _ := r.BasicAuth(); user == "reader" && password == "right" {
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", `Basic realm="catalogs"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		for _, password := range []string{"expired", "right"} {
			Expect(Kube.CoreV1().Secrets(ns.Name).Create(ctx, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: password},
				Type:       corev1.SecretTypeDockerConfigJson,
				StringData: map[string]string{
					corev1.DockerConfigJsonKey: fmt.Sprintf(`{"auths": {%q: {"username": "reader", "password": %q}}}`, registry.Host, password),
				},
			}, metav1.CreateOptions{})).Error().To(Succeed())
		}
		inSpec := polled("in-spec", WithSpecSecrets("absent", "expired", "right"))
		inAccount, anonymous := polled("in-account"), polled("anonymous")
		Eventually(inAccount.Status).Should(BeRolledOut())
		ns.GiveAccountPullSecret("in-account", "right")

		pollsWithoutAPod(inSpec)
		pollsWithAPodThatFindsNothing(anonymous)
		pollsWithoutAPod(inAccount)
		Expect(controller.PollsCounted("registry", "failed")).To(Equal(1))
	})

	It("waits out a 429, falls back on a pod when the registry fails, and repeats no reply", func() {
		const body = "for-the-controller-only"
		source := polled("cat")
		var refusedAt, retriedAt atomic.Pointer[time.Time]
		registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if refusedAt.CompareAndSwap(nil, new(time.Now())) {
				w.Header().Set("Retry-After", "2")
				http.Error(w, body, http.StatusTooManyRequests)
				return
			}
			retriedAt.CompareAndSwap(nil, new(time.Now()))
			next.ServeHTTP(w, r)
		})
		pollsWithoutAPod(source)
		Expect(retriedAt.Load().Sub(*refusedAt.Load())).To(BeNumerically(">=", 2*time.Second))

		for _, code := range []int{http.StatusBadRequest, http.StatusOK, http.StatusServiceUnavailable} {
			By(fmt.Sprint("answering ", code))
			registry.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				http.Error(w, `{"errors": [{"code": "DENIED", "message": "`+body+`"}]}`, code)
			})
			pollsWithAPodThatFindsNothing(source)
		}

		By("finding a moved tag while the registry is down")
		registry.GoDown()
		old := source.RolledOutPod()
		source.Annotate(sandbox.AnnotationDigest, registry.Push())
		source.PollNow()
		source.ReplacementOf(old)
		Eventually(source.Events).Should(HaveEvent("NewContent"))

		Expect(toJSON(source.Raw()) + toJSON(source.Events()) + controller.Log()).NotTo(ContainSubstring(body))
	})

	It("dials no host that is not listed, wherever a listed one points", func() {
		unlisted := StartLoopbackRegistry()
		registry.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, "http://"+unlisted.Host+r.URL.Path, http.StatusTemporaryRedirect)
		})
		second.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+unlisted.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		for _, source := range []*Source{
			polled("unlisted", WithImage(unlisted.Image())), polled("redirected"), polled("challenged", WithImage(second.Image())),
		} {
			pollsWithAPodThatFindsNothing(source)
		}
		Expect(controller.PollsCounted("registry", "failed")).To(Equal(2))
		Expect(unlisted.Connections()).To(BeZero())
	})

	It("lets a slow registry hold up no source", func() {
		var slow []*Source
		for i := range 20 { // more than the controller has workers
			slow = append(slow, polled(fmt.Sprint("slow-", i)))
		}
		other := polled("other", WithImage(second.Image()), nodesPull(second.Push()))
		for _, source := range append(slow, other) {
			Eventually(source.Status).Should(BeRolledOut())
		}
		answer := make(chan struct{})
		registry.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			select {
			case <-answer:
				next.ServeHTTP(w, r)
			case <-r.Context().Done():
			}
		})
		controller.Stop() // so that all fall due together
		for _, source := range slow {
			source.BackdatePoll(time.Hour)
		}
		controller.Start()
		Eventually(controller.SourceReconciles).Should(BeNumerically(">", len(slow)))
		Eventually(registry.Connections).ShouldNot(BeZero())

		other.PollNow()
		slow[0].SetImage(Image("v2"))
		Eventually(slow[0].PodsCreated).Should(BeNumerically(">", 1))
		Expect(controller.PollsCounted("registry", "failed")).To(BeZero(), "no poll should have had to time out first")

		close(answer)
		for _, source := range slow[1:] {
			Eventually(source.LastPoll).Should(BeTemporally("~", time.Now(), 10*time.Minute))
			Expect(source.PodsCreated()).To(Equal(1))
		}
	})

	It("gives up on a stuck candidate at its deadline, and the next poll works", func() {
		node := ns.AddNode()
		stuck := []struct {
			source       *Source
			fault, words string
		}{
			{polled("unpullable"), string(sandbox.FaultPull), "could not pull"},
			{polled("crashing"), string(sandbox.FaultCrash), "simulated crash"},
			{polled("pending", WithPodConfig(ns.OnOwnNodes())), string(sandbox.FaultNone), "cannot be scheduled"},
		}
		old := make([]*corev1.Pod, len(stuck))
		for i, s := range stuck {
			old[i] = s.source.RolledOutPod()
		}

		EditNode(node, NodeCordoned(true))
		moved := registry.Push()
		for _, s := range stuck {
			s.source.Annotate(sandbox.AnnotationDigest, moved)
			s.source.Annotate(sandbox.AnnotationFault, s.fault)
			s.source.PollNow()
		}
		for i, s := range stuck {
			// Only now a short deadline, so that a busy machine has had time to show the fault.
			Eventually(func() string { return toJSON(s.source.PodOtherThan(old[i]).Status) }).Should(MatchRegexp("BackOff|Unschedulable"))
			s.source.Annotate(v1alpha1.AnnotationConfig, "progressDeadline: 5s")
		}
		for i, s := range stuck {
			Eventually(s.source.Events).Should(HaveWarning("PollFailed", s.words))
			Expect(s.source.Pods()).To(BeOnly(old[i]))
			Expect(s.source.Status()).To(BeRolledOut())
		}
		Expect(controller.PollsCounted("pod", "failed")).To(Equal(len(stuck)))

		EditNode(node, NodeCordoned(false))
		for _, s := range stuck {
			s.source.Annotate(v1alpha1.AnnotationConfig, "")
			s.source.Annotate(sandbox.AnnotationFault, string(sandbox.FaultNone))
			s.source.PollNow()
		}
		for i, s := range stuck {
			s.source.ReplacementOf(old[i])
		}
	})

	It("stays Ready, and says so once, when a candidate is refused", func(ctx SpecContext) {
		ns.ImposeQuota(corev1.ResourcePods, "1")
		source := polled("cat")
		pod := source.RolledOutPod()

		registry.Push()
		source.PollNow()
		Eventually(source.Events).Should(HaveWarning("PollFailed", "exceeded quota"))
		Consistently(controller.PollsCounted).WithArguments("pod", "failed").Should(Equal(1))
		Expect(source.RolledOutPod().UID).To(Equal(pod.UID))

		By("warning of it until a poll succeeds")
		warns := beReadyAndSay("the last poll failed: no candidate could be created")
		controller.Restart()
		Eventually(controller.SourceReconciles).Should(BeNumerically(">", 0))
		Consistently(source.Status).Should(warns)
		Expect(Kube.CoreV1().ResourceQuotas(ns.Name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})).To(Succeed())
		Eventually(AdmitPod).WithArguments(ns.Name, "").ShouldNot(BeNil(), "admission should forget the quota")
		source.PollNow()
		Eventually(source.Status).Should(And(BeRolledOut(), Not(warns)))
	})
})
