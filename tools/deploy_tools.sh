#!/usr/bin/env bash
# Installs into FOLDER the programs and the operators' schemas that tests/deploy checks with.
set -euo pipefail

folder=$(realpath -m "${1:?usage: deploy_tools.sh FOLDER}")
rm -rf "$folder/conda" "$folder/crds"
mkdir -p "$folder/crds"
cd "$folder"

micromamba create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge \
    bubblewrap=0.11.1 docker-compose=5.5.1 kustomize=5.8.1 shellcheck=0.11.0
npm install --silent --ignore-scripts --prefix "$folder" dockerfile-utils@0.16.3

# Both operators are Go modules, and each release holds its own resource definitions.
definitions() {
    local source
    go mod download "$1"  # With -json it would not print why it fails.
    source=$(go mod download -json "$1" | sed -n 's/.*"Dir": "\(.*\)",/\1/p')
    install --mode 644 "$source/$2"/*.yaml crds
}
definitions github.com/kedacore/keda/v2@v2.20.2 config/crd/bases
definitions github.com/prometheus-operator/prometheus-operator@v0.93.0 example/prometheus-operator-crd
