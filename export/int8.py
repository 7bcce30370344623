"""int8 stand-ins for the model's large matrices. They exist to be traced into ONNX operators.

Activations get a scale for each token. ONNX Runtime's stock dynamic quantisation shares one scale
over the whole batch, which T5's outliers ruin, and which makes a review depend on its neighbours.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.onnx.ops import symbolic

from export.network import InsightT5
from export.t5 import Projection
from export.weights import quantize


class Int8Projection(nn.Module):
    int8: Tensor
    scale: Tensor

    def __init__(self, projection: Projection) -> None:
        super().__init__()
        values, scale = quantize(projection.weight.detach())
        self.register_buffer("int8", values.T.contiguous())
        self.register_buffer("scale", scale)

    def forward(self, states: Tensor) -> Tensor:
        largest = states.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12)
        step, zero = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        quantized = symbolic(
            "QuantizeLinear", (states / largest, step, zero), dtype=torch.uint8, shape=states.shape
        )
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (quantized, self.int8, step, self.scale, zero),
            dtype=torch.float32,
            shape=(*states.shape[:-1], self.int8.shape[1]),
            version=1,
        )
        return product * largest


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
    model = copy.deepcopy(model).eval()
    for name, module in list(model.named_modules()):
        if isinstance(module, Projection):
            model.set_submodule(name, Int8Projection(module))
    embedding = Int8Embedding(model.encoder.embedding.get_parameter("weight").detach())
    model.encoder.embedding = model.decoder.embedding = embedding
    return model
