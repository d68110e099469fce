package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	yamlv3 "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/catalogpod/catalogpod/internal/decode"
)

// MaxAliasBytes is the most that aliases may add to a file.
const MaxAliasBytes = 1 << 20

// maxValues bounds memory, since each value takes hundreds of bytes once it is parsed.
const maxValues = 400_000

// countValues counts what can begin one, and so may count too many.
func countValues(text string) (n int) {
	for _, mark := range []string{",", "[", "{", "- ", "-\n", "-\t", "? ", "?\n", ": ", ":\n", ":\t"} {
		n += strings.Count(text, mark)
	}
	return n - strings.Count(text, `": `) // in JSON the comma or the brace has counted it
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Parse reads every document twice: for its values as kubectl does, which follows
// YAML 1.1, where `yes` is true; and as a tree of nodes, for their places.
func Parse(name string, data []byte) *File {
	f := &File{Name: name}
	if len(data) > MaxBytes {
		f.fail(1, "the file is larger than the limit of %d MiB", MaxBytes>>20)
		return f
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // it replaces what it cannot read
	// Files that were joined have a byte-order mark at each seam.
	f.text, f.crlf = strings.ReplaceAll(lineEnds.Replace(text), "\n\ufeff", "\n"), strings.Contains(text, "\r\n")
	if line, problem := unreadable(f.text); problem != "" {
		f.fail(line, "%s", problem)
		return f
	}

	if countValues(f.text) > maxValues {
		f.fail(1, "the file has more than the limit of %d values: split it", maxValues)
		return f
	}

	budget := MaxAliasBytes
	for _, document := range splitYAML(f.text) {
		parts := splitJSON(document)
		if parts == nil {
			parts = []part{document}
		}
		for _, p := range parts {
			if err := f.parse(p, &budget); err != nil {
				f.explain(p, err)
			}
		}
	}
	return f
}

// part is one document, with the number of lines before it, and of characters before it on its first line.
type part struct {
	text           string
	lines, columns int
	isJSON         bool
}

var separator = regexp.MustCompile(`^---(\s|$)`)

func splitYAML(text string) []part {
	var parts []part
	var start, end, startLine, number int
	directives, onlyComments := false, true
	for line := range strings.Lines(text) {
		if separator.MatchString(line) {
			if !directives {
				parts = append(parts, part{text: text[start:end], lines: startLine})
			}
			start, startLine, directives = end, number, false
		}
		directives = directives || onlyComments && strings.HasPrefix(line, "%YAML")
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			onlyComments = false
		}
		end, number = end+len(line), number+1
	}
	return append(parts, part{text: text[start:], lines: startLine})
}

// splitJSON returns the values of a document that is one or more of them, as jq prints, or else nil.
func splitJSON(document part) []part {
	if trimmed := strings.TrimSpace(document.text); trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' {
		return nil
	}
	var parts []part
	next := part{lines: document.lines, isJSON: true}
	for decoder, start := json.NewDecoder(strings.NewReader(document.text)), int64(0); ; start = decoder.InputOffset() {
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			return parts
		} else if err != nil {
			return nil
		}
		next.text = document.text[start:decoder.InputOffset()]
		parts = append(parts, next)
		if breaks := strings.Count(next.text, "\n"); breaks > 0 {
			next.lines, next.columns = next.lines+breaks, 0
		}
		next.columns += utf8.RuneCountInString(next.text[strings.LastIndexByte(next.text, '\n')+1:])
	}
}

// notYAML matches what JSON allows and the YAML parser does not.
var notYAML = regexp.MustCompile(`\t|\\[u/\\]`)

func (f *File) parse(p part, aliasBudget *int) error {
	text, data := p.text, []byte(p.text)
	if p.isJSON {
		text = notYAML.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat(" ", len(match)) })
	}
	var root yamlv3.Node
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if err := decoder.Decode(new(yamlv3.Node)); !errors.Is(err, io.EOF) {
		return cmp.Or(err, errors.New("documents must be separated by ---"))
	}
	if alias := spendOnAliases(&root, aliasBudget, false); alias != nil {
		return fmt.Errorf("line %d: YAML aliases expand to more than the limit of %d MiB", alias.Line, MaxAliasBytes>>20)
	}

	var err error
	if !p.isJSON {
		if data, err = decode.YAMLToJSON(data, yaml.YAMLToJSON); err != nil {
			return err
		}
	}
	var value any
	if err := utiljson.Unmarshal(data, &value); err != nil {
		return err
	}
	shift(&root, p)
	f.collect(value, root.Content[0], "", "")
	return nil
}

// spendOnAliases returns the alias that exhausts the budget, as one that contains itself soon does.
func spendOnAliases(node *yamlv3.Node, budget *int, aliased bool) *yamlv3.Node {
	const perNode = 16
	if aliased {
		if *budget -= perNode + len(node.Value); *budget < 0 {
			return node
		}
	}
	if node.Alias != nil && spendOnAliases(node.Alias, budget, true) != nil {
		return node
	}
	for _, child := range node.Content {
		if over := spendOnAliases(child, budget, aliased); over != nil {
			return over
		}
	}
	return nil
}

// shift makes places count from the start of the file.
func shift(node *yamlv3.Node, p part) {
	if node.Line == 1 {
		node.Column += p.columns
	}
	node.Line += p.lines
	for _, child := range node.Content {
		shift(child, p)
	}
}

// collect finds the objects in a value. apiVersion and kind are what the items of a typed list may leave out.
func (f *File) collect(value any, node *yamlv3.Node, apiVersion, kind string) {
	node = cmp.Or(node.Alias, node)
	switch value := value.(type) {
	case []any:
		for i, item := range value[:min(len(value), len(node.Content))] {
			f.collect(item, node.Content[i], apiVersion, kind)
		}
	case map[string]any:
		if _, said := value["kind"]; !said && kind != "" {
			value["apiVersion"], value["kind"] = apiVersion, kind
		}
		apiVersion, _ = value["apiVersion"].(string)
		kind, _ = value["kind"].(string)
		if _, items := entry(node, "items"); items != nil && strings.HasSuffix(kind, "List") && len(values(node, "kind")) <= 1 {
			f.collect(value["items"], items, apiVersion, strings.TrimSuffix(kind, "List"))
			return
		}
		withNulls := runtime.DeepCopyJSON(value)
		dropNulls(value)
		f.Objects = append(f.Objects, &Object{
			File: f, APIVersion: apiVersion, Kind: kind, Value: value, WithNulls: withNulls, node: node,
		})
	}
}

// dropNulls does what the API server does with a field that has no value.
func dropNulls(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	case map[string]any:
		for key, field := range value {
			if dropNulls(field); field == nil {
				delete(value, key)
			}
		}
	}
}
