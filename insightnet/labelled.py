"""Labelled reviews, for training and scoring."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

import msgspec

from insightnet.errors import InsightNetError
from insightnet.events import InsightEvent, SegmentSentiment, Verbatim
from insightnet.lines import read_lines
from insightnet.segmentation import Field
from insightnet.taxonomy import DEFAULT_POLARITIES, POLARITIES, Polarity

Span = tuple[int, int]


class LabelledOpinion(msgspec.Struct, kw_only=True):
    stated_polarity: str = msgspec.field(name="polarity")
    verbatims: list[Span] = []

    def __post_init__(self) -> None:
        self.stated_polarity = self.stated_polarity.strip().lower()
        if self.stated_polarity not in POLARITIES:
            raise ValueError("polarity must be positive, negative or neutral")

    @property
    def polarity(self) -> Polarity:
        return POLARITIES[POLARITIES.index(self.stated_polarity)]


class LabelledInsight(LabelledOpinion, kw_only=True):
    topic: str
    new: bool = False
    subtopic: str | None = None


class LabelledReview(msgspec.Struct, kw_only=True):
    """`general`, `complaint`, `suggestions` and `advice` are None where the file is silent."""

    review_id: str | int | None = None
    text: str
    field: Field = "text"
    """Which field of a review the text is."""
    language: str | None = None
    insights: list[LabelledInsight] = []
    general: list[LabelledOpinion] | None = None
    complaint: bool | None = None
    suggestions: list[Span] | None = None
    advice: list[Span] | None = None
    """Those of `suggestions` that are addressed to other buyers, and not to the maker."""
    weak: bool = False
    """Whether `insightnet label` made it. Other labels outweigh such ones."""

    def __post_init__(self) -> None:
        spans = [span for opinion in self.opinions for span in opinion.verbatims]
        for start, end in (*spans, *(self.suggestions or ()), *(self.advice or ())):
            if not 0 <= start < end <= len(self.text):
                raise ValueError(f"the span [{start}, {end}] is not inside the text")

    @property
    def fields(self) -> dict[Field, str]:
        return {self.field: self.text}

    @property
    def opinions(self) -> list[LabelledOpinion]:
        return [*self.insights, *(self.general or ())]

    @property
    def located(self) -> bool:
        """Whether every insight has verbatims, so that the other text is known to state none."""
        return all(insight.verbatims for insight in self.insights)


def load_labelled(path: Path) -> list[LabelledReview]:
    decoder = msgspec.json.Decoder(LabelledReview, strict=False)
    reviews = []
    for number, line in read_lines(path):
        try:
            reviews.append(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InsightNetError(f"{path}, line {number}: {error}") from error
    if not any(review.insights for review in reviews):
        raise InsightNetError(f"{path} has no review with an `insights` label")
    return reviews


def as_labelled(event: InsightEvent) -> Iterator[LabelledReview]:
    """A row for the text, with the title as its first line, and one each for pros and cons."""
    if event.unsupported_language:
        return
    groups: list[tuple[Field, ...]] = [("title", "text"), ("pros",), ("cons",)]
    for group in groups:
        texts = {field: text for field in group if (text := event.fields[field])}
        shifts = dict(
            zip(texts, accumulate((len(t) + 1 for t in texts.values()), initial=0), strict=False)
        )
        if texts:
            yield _labelled_part(event, "\n".join(texts.values()), group[-1], shifts)


def _labelled_part(
    event: InsightEvent, text: str, field: Field, shifts: dict[Field, int]
) -> LabelledReview:
    def spans(parts: Iterable[Verbatim | SegmentSentiment]) -> list[Span]:
        inside = (part for part in parts if part.field in shifts)
        return [(shifts[p.field] + p.start, shifts[p.field] + p.end) for p in inside]

    # An analyst's insight may have no verbatim.
    is_first = next(name for name, text in event.fields.items() if text) in shifts
    insights = [
        LabelledInsight(
            topic=i.l3,
            stated_polarity=i.polarity,
            verbatims=stating,
            new=i.status == "new",
            subtopic=i.l4,
        )
        for i in event.insights
        if (stating := spans(i.verbatims)) or (is_first and not i.verbatims)
    ]
    quoted = {span for insight in insights for span in insight.verbatims}
    general = [
        LabelledOpinion(stated_polarity=polarity, verbatims=rest)
        for polarity in DEFAULT_POLARITIES
        if (rest := sorted({*spans(s for s in event.segments if s.sentiment == polarity)} - quoted))
    ]
    # A complaint has no span, so it is known of a part only if that is the whole review.
    is_whole = all(segment.field in shifts for segment in event.segments)
    return LabelledReview(
        review_id=event.review_id,
        text=text,
        field=field,
        language=event.detected_language,
        insights=insights,
        general=general,
        complaint=event.complaint if is_whole or not event.complaint else None,
        suggestions=spans(event.suggestions),
        advice=spans(s for s in event.suggestions if s.addressee == "buyers")
        if all(s.addressee for s in event.suggestions)
        else None,
    )


def overlaps(start: int, end: int, spans: Iterable[Span]) -> bool:
    """Whether a segment shares with one of the spans at least half of the shorter of the two."""
    return any(2 * (min(end, b) - max(start, a)) >= min(end - start, b - a) for a, b in spans)
