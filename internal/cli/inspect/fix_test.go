package inspect_test

import (
	"os"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/catalogpod/catalogpod/internal/catalog"
	"github.com/catalogpod/catalogpod/internal/cli/inspect"
	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
)

func TestEveryStallHasAFix(t *testing.T) {
	g := NewWithT(t)
	code, err := os.ReadFile("../../../pkg/api/v1alpha1/conditions.go")
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllSubmatch(code, -1)
	g.Expect(reasons).NotTo(BeEmpty())
	for _, match := range reasons {
		switch report := (catalog.Report{Reason: v1alpha1.Reason(match[1])}); report.Reason {
		case v1alpha1.ReasonPodReady, v1alpha1.ReasonNoReadyPod, v1alpha1.ReasonSourcesStalled, v1alpha1.ReasonCheckPodFailed:
			// Never those of a source's Ready condition.
		default:
			if fix := inspect.Fix(report.Reason); (fix != "") != report.Stalled() {
				t.Errorf("%s: stalled is %t, and the fix is %q", report.Reason, report.Stalled(), fix)
			}
		}
	}
}
