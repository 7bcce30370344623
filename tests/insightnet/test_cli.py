import gzip
import io
import json
import os

import click
import pytest
from click.testing import CliRunner
from rich.console import Console

from export.checks import GATE_REVIEWS
from insightnet.cli import main
from insightnet.cli.display import show_event


def commands(group=main):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from (([name, *words], inner) for words, inner in commands(command))
        else:
            yield [name], command


@pytest.mark.parametrize(("words", "command"), list(commands()))
def test_every_option_has_help_and_a_variable(words, command):
    assert CliRunner().invoke(main, [*words, "--help"]).exit_code == 0
    for option in command.params:
        if isinstance(option, click.Option):
            assert option.help
            assert option.envvar == "INSIGHTNET_" + option.opts[0][2:].upper().replace("-", "_")


def test_analyze_reports_bad_lines_and_goes_on(cli):
    lines = ['{"review_id": 7, "product_id": "p", "text": "It leaks."}', "{oops", "", '"Tasty"']
    result = cli("analyze", "-", input="\n".join(lines), status=1)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert [event["text"] for event in events] == ["It leaks.", "Tasty"]
    assert (events[0]["review_id"], events[0]["insights"][0]["l3"]) == ("7", "leaking")
    assert "line 2: JSON is malformed" in result.stderr


def test_analyze_keeps_what_came_before_a_break(cli, tmp_path):
    (path := tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(b'"Fine"\n' * 5)[:-8])
    result = cli("analyze", path, status=1)
    assert len(result.stdout.splitlines()) == 5
    assert "can't be read to its end" in result.stderr


def test_a_variable_sets_an_option(cli, tmp_path):
    environment = {**os.environ, "INSIGHTNET_MODEL": str(tmp_path)}
    result = cli("analyze", "-", input="", env=environment, status=1)
    assert "is not a model bundle" in result.stderr


def test_review_text_cannot_steer_a_terminal(net):
    console = Console(file=io.StringIO(), width=200)
    show_event(console, net.analyze("The zipper [red]broke\x1b[2J at once")[0])
    shown = console.file.getvalue()
    assert "[red]broke" in shown
    assert "\x1b" not in shown


def test_evaluate_scores_overall_and_by_topic(cli, tmp_path):
    (path := tmp_path / "some.jsonl").write_bytes(
        b"\n".join(GATE_REVIEWS.read_bytes().splitlines()[:40])
    )
    report = json.loads(cli("evaluate", path, "--json").stdout)
    assert report["reviews"] == 40
    labelled = sum(topic["labelled"] for topic in report["by_topic"].values())
    assert labelled == report["overall"]["insights"]["labelled"]
    assert report["levels"]["l1"]["f1"] >= report["levels"]["l3"]["f1"] == report["micro_f1"]
    assert sum(row["found"] for row in report["calibration"].values()) > 40
    assert all(mistakes[0]["quote"] for mistakes in report["worst_topics"].values())
    assert f"micro-F1 {report['micro_f1']:.3f}" in cli("evaluate", path).stdout


def test_evaluate_names_a_bad_label(cli):
    row = {"text": "Hi", "insights": [{"topic": "fit", "polarity": "good"}]}
    assert "line 1: polarity" in cli("evaluate", "-", input=json.dumps(row), status=1).stderr


def test_bench_sizes_a_deployment(cli):
    figures = json.loads(
        cli("bench", "--reviews", 400, "--reviews-per-day", 10**9, "--json").stdout
    )
    assert (figures["reviews"], figures["device"]) == (400, "cpu, int8")
    assert figures["estimated_workers"] * figures["reviews_per_second"] * 86_400 > 2 * 10**9
