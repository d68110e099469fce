package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
)

// editor collects edits to a text, all in terms of the original. The parser says only where nodes start.
type editor struct {
	text string
	// lines holds the offset of each line.
	lines   []int
	splices []splice
	// indent is one level of indentation.
	indent int
}

type splice struct {
	from, to int
	text     string
}

func newEditor(text string) *editor {
	e, offset := &editor{text: text}, 0
	for line := range strings.Lines(text) {
		e.lines = append(e.lines, offset)
		offset += len(line)
	}
	return e
}

func (e *editor) splice(from, to int, text string) {
	e.splices = append(e.splices, splice{from, to, text})
}

func (e *editor) result() string {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var result strings.Builder
	done := 0
	for _, s := range e.splices {
		result.WriteString(e.text[done:max(done, s.from)] + s.text)
		done = max(done, s.to)
	}
	return result.String() + e.text[done:]
}

// insert adds an entry: last in a block, and first between braces, where a value's end is hard to find.
func (e *editor) insert(mapping *yamlv3.Node, s setting) {
	first := mapping.Content[0]
	text := e.format(mapping, s, first.Column)
	if !isFlow(mapping) {
		end := e.blockEnd(mapping.Content[len(mapping.Content)-2], true)
		e.splice(end, end, "\n"+strings.Repeat(" ", first.Column-1)+text)
		return
	}
	gap := " "
	if margin := e.text[e.lineStart(first):e.start(first)]; strings.TrimSpace(margin) == "" {
		gap = "\n" + margin
	}
	e.splice(e.start(first), e.start(first), text+","+gap)
}

func (e *editor) remove(mapping, key, value *yamlv3.Node) {
	start, end := e.start(key), e.end(mapping, key, value)
	switch next := slices.Index(mapping.Content, key) + 2; {
	case !isFlow(mapping) && value.LineComment != "":
		e.splice(start, end, value.LineComment)
	case !isFlow(mapping):
		e.splice(max(e.lineStart(key)-1, 0), end, "")
	case next < len(mapping.Content):
		e.splice(start, e.start(mapping.Content[next]), "")
	default:
		e.splice(max(strings.LastIndexByte(e.text[:start], ','), 0), end, "")
	}
}

func (e *editor) lineStart(node *yamlv3.Node) int { return e.lines[min(node.Line, len(e.lines))-1] }

func (e *editor) start(node *yamlv3.Node) int {
	offset := e.lineStart(node)
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(e.text[offset:])
		offset += size
	}
	return offset
}

// flowValue matches a scalar or an empty mapping.
var flowValue = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\{\s*\}|[^\s,}]*)`)

// end is where an entry with a scalar or empty value ends.
func (e *editor) end(mapping, key, value *yamlv3.Node) int {
	if !isFlow(mapping) {
		return e.blockEnd(key, value.Style&(yamlv3.LiteralStyle|yamlv3.FoldedStyle) != 0) // where a # starts no comment
	}
	start := e.start(value)
	return start + len(flowValue.FindString(e.text[start:]))
}

// blockEnd is the end of the last line that belongs to a key in a block.
func (e *editor) blockEnd(key *yamlv3.Node, withComments bool) int {
	offset := e.lineStart(key)
	end := -1
	for line := range strings.Lines(e.text[offset:]) {
		content := strings.TrimLeft(line, " ")
		depth := len(line) - len(content) - (key.Column - 1)
		switch comment := strings.HasPrefix(content, "#"); {
		case end >= 0 && (strings.TrimSpace(content) == "" || comment && (depth <= 0 || !withComments)):
		case end < 0 || depth > 0 || depth == 0 && strings.HasPrefix(content, "- "):
			end = offset + len(strings.TrimSuffix(line, "\n"))
		default:
			return end
		}
		offset += len(line)
	}
	return end
}
