//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/catalogpod/catalogpod/e2e/harness"
)

var _ = AfterEach(harness.ExpectServingToSettle)
