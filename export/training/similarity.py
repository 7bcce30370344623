"""Distils a sentence encoder's similarity of short phrases into one vector for each word piece."""

import random
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch.nn import functional

from insightnet.model.windows import tokenize
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import Taxonomy

WIDTH = 128
MAX_PHRASES = 40_000
_LENGTHS = (1, 1, 2, 2, 3, 6)
_ROUNDS = 60


def distil_similarity(
    encoder: SentenceEncoder, tokenizer: Tokenizer, taxonomy: Taxonomy, texts: Sequence[str]
) -> NDArray[np.float16]:
    """Fits a table whose sums of rows point as the encoder's embeddings do, on every piece, the
    taxonomy's words and runs of words from `texts`."""
    pieces = [tokenizer.decode([piece]) for piece in range(tokenizer.get_vocab_size())]
    names = [phrase for topic in taxonomy.topics for phrase in (topic.l3, *topic.phrases)]
    phrases = names + (runs := _runs_of_words(texts))
    embedded = encoder.embed(pieces + phrases)
    bags = [[piece] for piece in range(len(pieces))] + [tokenize(tokenizer, p) for p in phrases]
    # A lone piece is mostly a part of a word, which says little. It only anchors its row.
    weights = torch.tensor([0.1] * len(pieces) + [3] * len(names) + [1] * len(runs))
    return _fit(torch.from_numpy(embedded), bags, weights, len(pieces))


def _fit(
    vectors: torch.Tensor, bags: list[list[int]], weights: torch.Tensor, pieces: int
) -> NDArray[np.float16]:
    directions = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:]
    targets = functional.normalize(vectors @ directions)
    flat = torch.tensor([piece for bag in bags for piece in bag])
    starts = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
    table = targets[:pieces].clone().requires_grad_()
    optimizer = torch.optim.Adam([table])
    for done in range(_ROUNDS):
        optimizer.param_groups[0]["lr"] = 0.03 * (1 - done / _ROUNDS)
        sums = functional.embedding_bag(flat, table, starts, mode="sum")
        torch.autograd.backward(-(functional.cosine_similarity(sums, targets) * weights).sum())
        optimizer.step()
        optimizer.zero_grad()
    return table.detach().numpy().astype(np.float16)


def _runs_of_words(texts: Sequence[str]) -> list[str]:
    rng = random.Random(0)
    runs = set()
    for text in texts:
        if words := [word for word in text.lower().split() if word.isalpha()]:
            runs |= {" ".join(words[rng.randrange(len(words)) :][:size]) for size in _LENGTHS}
    return rng.sample(sorted(runs), min(len(runs), MAX_PHRASES))
