"""Sentence embeddings, from a sentence-transformers model in ONNX."""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from insightnet.hub import model_files
from insightnet.model.bundle import sha256
from insightnet.model.sessions import CUDA, cpu_session, device_session
from insightnet.model.windows import Floats, batch_by_tokens

DEFAULT_SENTENCE_ENCODER = "Xenova/all-MiniLM-L6-v2"
_FILES = "onnx/model.onnx", "tokenizer.json"
_MAX_TOKENS = 128
_BATCH_TOKENS = 512


def fetch_sentence_encoder(name: str | None) -> list[Path]:
    return model_files(name or DEFAULT_SENTENCE_ENCODER, *_FILES)


class SentenceEncoder:
    """It runs in float: the published int8 graph's results depend on the batch."""

    def __init__(self, name: str | None, pool: Executor, device: str = "cpu") -> None:
        graph, tokenizer = fetch_sentence_encoder(name)
        self.digest = sha256(graph)
        self._session = device_session(graph, CUDA) if device == "cuda" else cpu_session(graph)
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a review is text.
        self._pool = pool

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each of one or more texts."""
        rows = [self._tokenizer.encode(text).ids for text in texts]
        batches = list(batch_by_tokens([len(row) for row in rows], _BATCH_TOKENS))
        vectors = self._pool.map(lambda batch: self._run([rows[i] for i in batch]), batches)
        in_order: Floats = np.concatenate(list(vectors))[np.concatenate(batches).argsort()]
        return in_order

    def _run(self, rows: list[list[int]]) -> Floats:
        lengths = np.array([len(row) for row in rows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(rows)
        given = {
            "input_ids": ids,
            "attention_mask": mask.astype(np.int64),
            "token_type_ids": 0 * ids,
        }
        inputs = {argument.name: given[argument.name] for argument in self._session.get_inputs()}
        sums: Floats = (self._session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True)
        return sums
