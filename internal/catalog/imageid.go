package catalog

import (
	"regexp"
	"strings"
)

var imageIDPattern = regexp.MustCompile(`^(?:.*@sha256:|(?:[a-z-]+://)?(?:sha256:)?)([0-9a-f]{64})$`)

func isDigest(text string) bool { return text != "" && digestOf(text) == text }

// digestOf returns the "sha256:..." in a container status's imageID, or "" if it
// has none. It drops the repository, because a runtime may report a mirror's.
func digestOf(imageID string) string {
	match := imageIDPattern.FindStringSubmatch(imageID)
	if match == nil {
		return ""
	}
	return "sha256:" + match[1]
}

// ShortDigest is the first 12 digits.
func ShortDigest(digest string) string {
	digits := strings.TrimPrefix(digest, "sha256:")
	return digits[:min(len(digits), 12)]
}
