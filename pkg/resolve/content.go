package resolve

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/catalogpod/catalogpod/pkg/api/v1alpha1"
	"github.com/catalogpod/catalogpod/pkg/source"
)

const (
	maxTextBytes = 1024
	maxSecrets   = 64
)

// resolveContent fills in the image's variables and checks the rest.
func resolveContent(src *source.Source, kubernetes *version.Version) (source.Content, field.ErrorList) {
	content := src.Content
	var errs field.ErrorList
	if src.Kind == source.KindConfigMap {
		errs = validName(field.NewPath("spec", "configMap"), content.ConfigMap)
	} else {
		content.Image = fillTemplate(content.Image, kubernetes)
		errs = validImage(src.ImageField, content.Image)
	}

	if secrets := field.NewPath("spec", "secrets"); len(content.Secrets) > maxSecrets {
		errs = append(errs, field.TooMany(secrets, len(content.Secrets), maxSecrets))
	} else {
		for i, name := range content.Secrets {
			if name != "" { // OLM passes over empty names
				errs = append(errs, validName(secrets.Index(i), name)...)
			}
		}
		content.Secrets = slices.DeleteFunc(slices.Clone(content.Secrets), func(name string) bool { return name == "" })
	}
	if extract := content.ExtractContent; extract != nil {
		path := field.NewPath("spec", "grpcPodConfig", "extractContent")
		if extract.CatalogDir == "" {
			errs = append(errs, field.Required(path.Child("catalogDir"), "the catalog's directory in the image"))
		}
		errs = append(errs, shortText(path.Child("catalogDir"), extract.CatalogDir)...)
		errs = append(errs, shortText(path.Child("cacheDir"), extract.CacheDir)...)
	}
	return content, append(errs, shortText(source.AnnotationField(v1alpha1.AnnotationRestartedAt), content.RestartedAt)...)
}

func fillTemplate(image string, kubernetes *version.Version) string {
	if kubernetes == nil || !strings.Contains(image, "{") {
		return image
	}
	return strings.NewReplacer(
		"{kube_major_version}", fmt.Sprint(kubernetes.Major()),
		"{kube_minor_version}", fmt.Sprint(kubernetes.Minor()),
		"{kube_patch_version}", fmt.Sprint(kubernetes.Patch()),
	).Replace(image)
}

// validImage leaves the grammar to the node, since admission may rewrite the name first.
func validImage(path *field.Path, image string) field.ErrorList {
	switch {
	case image == "":
		return field.ErrorList{field.Required(path, "the catalog's image")}
	case len(image) > maxTextBytes:
		return shortText(path, image)
	case strings.ContainsAny(image, "{}"):
		return field.ErrorList{field.Invalid(path, image,
			"the only variables are {kube_major_version}, {kube_minor_version} and {kube_patch_version}")}
	case strings.ContainsFunc(image, unicode.IsSpace):
		return field.ErrorList{field.Invalid(path, image, "must not contain spaces or line breaks")}
	}
	return nil
}

func validName(path *field.Path, name string) field.ErrorList {
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return field.ErrorList{field.TooLong(path, "", validation.DNS1123SubdomainMaxLength)}
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return field.ErrorList{field.Invalid(path, name, "must be an object's name: lower-case letters, digits, '-' and '.'")}
	}
	return nil
}

func shortText(path *field.Path, text string) field.ErrorList {
	if len(text) > maxTextBytes {
		return field.ErrorList{field.TooLong(path, "", maxTextBytes)}
	}
	return nil
}
