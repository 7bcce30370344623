"""The multilingual sentence encoder: the hub's weights in our own int8 ONNX graph."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from insightnet.errors import InsightNetError
from insightnet.hub import model_files
from insightnet.model.bundle import DEFAULT_BUNDLE, PROBE, sha256
from insightnet.model.cpu import saturates
from insightnet.model.sessions import cpu_session
from insightnet.model.windows import Floats

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
GRAPH = Path(__file__).with_name("encoder.onnx")
WIDTH = 384
POOLED_LAYERS = (4, 8, 12)
"""The last is the published sentence embedding. Earlier ones keep more of the wording."""
MAX_TOKENS = 128

_DIGESTS = {
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
}
_BATCH_TOKENS = 256

Features = Callable[[Sequence[str]], Floats]
"""What `MultilingualEncoder.features` is."""


class EncoderUnavailableError(InsightNetError):
    """The encoder's files can't be had. The message quotes no review, so it is safe to log."""


class EncoderFiles(NamedTuple):
    weights: Path
    tokenizer: Path


def fetch_encoder(name: str | None = None) -> EncoderFiles:
    """Downloads and checks the files, and loads nothing. `name` is a folder or a copy on a hub."""
    try:
        paths = model_files(name or MULTILINGUAL_ENCODER, *_DIGESTS)
    except InsightNetError as error:
        raise EncoderUnavailableError(
            "reviews that are not in English need the multilingual encoder. Run `insightnet model "
            "fetch` with a network, or give `--languages en` to leave them unread. The cause: "
            f"{error}"
        ) from error
    for path, expected in zip(paths, _DIGESTS.values(), strict=True):
        if sha256(path) != expected:
            raise EncoderUnavailableError(
                f"{path} is not the file of {MULTILINGUAL_ENCODER} that heads are trained on: "
                "if it is damaged, delete it and the file that it links to, and fetch it again"
            )
    return EncoderFiles(*paths)


class MultilingualEncoder:
    """Runs on the CPU, and is safe across threads. A text gets the same bits in any batch."""

    digest = _DIGESTS["model.safetensors"]

    def __init__(self, files: EncoderFiles, pool: Executor) -> None:
        tensors = _mapped_tensors(files.weights)
        # Four fifths of the file. Only the rows of the word pieces that occur are ever read.
        self._pieces = tensors["embeddings.word_embeddings.weight"]
        self._positions = (
            tensors["embeddings.position_embeddings.weight"]
            + tensors["embeddings.token_type_embeddings.weight"][0]
        )
        self._weights = {
            name: onnxruntime.OrtValue.ortvalue_from_numpy(np.array(array, order="C"))
            for name, array in _in_int8(tensors)
        }
        exact = saturates(DEFAULT_BUNDLE / PROBE)
        self._session = cpu_session(GRAPH, exact_int8=exact, weights=self._weights)
        self._tokenizer = Tokenizer.from_file(str(files.tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "</s>" in a review is text.
        self._pool = pool

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, as sentence-transformers gives it."""
        vectors = self.features(texts)[:, -WIDTH:]
        units: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return units

    def features(self, texts: Sequence[str]) -> Floats:
        """For each text, its tokens' mean state in each of POOLED_LAYERS, side by side."""
        rows = [self._tokenizer.encode(text).ids for text in texts]
        batches = list(_batches_of_one_length(rows))
        means = self._pool.map(lambda batch: self._run([rows[i] for i in batch]), batches)
        features = np.empty((len(texts), len(POOLED_LAYERS) * WIDTH), np.float32)
        for batch, batch_means in zip(batches, means, strict=True):
            features[batch] = batch_means
        return features

    def _run(self, rows: list[list[int]]) -> Floats:
        embedded = self._pieces[np.array(rows)] + self._positions[: len(rows[0])]
        means: Floats = self._session.run(None, {"embedded": embedded})[0].mean(axis=1)
        return means


def _batches_of_one_length(rows: list[list[int]]) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for index, row in enumerate(rows):
        by_length[len(row)].append(index)
    for length, indexes in by_length.items():
        size = _BATCH_TOKENS // length
        yield from (indexes[start : start + size] for start in range(0, len(indexes), size))


def _mapped_tensors(path: Path) -> dict[str, Floats]:
    """The float tensors of a safetensors file, as views of it."""
    file = np.asarray(np.memmap(path, np.uint8, "r"))
    data_start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    data = file[data_start:]
    return {
        name: data[slice(*entry["data_offsets"])].view(np.float32).reshape(entry["shape"])
        for name, entry in json.loads(file[8:data_start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def _in_int8(tensors: dict[str, Floats]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The graph's weights. A matrix is [input, output], with a scale for each output."""
    for name, tensor in tensors.items():
        if not name.startswith(("encoder.", "embeddings.LayerNorm.")):
            continue
        if tensor.ndim == 1:
            yield name, tensor
        else:
            module, scale = name.removesuffix(".weight"), np.abs(tensor).max(axis=1) / 127
            yield f"{module}.int8", (tensor.T / scale).round().astype(np.int8)
            yield f"{module}.scale", scale
