"""Opens ONNX Runtime sessions, on the device that the user asked for."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.metadata import distributions
from pathlib import Path

import onnxruntime

from insightnet.errors import InsightNetError

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def cpu_session(
    graph: Path,
    *,
    exact_int8: bool = False,
    weights: Mapping[str, onnxruntime.OrtValue] | None = None,
) -> onnxruntime.InferenceSession:
    """Each call runs on its caller's thread alone. Batches side by side beat threads in a batch.

    `weights` stand for the graph's external ones, and must outlive the session.
    """
    options = _options()
    options.add_session_config_entry("session.x64quantprecision", str(int(exact_int8)))
    if weights:
        options.add_external_initializers(list(weights), list(weights.values()))
    return onnxruntime.InferenceSession(graph, options, [CPU])


def device_session(graph: Path, provider: str) -> onnxruntime.InferenceSession:
    """Raises where ONNX Runtime would quietly run on the CPU instead."""
    if provider not in onnxruntime.get_available_providers():
        raise InsightNetError("this ONNX Runtime has no CUDA: run `make install-gpu`")
    try:
        with redirect_stdout(sys.stderr):  # ONNX Runtime prints, and stdout is for data.
            if provider == CUDA:
                onnxruntime.preload_dlls()  # The CUDA libraries that pip installed.
            session = onnxruntime.InferenceSession(
                graph, _options(), [provider], enable_fallback=False
            )
    except Exception as error:  # Its errors share no narrower class.
        raise InsightNetError(f"CUDA can't be used: {error}") from error
    if provider not in session.get_providers():
        raise InsightNetError(
            "CUDA can't be used: ONNX Runtime could not load it. Check the NVIDIA driver"
        )
    return session


def check_one_runtime() -> None:
    """The two packages write over each other's files, and the result may lack CUDA or crash."""
    names = ("onnxruntime", "onnxruntime-gpu")
    if all(any(distributions(name=name)) for name in names):
        raise InsightNetError(
            "both onnxruntime and onnxruntime-gpu are installed: uninstall both and install one, "
            "as `make install-gpu` does"
        )


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors are raised; logging them too would break JSON logs.
    options.intra_op_num_threads = 1
    # Shapes hardly repeat, and a plan would be kept for each.
    options.enable_mem_pattern = False
    return options
