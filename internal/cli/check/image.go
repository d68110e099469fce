package check

import (
	_ "crypto/sha256" // the parser knows only the digests that are linked in
	"regexp"

	"github.com/distribution/reference"

	"github.com/catalogpod/catalogpod/pkg/source"
)

var imageVariable = regexp.MustCompile(`\{kube_\w+_version\}`)

// checkImage uses the kubelet's parser. It only warns, since admission may rewrite the name first.
func (c *checker) checkImage(src *source.Source) {
	if _, err := reference.ParseNormalizedNamed(imageVariable.ReplaceAllString(src.Content.Image, "1")); err != nil {
		c.warn(src.ImageField, "a node cannot pull %.128q: %.128s", src.Content.Image, err)
	}
}
