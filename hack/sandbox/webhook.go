package sandbox

import (
	"context"
	"errors"
	"net"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// HangPodCreates sends a namespace's new pods to a webhook on loopback that never answers, until stop is called.
func HangPodCreates(ctx context.Context, kube kubernetes.Interface, namespace string) (stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0") // the kernel takes the connections, and nothing reads them
	if err != nil {
		return nil, err
	}
	webhooks := kube.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err = webhooks.Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "hangs.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig:      admissionv1.WebhookClientConfig{URL: new("https://" + listener.Addr().String())},
			TimeoutSeconds:    new(int32(30)),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}, metav1.CreateOptions{})
	return func() error {
		return errors.Join(webhooks.Delete(context.WithoutCancel(ctx), namespace, metav1.DeleteOptions{}), listener.Close())
	}, err
}
