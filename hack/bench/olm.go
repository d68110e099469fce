package main

import (
	"context"
	"os/exec"
	"time"

	"github.com/operator-framework/api/crds"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/catalogpod/catalogpod/internal/catalog"
)

func olm(o *options) subject {
	backlog := time.Duration(o.olmSources) * 15 * time.Second // it works off its queue at 5 requests a second
	command := func(ctx context.Context, c *testbed) (*exec.Cmd, error) {
		if err := requireIsolation(); err != nil {
			return nil, err
		}
		if err := c.installOLMKinds(ctx); err != nil {
			return nil, err
		}
		defaults := catalog.DefaultConfig()
		return exec.Command(o.olm,
			"--namespace="+defaults.GlobalNamespace,
			"--configmapServerImage="+defaults.Render.ConfigMapServerImage,
			"--opmImage="+defaults.Render.OPMImage,
			"--util-image="+defaults.Render.UtilImage,
			"--set-workload-user-id",
		), nil
	}
	return subject{name: "OLM", agent: "catalog/", quiet: 5 * time.Second, backlog: backlog, command: command}
}

// installOLMKinds adds what the catalog operator watches besides CatalogSources.
func (c *testbed) installOLMKinds(ctx context.Context) error {
	extensions, err := clientset.NewForConfig(c.sandbox.Config())
	if err != nil {
		return err
	}
	for _, crd := range []*apiextensionsv1.CustomResourceDefinition{
		crds.ClusterServiceVersion(), crds.InstallPlan(), crds.Subscription(), crds.OperatorGroup(), crds.OperatorCondition(),
	} {
		if _, err := extensions.ApiextensionsV1().CustomResourceDefinitions().Create(ctx, crd, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	// The API server holds back writes of a new kind for 5 s. That wait is not OLM's.
	time.Sleep(5 * time.Second)
	return nil
}
