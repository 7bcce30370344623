"""What the prompts need of a model, whether ONNX Runtime or torch runs it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Protocol

from insightnet.model.windows import Floats, Ints


class Trait(IntEnum):
    """The columns of a segment's trait logits."""

    POSITIVE = 0
    NEGATIVE = 1
    COMPLAINT = 2
    SUGGESTION = 3


class Network(Protocol):
    """The first axis of every array is the row: one window of one review. Safe across threads."""

    def encode(self, pieces: Ints, pooling: Floats) -> Sequence[Floats]:
        """Returns topic logits [row, segment, topic], trait logits [row, segment, trait], and then
        the arrays of the decoder's memory."""

    def decode(
        self,
        pieces: Ints,
        markers: Ints,
        distances: Ints,
        memory: Sequence[Floats],
        cache: Sequence[Floats],
    ) -> Sequence[Floats]:
        """Returns three arrays of [row, step] logits, and then the cache with these steps added.

        They score the next piece (each output piece, then each token of the window, to copy it),
        each polarity, and each segment. The cache is keys and values for each layer, as
        [row, head, step, head width].
        """
