#!/usr/bin/env bash
# Prints the install file for a flavour (all, delegated or openshift). More arguments go to `helm template`.
set -euo pipefail
chart=$1 flavour=$2
shift 2

values=--set=manage=$flavour
[[ $flavour != openshift ]] || values=--values=deploy/values-openshift.yaml
cat deploy/namespace.yaml
"$HELM" template catalogpod "$chart" --namespace catalogpod-system "$values" "$@"
