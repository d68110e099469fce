package harness

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
)

// ReleasedTree returns the folder where make has built the last release. It skips the spec if there is none.
func ReleasedTree() string {
	GinkgoHelper()
	tree := os.Getenv("E2E_RELEASED")
	if tree == "" {
		Skip("needs the last release, which make builds if git history has the commit in hack/make/released.mk")
	}
	return tree
}

// StartReleasedController is StartController with the binary of the last release.
func (ns *Namespace) StartReleasedController(flags ...string) *Controller {
	GinkgoHelper()
	c := &Controller{
		binary: filepath.Join(ReleasedTree(), "bin", "catalogpod"),
		flags:  append([]string{"--namespaces=" + ns.Name}, flags...),
	}
	c.Start()
	return c
}
