"""Turns what was read in a review into its findings, by the bundle's thresholds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from insightnet.events import Addressee, Findings, Insight, SegmentSentiment, Suggestion, Verbatim
from insightnet.model.bundle import Thresholds
from insightnet.model.network import Trait
from insightnet.model.phases import Answer, WindowAnswers, is_confident
from insightnet.model.placing import Place, Placer, is_stated
from insightnet.segmentation import FIELD_POLARITY, Field, Segment
from insightnet.taxonomy import Polarity, Taxonomy

CONFIDENCE_DIGITS = 3


class Reading(NamedTuple):
    """A review with the answers for each of its windows, in order."""

    fields: Mapping[Field, str | None]
    segments: list[Segment]
    windows: list[WindowAnswers]

    @property
    def scored_segments(self) -> list[tuple[Segment, list[float]]]:
        traits = (row for window in self.windows for row in window.traits)
        return list(zip(self.segments, traits, strict=True))


class Mention(NamedTuple):
    """An opinion, with the segments of the review that state it."""

    place: Place
    polarity: Polarity
    confidence: float
    segments: list[int]


def answered_mentions(
    reading: Reading, placer: Placer, thresholds: Thresholds
) -> Iterator[Mention]:
    explained: set[int] = set()
    said: set[object] = set()
    answers = _confident_answers(reading, thresholds)
    for answer, stating in sorted(
        answers, key=lambda pair: (pair[0].is_stand_in, -pair[0].confidence)
    ):
        if answer.is_stand_in and not explained.isdisjoint(stating):
            continue
        place = _place(answer, [reading.segments[index] for index in stating], placer)
        if not place or (place.topic is not None and answer.confidence < thresholds.insight):
            continue
        # The same words don't both praise and fault a topic: the surer reading stands.
        if (words := (place.name if place.topic is None else place.topic, *stating)) not in said:
            said.add(words)
            explained.update(stating)
            yield Mention(place, answer.polarity, answer.confidence, stating)


def _confident_answers(
    reading: Reading, thresholds: Thresholds
) -> Iterator[tuple[Answer, list[int]]]:
    """Each with the segments that state it. In pros and cons, only the field's polarity counts."""
    first = 0
    for window in reading.windows:
        field_polarity = FIELD_POLARITY.get(reading.segments[first].field)
        for answer in window.answers:
            if is_confident(answer, thresholds) and field_polarity in (None, answer.polarity):
                # The best segment always counts: an insight is never without a verbatim.
                enough = min(thresholds.verbatim, max(answer.pointing))
                yield answer, [i for i, p in enumerate(answer.pointing, first) if p >= enough]
        first += len(window.traits)


def _place(answer: Answer, stating: list[Segment], placer: Placer) -> Place | None:
    name, _, topic, _ = answer.candidate
    if topic is not None and not answer.subtopic:
        return Place(topic, None)
    verbatim = " ".join(segment.words for segment in stating)
    if topic is not None:
        return placer.place_subtopic(topic, answer.subtopic or "", verbatim)
    place = placer.place_name(name, answer.polarity, verbatim)
    # The taxonomy's topics have had their say on an opinion that only a stand-in explains.
    is_novel = place.topic is None and is_stated(name, verbatim)
    return place if is_novel or not answer.is_stand_in else None


def decide(
    reading: Reading, mentions: Iterable[Mention], taxonomy: Taxonomy, thresholds: Thresholds
) -> Findings:
    scored = reading.scored_segments
    insights = _insights(reading, mentions, taxonomy)
    complaint = max((traits[Trait.COMPLAINT] for _, traits in scored), default=None)
    return Findings(
        insights=insights,
        segments=[
            SegmentSentiment(s.field, s.start, s.end, sentiment(s, traits, thresholds))
            for s, traits in scored
        ],
        complaint=complaint is not None and complaint >= thresholds.complaint,
        complaint_confidence=None if complaint is None else round(complaint, CONFIDENCE_DIGITS),
        suggestions=list(_suggestions(reading, insights, taxonomy, thresholds)),
    )


def _suggestions(
    reading: Reading, insights: list[Insight], taxonomy: Taxonomy, thresholds: Thresholds
) -> Iterator[Suggestion]:
    """Each takes the topic of the surest insight that quotes it, or else the heads' leaning."""
    segments = iter(reading.segments)
    for window in reading.windows:
        for index, (traits, segment) in enumerate(zip(window.traits, segments, strict=False)):
            if traits[Trait.SUGGESTION] < thresholds.suggestion:
                continue
            quote = _quote(reading, segment)
            topics = [(i.confidence, i.l3) for i in insights if Verbatim(*quote) in i.verbatims]
            if (subject := window.subjects.get(index)) is not None:
                topics.append((0, taxonomy.topics[subject].l3))
            yield Suggestion(
                *quote,
                confidence=round(traits[Trait.SUGGESTION], CONFIDENCE_DIGITS),
                topic=max(topics)[1] if topics else None,
                addressee=_addressee(traits, thresholds),
            )


def _addressee(traits: list[float], thresholds: Thresholds) -> Addressee | None:
    if thresholds.to_buyers is None:
        return None
    return "buyers" if traits[Trait.TO_BUYERS] >= thresholds.to_buyers else "maker"


def sentiment(segment: Segment, traits: list[float], thresholds: Thresholds) -> Polarity:
    """A segment of pros or cons has its field's polarity or, like "none", no polarity."""
    positive, negative = traits[Trait.POSITIVE], traits[Trait.NEGATIVE]
    likelier: Polarity = "positive" if positive >= negative else "negative"
    polarity = FIELD_POLARITY.get(segment.field, likelier)
    score = positive if polarity == "positive" else negative
    return polarity if score >= thresholds.sentiment else "neutral"


def _insights(reading: Reading, mentions: Iterable[Mention], taxonomy: Taxonomy) -> list[Insight]:
    """One insight for each topic and polarity, in order of first mention."""
    merged: dict[tuple[int | str | None, Polarity], list[Mention]] = {}
    for mention in sorted(mentions, key=lambda m: (m.segments, str(m.place))):
        index, name = mention.place
        merged.setdefault((name if index is None else index, mention.polarity), []).append(mention)
    insights = []
    for (key, polarity), alike in merged.items():
        topic = taxonomy.topics[key] if isinstance(key, int) else None
        name = next((mention.place.name for mention in alike if mention.place.name), None)
        stating = sorted({index for mention in alike for index in mention.segments})
        insights.append(
            Insight(
                l1=topic.l1 if topic else None,
                l2=topic.l2 if topic else None,
                l3=topic.l3 if topic else str(name),
                l4=name if topic else None,
                topic_id=(topic.id or None) if topic else None,
                status="new" if not topic else "subtopic" if name else "known",
                polarity=polarity,
                confidence=round(max(mention.confidence for mention in alike), CONFIDENCE_DIGITS),
                verbatims=[Verbatim(*_quote(reading, reading.segments[i])) for i in stating],
            )
        )
    return insights


def _quote(reading: Reading, segment: Segment) -> tuple[Field, int, int, str]:
    field, start, end, _ = segment
    return field, start, end, (reading.fields[field] or "")[start:end]
