#!/usr/bin/env bash
# Pins all that the image installs. A pin moves only if it must, or with --upgrade.
set -euo pipefail
cd "$(dirname "$0")/.."

options=("$@")
lock() {
    "${UV:-uv}" pip compile --quiet --python-version 3.11.7 --python-platform x86_64-manylinux_2_36 \
        --constraints constraints.txt --no-annotate --custom-compile-command "make lock" \
        --output-file "docker/requirements-$1.txt" "${@:2}" "${options[@]}" >/dev/null
}

echo hatchling | lock build -
lock cpu pyproject.toml --extra registry
# The two runtimes can't be installed side by side.
echo "onnxruntime-gpu[cuda,cudnn]" | lock gpu - pyproject.toml --extra registry \
    --constraints docker/requirements-cpu.txt --no-emit-package onnxruntime
