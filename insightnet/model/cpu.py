"""The int8 network on a CPU."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insightnet.model.bundle import HALVES, PROBE, Bundle, graph_name
from insightnet.model.network import Asked, Decoded, Encoded, State
from insightnet.model.sessions import cpu_session
from insightnet.model.windows import PAD, Floats, Ints, batch_by_tokens

ENCODER_TOKENS = 384
"""The encoder runs on parts of a batch this large: they fit a core's cache, and need hardly any
padding. The decoder's steps are small, and gain from sharing a large batch."""
MAX_PADDING = 16
"""This many tokens take about as long as one more call of the encoder."""


class CpuNetwork:
    batch_tokens = 4096
    on_host = True

    def __init__(self, bundle: Bundle) -> None:
        exact = saturates(bundle.folder / PROBE)
        self._encoder, self._decoder = (
            _Graph(bundle.folder / graph_name(half, "int8"), exact_int8=exact) for half in HALVES
        )

    def encode(self, pieces: Ints, pooling: Floats) -> Encoded:
        lengths = (pieces != PAD).sum(axis=1).tolist()
        parts = list(batch_by_tokens(lengths, ENCODER_TOKENS, MAX_PADDING))
        outputs = [
            self._encoder.run(pieces[rows, :tokens], pooling[rows, :, :tokens])
            for rows in parts
            for tokens in [lengths[rows[-1]]]
        ]
        topics, traits, *memory = (_join(parts, arrays) for arrays in zip(*outputs, strict=True))
        return Encoded(topics, traits, memory)

    def decode(self, asked: Asked, memory: State, cache: State) -> Decoded:
        outputs = self._decoder.run(*asked, *memory, *cache)
        pieces, probabilities, polarities, segments, *longer_cache = outputs
        return Decoded(pieces, probabilities, polarities, segments, longer_cache)


def _join(parts: list[list[int]], arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Puts each part's rows in their places, padded with zeros. The last part is the longest."""
    joined = np.zeros((sum(map(len, parts)), *arrays[-1].shape[1:]), arrays[-1].dtype)
    for rows, array in zip(parts, arrays, strict=True):
        place: Any = (rows, *map(slice, array.shape[1:]))
        joined[place] = array
    return joined


def saturates(probe: Path) -> bool:
    """Whether this CPU's fast int8 kernel overflows, as it does on x86 without VNNI.

    The exact kernel is half as fast, and ONNX Runtime would pick it on some CPUs that have VNNI.
    The probe multiplies the largest values and returns its error.
    """
    return bool(_Graph(probe, exact_int8=False).run(np.array(255))[0].any())


class _Graph:
    def __init__(self, path: Path, *, exact_int8: bool) -> None:
        self._session = cpu_session(path, exact_int8=exact_int8)
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(
            None, dict(zip(self._inputs, inputs, strict=True))
        )
        return outputs
