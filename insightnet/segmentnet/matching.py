"""Matches a segment with a topic by three similarity signals (InsightNet, algorithms 3 and 4)."""

from typing import NamedTuple

import numpy as np

from insightnet.model.windows import Floats

TOP_KEYWORDS = 5
HIGH = 0.8
AGREED = 0.3
AVERAGE = 0.5


class Signals(NamedTuple):
    """Similarities with a last axis of topics."""

    top_keywords: Floats
    name: Floats
    all_keywords: Floats


class Match(NamedTuple):
    topic: int
    score: float


def measure(segments: Floats, names: Floats, keywords: list[Floats]) -> Signals:
    """All are unit vectors. `keywords` has one or more for each topic."""
    ranked = [np.sort(segments @ vectors.T, axis=1) for vectors in keywords]
    return Signals(
        np.stack([scores[:, -TOP_KEYWORDS:].mean(axis=1) for scores in ranked], axis=1),
        segments @ names.T,
        np.stack([scores.mean(axis=1) for scores in ranked], axis=1),
    )


def match(signals: Signals) -> Match | None:
    """One segment's topic: by a high signal, else by two that agree, else by the best average."""
    best = [_best(scores) for scores in signals]
    for signal in best:
        if signal.score >= HIGH:
            return signal
    for one, other in (best[:2], best[::-2], best[1:]):
        if one.topic == other.topic and one.score + other.score >= 2 * AGREED:
            return Match(one.topic, (one.score + other.score) / 2)
    average = _best(np.mean(signals, axis=0))
    return average if average.score >= AVERAGE else None


def _best(scores: Floats) -> Match:
    return Match(int(scores.argmax()), float(scores.max()))
