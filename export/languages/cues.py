"""Learns the lexicon of each language from its labelled segments, and how far to trust it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from export.detectors.baselines import fit_lexicon
from export.detectors.examples import Example as LabelledText
from export.languages.examples import Example
from insightnet.detectors.stored import Lexicon as TermWeights
from insightnet.languages.codes import ENGLISH
from insightnet.languages.encoder import Features
from insightnet.languages.heads import Heads
from insightnet.languages.lexicon import Blend, Cue, Lexicon, terms
from insightnet.model.windows import Floats
from insightnet.taxonomy import DEFAULT_POLARITIES

MIN_REVIEWS = 200
"""With fewer, too many of a language's words would be unknown."""
_ROUNDS = 2
_DOUBT = 3
"""Each term counts as seen this many more times, stating nothing."""
_MIN_CHANCE = 0.02
_MIN_LABELS = 30

_Stated = tuple[list[str], set[tuple[int, int]]]
"""A segment's terms, and its topics with their polarities."""


def fit_lexicons(examples: Sequence[Example]) -> dict[str, Lexicon]:
    by_language = defaultdict(list)
    for example in examples:
        by_language[example.language].append(example)
    return {
        language: Lexicon(_cues(list(_stated(its))), _complaint_weights(its))
        for language, its in by_language.items()
        if language != ENGLISH and len(its) >= MIN_REVIEWS
    }


def _stated(examples: list[Example]) -> Iterator[_Stated]:
    for example in examples:
        for index, segment in enumerate(example.segments):
            stated = {
                (topic, polarity)
                for topic, polarity, stating in example.opinions
                if polarity is not None and polarity < len(DEFAULT_POLARITIES)
                if index in (stating or [index])
            }
            yield terms(segment.reading), stated


def _complaint_weights(examples: list[Example]) -> TermWeights | None:
    texts = [
        LabelledText(" ".join(segment.reading for segment in example.segments), example.complaint)
        for example in examples
        if example.complaint is not None
    ]
    return fit_lexicon(texts) if _has_both([text.label for text in texts]) else None


def _cues(segments: list[_Stated]) -> dict[str, list[Cue]]:
    """A noisy-or by expectation maximisation: credit goes to the terms that explain a label."""
    seen = Counter(term for its, _ in segments for term in its)
    chances: dict[tuple[str, int, int], float] = {}
    for _ in range(_ROUNDS):
        credit: defaultdict[tuple[str, int, int], float] = defaultdict(float)
        for its, stated in segments:
            for label in stated:
                own = [chances.get((term, *label), 1) for term in its]
                total = 1 - prod(1 - chance for chance in own)
                for term, chance in zip(its, own, strict=True):
                    credit[term, *label] += chance / total
        chances = {key: amount / (seen[key[0]] + _DOUBT) for key, amount in credit.items()}
    cues: dict[str, list[Cue]] = {}
    for (term, topic, polarity), chance in sorted(chances.items()):
        if chance >= _MIN_CHANCE:
            cues.setdefault(term, []).append((topic, polarity, round(chance, 2)))
    return cues


def fit_blend(heads: Heads, held_out: Sequence[Example], features: Features) -> Blend:
    """Logistic regressions on examples that neither part has seen. With few, the heads decide."""
    signals: defaultdict[str, list[Floats]] = defaultdict(list)
    answers: defaultdict[str, list[bool]] = defaultdict(list)
    for example in held_out:
        if (cued := heads.cued.get(example.language)) and all(o.stating for o in example.opinions):
            vectors = features([segment.reading for segment in example.segments])
            found = heads.evidence(example.segments, vectors, example.language)
            stated = np.zeros(found.topics.shape[:2], bool)
            for topic, polarity, stating in example.opinions:
                stated[stating, topic] = True
                signals["praise"].append(found.praise[stating[0], topic])
                answers["praise"].append(polarity == 0)
            signals["topics"] += list(found.topics[:, cued])
            answers["topics"] += stated[:, cued].ravel().tolist()
            if example.complaint is not None:
                signals["complaint"].append(found.complaint.max(axis=0))
                answers["complaint"].append(example.complaint)
    return Blend(
        **{name: _weights(signals[name], its) for name, its in answers.items() if _has_both(its)}
    )


def _weights(signals: list[Floats], answers: list[bool]) -> Any:
    model = LogisticRegression(C=10, fit_intercept=False).fit(np.vstack(signals), answers)
    return tuple(model.coef_[0].astype(float).round(3).tolist())


def _has_both(answers: list[bool]) -> bool:
    return min(answers.count(True), answers.count(False)) >= _MIN_LABELS
