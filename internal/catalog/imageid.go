package catalog

import "regexp"

var imageIDPattern = regexp.MustCompile(`^(?:.*@sha256:|(?:[a-z-]+://)?(?:sha256:)?)([0-9a-f]{64})$`)

// digestOf returns the "sha256:..." in a container status's imageID, or "" if it
// has none. It drops the repository, because a runtime may report a mirror's.
func digestOf(imageID string) string {
	match := imageIDPattern.FindStringSubmatch(imageID)
	if match == nil {
		return ""
	}
	return "sha256:" + match[1]
}
