"""How alike two phrases are, from a table of piece vectors that imitates all-MiniLM-L6-v2."""

from collections.abc import Sequence

import numpy as np

from insightnet.model.bundle import SIMILARITY, Bundle
from insightnet.model.windows import Floats, tokenize


class PhraseVectors:
    def __init__(self, bundle: Bundle) -> None:
        self._tokenizer = bundle.tokenizer
        self._table = np.load(bundle.folder / SIMILARITY)

    def of(self, phrases: Sequence[str]) -> Floats:
        """A unit vector for each phrase, so that a dot product is a similarity."""
        pieces = (tokenize(self._tokenizer, phrase) for phrase in phrases)
        sums: Floats = np.array([self._table[row].astype(np.float32).sum(axis=0) for row in pieces])
        sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-9)
        return sums
