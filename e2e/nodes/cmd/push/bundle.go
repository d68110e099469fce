package main

import (
	"github.com/catalogpod/catalogpod/e2e/nodes/demo"
	"github.com/catalogpod/catalogpod/hack/image"
)

const bundleAnnotations = `annotations:
  operators.operatorframework.io.bundle.mediatype.v1: registry+v1
  operators.operatorframework.io.bundle.package.v1: ` + demo.Package + `
  operators.operatorframework.io.bundle.channels.v1: ` + demo.Channel + "\n"

func bundle(n int) image.Files {
	return image.Files{
		"/manifests/demo.clusterserviceversion.yaml": {Mode: 0o644, Content: []byte(demo.ClusterServiceVersion(n))},
		"/metadata/annotations.yaml":                 {Mode: 0o644, Content: []byte(bundleAnnotations)},
	}
}
