package harness

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Admission reads from caches that lag behind a write. Only a dry run shows what it knows.
var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}

// AdmitPod returns what admission would make of a plain pod with this PriorityClass, or with none.
func AdmitPod(namespace, priorityClass string) (*corev1.Pod, error) {
	pod := BystanderPod("probe")
	pod.Spec.PriorityClassName = priorityClass
	return Kube.CoreV1().Pods(namespace).Create(ctx, pod, dryRun)
}

// AwaitDefaultServiceAccount waits until a pod that names no ServiceAccount can be created in a new namespace.
func (ns *Namespace) AwaitDefaultServiceAccount() {
	GinkgoHelper()
	Eventually(AdmitPod).WithArguments(ns.Name, "").ShouldNot(BeNil())
}

// ImposeQuota creates a ResourceQuota on one resource, and waits until admission enforces it.
func (ns *Namespace) ImposeQuota(name corev1.ResourceName, hard string) {
	GinkgoHelper()
	// It also forbids claims of a storage class of its own, which a dry run can exceed whatever the other limit is.
	unique := UniqueName("quota")
	claims := corev1.ResourceName(unique + ".storageclass.storage.k8s.io/persistentvolumeclaims")
	limits := corev1.ResourceList{name: resource.MustParse(hard), claims: resource.MustParse("0")}
	must(Kube.CoreV1().ResourceQuotas(ns.Name).Create(ctx, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: unique},
		Spec:       corev1.ResourceQuotaSpec{Hard: limits},
	}, metav1.CreateOptions{}))

	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &unique,
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources: corev1.VolumeResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1")},
		},
	}}
	Eventually(func() error {
		_, err := Kube.CoreV1().PersistentVolumeClaims(ns.Name).Create(ctx, claim, dryRun)
		return err
	}).Should(MatchError(ContainSubstring("exceeded quota: " + unique)))
}
