"""What the prompts need of a model, whether ONNX Runtime or torch runs it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from insightnet.model.windows import Floats, Ints

State = Sequence[Any]
"""Tensors that stay wherever the network runs, and that only it can read."""


class Trait(IntEnum):
    """The columns of a segment's trait logits."""

    POSITIVE = 0
    NEGATIVE = 1
    COMPLAINT = 2
    SUGGESTION = 3
    TO_BUYERS = 4
    """Of a suggestion: that it advises other buyers, and doesn't ask the maker."""


class Encoded(NamedTuple):
    topics: Floats
    """[row, segment, topic] logits."""
    traits: Floats
    """[row, segment, trait] logits."""
    memory: State


class Asked(NamedTuple):
    inputs: Ints
    """With `bags`, as in `prompts.Steps`."""
    bags: Ints
    distances: Ints


class Decoded(NamedTuple):
    pieces: Ints
    """[row, 1]: the likeliest piece to follow the row's last step."""
    probabilities: Floats
    polarities: Floats
    """[row, step, polarity] logits."""
    segments: Floats
    """[row, step, segment] logits."""
    cache: State
    """Keys and values for each layer, as [row, head, step, head width], with these steps added."""


class Network(Protocol):
    """A row is one window of one review. Safe across threads."""

    @property
    def batch_tokens(self) -> int:
        """The batch that it runs best on."""

    @property
    def on_host(self) -> bool:
        """Whether its states are numpy arrays, from which finished rows can be dropped."""

    def encode(self, pieces: Ints, pooling: Floats) -> Encoded: ...

    def decode(self, asked: Asked, memory: State, cache: State) -> Decoded:
        """The first cache is numpy arrays of no steps."""
