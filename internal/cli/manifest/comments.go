package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
)

// marker matches a comment by which an image updater, such as Flux or Renovate, finds the line to rewrite.
var marker = regexp.MustCompile(`(?:^|[ \t]+)#\s*(?:\{\s*"\$|renovate\b|kpt-set:).*`)

// moveComments takes the image's comments out of the spec, where the address is about to take its place.
// They follow its value to an annotation in a block. If there is none, they are returned.
func (e *editor) moveComments(spec *yamlv3.Node, annotations []setting, inBlock bool) []string {
	key, image := entry(spec, "image")
	if key == nil {
		return nil
	}
	above, beside := e.takeMarkersAbove(key), e.takeCommentBeside(spec, key, image)
	if i := slices.IndexFunc(annotations, func(s setting) bool { return s.value == image.Value }); i >= 0 && inBlock {
		annotations[i].above, annotations[i].comment = above, beside
		return nil
	}
	if beside != "" {
		return append(above, beside)
	}
	return above
}

func (e *editor) takeMarkersAbove(key *yamlv3.Node) []string {
	var taken []string
	for i := min(key.Line, len(e.lines)) - 2; i >= 0; i-- {
		line := strings.TrimSpace(e.text[e.lines[i]:e.lines[i+1]])
		if line != "" && line[0] != '#' {
			break
		}
		if marker.MatchString(line) {
			taken = append(taken, line)
			e.splice(max(e.lines[i]-1, 0), e.lines[i+1]-1, "")
		}
	}
	slices.Reverse(taken)
	return taken
}

func (e *editor) takeCommentBeside(mapping, key, value *yamlv3.Node) string {
	comment := cmp.Or(value.LineComment, key.LineComment)
	key.LineComment, value.LineComment = "", ""
	if !isFlow(mapping) {
		return comment // its text goes with the entry's
	}
	// Between braces, the parser may give the line's comment to any node on it.
	end := e.end(mapping, key, value)
	rest, _, _ := strings.Cut(e.text[end:], "\n")
	if !strings.Contains(rest, "#") { // JSON may be one long line, which the pattern is slow to search
		return ""
	}
	at := marker.FindStringIndex(rest)
	if at == nil {
		return ""
	}
	e.splice(end+at[0], end+at[1], "")
	return strings.TrimSpace(rest[at[0]:])
}
