"""Runs the three phases of prompting on one batch of windows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from insightnet.model import prompts
from insightnet.model.bundle import Bundle, Thresholds
from insightnet.model.network import Network
from insightnet.model.prompts import Candidate, Step, TopicNames
from insightnet.model.windows import END, UNKNOWN, Floats, Ints, Window, encoder_input
from insightnet.taxonomy import POLARITIES, Polarity
from insightnet.timing import StageObserver, timed

MAX_NAME_STEPS = 40
"""Enough to spell a dozen names. The topic heads propose any that are left."""


class Answer(NamedTuple):
    """What the prompts said of one polarity of one topic in one window."""

    candidate: Candidate
    proposal: float
    """Why it was asked: the head's score, a new name's probability, or 1 for a named topic."""
    polarity: Polarity
    confidence: float
    pointing: Floats
    """For each segment of the window, the probability that it states this."""


class WindowAnswers(NamedTuple):
    traits: Floats
    """[segment, trait] probabilities."""
    answers: list[Answer]


def is_proposed(candidate: Candidate, proposal: float, thresholds: Thresholds) -> bool:
    return proposal >= (thresholds.new_topic if candidate.topic is None else thresholds.candidate)


class Prompter:
    """Asks a network the three prompts. Holds no state between calls."""

    def __init__(self, bundle: Bundle, network: Network, observe: StageObserver | None) -> None:
        self._network = network
        self._observe = observe
        self._names = TopicNames(bundle.tokenizer, bundle.taxonomy)
        self._shape = shape = bundle.manifest.architecture
        self._output_pieces = np.array(shape.output_pieces)
        self._output_index = np.full(shape.pieces, -1)
        self._output_index[self._output_pieces] = np.arange(len(shape.output_pieces))

    def ask(self, windows: Sequence[Window], thresholds: Thresholds) -> list[WindowAnswers]:
        """Returns every answer that passes `thresholds`, and prompts for no others."""
        sizes = [len(window.segment_pieces) for window in windows]
        with timed(self._observe, "encode"):
            pieces, pooling = encoder_input(windows)
            topics, traits, *memory = self._network.encode(pieces, pooling)
        with timed(self._observe, "topics"):
            proposals = [
                self._propose(named, _sigmoid(topics[row, : sizes[row]].max(axis=0)), thresholds)
                for row, named in enumerate(self._name_topics(pieces, memory))
            ]
        with timed(self._observe, "polarities"):
            dialogue = self._dialogue(memory)
            confirmed = _confirm(dialogue, proposals, thresholds)
        with timed(self._observe, "verbatims"):
            answers = _point(dialogue, confirmed, sizes)
        return [
            WindowAnswers(_sigmoid(traits[row, :size]), answers[row])
            for row, size in enumerate(sizes)
        ]

    def _dialogue(self, memory: Sequence[Floats]) -> "_Dialogue":
        rows = len(memory[0])
        empty = np.zeros((rows, self._shape.heads, 0, self._shape.head_width), np.float32)
        no_steps = np.zeros((rows, 0), np.int64)
        cache = [empty] * 2 * self._shape.decoder_layers
        return _Dialogue(self._network, memory, cache, no_steps, no_steps)

    def _name_topics(self, pieces: Ints, memory: Sequence[Floats]) -> list[dict[Candidate, float]]:
        """Prompt one, decoded greedily. Returns each row's names with their probabilities."""
        spellers = active = [_Speller(self._names) for _ in pieces]
        dialogue = self._dialogue(memory)
        written, columns = self._writing_options(pieces)
        steps = [prompts.topics_step(0)] * len(pieces)
        for depth in range(1, MAX_NAME_STEPS):
            logits = dialogue.ask([[step] for step in steps], min_steps=1)[0][:, 0]
            chosen, probabilities = _likeliest_pieces(logits, written, columns)
            for speller, piece, probability in zip(active, chosen, probabilities, strict=True):
                speller.add(piece, probability)
            going = [row for row, speller in enumerate(active) if not speller.finished]
            if not going:
                break
            # Dropping rows copies the others' memory, so it waits until enough have finished.
            if len(going) <= 0.6 * len(active):
                active, chosen = [active[row] for row in going], [chosen[row] for row in going]
                written, columns, dialogue = written[going], columns[going], dialogue.only(going)
            steps = [prompts.topics_step(depth, piece) for piece in chosen]
        return [speller.named for speller in spellers]

    def _writing_options(self, pieces: Ints) -> tuple[Ints, Ints]:
        """The piece of each logit column, and the one column that each token's copy adds to."""
        outputs = np.broadcast_to(self._output_pieces, (len(pieces), len(self._output_pieces)))
        first_place = (pieces[:, :, None] == pieces[:, None, :]).argmax(axis=2)
        index = self._output_index[pieces]
        columns = np.where(index >= 0, index, len(self._output_pieces) + first_place)
        return np.concatenate([outputs, pieces], axis=1), columns

    def _propose(
        self, named: dict[Candidate, float], scores: Floats, thresholds: Thresholds
    ) -> dict[Candidate, float]:
        """Generation alone misses too many topics, so the heads add theirs."""
        likely = np.flatnonzero(scores >= thresholds.candidate)
        proposals = {self._names.known[index]: float(scores[index]) for index in likely}
        for candidate, probability in named.items():
            proposal = probability if candidate.topic is None else 1.0
            if is_proposed(candidate, proposal, thresholds):
                proposals[candidate] = proposal
        return proposals


def _likeliest_pieces(
    logits: Floats, written: Ints, columns: Ints
) -> tuple[list[int], list[float]]:
    """Each row's best piece and its probability, summed over all ways to write or copy it."""
    rows = np.arange(len(logits))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    copies = odds[:, -columns.shape[1] :]
    copied = copies.copy()
    copies[:] = 0
    np.add.at(odds, (rows[:, None], columns), copied)
    best = odds.argmax(axis=1)
    return written[rows, best].tolist(), (odds[rows, best] / odds.sum(axis=1)).tolist()


@dataclass
class _Speller:
    """Collects one row's answer to prompt one, piece by piece."""

    names: TopicNames
    named: dict[Candidate, float] = field(default_factory=dict)
    pieces: list[int] = field(default_factory=list)
    probability: float = 1.0
    finished: bool = False

    def add(self, piece: int, probability: float) -> None:
        if self.finished or piece == END:
            self.finished = True
        elif piece != self.names.separator:
            self.pieces.append(piece)
            self.probability *= probability
        else:
            candidate = self.names.from_pieces(self.pieces)
            # Greedy decoding that repeats a name would go round in circles.
            self.finished = candidate in self.named
            if candidate.topic is not None or (candidate.name and UNKNOWN not in self.pieces):
                self.named.setdefault(candidate, self.probability * probability)
            self.pieces, self.probability = [], 1.0


@dataclass
class _Dialogue:
    """The decoder's state for a batch: the encoder's memory, and the cache of steps so far."""

    network: Network
    memory: Sequence[Floats]
    cache: Sequence[Floats]
    chains: Ints
    depths: Ints

    def ask(self, rows: Sequence[Sequence[Step]], min_steps: int = 2) -> Sequence[Floats]:
        """Returns the piece, polarity and segment logits of the new steps.

        A single step is multiplied by a kernel that rounds otherwise, so rows whose lengths vary
        are padded to two: a review then gets the same bits alone as in a batch.
        """
        steps = prompts.pack(rows, min_steps)
        distances = prompts.distances(steps, self.chains, self.depths)
        outputs = self.network.decode(
            steps.pieces, steps.markers, distances, self.memory, self.cache
        )
        self.cache = outputs[3:]
        self.chains = np.concatenate([self.chains, steps.chains], axis=1)
        self.depths = np.concatenate([self.depths, steps.depths], axis=1)
        return outputs[:3]

    def only(self, rows: list[int]) -> "_Dialogue":
        memory, cache = ([array[rows] for array in arrays] for arrays in (self.memory, self.cache))
        return _Dialogue(self.network, memory, cache, self.chains[rows], self.depths[rows])


class _Confirmed(NamedTuple):
    asked: Step
    candidate: Candidate
    proposal: float
    polarity: Polarity
    confidence: float


def _confirm(
    dialogue: _Dialogue, proposals: Sequence[dict[Candidate, float]], thresholds: Thresholds
) -> list[list[_Confirmed]]:
    """Prompt two, for all candidates in one step."""
    asked = [[prompts.polarity_step(*slot) for slot in enumerate(row)] for row in proposals]
    confidences = _sigmoid(dialogue.ask(asked)[1]).tolist()
    return [
        [
            _Confirmed(asked[row][slot], candidate, proposal, polarity, confidence)
            for slot, (candidate, proposal) in enumerate(candidates.items())
            for polarity, confidence in zip(POLARITIES, confidences[row][slot], strict=True)
            if confidence >= thresholds.polarity and polarity in candidate.polarities
        ]
        for row, candidates in enumerate(proposals)
    ]


def _point(
    dialogue: _Dialogue, confirmed: Sequence[Sequence[_Confirmed]], sizes: Sequence[int]
) -> list[list[Answer]]:
    """Prompt three, for all confirmed opinions in one step."""
    asked = [[prompts.verbatims_step(c.asked, c.polarity) for c in row] for row in confirmed]
    pointing = _sigmoid(dialogue.ask(asked)[2])
    return [
        [
            Answer(c.candidate, c.proposal, c.polarity, c.confidence, pointing[row, slot, :size])
            for slot, c in enumerate(confirmed[row])
        ]
        for row, size in enumerate(sizes)
    ]


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)
