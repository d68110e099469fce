package harness

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

// AwaitReconcile makes an edit that changes no pod, and waits for its status. By then the running controller
// has seen every earlier edit of the source, and has done what it would do at once. It proves nothing about
// a timer, or about a change to another kind of object, which has a watch of its own.
func (s *Source) AwaitReconcile() {
	GinkgoHelper()
	s.Patch(`{"spec": {"displayName": %q}}`, UniqueName("generation"))
	ofThisGeneration := HaveField("ObservedGeneration", s.Status().Generation)
	Eventually(s.Status).Should(HaveField("Conditions", ContainElement(ofThisGeneration)), "source %s should be reconciled", s.Name)
}

// AwaitServiceAccountSeen waits until the controller has seen every earlier edit of one of its
// ServiceAccounts. It takes away a label, which the controller puts back.
func (ns *Namespace) AwaitServiceAccountSeen(name string) {
	GinkgoHelper()
	accounts := Kube.CoreV1().ServiceAccounts(ns.Name)
	unlabel := fmt.Appendf(nil, `{"metadata": {"labels": {%q: null}}}`, v1alpha1.LabelOLMManaged)
	must(accounts.Patch(ctx, name, types.MergePatchType, unlabel, metav1.PatchOptions{}))
	Eventually(accounts.Get).WithArguments(ctx, name, metav1.GetOptions{}).
		Should(HaveField("Labels", HaveKey(v1alpha1.LabelOLMManaged)))
}
