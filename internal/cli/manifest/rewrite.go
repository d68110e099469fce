package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/catalogpod/catalogpod/internal/text"
)

// Change sets strings in an object's annotations and spec, or removes them with nil. It must leave neither empty.
type Change struct {
	Annotations, Spec map[string]*string
}

// Rewrite returns the file with the changes, in UTF-8. It edits the text, so that
// comments, order and layout stay, and reads the result back to be sure of it.
// warn hears of each comment that had to be left out.
func (f *File) Rewrite(changes map[*Object]Change, warn func(string)) (string, error) {
	e := newEditor(f.text)
	for _, object := range f.Objects {
		if change, changed := changes[object]; changed {
			for _, comment := range e.change(object.node, change) {
				warn(object.Errorf("spec.image", "the comment %#q cannot move with the image, and is left out so that no image updater "+
					"rewrites spec.address; if it is still needed, put it on the image's annotation", comment).Error())
			}
		}
	}
	result := e.result()

	reread := Parse(f.Name, []byte(result))
	for i, object := range f.Objects {
		if len(reread.Objects) != len(f.Objects) || !reflect.DeepEqual(reread.Objects[i].Value, changes[object].applyTo(object.Value)) {
			return "", object.Errorf("", "cannot be rewritten as it is laid out: "+
				"write metadata and spec without YAML anchors and merges, or make the edit by hand")
		}
	}
	if f.crlf {
		result = strings.ReplaceAll(result, "\n", "\r\n")
	}
	return result, nil
}

func (c Change) applyTo(value map[string]any) map[string]any {
	value = runtime.DeepCopyJSON(value)
	apply := func(changes map[string]*string, path ...string) {
		for key, set := range changes {
			fields := value
			for _, name := range path {
				if _, isMap := fields[name].(map[string]any); !isMap {
					fields[name] = map[string]any{}
				}
				fields = fields[name].(map[string]any)
			}
			if delete(fields, key); set != nil {
				fields[key] = *set
			}
		}
	}
	apply(c.Annotations, "metadata", "annotations")
	apply(c.Spec, "spec")
	return value
}

// A setting is an entry to write. It holds either a value or more settings.
type setting struct {
	key, value, comment string
	// above holds whole lines of comment.
	above  []string
	nested []setting
}

// change returns the comments that it leaves out.
func (e *editor) change(object *yamlv3.Node, change Change) (lost []string) {
	metadataKey, metadata := entry(object, "metadata")
	_, spec := entry(object, "spec")
	if metadata == nil || spec == nil || metadata.Kind != yamlv3.MappingNode || len(metadata.Content) == 0 {
		return nil // and reading back fails
	}
	annotationsKey, annotations := entry(metadata, "annotations")
	empty := annotations == nil || annotations.Kind != yamlv3.AliasNode && len(annotations.Content) == 0

	added := settings(change.Annotations)
	if value, changed := change.Spec["image"]; changed && value == nil {
		lost = e.moveComments(spec, added, empty && !isFlow(metadata) || !empty && !isFlow(annotations))
	}
	e.indent = max(metadata.Content[0].Column-metadataKey.Column, 2)
	switch block := (setting{key: "annotations", nested: added}); {
	case annotations == nil:
		e.insert(metadata, block)
	case empty:
		e.replace(metadata, annotationsKey, annotations, block)
	default:
		e.edit(annotations, change.Annotations, added)
	}
	e.edit(spec, change.Spec, settings(change.Spec))
	return lost
}

func settings(changes map[string]*string) []setting {
	var set []setting
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if value := changes[key]; value != nil {
			set = append(set, setting{key: key, value: *value})
		}
	}
	return set
}

// edit puts each new entry in the place of its namesake, or else of one that goes.
func (e *editor) edit(mapping *yamlv3.Node, changes map[string]*string, added []setting) {
	if mapping.Kind != yamlv3.MappingNode || len(mapping.Content) == 0 {
		return
	}
	var vacant []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if key, _ := entry(mapping, name); key != nil && changes[name] == nil {
			vacant = append(vacant, name)
		}
	}
	for _, s := range added {
		key, value := entry(mapping, s.key)
		if key == nil && len(vacant) > 0 {
			key, value = entry(mapping, vacant[0])
			vacant = vacant[1:]
		}
		if key == nil {
			e.insert(mapping, s)
		} else {
			e.replace(mapping, key, value, s)
		}
	}
	for _, name := range vacant {
		key, value := entry(mapping, name)
		e.remove(mapping, key, value)
	}
}

// marshalIndent is what the YAML library puts before each line of a text block.
const marshalIndent = "    "

// format writes a setting for a mapping, without the indent of its first line.
func (e *editor) format(mapping *yamlv3.Node, s setting, column int) string {
	first := mapping.Content[0]
	margin := "\n" + strings.Repeat(" ", column-1+e.indent)
	var nested []string
	for _, inner := range s.nested {
		nested = append(nested, e.format(mapping, inner, column+e.indent))
	}
	switch {
	case isFlow(mapping):
		key, value := s.key, quoted(s.value)
		if first.Style&yamlv3.DoubleQuotedStyle != 0 {
			key = quoted(key)
		}
		if nested != nil {
			value = "{" + strings.Join(nested, ", ") + "}"
		}
		return key + ": " + value
	case nested != nil:
		return strings.TrimSpace(s.key+": "+s.comment) + margin + strings.Join(nested, margin)
	default:
		value, _ := yamlv3.Marshal(s.value) // a string always encodes
		value, _ = text.EscapeYAML(value)   // and reads back
		head, block, _ := strings.Cut(strings.TrimSpace(string(value)), "\n")
		line := strings.TrimSpace(s.key + ": " + head + " " + s.comment)
		if block != "" {
			line += strings.ReplaceAll("\n"+block, "\n"+marshalIndent, margin)
		}
		return strings.Join(append(slices.Clone(s.above), line), "\n"+strings.Repeat(" ", column-1))
	}
}

func (e *editor) replace(mapping, key, value *yamlv3.Node, s setting) {
	s.comment = cmp.Or(s.comment, value.LineComment, key.LineComment)
	e.splice(e.start(key), e.end(mapping, key, value), e.format(mapping, s, key.Column))
}

// quoted is a string in both JSON and YAML.
func quoted(value string) string {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // a string
	return string(text.EscapeJSON(encoded))
}

func isFlow(node *yamlv3.Node) bool { return node.Style&yamlv3.FlowStyle != 0 }
