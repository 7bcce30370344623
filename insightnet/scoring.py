"""Scores findings against labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from statistics import fmean

from insightnet.events import Findings, Verbatim
from insightnet.labelled import LabelledReview, Span, overlaps
from insightnet.model.engine import Engine
from insightnet.taxonomy import topic_key

MIN_MACRO_EXAMPLES = 10


@dataclass
class Tally:
    """How many things were labelled, how many were found, and how many of those were right."""

    labelled: int = 0
    found: int = 0
    right: int = 0

    def add(self, labelled: bool, found: bool) -> None:
        self.labelled += labelled
        self.found += found
        self.right += labelled and found

    def add_sets(self, labelled: Set[object], found: Set[object]) -> None:
        self.labelled += len(labelled)
        self.found += len(found)
        self.right += len(labelled & found)

    @property
    def precision(self) -> float:
        return self.right / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return self.right / self.labelled if self.labelled else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.labelled + self.found) if self.right else 0.0


@dataclass
class Scores:
    reviews: int = 0
    insights: Tally = field(default_factory=Tally)
    """(topic, polarity) pairs, leaving out new topics on both sides."""
    by_topic: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    new_topics: Tally = field(default_factory=Tally)
    """(name, polarity) pairs outside the taxonomy, matched by their exact name."""
    verbatims: Tally = field(default_factory=Tally)
    """Segments that overlap a labelled verbatim, within the insights that are right."""
    sentiment: Tally = field(default_factory=Tally)
    """Positive and negative segments."""
    complaints: Tally = field(default_factory=Tally)
    suggestions: Tally = field(default_factory=Tally)
    """Reviews that have a suggestion."""

    @property
    def macro_f1(self) -> float | None:
        common = [t.f1 for t in self.by_topic.values() if t.labelled >= MIN_MACRO_EXAMPLES]
        return fmean(common) if common else None


def evaluate(engine: Engine, labelled: Sequence[LabelledReview]) -> Scores:
    return score(labelled, engine.find([{"text": review.text} for review in labelled]))


def score(labelled: Sequence[LabelledReview], findings: Iterable[Findings]) -> Scores:
    scores = Scores(reviews=len(labelled))
    for review, found in zip(labelled, findings, strict=True):
        _score_insights(scores, review, found)
        if review.located:
            _score_sentiment(scores.sentiment, review, found)
        if review.complaint is not None:
            scores.complaints.add(review.complaint, found.complaint)
        if review.suggestions is not None:
            scores.suggestions.add(bool(review.suggestions), bool(found.suggestions))
    return scores


def _score_insights(scores: Scores, review: LabelledReview, found: Findings) -> None:
    expected: dict[tuple[bool, str, str], list[Span]] = defaultdict(list)
    for label in review.insights:
        expected[label.new, topic_key(label.topic), label.polarity] += label.verbatims
    given: dict[tuple[bool, str, str], list[Verbatim]] = {
        (i.status == "new", topic_key(i.l3), i.polarity): i.verbatims for i in found.insights
    }
    for pair in expected.keys() | given.keys():
        is_new, topic, _ = pair
        for tally in [scores.new_topics] if is_new else [scores.insights, scores.by_topic[topic]]:
            tally.add(pair in expected, pair in given)
        if pair in given and expected.get(pair):
            stating = {s.start for s in found.segments if overlaps(s.start, s.end, expected[pair])}
            scores.verbatims.add_sets(stating, {verbatim.start for verbatim in given[pair]})


def _score_sentiment(tally: Tally, review: LabelledReview, found: Findings) -> None:
    expected = {
        (segment.start, opinion.polarity)
        for opinion in (*review.insights, *review.general)
        for segment in found.segments
        if opinion.polarity != "neutral" and overlaps(segment.start, segment.end, opinion.verbatims)
    }
    given = {(s.start, s.sentiment) for s in found.segments if s.sentiment != "neutral"}
    tally.add_sets(expected, given)
