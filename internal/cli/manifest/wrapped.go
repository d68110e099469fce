package manifest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/catalogpod/catalogpod/pkg/source"
)

// wrappers gives, by API group, the fields in which an OpenShift Template or an ACM policy holds other objects.
var wrappers = map[string][]string{
	"template.openshift.io":             {"objects"},
	"policy.open-cluster-management.io": {"spec", "policy-templates", "object-templates", "objectDefinition"},
}

// Unwrap adds the objects that others hold. They are for checking only: what is applied in the end is not known.
func (f *File) Unwrap() {
	for i := 0; i < len(f.Objects); i++ { //nolint:intrange // those that are added may hold more
		holder := f.Objects[i]
		group, _, _ := strings.Cut(holder.APIVersion, "/")
		if holder.APIVersion == "v1" && holder.Kind == "Template" { // its older name
			group = "template.openshift.io"
		}
		f.unwrap(holder.WithNulls, holder.node, wrappers[group])
	}
}

func (f *File) unwrap(value any, node *yamlv3.Node, fields []string) {
	node = cmp.Or(node.Alias, node)
	switch value := value.(type) {
	case []any:
		for i, item := range value[:min(len(value), len(node.Content))] {
			f.unwrap(item, node.Content[i], fields)
		}
	case map[string]any:
		for _, name := range fields {
			switch _, child := entry(node, name); {
			case child == nil:
			case name == "objects" || name == "objectDefinition":
				before := len(f.Objects)
				f.collect(value[name], child, "", "")
				for _, object := range f.Objects[before:] {
					object.wrapped = true
					dropUntyped(object.Value)
				}
				if name == "objectDefinition" {
					f.Objects = f.Objects[:before+len(slices.DeleteFunc(f.Objects[before:], isPartOfASource))]
				}
			default:
				f.unwrap(value[name], child, fields)
			}
		}
	}
}

// untyped matches a placeholder that becomes a number, a boolean or a whole object.
var untyped = regexp.MustCompile(`^\$\{\{\w+\}\}$|^\{\{.*\bto(Int|Bool|Literal)\b`)

// dropUntyped leaves such fields unset, since a wrong type would hide the object's other findings.
func dropUntyped(value any) (drop bool) {
	switch value := value.(type) {
	case string:
		return untyped.MatchString(value)
	case []any:
		return slices.ContainsFunc(value, dropUntyped)
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, child any) bool { return dropUntyped(child) })
	}
	return false
}

// isPartOfASource is true of what an ACM policy uses to patch, forbid or watch a source that is defined elsewhere.
func isPartOfASource(o *Object) bool {
	spec, _ := o.Value["spec"].(map[string]any)
	return o.Is(source.GroupVersionKind) && spec["sourceType"] == nil
}

// IsPlaceholder says whether the object's holder is yet to fill in a field.
func (o *Object) IsPlaceholder(path string) bool {
	if !o.wrapped {
		return false
	}
	if o.File.lines == nil {
		o.File.lines = strings.Split(o.File.text, "\n")
	}
	line := o.File.lines[min(o.Line(path), len(o.File.lines))-1]
	return strings.Contains(line, "${") || strings.Contains(line, "{{")
}
