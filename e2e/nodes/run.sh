#!/usr/bin/env bash
# The steps of `make e2e-nodes`, which sets the variables. The arguments are the Ginkgo command.
set -euo pipefail
: "${KUBECONFIG:?set it to a disposable cluster with two nodes}"
: "${E2E_REGISTRY:?set it to a registry that this machine and the nodes know by the same name}"

step() { printf '\n==> %s (at %d s)\n' "$1" "$SECONDS"; }

step "Push the images"
bin/nodes/push -registry="$E2E_REGISTRY" -peers="$PEERS" -own=bin/nodes
push() { make -s --no-print-directory image PLATFORMS="linux/$(go env GOARCH)" PLAIN_HTTP=true "$@"; }
export E2E_IMAGE E2E_RELEASED_IMAGE
E2E_IMAGE=$(push IMAGE="$E2E_REGISTRY/catalogpod:e2e")
if [[ -n ${E2E_RELEASED:-} ]]; then
  E2E_RELEASED_IMAGE=$(push -C "$E2E_RELEASED" IMAGE="$E2E_REGISTRY/catalogpod:released" VERSION=released)
fi

step "Install OLM"
e2e/nodes/olm.sh install

step "Install the chart"
# No pollRegistries: the controller does not speak plain HTTP to a registry with a name.
"$HELM" upgrade --install catalogpod deploy/chart --namespace=catalogpod-system --create-namespace --wait --reset-values \
  --set-json='pollRegistries=[]' --set="image=$E2E_IMAGE" \
  --set="catalogPods.opmImage=$E2E_REGISTRY/opm:e2e" \
  --set="catalogPods.utilImage=$E2E_REGISTRY/util:e2e" \
  --set="catalogPods.configMapServerImage=$E2E_REGISTRY/configmap-server:e2e"

step "The specs that need real nodes"
"$@" --label-filter=nodes e2e/e2e.test
[[ -z ${FOCUS:-} ]] || exit 0

step "Uninstall both"
"$HELM" uninstall catalogpod --namespace=catalogpod-system --wait
e2e/nodes/olm.sh uninstall

step "The sandbox's specs of edits, which start controllers of their own"
"$@" --label-filter='!simulated && !nodes' --focus='Scheduling overrides|A bad edit' e2e/e2e.test
step "Passed"
