"""Turns the model's answers for a review into its findings, by the bundle's thresholds."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from insightnet.events import Findings, Insight, SegmentSentiment, Suggestion, Verbatim
from insightnet.model.bundle import Thresholds
from insightnet.model.network import Trait
from insightnet.model.phases import WindowAnswers, is_proposed
from insightnet.model.prompts import Candidate
from insightnet.segmentation import Field, Segment
from insightnet.taxonomy import Polarity, Taxonomy

CONFIDENCE_DIGITS = 3


class Reading(NamedTuple):
    """A review with the answers for each of its windows, in order."""

    fields: Mapping[Field, str | None]
    segments: list[Segment]
    windows: list[WindowAnswers]


def decide(reading: Reading, taxonomy: Taxonomy, thresholds: Thresholds) -> Findings:
    traits = [row for window in reading.windows for row in window.traits.tolist()]
    scored = list(zip(reading.segments, traits, strict=True))
    return Findings(
        insights=_insights(reading, taxonomy, thresholds),
        segments=[
            SegmentSentiment(segment.field, segment.start, segment.end, _sentiment(row, thresholds))
            for segment, row in scored
        ],
        complaint=any(row[Trait.COMPLAINT] >= thresholds.complaint for row in traits),
        suggestions=[
            Suggestion(*_quote(reading, segment), round(row[Trait.SUGGESTION], CONFIDENCE_DIGITS))
            for segment, row in scored
            if row[Trait.SUGGESTION] >= thresholds.suggestion
        ],
    )


def _insights(reading: Reading, taxonomy: Taxonomy, thresholds: Thresholds) -> list[Insight]:
    """One insight for each topic and polarity over all windows, in order of first mention."""
    confidences: dict[tuple[Candidate, Polarity], float] = defaultdict(float)
    stating: dict[tuple[Candidate, Polarity], list[int]] = defaultdict(list)
    first_segment = 0
    for window in reading.windows:
        for candidate, proposal, polarity, confidence, pointing in window.answers:
            if confidence >= thresholds.polarity and is_proposed(candidate, proposal, thresholds):
                opinion = candidate, polarity
                confidences[opinion] = max(confidences[opinion], confidence)
                # The best segment always counts: an insight is never without a verbatim.
                scores = pointing.tolist()
                enough = min(thresholds.verbatim, max(scores))
                stating[opinion] += [i for i, p in enumerate(scores, first_segment) if p >= enough]
        first_segment += len(window.traits)
    insights = []
    for (candidate, polarity), indexes in sorted(stating.items(), key=lambda item: item[1]):
        topic = None if candidate.topic is None else taxonomy.topics[candidate.topic]
        insights.append(
            Insight(
                l1=topic.l1 if topic else None,
                l2=topic.l2 if topic else None,
                l3=candidate.name,
                topic_id=(topic.id or None) if topic else None,
                status="known" if topic else "new",
                polarity=polarity,
                confidence=round(confidences[candidate, polarity], CONFIDENCE_DIGITS),
                verbatims=[Verbatim(*_quote(reading, reading.segments[i])) for i in indexes],
            )
        )
    return insights


def _sentiment(traits: list[float], thresholds: Thresholds) -> Polarity:
    positive, negative = traits[Trait.POSITIVE], traits[Trait.NEGATIVE]
    if max(positive, negative) < thresholds.sentiment:
        return "neutral"
    return "positive" if positive >= negative else "negative"


def _quote(reading: Reading, segment: Segment) -> tuple[Field, int, int, str]:
    field, start, end, _ = segment
    return field, start, end, (reading.fields[field] or "")[start:end]
