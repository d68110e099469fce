package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestEachAlertFiresWhenItShould(t *testing.T) {
	if os.Getenv("PROMTOOL") == "" {
		t.Skip("needs promtool, which `make alerts` provides")
	}
	g, dir := NewWithT(t), t.TempDir()
	rules, err := yaml.Marshal(only[*unstructured.Unstructured](t, render(t, "metrics: {alerts: {enabled: true}}")).Object["spec"])
	g.Expect(err).NotTo(HaveOccurred())
	cases, err := os.ReadFile("testdata/alerts.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(regexp.MustCompile(`alert: (\w+)`).FindAllSubmatch(rules, -1)).To(HaveEach(Satisfy(func(alert [][]byte) bool {
		return regexp.MustCompile(`alertname: ` + string(alert[1]) + `\n +exp_alerts:\n`).Match(cases)
	})), "each alert needs a case in which it fires")

	g.Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "cases.yaml"), cases, 0o600)).To(Succeed())
	output, err := exec.CommandContext(t.Context(), os.Getenv("PROMTOOL"), "test", "rules",
		filepath.Join(dir, "cases.yaml")).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
}
