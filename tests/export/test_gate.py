import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from export import gate, int8
from export.checks import GATE_REVIEWS
from export.weights import quantize
from insightnet import InsightNet, InsightNetError
from insightnet.cli import main
from insightnet.model.bundle import DEFAULT_BUNDLE, WEIGHTS
from tools.workload import SAMPLES


def test_the_shipped_bundle_is_its_own_checkpoint(net, tmp_path):
    check = gate.export_bundle(DEFAULT_BUNDLE, tmp_path / "again", GATE_REVIEWS)
    assert check.float_f1 - check.f1["int8"] <= gate.MAX_F1_LOSS
    again, shipped = (
        load_file(folder / WEIGHTS) for folder in (tmp_path / "again", DEFAULT_BUNDLE)
    )
    torch.testing.assert_close(again, shipped)
    events = InsightNet(tmp_path / "again").analyze(SAMPLES[:50])
    assert [e.insights for e in events] == [e.insights for e in net.analyze(SAMPLES[:50])]
    assert b"site-packages" not in (tmp_path / "again" / "encoder.int8.onnx").read_bytes()


def test_an_export_that_costs_accuracy_writes_nothing(tmp_path, monkeypatch):
    def coarsely(matrix):
        values, scale = quantize(matrix)
        return (values / 63).round().to(torch.int8), scale * 63

    monkeypatch.setattr(int8, "quantize", coarsely)
    with pytest.raises(InsightNetError, match="export refused"):
        gate.export_bundle(DEFAULT_BUNDLE, tmp_path / "coarse", GATE_REVIEWS)
    assert list(tmp_path.iterdir()) == []


def test_a_bundle_that_scores_below_the_current_one_is_refused(tmp_path, timid_bundle, monkeypatch):
    monkeypatch.setattr(gate, "MAX_F1_LOSS", 1)  # So few reviews say nothing of precision.
    labelled, out = tmp_path / "labelled.jsonl", tmp_path / "out"
    labelled.write_text("".join(GATE_REVIEWS.read_text().splitlines(keepends=True)[:30]))
    arguments = list(map(str, ["export", timid_bundle, "--out", out, "--labelled", labelled]))
    refused = CliRunner().invoke(main, arguments)
    assert (refused.exit_code, out.exists()) == (1, False)
    assert "--allow-worse" in refused.stderr
    assert CliRunner().invoke(main, [*arguments, "--allow-worse"]).exit_code == 0
    assert InsightNet(out).analyze("The zipper broke.")[0].insights


def test_another_folder_is_not_written_over(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InsightNetError, match="something other than a serving bundle"):
        gate.export_bundle(DEFAULT_BUNDLE, tmp_path, GATE_REVIEWS)
