package surface

import (
	"fmt"
	"os"
	"path"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// schema is the part of JSON Schema that names things.
type schema struct {
	Ref                     string `json:"$ref"`
	Type                    any    // a name, or a list of them
	Enum                    []any
	Properties, Definitions map[string]*schema
	Items                   *schema
	AdditionalProperties    any // a schema, or a boolean
}

// CRDFields lists the fields of every served version in a tree's crds/, with their types and enumerated values.
func CRDFields(tree string) ([]string, error) {
	files, err := filepath.Glob(filepath.Join(tree, "crds", "*.yaml"))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := read(file, &crd); err != nil {
			return nil, err
		}
		for _, version := range crd.Spec.Versions {
			if root := asSchema(version.Schema.OpenAPIV3Schema); version.Served {
				names = append(names, root.names(crd.Name+"/"+version.Name, root)...)
			}
		}
	}
	return names, nil
}

// ChartValues is CRDFields for the chart's schema, which refuses any value that it does not name.
func ChartValues(tree string) ([]string, error) {
	root := &schema{}
	err := read(filepath.Join(tree, "deploy", "chart", "values.schema.json"), root)
	return root.names("values", root), err
}

func (s *schema) names(at string, root *schema) []string {
	if s == nil {
		return nil
	}
	if s.Ref != "" {
		return root.Definitions[path.Base(s.Ref)].names(at, root)
	}
	names := []string{at}
	kinds, several := s.Type.([]any)
	if !several && s.Type != nil {
		kinds = []any{s.Type}
	}
	for _, kind := range kinds {
		names = append(names, fmt.Sprintf("%s: %v", at, kind))
	}
	for _, value := range s.Enum {
		names = append(names, fmt.Sprintf("%s = %v", at, value))
	}
	for name, property := range s.Properties {
		names = append(names, property.names(at+"."+name, root)...)
	}
	names = append(names, s.Items.names(at+"[]", root)...)
	return append(names, asSchema(s.AdditionalProperties).names(at+".*", root)...)
}

// asSchema returns nil for anything that does not encode as one.
func asSchema(value any) *schema {
	var s *schema
	if encoded, err := yaml.Marshal(value); err != nil || yaml.Unmarshal(encoded, &s) != nil {
		return nil
	}
	return s
}

func read(file string, into any) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(content, into)
}
