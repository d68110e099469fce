#!/usr/bin/env bash
# One round of `make e2e-compat`, which sets the variables. The arguments are the Ginkgo command.
set -euo pipefail

kubectl version
echo "Beside $OLM_SOURCE"
specs='to opting in, and then out|to adopting the source|to a source that is adopted, then released'
specs+='|to helm uninstall|across 10 good edits|to a bad edit or its repair: no such|that moves reaches a Subscription'
specs+='|reaches a Subscription only if it is harmless'
export FOCUS=${FOCUS:-$specs}
e2e/nodes/run.sh "$@" --focus="$FOCUS"

"$HELM" uninstall catalogpod --namespace=catalogpod-system --wait
e2e/nodes/olm.sh uninstall
