"""Small steps on unit vectors."""

from collections.abc import Sequence

import numpy as np

from insightnet.model.windows import Floats
from insightnet.segmentnet.sentences import SentenceEncoder

_CHUNK = 4096


def embed(encoder: SentenceEncoder, texts: Sequence[str]) -> Floats:
    """Embeds each different text once. The texts' order changes no vector."""
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    chunks = (distinct[first : first + _CHUNK] for first in range(0, len(distinct), _CHUNK))
    vectors: Floats = np.concatenate([encoder.embed(chunk) for chunk in chunks])
    places = {text: place for place, text in enumerate(distinct)}
    return vectors[[places[text] for text in texts]]


def centre(vectors: Floats) -> Floats:
    total: Floats = vectors.sum(axis=0)
    total /= max(float(np.linalg.norm(total)), 1e-9)
    return total
