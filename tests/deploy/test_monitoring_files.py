import re
import subprocess

import pytest
import yaml

from k8s.monitoring.__main__ import FOLDER, generated_files
from tools.worker_process import ROOT

pytestmark = pytest.mark.deploy

GROUPS = yaml.safe_load((FOLDER / "rules.yaml").read_text())["groups"]
ALERTS = {rule["alert"]: rule for group in GROUPS for rule in group["rules"] if "alert" in rule}


def test_the_generated_files_are_current():
    for path, text in generated_files().items():
        assert path.read_text() == text, "run `make dashboard`"


def test_the_rules_pass_their_unit_tests_in_which_each_alert_fires():
    tests = FOLDER / "rules_test.yaml"
    result = subprocess.run(["promtool", "test", "rules", tests], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert set(re.findall(r'alertname="(\w+)"', tests.read_text())) == set(ALERTS)


def test_each_alert_links_to_its_entry_in_the_runbook():
    entries = re.findall(r"^### (\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == list(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook_url"] == f"docs/runbook.md#{name.lower()}"
