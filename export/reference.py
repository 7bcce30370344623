"""Runs a float torch model through the serving engine, to tune it and to check an export by."""

import torch

from export.network import InsightT5
from insightnet.model.bundle import Bundle
from insightnet.model.engine import Engine
from insightnet.model.network import Asked, Decoded, Encoded, State
from insightnet.model.windows import Floats, Ints


class TorchNetwork:
    batch_tokens = 2048
    on_host = True

    def __init__(self, model: InsightT5) -> None:
        self._model = model.eval()

    def encode(self, pieces: Ints, pooling: Floats) -> Encoded:
        with torch.inference_mode():
            outputs = self._model.encoder(torch.from_numpy(pieces), torch.from_numpy(pooling))
        topics, traits, *memory = (output.numpy() for output in outputs)
        return Encoded(topics, traits, memory)

    def decode(self, asked: Asked, memory: State, cache: State) -> Decoded:
        with torch.inference_mode():
            outputs = self._model.decoder(
                *map(torch.from_numpy, asked),
                [torch.from_numpy(array) for array in memory],
                [torch.from_numpy(array) for array in cache],
            )
        pieces, probabilities, polarities, segments, *cache = (output.numpy() for output in outputs)
        return Decoded(pieces, probabilities, polarities, segments, cache)


def float_engine(bundle: Bundle, model: InsightT5) -> Engine:
    return Engine(bundle, TorchNetwork(model))
