"""int8 stand-ins for the model's large matrices. They exist to be traced into ONNX operators.

Activations get a scale for each token. ONNX Runtime's stock dynamic quantisation shares one scale
over the whole batch, which T5's outliers ruin, and which makes a review depend on its neighbours.
"""

import copy
from collections.abc import Sequence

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
        return self.parts(states, self.int8.shape[1])[0]

    def parts(self, states: Tensor, width: int) -> Sequence[Tensor]:
        """Quantises once and multiplies for each part. ONNX Runtime cuts the weights as it loads,
        which is cheaper than cutting every result."""
        # A row of zeros has a step of zero. It quantises to anything, and its product is zero.
        step = states.abs().amax(dim=1) / 127
        zero = torch.tensor(128, dtype=torch.uint8)
        quantized = symbolic(
            "QuantizeLinear",
            (states, step, zero.expand(states.shape[0])),
            {"axis": 0},
            dtype=torch.uint8,
            shape=states.shape,
        )
        cuts = [slice(start, start + width) for start in range(0, self.int8.shape[1], width)]
        products = (
            symbolic(
                "com.microsoft::MatMulIntegerToFloat",
                (quantized, self.int8[:, cut], torch.tensor(1.0), self.scale[cut], zero),
                dtype=torch.float32,
                shape=(states.shape[0], width),
                version=1,
            )
            for cut in cuts
        )
        return [product * step[:, None] for product in products]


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
