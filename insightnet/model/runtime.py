"""The network on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from insightnet.errors import InsightNetError
from insightnet.model.bundle import DECODER, ENCODER, GRAPHS, PROBE, Bundle
from insightnet.model.windows import Floats, Ints


class OnnxNetwork:
    """Each call runs on its caller's thread alone. Batches side by side beat threads in a batch."""

    def __init__(self, bundle: Bundle) -> None:
        if not bundle.manifest.sha256.keys() >= set(GRAPHS):
            raise InsightNetError(
                f"{bundle.folder} is a training checkpoint: make a serving bundle of it with "
                "`insightnet export`"
            )
        saturates = _saturates(bundle.folder / PROBE)
        self._encoder = _Graph(bundle.folder / ENCODER, unsigned_weights=saturates)
        self._decoder = _Graph(bundle.folder / DECODER, unsigned_weights=saturates)

    def encode(self, pieces: Ints, pooling: Floats) -> Sequence[Floats]:
        return self._encoder.run(pieces, pooling)

    def decode(
        self,
        pieces: Ints,
        markers: Ints,
        distances: Ints,
        memory: Sequence[Floats],
        cache: Sequence[Floats],
    ) -> Sequence[Floats]:
        return self._decoder.run(pieces, markers, distances, *memory, *cache)


def _saturates(probe: Path) -> bool:
    """Whether this CPU's fast int8 kernel overflows, as it does on x86 without VNNI.

    The exact kernel is half as fast, and ONNX Runtime would pick it on some CPUs that have VNNI.
    The probe multiplies the largest values and returns its error.
    """
    return bool(_Graph(probe, unsigned_weights=False).run(np.array(255))[0].any())


class _Graph:
    def __init__(self, path: Path, *, unsigned_weights: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Errors are raised; logging them too would break JSON logs.
        options.intra_op_num_threads = 1
        # Shapes hardly repeat, and a plan would be kept for each.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def run(self, *inputs: Ints | Floats) -> Sequence[Floats]:
        outputs: list[Floats] = self._session.run(
            None, dict(zip(self._inputs, inputs, strict=True))
        )
        return outputs
