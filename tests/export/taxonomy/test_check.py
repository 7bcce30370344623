import json
import subprocess
import sys

import pytest

from export.taxonomy.checking.faults import inspect
from insightnet.model.bundle import DEFAULT_BUNDLE, TAXONOMY
from insightnet.taxonomy_sheet import read_sheet

SOUND = "l1,l2,l3,id,formerly,polarities\nroom,bed,pillows,t1,cushions\nroom,bath,shower,t2,\n"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("hall,desk,staff", None),
        ("room,bed,PILLOWS", ("duplicate", [2, 4], True)),
        ("room,bed,pillow", ("duplicate", [2, 4], False)),
        ("Room,bed,sheets", ("duplicate", [2, 4], True)),
        (",bed,sheets", ("orphan", [4], True)),
        ("room,view,", ("orphan", [4], True)),
        ("hall,bed,sheets", ("orphan", [2, 4], False)),
        ("room,bed,sheets,,,good", ("invalid", [4], True)),
        ("room,bed,sheets,t2", ("history", [3, 4], True)),
        ("room,bed,cushions", ("history", [2, 4], True)),
        ("room,bed,sheets,,Cushions", ("history", [2, 4], True)),
        ("room,bed,sheets,,t2", ("history", [3, 4], True)),
    ],
)
def test_finds_each_fault_by_line(write, row, expected):
    _, findings = inspect(read_sheet(write(SOUND + row)))
    assert [(f.kind, f.lines, f.is_error) for f in findings] == ([expected] if expected else [])


def test_the_shipped_taxonomy_has_no_fault():
    assert inspect(read_sheet(DEFAULT_BUNDLE / TAXONOMY))[1] == []


@pytest.mark.hub
def test_reports_all_at_once_and_needs_no_torch(write):
    path = write(SOUND + "room,bed,Pillows\nroom,art,photos\nroom,art,photographs\n,,\x1b[2Jview\n")
    no_torch = "import sys; sys.modules['torch'] = None; from insightnet.cli import main; main()"
    command = [sys.executable, "-c", no_torch, "taxonomy", "check", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1, result.stderr
    assert "error: duplicate, lines 2, 4" in result.stdout
    assert "warning: overlap, lines 5, 6" in result.stdout
    assert "error: orphan, line 7" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.hub
def test_measures_coverage_and_exclusivity(run, write):
    said = ["The shower was awful", "Lovely soft pillows", "Great", "The parking was terrible"]
    reviews = write("\n".join([*said, "Parking is a nightmare"]), "reviews.txt")

    def fit(rows):
        path = write("l1,l2,l3,keywords\nroom,bed,pillows\nroom,bath,shower,shower\n" + rows)
        return json.loads(run("check", path, reviews, "--json").stdout)

    report = fit("hall,desk,invoices\n")
    assert [report["fit"][key] for key in ("opinions", "coverage", "exclusivity")] == [4, 0.5, 1]
    assert report["fit"]["gaps"][0]["word"] == "parking"
    assert [(f["kind"], f["lines"]) for f in report["findings"]] == [("orphan", [4])]
    doubled = fit("room,bath,showers,shower\nsite,car,parking\n")["fit"]
    assert (doubled["coverage"], doubled["exclusivity"]) == (1, 0.75)
