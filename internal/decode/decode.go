// Package decode reads users' JSON and YAML, with errors that name the field.
package decode

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// JSON decodes as much of data as it can, and passes over unknown fields.
func JSON[T any](data []byte, into *T, path *field.Path) field.ErrorList {
	if len(data) == 0 {
		return nil
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, into); err != nil {
		return explain(err, path)
	}
	return nil
}

// StrictJSON is JSON, but unknown and repeated fields are errors.
func StrictJSON[T any](data []byte, into *T, path *field.Path) field.ErrorList {
	unknown, err := kjson.UnmarshalStrict(data, into)
	if err != nil {
		return explain(err, path)
	}
	var errs field.ErrorList
	for _, err := range unknown {
		errs = append(errs, invalid(path, err.Error()))
	}
	return errs
}

// StrictYAML is StrictJSON for one YAML document of at most limit bytes, with no aliases.
func StrictYAML[T any](text string, limit int, into *T, path *field.Path) field.ErrorList {
	if text == "" {
		return nil
	}
	if len(text) > limit {
		return field.ErrorList{field.TooLong(path, "", limit)}
	}
	if err := checkPlainDocument(text); err != nil {
		return explain(err, path)
	}
	data, err := YAMLToJSON([]byte(text), yaml.YAMLToJSONStrict)
	if err != nil {
		return explain(err, path)
	}
	return StrictJSON(data, into, path)
}

// checkPlainDocument refuses aliases, which can expand without bound, and a
// second document, which conversion to JSON would silently drop.
func checkPlainDocument(text string) error {
	decoder := yamlv3.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document yamlv3.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case hasAlias(&document):
			return errors.New("YAML aliases are not supported here")
		case !first && document.Content[0].Tag != "!!null":
			return errors.New("must be one YAML document")
		}
	}
}

func hasAlias(node *yamlv3.Node) bool {
	return node.Kind == yamlv3.AliasNode || slices.ContainsFunc(node.Content, hasAlias)
}

func explain(err error, path *field.Path) field.ErrorList {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return field.ErrorList{invalid(path, err.Error())}
	}
	for name := range strings.SplitSeq(mismatch.Field, ".") {
		// Capitals are Go's names for embedded structs, which users never see.
		if name != "" && !unicode.IsUpper(rune(name[0])) {
			path = path.Child(name)
		}
	}
	if number, is := strings.CutPrefix(mismatch.Value, "number "); is && mismatch.Type.Kind() == reflect.Int32 &&
		!strings.Contains(number, ".") {
		return field.ErrorList{invalid(path, "must be a whole number of at most 32 bits")}
	}
	return field.ErrorList{invalid(path, "must be "+shapeOf(mismatch.Type)+", got "+mismatch.Value)}
}

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Map, reflect.Struct:
		return "a map"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	default:
		return "a whole number"
	}
}

func invalid(path *field.Path, detail string) *field.Error {
	return field.Invalid(path, field.OmitValueType{}, detail)
}
