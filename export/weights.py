"""Moves weights between a torch model and a bundle's one weights file, as floats or as int8.

An int8 matrix `M.weight` is stored as `M.int8` and `M.scale`, with one scale for each output
channel or embedding row. Projections are stored [input, output], as ONNX multiplies them.
"""

from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor

from export.network import InsightT5
from insightnet.model.bundle import WEIGHTS, Bundle

EMBEDDING = "encoder.embedding"
SHARED_EMBEDDING = "decoder.embedding"
"""The same table as EMBEDDING, and so never stored."""


def quantize(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Symmetric int8 values and a scale for each row. Dequantised rows quantise to themselves."""
    scale = matrix.abs().amax(dim=1).clamp(min=1e-12) / 127
    return (matrix / scale[:, None]).round().to(torch.int8), scale


def save_weights(model: torch.nn.Module, folder: Path) -> None:
    stored = {
        name: tensor.contiguous()
        for name, tensor in model.state_dict().items()
        if not name.startswith(SHARED_EMBEDDING)
    }
    # safetensors' own writer would leave the file readable by its owner alone.
    (folder / WEIGHTS).write_bytes(save(stored))


def load_model(bundle: Bundle) -> InsightT5:
    """The float model of a checkpoint, or of a serving bundle by dequantising it."""
    weights = load_file(bundle.folder / WEIGHTS)
    for module in [name.removesuffix(".int8") for name in weights if name.endswith(".int8")]:
        values, scale = weights.pop(f"{module}.int8"), weights.pop(f"{module}.scale")
        rows = values if module == EMBEDDING else values.T
        weights[f"{module}.weight"] = rows * scale.reshape(-1, 1)
    weights[f"{SHARED_EMBEDDING}.weight"] = weights[f"{EMBEDDING}.weight"]
    model = InsightT5(bundle.manifest.architecture)
    model.load_state_dict(weights)
    return model
