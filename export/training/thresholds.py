"""Chooses thresholds on reviews that training held out."""

from collections.abc import Callable, Sequence
from itertools import product
from statistics import fmean

from msgspec.structs import replace

from insightnet.labelled import LabelledReview
from insightnet.model.bundle import Thresholds
from insightnet.model.decisions import decide
from insightnet.model.engine import Engine
from insightnet.scoring import Scores, Tally, score

MIN_EXAMPLES = 30
"""With fewer labels of its kind, a threshold keeps its default rather than fit noise."""
_GRID = [step / 20 for step in range(2, 15)]
# The thresholds that bear on each measure, which are searched together.
_MEASURES: dict[tuple[str, ...], Callable[[Scores], Tally]] = {
    ("candidate", "polarity"): lambda scores: scores.insights,
    ("new_topic",): lambda scores: scores.new_topics,
    ("verbatim",): lambda scores: scores.verbatims,
    ("sentiment",): lambda scores: scores.sentiment,
    ("complaint",): lambda scores: scores.complaints,
    ("suggestion",): lambda scores: scores.suggestions,
}


def tune_thresholds(
    engine: Engine, held_out: Sequence[LabelledReview]
) -> tuple[Thresholds, Scores]:
    """Maximises each measure's F1 in turn. The model runs once, with the loosest thresholds."""
    loosest = Thresholds(**dict.fromkeys(Thresholds.__struct_fields__, _GRID[0]))
    readings = engine.read([{"text": review.text} for review in held_out], loosest)

    def scores_at(thresholds: Thresholds) -> Scores:
        return score(held_out, (decide(r, engine.bundle.taxonomy, thresholds) for r in readings))

    best = Thresholds()
    for names, measure in _MEASURES.items():
        if measure(scores_at(best)).labelled >= MIN_EXAMPLES:
            trials = {
                point: replace(best, **{n: _GRID[i] for n, i in zip(names, point, strict=True)})
                for point in product(range(len(_GRID)), repeat=len(names))
            }
            best = trials[_summit({point: measure(scores_at(t)).f1 for point, t in trials.items()})]
    return best, scores_at(best)


def _summit(f1: dict[tuple[int, ...], float]) -> tuple[int, ...]:
    """The point whose surroundings score best. The single best point is mostly luck."""

    def around(point: tuple[int, ...]) -> float:
        near = product(*(range(index - 1, index + 2) for index in point))
        return fmean(f1[other] for other in near if other in f1)

    return max(f1, key=around)
