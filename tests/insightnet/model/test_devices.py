"""The GPU path, as far as it runs without a GPU: its graphs and bindings, on the CPU provider."""

import numpy as np
import pytest

from insightnet import InsightNet, InsightNetError
from insightnet.model import cpu, devices, sessions
from insightnet.model.engine import Engine
from insightnet.model.gpu import GpuNetwork
from tools.workload import SAMPLES

TEXTS = [{"text": sample["text"]} for sample in SAMPLES[:150]]
without_cuda = pytest.mark.skipif(
    sessions.CUDA in sessions.onnxruntime.get_available_providers(), reason="this machine has CUDA"
)


def pairs(engine):
    return {(n, i.l3, i.polarity) for n, f in enumerate(engine.find(TEXTS)) for i in f.insights}


@pytest.mark.parametrize("precision", ["fp16", "fp32"])
def test_the_float_graphs_agree_with_int8(net, precision):
    floats = pairs(Engine(net.bundle, GpuNetwork(net.bundle, precision, sessions.CPU)))
    assert len(floats & pairs(net.engine)) >= 0.9 * len(floats | pairs(net.engine))


def test_memory_stays_where_the_network_runs(net):
    network = GpuNetwork(net.bundle, "fp32", sessions.CPU)
    encoded = network.encode(np.array([[9, 8, 1]]), np.full((1, 1, 3), 1 / 3, np.float32))
    assert all(isinstance(state, sessions.onnxruntime.OrtValue) for state in encoded.memory)


@pytest.mark.parametrize(
    ("overflowing", "expected"), [((), "fp16"), (("fp16",), "fp32"), (("fp16", "fp32"), None)]
)
def test_a_precision_that_overflows_is_passed_over(net, monkeypatch, overflowing, expected):
    built = []

    class Overflowing(GpuNetwork):
        def __init__(self, bundle, precision, provider):
            super().__init__(bundle, precision, provider)
            self.factor = np.nan if precision in overflowing and built else 1
            built.append(self)  # The first is the reference.

        def decode(self, *inputs):
            decoded = super().decode(*inputs)
            return decoded._replace(polarities=decoded.polarities * self.factor)

    monkeypatch.setattr(devices, "GpuNetwork", Overflowing)
    arguments = net.bundle, sessions.CPU
    if expected:
        assert devices.fastest_sound_precision(*arguments).precision == expected
    else:
        with pytest.raises(InsightNetError, match="differ from the CPU"):
            devices.fastest_sound_precision(*arguments)


@without_cuda
def test_cuda_without_cuda_is_an_error(cli, net):
    assert (net.device, net.precision) == ("cpu", "int8")
    result = cli("analyze", "-", "--device", "cuda", input="It leaks.", status=1)
    assert (result.stdout, "make install-gpu" in result.stderr) == ("", True)


@without_cuda
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_does_not_load_is_no_silent_fall_back(monkeypatch, caplog):
    listed = [sessions.CUDA, sessions.CPU]
    monkeypatch.setattr(sessions.onnxruntime, "get_available_providers", lambda: listed)
    with pytest.raises(InsightNetError, match="CUDA can't be used"):
        InsightNet(device="cuda")
    assert InsightNet(device="auto").device == "cpu"
    assert "running on the CPU" in caplog.text


def test_two_runtimes_are_an_error(tmp_path, monkeypatch):
    for name in ("onnxruntime", "onnxruntime_gpu"):
        (folder := tmp_path / f"{name}-1.0.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InsightNetError, match="both onnxruntime and onnxruntime-gpu"):
        InsightNet()


def test_the_kernel_for_cpus_without_vnni_gives_the_same_insights(net, monkeypatch):
    monkeypatch.setattr(cpu, "saturates", lambda _: True)
    assert pairs(Engine(net.bundle, cpu.CpuNetwork(net.bundle))) == pairs(net.engine)
