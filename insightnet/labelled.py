"""Labelled reviews, for training and scoring."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from insightnet.errors import InsightNetError
from insightnet.lines import read_lines
from insightnet.taxonomy import POLARITIES, Polarity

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


class LabelledReview(msgspec.Struct, kw_only=True):
    """`complaint` and `suggestions` are None where the file says nothing about them."""

    text: str
    insights: list[LabelledInsight] = []
    general: list[LabelledOpinion] = []
    complaint: bool | None = None
    suggestions: list[Span] | None = None

    def __post_init__(self) -> None:
        spans = [span for opinion in (*self.insights, *self.general) for span in opinion.verbatims]
        for start, end in (*spans, *(self.suggestions or ())):
            if not 0 <= start < end <= len(self.text):
                raise ValueError(f"the span [{start}, {end}] is not inside the text")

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


def overlaps(start: int, end: int, spans: Iterable[Span]) -> bool:
    """Whether a segment shares with one of the spans at least half of the shorter of the two."""
    return any(2 * (min(end, b) - max(start, a)) >= min(end - start, b - a) for a, b in spans)
