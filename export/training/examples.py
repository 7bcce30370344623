"""Lines labels up with our own segments and windows, so that training reads what serving reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview, Span, overlaps
from insightnet.model.network import Trait
from insightnet.model.prompts import Candidate, TopicNames
from insightnet.model.windows import END, Floats, Window, split_windows
from insightnet.segmentation import Segment, segment_fields
from insightnet.taxonomy import Polarity

TRAINING_WINDOW_TOKENS = 384
"""Longer than in serving, since a label without verbatims can't be placed in one window."""

SENTIMENT = {"positive": Trait.POSITIVE, "negative": Trait.NEGATIVE}


class Opinion(NamedTuple):
    topic: Candidate
    polarity: Polarity
    stating: list[int]
    """The segments that state it. Empty where the label has no verbatims."""
    subtopic: tuple[int, ...]


@dataclass(frozen=True)
class Example:
    window: Window
    opinions: list[Opinion]
    located: bool
    """Whether every opinion has its segments, so that the other segments are known to have none."""
    traits: Floats
    """[segment, trait]: a probability, or NaN where the labels don't say."""
    complaint: bool | None
    sentences: list[int]
    """The sentence that each segment belongs to."""
    weak: bool = False

    @property
    def tells_addressee(self) -> bool:
        return not np.isnan(self.traits[:, Trait.TO_BUYERS]).all()

    @property
    def topics(self) -> dict[Candidate, dict[Polarity, list[int]]]:
        """Each topic, in order of mention, with the segments that state each of its polarities."""
        topics: dict[Candidate, dict[Polarity, list[int]]] = {}
        for topic, polarity, stating, _ in sorted(self.opinions, key=lambda o: sorted(o.stating)):
            topics.setdefault(topic, {}).setdefault(polarity, []).extend(stating)
        return topics

    def topics_answer(self, separator: int) -> list[int]:
        subtopics = {o.topic: o.subtopic for o in reversed(self.opinions) if o.subtopic}
        names = ((*topic.pieces, *subtopics.get(topic, ()), separator) for topic in self.topics)
        return [*chain.from_iterable(names), END]

    def with_segments(self, kept: Sequence[int]) -> "Example":
        """The example that these segments make in this order. To drop any, it must be `located`."""
        places = {index: place for place, index in enumerate(kept)}
        opinions = [
            # A subtopic is mostly named where its opinion begins.
            o._replace(stating=stating, subtopic=o.subtopic if {*o.stating[:1]} <= {*kept} else ())
            for o in self.opinions
            if (stating := [places[i] for i in o.stating if i in places]) or not o.stating
        ]
        return replace(
            self,
            window=Window(0, [self.window.segment_pieces[index] for index in kept]),
            opinions=opinions,
            traits=self.traits[list(kept)],
            # A complaint has no span, so it may have left with a segment.
            complaint=None if self.complaint and len(kept) < len(self.traits) else self.complaint,
            sentences=[self.sentences[index] for index in kept],
        )


def build_examples(
    reviews: Iterable[LabelledReview], tokenizer: Tokenizer, names: TopicNames
) -> list[Example]:
    examples = []
    for review in reviews:
        segments = segment_fields(review.fields)
        windows = split_windows(tokenizer, segments, TRAINING_WINDOW_TOKENS)
        # A complaint is somewhere in the review, and not in each of its windows.
        complaint = None if review.complaint and len(windows) > 1 else review.complaint
        for window in windows:
            inside = segments[window.first_segment :][: len(window.segment_pieces)]
            opinions = _opinions(review, inside, names)
            traits = trait_labels(review, inside)
            sentences = [0, *accumulate(int(s.reading[-1] in ".!?") for s in inside[:-1])]
            examples.append(
                Example(window, opinions, review.located, traits, complaint, sentences, review.weak)
            )
    return examples


def _opinions(
    review: LabelledReview, segments: Sequence[Segment], names: TopicNames
) -> list[Opinion]:
    opinions = []
    for insight in review.insights:
        topic = names.from_name(insight.topic)
        if topic.topic is None and not insight.new:
            raise InsightNetError(
                f"the label {insight.topic!r} is not in the taxonomy: add the topic there, "
                'or mark the label "new": true'
            )
        stating = overlapping(segments, insight.verbatims)
        if stating or not insight.verbatims:
            subtopic = names.subtopic_pieces(insight.subtopic) if insight.subtopic else ()
            opinions.append(Opinion(topic, insight.polarity, stating, subtopic))
    return opinions


def trait_labels(review: LabelledReview, segments: Sequence[Segment]) -> Floats:
    traits = np.full((len(segments), len(Trait)), np.nan, np.float32)
    # A file that marks no general sentiment doesn't say that the other segments have none.
    if review.located and review.general is not None:
        traits[:, list(SENTIMENT.values())] = 0
    for opinion in review.opinions:
        if opinion.polarity in SENTIMENT:
            traits[overlapping(segments, opinion.verbatims), SENTIMENT[opinion.polarity]] = 1
    if review.suggestions is not None:
        traits[:, Trait.SUGGESTION] = 0
        traits[overlapping(segments, review.suggestions), Trait.SUGGESTION] = 1
        if review.advice is not None:
            traits[overlapping(segments, review.suggestions), Trait.TO_BUYERS] = 0
            traits[overlapping(segments, review.advice), Trait.TO_BUYERS] = 1
    return traits


def overlapping(segments: Sequence[Segment], spans: Sequence[Span]) -> list[int]:
    return [index for index, s in enumerate(segments) if overlaps(s.start, s.end, spans)]
