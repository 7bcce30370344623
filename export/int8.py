"""Stand-ins for the model's large matrices, which hold int8 weights and are traced into ONNX.

A projection becomes operators of our own, which `precisions` defines for each precision.
"""

import copy
from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional
from torch.onnx.ops import symbolic

from export.network import InsightT5
from export.precisions import DOMAIN
from export.t5 import Projection
from export.weights import quantize


class Int8Projection(nn.Module):
    int8: Tensor
    scale: Tensor
    step: Tensor

    def __init__(self, projection: Projection) -> None:
        super().__init__()
        values, scale = quantize(projection.weight.detach())
        self.register_buffer("int8", values.T.contiguous())
        self.register_buffer("scale", scale)
        self.register_buffer("step", projection.step.clone())

    def forward(self, states: Tensor) -> Tensor:
        return self.parts(states, self.int8.shape[1])[0]

    def parts(self, states: Tensor, width: int) -> Sequence[Tensor]:
        """Prepares once and multiplies for each part. ONNX Runtime cuts the weights as it loads,
        which is cheaper than cutting every result."""
        prepared = _operator("Prepare", states.shape[1], states, self.step)
        cuts = [slice(start, start + width) for start in range(0, self.int8.shape[1], width)]
        return [
            _operator("Multiply", width, prepared, self.step, self.int8[:, cut], self.scale[cut])
            for cut in cuts
        ]


class UnevenProjection(Int8Projection):
    """For an input whose size varies too much from token to token for one int8 step."""

    def forward(self, states: Tensor) -> Tensor:
        columns = self.int8.shape[1]
        return _operator("MultiplyUneven", columns, states, self.step, self.int8, self.scale)


def _operator(name: str, columns: int, states: Tensor, *weights: Tensor) -> Tensor:
    inputs, shape = (states, *weights), (states.shape[0], columns)
    return symbolic(f"{DOMAIN}::{name}", inputs, dtype=states.dtype, shape=shape, version=1)


class Int8Embedding(nn.Module):
    int8: Tensor
    scale: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        values, scale = quantize(table)
        self.register_buffer("int8", values)
        self.register_buffer("scale", scale[:, None])

    def forward(self, pieces: Tensor) -> Tensor:
        values = functional.embedding(pieces, self.int8).float()
        return values * functional.embedding(pieces, self.scale)


def to_int8(model: InsightT5) -> InsightT5:
    """A copy of `model` with its projections and its word embeddings replaced."""
    model = copy.deepcopy(model).eval().requires_grad_(False)
    for name, module in list(model.named_modules()):
        if isinstance(module, Projection):
            is_uneven = "feed_forward" in name and name.endswith(".out")
            model.set_submodule(name, (UnevenProjection if is_uneven else Int8Projection)(module))
    embedding = Int8Embedding(model.encoder.embedding.get_parameter("weight").detach())
    model.encoder.embedding = model.decoder.embedding = embedding
    return model
