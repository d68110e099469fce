#!/usr/bin/env bash
# `olm.sh install` and `olm.sh uninstall`: a whole OLM on a disposable cluster, from the chart in OLM's Go module.
# It needs run.sh's variables and images.
set -euo pipefail

module=github.com/operator-framework/operator-lifecycle-manager
chart=${OLM_SOURCE:-$(go -C hack/peers list -mod=readonly -m -f '{{.Dir}}' "$module")}/deploy/chart

render() {
  # The installType upstream would add a catalog from the internet.
  # The chart of 0.27 has no value for the opm image, so that flag follows one that it has.
  "$HELM" template olm "$chart" --values=- <<VALUES | sed "/--configmapServerImage=/{p;s|--.*|--opmImage=$E2E_REGISTRY/opm:e2e|;}"
installType: e2e
namespace: olm
catalog_namespace: olm
olm:
  image: {ref: "$E2E_REGISTRY/olm:e2e", pullPolicy: Always}
catalog:
  image: {ref: "$E2E_REGISTRY/olm:e2e", pullPolicy: Always}
  commandArgs: --configmapServerImage=$E2E_REGISTRY/configmap-server:e2e
  opmImageArgs: --opmImage=$E2E_REGISTRY/opm:e2e
package:
  image: {ref: "$E2E_REGISTRY/olm:e2e", pullPolicy: Always}
  replicaCount: 1
VALUES
}

case ${1:-} in
install)
  kubectl apply --server-side -f "$chart/crds"
  kubectl wait crd --all --for=condition=Established --timeout=3m >/dev/null
  render | kubectl apply -f -
  kubectl rollout status deployment/catalog-operator --namespace=olm --timeout=3m
  # Until the packageserver answers, discovery fails and no namespace can be deleted.
  # The APIService is no guide: it is Available even with the wrong certificate.
  kubectl wait clusterserviceversion/packageserver --namespace=olm --for=jsonpath='{.status.phase}'=Succeeded --timeout=3m
  ;;
uninstall)
  # First what would hold up a namespace for ever: finalizers that only the olm operator removes, and an API with no server.
  kubectl delete clusterserviceversions --all --all-namespaces --timeout=3m
  kubectl delete apiservice/v1.packages.operators.coreos.com --ignore-not-found
  render | kubectl delete -f - --ignore-not-found --timeout=3m
  ;;
*)
  echo "usage: $0 install|uninstall" >&2
  exit 2
  ;;
esac
