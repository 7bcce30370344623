#!/usr/bin/env bash
# Builds the wheel, installs it alone in a new environment, and runs the demo outside the checkout.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m venv "$scratch/venv"
"$scratch/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$scratch" .
"$scratch/venv/bin/pip" install --quiet --constraint constraints.txt "$scratch"/insightnet-*.whl
samples=$(wc -l < streams/demo/sample_reviews.jsonl)

cd "$scratch"
venv/bin/insightnet demo --out out | tail -n 2
test "$(wc -l < out/insights.jsonl)" -eq "$samples"
if venv/bin/pip list --format freeze | grep -E '^(torch|transformers)=='; then
    echo "the base install must not need these" >&2
    exit 1
fi
