package deploy

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// helmTemplate renders the chart with values, given as YAML, and an image.
func helmTemplate(t *testing.T, values string, flags ...string) ([]byte, error) {
	t.Helper()
	helm, err := exec.LookPath(cmp.Or(os.Getenv("HELM"), "helm"))
	if err != nil {
		t.Skip("needs helm, which `make unit` provides")
	}
	// Reading the chart here tells go test's cache that the result depends on it.
	chart := t.TempDir()
	NewWithT(t).Expect(os.CopyFS(chart, os.DirFS("chart"))).To(Succeed())

	args := []string{"template", "catalogpod", chart, "--namespace=home", "--set=image=registry.test/catalogpod:v1", "--values=-"}
	cmd := exec.CommandContext(t.Context(), helm, append(args, flags...)...)
	// Nothing of the developer's own cluster or Helm settings gets in.
	home := t.TempDir()
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "none")}
	cmd.Stdin = strings.NewReader(values)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	manifest, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, &stderr)
	}
	return manifest, nil
}

func render(t *testing.T, values string, flags ...string) []runtime.Object {
	t.Helper()
	manifest, err := helmTemplate(t, values, flags...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return decode(t, manifest)
}

func installFile(t *testing.T, mode string) []runtime.Object {
	t.Helper()
	manifest, err := os.ReadFile("install-" + mode + ".yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return decode(t, manifest)
}

// decode fails on unknown and repeated fields. Only the Prometheus operator's
// kinds, whose module we do not depend on, stay unstructured.
func decode(t *testing.T, manifest []byte) []runtime.Object {
	t.Helper()
	g := NewWithT(t)
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(apiextensionsv1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, corev1.AddToScheme,
		networkingv1.AddToScheme, policyv1.AddToScheme, rbacv1.AddToScheme)
	g.Expect(kinds.AddToScheme(scheme)).To(Succeed())
	strict := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()

	var objects []runtime.Object
	for documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(manifest))); ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		g.Expect(err).NotTo(HaveOccurred())
		loose := &unstructured.Unstructured{}
		g.Expect(yaml.UnmarshalStrict(document, &loose.Object)).To(Succeed())
		if loose.GetAPIVersion() == "monitoring.coreos.com/v1" {
			objects = append(objects, loose)
			continue
		}
		object, _, err := strict.Decode(document, nil, nil)
		g.Expect(err).NotTo(HaveOccurred(), "%s %s", loose.GetKind(), loose.GetName())
		objects = append(objects, object)
	}
}

func all[T runtime.Object](objects []runtime.Object) []T {
	var found []T
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func only[T runtime.Object](t *testing.T, objects []runtime.Object) T {
	t.Helper()
	found := all[T](objects)
	NewWithT(t).Expect(found).To(HaveLen(1))
	return found[0]
}
