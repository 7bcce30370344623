"""Scores findings against labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from insightnet.events import Findings, Insight
from insightnet.labelled import LabelledReview, Span, overlaps
from insightnet.model.engine import Finder
from insightnet.taxonomy import LEVELS, Polarity, Taxonomy, topic_key

MIN_MACRO_EXAMPLES = 10
CONFIDENCE_BINS = 10
KEPT_MISTAKES = 2
"""For each topic, of those missed and of those wrongly found."""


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
        return self.f_score(1)

    def f_score(self, beta: float) -> float:
        weighted = beta**2 * self.labelled + self.found
        return (1 + beta**2) * self.right / weighted if self.right else 0.0


@dataclass
class Share:
    """The mean of some values, or None if there were none."""

    total: float = 0
    count: int = 0

    def add(self, value: float) -> None:
        self.total += value
        self.count += 1

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None


@dataclass
class Level:
    """(topic, polarity) pairs at one level of the taxonomy, without new topics on either side."""

    micro: Tally = field(default_factory=Tally)
    by_topic: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))

    @property
    def common(self) -> dict[str, Tally]:
        return {name: t for name, t in self.by_topic.items() if t.labelled >= MIN_MACRO_EXAMPLES}

    @property
    def macro_f1(self) -> float | None:
        return fmean(tally.f1 for tally in self.common.values()) if self.common else None


class Bin(NamedTuple):
    confidence: Share
    right: Share


class Mistake(NamedTuple):
    missed: bool
    polarity: Polarity
    quote: str


@dataclass
class Scores:
    reviews: int = 0
    levels: dict[str, Level] = field(default_factory=lambda: {name: Level() for name in LEVELS})
    topics: Tally = field(default_factory=Tally)
    """L3 topics, whatever their polarity."""
    new_topics: Tally = field(default_factory=Tally)
    """(name, polarity) pairs outside the taxonomy, matched by their exact name."""
    verbatims: Tally = field(default_factory=Tally)
    """Segments within right insights. Its precision is their correctness."""
    completeness: Share = field(default_factory=Share)
    """Labelled verbatims of right insights that a found one overlaps."""
    polarity: Share = field(default_factory=Share)
    """Topics both labelled and found, whose polarities agree."""
    sentiment: Tally = field(default_factory=Tally)
    """Positive and negative segments."""
    sentiment_accuracy: Share = field(default_factory=Share)
    """Segments, neutral ones included, whose sentiment is as labelled."""
    coverage: Tally = field(default_factory=Tally)
    """Reviews that have an insight."""
    complaints: Tally = field(default_factory=Tally)
    suggestions: Tally = field(default_factory=Tally)
    """Reviews that have a suggestion."""
    bins: defaultdict[int, Bin] = field(
        default_factory=lambda: defaultdict(lambda: Bin(Share(), Share()))
    )
    """The found insights on known topics, by tenths of confidence."""
    mistakes: defaultdict[str, list[Mistake]] = field(default_factory=lambda: defaultdict(list))

    @property
    def insights(self) -> Tally:
        return self.levels["l3"].micro

    @property
    def calibration_error(self) -> float | None:
        """The gap between confidence and the share that is right, averaged over the bins."""
        gap = sum(abs(b.confidence.total - b.right.total) for b in self.bins.values())
        return gap / self.insights.found if self.insights.found else None


def evaluate(
    engine: Finder, labelled: Sequence[LabelledReview], taxonomy: Taxonomy | None = None
) -> Scores:
    """Labels and findings follow the renames and merges of `taxonomy`, by default the engine's."""
    findings = engine.find([review.fields for review in labelled])
    return score(labelled, findings, taxonomy or engine.taxonomy)


def taxonomy_name(taxonomy: Taxonomy, name: str, topic_id: str | None = None) -> str:
    """What a topic is called today. One that the taxonomy never had keeps its name."""
    index = taxonomy.successor(name, topic_id)
    return name if index is None else taxonomy.topics[index].l3


def score(
    labelled: Sequence[LabelledReview], findings: Iterable[Findings], taxonomy: Taxonomy
) -> Scores:
    scores = Scores(reviews=len(labelled))
    for review, found in zip(labelled, findings, strict=True):
        expected: _Expected = defaultdict(list)
        novel = set()
        for label in review.insights:
            if label.new and taxonomy.successor(label.topic) is None:
                novel.add((topic_key(label.topic), label.polarity))
            else:
                expected[topic_key(taxonomy_name(taxonomy, label.topic)), label.polarity] += (
                    label.verbatims
                )
        given = {
            (topic_key(taxonomy_name(taxonomy, i.l3, i.topic_id)), i.polarity): i
            for i in found.insights
            if i.status != "new"
        }
        _score_levels(scores, expected, given, taxonomy)
        _score_verbatims(scores, expected, given, found)
        _score_confidence(scores, expected, given)
        _keep_mistakes(scores, expected, given, review.text)
        scores.new_topics.add_sets(
            novel,
            {(i.l3, i.polarity) for i in found.insights if i.status == "new"},
        )
        scores.coverage.add(bool(review.insights), bool(found.insights))
        if review.located:
            _score_sentiment(scores, review, found)
        if review.complaint is not None:
            scores.complaints.add(review.complaint, found.complaint)
        if review.suggestions is not None:
            scores.suggestions.add(bool(review.suggestions), bool(found.suggestions))
    return scores


_Pair = tuple[str, Polarity]
_Expected = dict[_Pair, list[Span]]
_Given = dict[_Pair, Insight]


def _score_levels(scores: Scores, expected: _Expected, given: _Given, taxonomy: Taxonomy) -> None:
    def lifted(pairs: Iterable[_Pair], level: str) -> set[_Pair]:
        """A label that the taxonomy lacks stands for itself at every level."""
        return {
            (name if (i := taxonomy.find(name)) is None else getattr(taxonomy.topics[i], level), p)
            for name, p in pairs
        }

    for name, level in scores.levels.items():
        labelled, found = lifted(expected, name), lifted(given, name)
        for pair in labelled | found:
            for tally in (level.micro, level.by_topic[topic_key(pair[0])]):
                tally.add(pair in labelled, pair in found)
    scores.topics.add_sets({topic for topic, _ in expected}, {topic for topic, _ in given})
    differing = {topic for topic, _ in expected.keys() ^ given.keys()}
    for topic in {topic for topic, _ in expected} & {topic for topic, _ in given}:
        scores.polarity.add(topic not in differing)


def _score_verbatims(scores: Scores, expected: _Expected, given: _Given, found: Findings) -> None:
    for pair, insight in given.items():
        if spans := expected.get(pair):
            stating = {s.start for s in found.segments if overlaps(s.start, s.end, spans)}
            scores.verbatims.add_sets(stating, {verbatim.start for verbatim in insight.verbatims})
            for start, end in spans:
                quoted = ((verbatim.start, verbatim.end) for verbatim in insight.verbatims)
                scores.completeness.add(overlaps(start, end, quoted))


def _score_confidence(scores: Scores, expected: _Expected, given: _Given) -> None:
    for pair, insight in given.items():
        tenth = scores.bins[min(int(insight.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)]
        tenth.confidence.add(insight.confidence)
        tenth.right.add(pair in expected)


def _keep_mistakes(scores: Scores, expected: _Expected, given: _Given, text: str) -> None:
    for pair in sorted(expected.keys() ^ given.keys()):
        kept, missed = scores.mistakes[pair[0]], pair in expected
        if sum(mistake.missed == missed for mistake in kept) < KEPT_MISTAKES:
            spans = expected[pair] if missed else [(v.start, v.end) for v in given[pair].verbatims]
            quote = " … ".join(text[start:end] for start, end in spans) or text
            kept.append(Mistake(missed, pair[1], quote))


def _score_sentiment(scores: Scores, review: LabelledReview, found: Findings) -> None:
    opinions = [o for o in review.opinions if o.polarity != "neutral"]
    for s in found.segments:
        stated = {o.polarity for o in opinions if overlaps(s.start, s.end, o.verbatims)}
        scores.sentiment.add_sets(stated, {s.sentiment} - {"neutral"})
        scores.sentiment_accuracy.add(s.sentiment in (stated or {"neutral"}))
