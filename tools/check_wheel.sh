#!/usr/bin/env bash
# Installs the wheel in a new environment, and then the last commit from a git URL in its place.
# Each must run the demo outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH

fail() {
    echo "$1" >&2
    exit 1
}

check() {
    echo "Installing $1"
    venv/bin/pip install --quiet --no-compile --constraint "$checkout/constraints.txt" "$1"
    local installed
    installed=$(venv/bin/pip list --format freeze)
    if grep -E '^(torch|transformers)==' <<<"$installed"; then
        fail "the base install must not need these"
    fi
    for file in {insightnet,streams,export}/py.typed 'insightnet-*.dist-info/licenses/LICENSE'; do
        compgen -G "venv/lib/*/site-packages/$file" >/dev/null || fail "$file is not installed"
    done

    HF_HUB_OFFLINE=1 HF_HOME=$scratch/hub venv/bin/insightnet demo --out out | tail -n 2
    local samples=(venv/lib/*/site-packages/streams/demo/sample_reviews.jsonl)
    test "$(wc -l <out/insights.jsonl)" -eq "$(wc -l <"${samples[0]}")" || fail "events are missing"

    # The libraries stay, since they take most of the time.
    venv/bin/pip uninstall --quiet --yes insightnet
    rm -r out
}

(cd "$checkout" && "${PYTHON:-python3}" -m venv "$scratch/venv")
venv/bin/pip wheel --quiet --no-deps --wheel-dir . "$checkout"
check "$scratch"/insightnet-*.whl
check "git+file://${checkout// /%20}@$(git -C "$checkout" rev-parse HEAD)"
