package deploy

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
)

func TestThePreDeleteHookIsOnlyInAReleaseThatHelmKeeps(t *testing.T) {
	g := NewWithT(t)
	g.Expect(all[*batchv1.Job](render(t, ""))).To(BeEmpty(), "kubectl apply would run it at once")
	g.Expect(all[*batchv1.Job](installFile(t, "delegated"))).To(BeEmpty())

	objects := render(t, "{tolerations: [{operator: Exists}], imagePullSecrets: [{name: pull}]}",
		"--dry-run=server", "--disable-openapi-validation", "--kube-apiserver="+startAPIServer(t, true))
	job, controller := only[*batchv1.Job](t, objects), only[*appsv1.Deployment](t, objects)
	g.Expect(job.Annotations).To(HaveKeyWithValue("helm.sh/hook", "pre-delete"))
	pod, like := job.Spec.Template, controller.Spec.Template
	g.Expect(pod.Labels).To(Equal(like.Labels))
	g.Expect(pod.Spec).To(And(
		HaveField("ServiceAccountName", like.Spec.ServiceAccountName), HaveField("Tolerations", like.Spec.Tolerations),
		HaveField("ImagePullSecrets", like.Spec.ImagePullSecrets), HaveField("SecurityContext", like.Spec.SecurityContext),
	))
	g.Expect(pod.Spec.Containers[0].Args).To(ConsistOf("pre-delete", "--controller-namespace=home", "--deployment="+controller.Name))
}
