"""Learns the lexicon of each language from its labelled segments, and how far to trust it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import prod

import numpy as np
from sklearn.linear_model import LogisticRegression

from export.languages.examples import Example
from insightnet.languages.codes import ENGLISH
from insightnet.languages.encoder import Features
from insightnet.languages.heads import Heads
from insightnet.languages.lexicon import Blend, Lexicon, terms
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
    reviews = Counter(example.language for example in examples)
    segments: defaultdict[str, list[_Stated]] = defaultdict(list)
    for example in examples:
        if example.language == ENGLISH or reviews[example.language] < MIN_REVIEWS:
            continue
        for index, segment in enumerate(example.segments):
            stated = {
                (topic, polarity)
                for topic, polarity, stating in example.opinions
                if polarity is not None and polarity < len(DEFAULT_POLARITIES)
                if index in (stating or [index])
            }
            segments[example.language].append((terms(segment.reading), stated))
    return {language: _fit(its) for language, its in segments.items()}


def _fit(segments: list[_Stated]) -> Lexicon:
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
    lexicon: Lexicon = {}
    for (term, topic, polarity), chance in sorted(chances.items()):
        if chance >= _MIN_CHANCE:
            lexicon.setdefault(term, []).append((topic, polarity, round(chance, 2)))
    return lexicon


def fit_blend(heads: Heads, held_out: Sequence[Example], features: Features) -> Blend:
    """Logistic regressions on examples that neither part has seen. With few, the heads decide."""
    topics, praise, is_stated, is_praised = [], [], [], []
    for example in held_out:
        if (cued := heads.cued.get(example.language)) and all(o.stating for o in example.opinions):
            vectors = features([segment.reading for segment in example.segments])
            found = heads.evidence(example.segments, vectors, example.language)
            stated = np.zeros(found.topics.shape[:2], bool)
            for topic, polarity, stating in example.opinions:
                stated[stating, topic] = True
                praise.append(found.praise[stating[0], topic])
                is_praised.append(polarity == 0)
            topics.append(found.topics[:, cued].reshape(-1, found.topics.shape[2]))
            is_stated.append(stated[:, cued].ravel())
    if min(is_praised.count(True), is_praised.count(False)) < _MIN_LABELS:
        return Blend()
    pairs = (np.concatenate(topics), np.concatenate(is_stated)), (praise, is_praised)
    models = (LogisticRegression(C=10, fit_intercept=False).fit(*pair) for pair in pairs)
    return Blend(*(tuple(model.coef_[0].astype(float).round(3).tolist()) for model in models))
