"""The three decomposed prompts, as the decoder's input. Training and serving both go through here.

1. Topics: a start marker, after which the decoder spells names, each closed by a separator.
   A name may go on to the part or feature that it is about: `durability: hinge | price |`.
2. Polarity: one step that holds a topic. The answer is a score for each polarity, all low if the
   review doesn't speak of it.
3. Verbatims: one step after the polarity prompt, adding a polarity. The answer points at segments.

A review's prompts share one decoder row, and so its encoding. Each is a chain that sees only its
own earlier steps, so no answer depends on what else was asked.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from insightnet.model.windows import PAD, Ints, tokenize
from insightnet.taxonomy import DEFAULT_POLARITIES, POLARITIES, Polarity, Taxonomy, topic_key

NO_MARKER, ASK_TOPICS, ASK_POLARITY = 0, 1, 2
ASK_VERBATIMS = {polarity: 3 + index for index, polarity in enumerate(POLARITIES)}
FIRST_TOPIC_MARKER = 3 + len(POLARITIES)

NAME_SEPARATOR = "|"
SUBTOPIC_MARK = ":"
TOPICS_CHAIN = 0
HIDDEN = -1
"""The distance to a step that may not be seen."""


class Candidate(NamedTuple):
    """A topic to ask about. `topic` is its place in the taxonomy, or None for a new name."""

    name: str
    pieces: tuple[int, ...]
    topic: int | None
    polarities: tuple[Polarity, ...]

    @property
    def marker(self) -> int:
        return NO_MARKER if self.topic is None else FIRST_TOPIC_MARKER + self.topic


class Step(NamedTuple):
    """One decoder position. Its embedding is the sum of its markers' and its pieces'."""

    chain: int
    depth: int
    markers: tuple[int, int]
    pieces: tuple[int, ...]


class Steps(NamedTuple):
    """Steps as arrays. Rows ask much the same, so each distinct input is given once."""

    chains: Ints
    """[row, step], as are `depths` and `inputs`."""
    depths: Ints
    inputs: Ints
    """Each step's line of `bags`."""
    bags: Ints
    """[input, item]: two markers, and then pieces padded with PAD."""


class TopicNames:
    """Spells topic names in word pieces, and reads them back."""

    def __init__(self, tokenizer: Tokenizer, taxonomy: Taxonomy) -> None:
        self._tokenizer = tokenizer
        self._taxonomy = taxonomy
        self.separator = tokenize(tokenizer, NAME_SEPARATOR)[-1]
        self.subtopic_mark = tokenize(tokenizer, SUBTOPIC_MARK)[-1]
        self.known = [
            Candidate(topic.l3, tuple(tokenize(tokenizer, topic.l3)), index, topic.polarities)
            for index, topic in enumerate(taxonomy.topics)
        ]
        self._by_pieces = {candidate.pieces: candidate for candidate in self.known}

    def from_name(self, name: str) -> Candidate:
        if (index := self._taxonomy.successor(name)) is not None:
            return self.known[index]
        pieces = tuple(tokenize(self._tokenizer, name))
        return Candidate(topic_key(name), pieces, None, DEFAULT_POLARITIES)

    def subtopic_pieces(self, subtopic: str) -> tuple[int, ...]:
        """What follows a topic's name to narrow it."""
        return self.subtopic_mark, *tokenize(self._tokenizer, subtopic)

    def from_pieces(self, pieces: Sequence[int]) -> Candidate:
        known = self._by_pieces.get(tuple(pieces))
        return known or self.from_name(self.spelling(pieces))

    def spelling(self, pieces: Sequence[int]) -> str:
        return topic_key(self._tokenizer.decode(list(pieces)))


def topics_step(depth: int, previous_piece: int = PAD) -> Step:
    marker = NO_MARKER if depth else ASK_TOPICS
    return Step(TOPICS_CHAIN, depth, (marker, NO_MARKER), (previous_piece,))


def next_topics_steps(depth: int, previous_pieces: Sequence[int]) -> Steps:
    """What `pack` would make of a `topics_step` for each row, and much sooner."""
    bags = np.array([(NO_MARKER, NO_MARKER, piece) for piece in previous_pieces], np.int64)
    inputs = np.arange(len(bags))[:, None]
    return Steps(np.full_like(inputs, TOPICS_CHAIN), np.full_like(inputs, depth), inputs, bags)


def polarity_step(slot: int, candidate: Candidate) -> Step:
    """`slot` tells the candidates of one row apart."""
    return Step(TOPICS_CHAIN + 1 + slot, 0, (ASK_POLARITY, candidate.marker), candidate.pieces)


def verbatims_step(asked: Step, polarity: Polarity) -> Step:
    """Continues the polarity prompt `asked`."""
    return Step(asked.chain, 1, (ASK_VERBATIMS[polarity], asked.markers[1]), asked.pieces)


def pack(rows: Sequence[Sequence[Step]], min_steps: int = 1) -> Steps:
    """Pads rows to one length with steps that no other step sees."""
    table = np.zeros((3, len(rows), max(min_steps, *map(len, rows))), np.int64)
    table[0] = HIDDEN
    lines: dict[tuple[int, ...], int] = {(NO_MARKER, NO_MARKER, PAD): 0}
    real = [
        (step.chain, step.depth, lines.setdefault(step.markers + step.pieces, len(lines)))
        for row in rows
        for step in row
    ]
    is_real = np.arange(table.shape[2]) < np.array([[len(row)] for row in rows])
    table[:, is_real] = np.array(real, np.int64).reshape(-1, 3).T
    width = max(map(len, lines))
    bags = np.array([(*line, *[PAD] * (width - len(line))) for line in lines], np.int64)
    return Steps(table[0], table[1], table[2], bags)


def distances(steps: Steps, past_chains: Ints, past_depths: Ints) -> Ints:
    """[row, step, past + step]: how far back each visible step is in its chain, else HIDDEN."""
    chains = np.concatenate([past_chains, steps.chains], axis=1)
    depths = np.concatenate([past_depths, steps.depths], axis=1)
    back = steps.depths[:, :, None] - depths[:, None, :]
    earlier = (steps.chains[:, :, None] == chains[:, None, :]) & (back > 0)
    itself = np.eye(steps.chains.shape[1], chains.shape[1], past_chains.shape[1], dtype=bool)
    return np.where(earlier | itself, back, HIDDEN)
