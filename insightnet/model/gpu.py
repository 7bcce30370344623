"""The float network on a CUDA GPU. Memory and cache stay on the device, by I/O binding."""

from pathlib import Path
from typing import Any

import numpy as np

from insightnet.model.bundle import HALVES, Bundle, Precision, graph_name
from insightnet.model.network import Asked, Decoded, Encoded, State
from insightnet.model.sessions import CUDA, device_session
from insightnet.model.windows import Floats, Ints


class GpuNetwork:
    """With ONNX Runtime's CPU provider, the same graphs and bindings run without a GPU."""

    batch_tokens = 32_768
    on_host = False

    def __init__(self, bundle: Bundle, precision: Precision, provider: str = CUDA) -> None:
        self._encoder, self._decoder = (
            _BoundGraph(bundle.folder / graph_name(half, precision), provider) for half in HALVES
        )

    def encode(self, pieces: Ints, pooling: Floats) -> Encoded:
        topics, traits, *memory = self._encoder.run(pieces, pooling, fetched=2)
        return Encoded(topics, traits, memory)

    def decode(self, asked: Asked, memory: State, cache: State) -> Decoded:
        outputs = self._decoder.run(*asked, *memory, *cache, fetched=4)
        pieces, probabilities, polarities, segments, *longer_cache = outputs
        return Decoded(pieces, probabilities, polarities, segments, longer_cache)


class _BoundGraph:
    def __init__(self, path: Path, provider: str) -> None:
        self._session = device_session(path, provider)
        self._device = "cuda" if provider == CUDA else "cpu"
        self._inputs = [argument.name for argument in self._session.get_inputs()]
        self._outputs = [argument.name for argument in self._session.get_outputs()]

    def run(self, *inputs: Any, fetched: int) -> list[Any]:
        """The first `fetched` outputs come back as numpy arrays; the rest stay on the device."""
        # A binding doesn't own its arrays, so these copies must outlive the run.
        held = [np.ascontiguousarray(v) if isinstance(v, np.ndarray) else v for v in inputs]
        binding = self._session.io_binding()
        for name, value in zip(self._inputs, held, strict=True):
            if isinstance(value, np.ndarray):
                binding.bind_cpu_input(name, value)
            else:
                binding.bind_ortvalue_input(name, value)
        for index, name in enumerate(self._outputs):
            binding.bind_output(name, "cpu" if index < fetched else self._device)
        self._session.run_with_iobinding(binding)
        outputs = binding.get_outputs()
        return [*(output.numpy() for output in outputs[:fetched]), *outputs[fetched:]]
