"""Runs a float torch model through the serving engine, to tune it and to check an export by."""

from collections.abc import Sequence

import torch

from export.network import InsightT5
from insightnet.model.bundle import Bundle
from insightnet.model.engine import Engine
from insightnet.model.windows import Floats, Ints


class TorchNetwork:
    def __init__(self, model: InsightT5) -> None:
        self._model = model.eval()

    def encode(self, pieces: Ints, pooling: Floats) -> Sequence[Floats]:
        with torch.inference_mode():
            outputs = self._model.encoder(torch.from_numpy(pieces), torch.from_numpy(pooling))
        return [output.numpy() for output in outputs]

    def decode(
        self,
        pieces: Ints,
        markers: Ints,
        distances: Ints,
        memory: Sequence[Floats],
        cache: Sequence[Floats],
    ) -> Sequence[Floats]:
        with torch.inference_mode():
            outputs = self._model.decoder(
                *map(torch.from_numpy, (pieces, markers, distances)),
                [torch.from_numpy(array) for array in memory],
                [torch.from_numpy(array) for array in cache],
            )
        return [output.numpy() for output in outputs]


def float_engine(bundle: Bundle, model: InsightT5) -> Engine:
    return Engine(bundle, TorchNetwork(model))
