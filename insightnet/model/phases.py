"""Runs the three phases of prompting on one batch of windows."""

import math
from collections.abc import Mapping, Sequence
from operator import mul
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from insightnet.model import prompts
from insightnet.model.bundle import Bundle, Calibration, Thresholds
from insightnet.model.dialogue import Dialogue
from insightnet.model.network import Network, Trait
from insightnet.model.prompts import Candidate, Step, TopicNames
from insightnet.model.spelling import Naming, name_topics
from insightnet.model.windows import Floats, Window, encoder_input
from insightnet.taxonomy import POLARITIES, Polarity
from insightnet.timing import StageObserver, timed

_MIN_STEPS = 2
"""A single step is multiplied by a kernel that rounds otherwise, so rows whose lengths vary are
padded to two: a review then gets the same bits alone as in a batch."""
_NOT_NAMED = Naming(0.0)
_SUBJECT_FLOOR = 0.05
"""Low, since a request names its topic without being an opinion on it."""


class Answer(NamedTuple):
    """What the prompts said of one polarity of one topic in one window."""

    candidate: Candidate
    subtopic: str | None
    polarity: Polarity
    evidence: tuple[float, ...]
    """What each weight of the bundle's `Calibration` multiplies."""
    confidence: float
    is_stand_in: bool
    """Whether it is a subtopic asked about by itself, in case its topic doesn't hold."""
    pointing: Sequence[float] = ()
    """For each segment of the window, the probability that it states this."""


class WindowAnswers(NamedTuple):
    traits: list[list[float]]
    """[segment, trait] probabilities."""
    answers: list[Answer]
    subjects: Mapping[int, int] = {}
    """For the segments that may be suggestions, the topic that the heads lean to, if any."""


class _Proposal(NamedTuple):
    candidate: Candidate
    naming: Naming
    head_logit: float = 0.0
    is_stand_in: bool = False


def is_confident(answer: Answer, thresholds: Thresholds) -> bool:
    is_new = answer.candidate.topic is None and not answer.is_stand_in
    return answer.confidence >= (thresholds.new_topic if is_new else thresholds.insight)


def calibrated(evidence: Sequence[float], calibration: Calibration) -> float:
    return _probability(sum(map(mul, evidence, astuple(calibration))))


class Prompter:
    """Asks a network the three prompts. Holds no state between calls."""

    def __init__(self, bundle: Bundle, network: Network, observe: StageObserver | None) -> None:
        self._network = network
        self._observe = observe
        self._names = TopicNames(bundle.tokenizer, bundle.taxonomy)
        self._shape = bundle.manifest.architecture
        self._calibration = bundle.manifest.calibration

    def ask(self, windows: Sequence[Window], thresholds: Thresholds | None) -> list[WindowAnswers]:
        """Returns every answer that passes `thresholds`. With none, only the encoder runs."""
        sizes = [len(window.segment_pieces) for window in windows]
        with timed(self._observe, "encode"):
            topics, traits, memory = self._network.encode(*encoder_input(windows))
        answers: list[list[Answer]] = [[] for _ in windows]
        if thresholds:
            with timed(self._observe, "topics"):
                dialogue = Dialogue.begin(self._network, self._shape, memory, len(windows))
                proposals = [
                    self._propose(named, topics[row, : sizes[row]].max(axis=0), thresholds)
                    for row, named in enumerate(name_topics(dialogue, self._names))
                ]
            with timed(self._observe, "polarities"):
                dialogue = Dialogue.begin(self._network, self._shape, memory, len(windows))
                confirmed = self._confirm(dialogue, proposals, thresholds)
            with timed(self._observe, "verbatims"):
                answers = _point(dialogue, confirmed, sizes)
        chances = sigmoid(traits)
        subjects = _subjects(topics, chances, thresholds) if thresholds else [{} for _ in windows]
        rows = zip(chances.tolist(), sizes, answers, subjects, strict=True)
        return [WindowAnswers(row[:size], found, about) for row, size, found, about in rows]

    def _propose(
        self, named: dict[Candidate, Naming], head_logits: Floats, thresholds: Thresholds
    ) -> list[_Proposal]:
        """Generation alone misses too many topics, so the heads add theirs."""
        floor = math.log(thresholds.candidate / (1 - thresholds.candidate))
        likely = (self._names.known[index] for index in (head_logits >= floor).nonzero()[0])
        proposals = {
            candidate: _Proposal(
                candidate, naming, 0.0 if index is None else head_logits.item(index)
            )
            for candidate, naming in (dict.fromkeys(likely, _NOT_NAMED) | named).items()
            for index in [candidate.topic]
        }
        for name, probability in (naming.subtopic for naming in named.values() if naming.subtopic):
            if (
                probability >= thresholds.insight
                and (own := self._names.from_name(name)).topic is None
            ):
                proposals.setdefault(own, _Proposal(own, Naming(probability), is_stand_in=True))
        return list(proposals.values())

    def _confirm(
        self, dialogue: Dialogue, proposals: Sequence[list[_Proposal]], thresholds: Thresholds
    ) -> list[list[tuple[Step, Answer]]]:
        """Prompt two, for all candidates in one step."""
        asked = [
            [prompts.polarity_step(slot, proposal.candidate) for slot, proposal in enumerate(row)]
            for row in proposals
        ]
        logits = dialogue.ask(prompts.pack(asked, _MIN_STEPS)).polarities.tolist()
        return [
            [
                (step, answer)
                for step, proposal, step_logits in zip(*row, strict=False)
                for answer in self._weigh(proposal, step_logits)
                if is_confident(answer, thresholds)
            ]
            for row in zip(asked, proposals, logits, strict=True)
        ]

    def _weigh(self, proposal: _Proposal, logits: list[float]) -> list[Answer]:
        candidate, (named, spelt), head_logit, is_stand_in = proposal
        allowed = [(p, logits[POLARITIES.index(p)]) for p in candidate.polarities]
        present = max(logit for _, logit in allowed)
        answers = []
        for polarity, logit in allowed:
            evidence = (present, logit - present, head_logit, named, 1.0)
            if candidate.topic is None:
                # A new name has no head, and too few labels to calibrate it by.
                confidence = named * _probability(logit)
            else:
                confidence = calibrated(evidence, self._calibration)
            subtopic = spelt.name if spelt else None
            answers.append(Answer(candidate, subtopic, polarity, evidence, confidence, is_stand_in))
        return answers


def _subjects(topics: Floats, traits: Floats, thresholds: Thresholds) -> list[dict[int, int]]:
    subjects: list[dict[int, int]] = [{} for _ in topics]
    for row, segment in np.argwhere(
        traits[..., Trait.SUGGESTION] >= thresholds.suggestion
    ).tolist():
        logits = topics[row, segment]
        if _probability(logits.max()) >= _SUBJECT_FLOOR:
            subjects[row][segment] = int(logits.argmax())
    return subjects


def _point(
    dialogue: Dialogue, confirmed: Sequence[Sequence[tuple[Step, Answer]]], sizes: Sequence[int]
) -> list[list[Answer]]:
    """Prompt three, for all confirmed opinions in one step."""
    asked = [[prompts.verbatims_step(step, a.polarity) for step, a in row] for row in confirmed]
    pointing = sigmoid(dialogue.ask(prompts.pack(asked, _MIN_STEPS)).segments)
    return [
        [
            answer._replace(pointing=pointing[row, slot, :size].tolist())
            for slot, (_, answer) in enumerate(confirmed[row])
        ]
        for row, size in enumerate(sizes)
    ]


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(0.5 * logit)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)
