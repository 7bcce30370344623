"""Calibrates confidence and chooses thresholds, on reviews that training held out."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from msgspec.structs import astuple, replace

from insightnet.labelled import LabelledReview
from insightnet.model.bundle import Calibration, Thresholds
from insightnet.model.decisions import Reading
from insightnet.model.engine import Engine
from insightnet.model.phases import calibrated, sigmoid
from insightnet.scoring import Scores, Tally, score

MIN_EXAMPLES = 30
"""With fewer labels of its kind, a setting keeps its value rather than fit noise."""
_GRID = [step / 40 for step in range(4, 33)]
_NEAR = 2
_PULL_TO_DEFAULT = 2.0
# What each threshold bears on, and how much recall counts there beside precision. A quote that
# doesn't state its insight does more harm than one that is left out.
_MEASURES: dict[str, tuple[Callable[[Scores], Tally], float]] = {
    "insight": (lambda scores: scores.insights, 1),
    "new_topic": (lambda scores: scores.new_topics, 1),
    "verbatim": (lambda scores: scores.verbatims, 2 / 3),
    "sentiment": (lambda scores: scores.sentiment, 1),
    "complaint": (lambda scores: scores.complaints, 1),
    "suggestion": (lambda scores: scores.suggestions, 1),
}


def tune(
    engine: Engine, held_out: Sequence[LabelledReview]
) -> tuple[Calibration, Thresholds, Scores]:
    """Maximises each measure's F-score in turn. The model runs once, with loose thresholds."""
    loose = Thresholds(insight=0.01, new_topic=_GRID[0], suggestion=_GRID[0])
    readings = engine.read([review.fields for review in held_out], loose)
    calibration = _calibrate(engine, readings, held_out)
    for window in (window for reading in readings for window in reading.windows):
        window.answers[:] = [
            answer._replace(confidence=calibrated(answer.evidence, calibration))
            if answer.candidate.topic is not None
            else answer
            for answer in window.answers
        ]

    def scores_at(thresholds: Thresholds) -> Scores:
        findings = (engine.decide(reading, thresholds) for reading in readings)
        return score(held_out, findings, engine.taxonomy)

    best = best_thresholds(scores_at, engine.bundle.manifest.thresholds)
    if calibration != engine.bundle.manifest.calibration:
        # An answer raises the expected F1 if its chance of being right is over half that F1. On a
        # few hundred reviews this is far steadier than the summit of the curve.
        best = replace(best, insight=round(max(scores_at(best).insights.f1 / 2, _GRID[0]), 3))
    return calibration, best, scores_at(best)


def best_thresholds(scores_at: Callable[[Thresholds], Scores], start: Thresholds) -> Thresholds:
    best = start
    for name, (measure, beta) in _MEASURES.items():
        if measure(scores_at(best)).labelled >= MIN_EXAMPLES:
            trials = [replace(best, **{name: value}) for value in _GRID]
            best = trials[_summit([measure(scores_at(trial)).f_score(beta) for trial in trials])]
    return best


def _calibrate(
    engine: Engine, readings: Sequence[Reading], held_out: Sequence[LabelledReview]
) -> Calibration:
    """A logistic regression of an answer's being right on its evidence, by Newton's method."""
    rows, outcomes = [], []
    for reading, review in zip(readings, held_out, strict=True):
        labels = {(engine.taxonomy.successor(i.topic), i.polarity) for i in review.insights}
        for answer in (answer for window in reading.windows for answer in window.answers):
            if answer.candidate.topic is not None:
                rows.append(answer.evidence)
                outcomes.append((answer.candidate.topic, answer.polarity) in labels)
    untuned = engine.bundle.manifest.calibration
    if min(outcomes.count(True), outcomes.count(False)) < MIN_EXAMPLES:
        return untuned
    evidence, right, default = np.array(rows), np.array(outcomes), np.array(astuple(untuned))
    weights = np.zeros_like(default)
    for _ in range(25):
        expected = sigmoid(evidence @ weights)
        slope = evidence.T @ (expected - right) + _PULL_TO_DEFAULT * (weights - default)
        curvature = (evidence.T * expected * (1 - expected)) @ evidence
        weights -= np.linalg.solve(curvature + _PULL_TO_DEFAULT * np.eye(len(weights)), slope)
    return Calibration(
        **dict(zip(Calibration.__struct_fields__, weights.round(4).tolist(), strict=True))
    )


def _summit(values: list[float]) -> int:
    """The point whose surroundings score best. The single best point is mostly luck."""
    return max(range(len(values)), key=lambda i: fmean(values[max(i - _NEAR, 0) : i + _NEAR + 1]))
