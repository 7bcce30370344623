"""Chooses thresholds on reviews that training held out."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from insightnet.labelled import LabelledReview
from insightnet.model.bundle import Thresholds
from insightnet.model.decisions import decide
from insightnet.model.engine import Engine
from insightnet.scoring import Scores, Tally, score

MIN_EXAMPLES = 30
"""With fewer labels of its kind, a threshold keeps its default rather than fit noise."""
_GRID = [step / 20 for step in range(2, 17)]
_MEASURES: dict[str, Callable[[Scores], Tally]] = {
    "polarity": lambda scores: scores.insights,
    "candidate": lambda scores: scores.insights,
    "new_topic": lambda scores: scores.new_topics,
    "verbatim": lambda scores: scores.verbatims,
    "sentiment": lambda scores: scores.sentiment,
    "complaint": lambda scores: scores.complaints,
    "suggestion": lambda scores: scores.suggestions,
}


def tune_thresholds(
    engine: Engine, held_out: Sequence[LabelledReview]
) -> tuple[Thresholds, Scores]:
    """Maximises each measure's F1 in turn. The model runs once, with the loosest thresholds."""
    loosest = Thresholds(**dict.fromkeys(_MEASURES, _GRID[0]))
    readings = engine.read([{"text": review.text} for review in held_out], loosest)

    def scores_at(thresholds: Thresholds) -> Scores:
        return score(held_out, (decide(r, engine.bundle.taxonomy, thresholds) for r in readings))

    best = Thresholds()
    for name, measure in _MEASURES.items():
        current = measure(scores_at(best))
        if current.labelled >= MIN_EXAMPLES:
            best_f1 = current.f1
            for trial in [replace(best, **{name: value}) for value in _GRID]:
                if (f1 := measure(scores_at(trial)).f1) > best_f1:
                    best, best_f1 = trial, f1
    return best, scores_at(best)
