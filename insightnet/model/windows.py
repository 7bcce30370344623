"""Turns segments into the encoder's input. Training and serving both go through here."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from insightnet.segmentation import EMOJI, FIELD_POLARITY, Segment

PAD, END, UNKNOWN = 0, 1, 2
"""T5's first three word pieces."""

WINDOW_TOKENS = 192
"""About the length of the longest training reviews. Longer input is read in several windows."""

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]

_TYPOGRAPHY = str.maketrans("‘’´`“”–—", "''''\"\"--", "\ufe0f\u200d\u200b\ufeff\x00")
_EMOJI_RUN = re.compile(rf"([{EMOJI}])\1*")


class Window(NamedTuple):
    """Consecutive segments of one review, encoded together."""

    first_segment: int
    segment_pieces: list[list[int]]

    @property
    def tokens(self) -> int:
        return sum(map(len, self.segment_pieces)) + 1


class EncoderInput(NamedTuple):
    pieces: Ints
    """[window, token], padded with PAD."""
    pooling: Floats
    """[window, segment, token]: each row averages one segment's tokens. Padding rows are zero."""


def tokenize(tokenizer: Tokenizer, text: str) -> list[int]:
    """Word pieces of `text` in lower case. Emoji, which T5 has no pieces for, go by their names."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY))
        text = _EMOJI_RUN.sub(lambda run: f" {unicodedata.name(run[1], '')} ", text)
    words = " ".join(text.lower().split())
    return list(tokenizer.encode(words, add_special_tokens=False).ids) or [UNKNOWN]


def split_windows(
    tokenizer: Tokenizer, segments: Sequence[Segment], max_tokens: int = WINDOW_TOKENS
) -> list[Window]:
    """Puts every segment in exactly one window. Pros and cons get windows of their own."""
    windows: list[Window] = []
    first = 0
    for _, group in groupby(segments, lambda segment: FIELD_POLARITY.get(segment.field)):
        # Only a segment of symbols or emoji can outgrow a window, and its tail then adds nothing.
        pieces = [tokenize(tokenizer, segment.reading)[: 2 * max_tokens] for segment in group]
        windows += _equal_windows(first, pieces, max_tokens)
        first += len(pieces)
    return windows


def _equal_windows(first: int, pieces: list[list[int]], max_tokens: int) -> list[Window]:
    total = sum(map(len, pieces))
    share = total / math.ceil(total / max_tokens)
    windows = [Window(first, [])]
    filled = 0
    for index, segment_pieces in enumerate(pieces, first):
        if filled + len(segment_pieces) / 2 > share * len(windows) and windows[-1].segment_pieces:
            windows.append(Window(index, []))
        windows[-1].segment_pieces.append(segment_pieces)
        filled += len(segment_pieces)
    return windows


def batch_by_tokens(
    lengths: Sequence[int], budget: int, max_padding: float = math.inf
) -> Iterator[list[int]]:
    """Groups indexes of similar length, so that each batch, padding included, is within `budget`.

    An item over the budget gets a batch of its own. Equal lengths keep their order.
    """
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padding = len(batch) * lengths[index] - tokens
        if batch and ((len(batch) + 1) * lengths[index] > budget or padding > max_padding):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch


def encoder_input(windows: Sequence[Window]) -> EncoderInput:
    tokens = max(window.tokens for window in windows)
    segments = max(len(window.segment_pieces) for window in windows)
    pieces = np.full((len(windows), tokens), PAD, np.int64)
    pooling = np.zeros((len(windows), segments, tokens), np.float32)
    for row, window in enumerate(windows):
        start = 0
        for index, segment_pieces in enumerate(window.segment_pieces):
            end = start + len(segment_pieces)
            pieces[row, start:end] = segment_pieces
            pooling[row, index, start:end] = 1 / len(segment_pieces)
            start = end
        pieces[row, start] = END
    return EncoderInput(pieces, pooling)
