#!/usr/bin/env bash
# One round of `make e2e-compat`, which sets the variables. The arguments are the Ginkgo command.
set -euo pipefail

kubectl version
echo "Beside $OLM_SOURCE"
export FOCUS=${FOCUS:-$(paste -sd'|' e2e/nodes/main-specs.txt)}
e2e/nodes/run.sh "$@" --focus="$FOCUS"

"$HELM" uninstall catalogpod --namespace=catalogpod-system --wait
e2e/nodes/olm.sh uninstall
