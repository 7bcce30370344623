"""Writes the generated files of this folder: `make dashboard`."""

from pathlib import Path
from textwrap import indent

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from k8s.monitoring.dashboard import build_dashboard

FOLDER = Path(__file__).parent
_RULE_RESOURCE = """\
# `make dashboard` writes this from rules.yaml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: insightnet
spec:
"""


def generated_files() -> dict[Path, str]:
    dashboard = JSONEncoder(sort_keys=True, indent=1).encode(build_dashboard())
    rules = (FOLDER / "rules.yaml").read_text(encoding="utf-8")
    return {
        FOLDER / "dashboard.json": f"{dashboard}\n",
        FOLDER / "prometheus-rule.yaml": _RULE_RESOURCE + indent(rules, "  "),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
