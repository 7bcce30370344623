"""Scores texts with a detector: a TF-IDF model, blended with a fine-tuned encoder in ONNX."""

import math
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from insightnet.detectors.stored import Description, Lexicon, detector_files
from insightnet.detectors.texts import cleaned, terms, windowed
from insightnet.model.phases import sigmoid
from insightnet.model.sessions import cpu_session
from insightnet.model.windows import Floats


class Detector:
    """Safe across threads. A text's score doesn't depend on the others."""

    def __init__(self, description: Description, folder: Path, pool: Executor) -> None:
        self.description = description
        self._pool = pool
        if description.encoder:
            files = detector_files(folder, description.kind, description.language)
            self._session = cpu_session(files.graph)
            self._tokenizer = windowed(Tokenizer.from_file(str(files.tokenizer)))

    def probabilities(self, texts: Sequence[str]) -> list[float]:
        blend = self.description.blend
        lexicon, encoder = self.signals(texts).T
        log_odds = blend.lexicon * lexicon + blend.encoder * encoder + blend.constant
        probabilities: list[float] = sigmoid(log_odds).tolist()
        return probabilities

    def signals(self, texts: Sequence[str]) -> Floats:
        """For each text, the lexicon's log-odds and the encoder's, which are 0 if there is none."""
        readings = [cleaned(text, self.description.language) for text in texts]
        signals = np.zeros((len(texts), 2), np.float32)
        signals[:, 0] = [lexicon_log_odds(self.description.lexicon, text) for text in readings]
        if self.description.encoder:
            signals[:, 1] = list(self._pool.map(self._encoder_log_odds, readings))
        return signals

    def _encoder_log_odds(self, text: str) -> float:
        """Of its likeliest window. Each runs alone, for a batch would change the last bits."""
        first = self._tokenizer.encode(text)
        rows = (np.array([window.ids], np.int64) for window in (first, *first.overflowing))
        return max(float(self._session.run(None, {"pieces": row})[0][0]) for row in rows)


def lexicon_log_odds(lexicon: Lexicon, text: str) -> float:
    """Term frequencies are logarithmic, and the vector has unit length."""
    total = squares = 0.0
    for term, count in Counter(terms(text)).items():
        rarity, weight = lexicon.terms.get(term, (0, 0))
        value = (1 + math.log(count)) * rarity
        total += value * weight
        squares += value * value
    return lexicon.intercept + total / math.sqrt(squares or 1)
