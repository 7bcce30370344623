import json
import shutil

import pytest

from insightnet import InsightNet, InsightNetError
from insightnet.model.bundle import DEFAULT_BUNDLE, MANIFEST


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(DEFAULT_BUNDLE, tmp_path / "bundle")


def test_the_shipped_bundle_is_small_and_passed_its_gate(net):
    assert sum(file.stat().st_size for file in DEFAULT_BUNDLE.iterdir()) <= 45_000_000
    check = net.bundle.manifest.export_check
    assert check.float_f1 - min(check.f1.values()) <= 0.005
    assert check.f1.keys() == {"int8", "fp16", "fp32"}


@pytest.mark.parametrize("name", ["weights.safetensors", "decoder.int8.onnx", "taxonomy.csv"])
def test_a_damaged_file_is_named(copy, name):
    with (copy / name).open("r+b") as file:
        file.write(b"damage")
    with pytest.raises(InsightNetError, match=f"{name} doesn't match its checksum"):
        InsightNet(copy)


def test_a_later_format_is_refused(copy):
    (copy / MANIFEST).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InsightNetError, match="bundle format 99"):
        InsightNet(copy)


def test_another_folder_is_no_bundle(tmp_path):
    with pytest.raises(InsightNetError, match="not a model bundle"):
        InsightNet(tmp_path)
