"""Lines labels up with our own segments and windows, so that training reads what serving reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview, Span, overlaps
from insightnet.model.network import Trait
from insightnet.model.prompts import Candidate, TopicNames
from insightnet.model.windows import END, Floats, Window, split_windows
from insightnet.segmentation import Segment, segment
from insightnet.taxonomy import Polarity

TRAINING_WINDOW_TOKENS = 384
"""Longer than in serving, since a label without verbatims can't be placed in one window."""

_SENTIMENT = {"positive": Trait.POSITIVE, "negative": Trait.NEGATIVE}


@dataclass(frozen=True)
class Example:
    window: Window
    opinions: dict[Candidate, dict[Polarity, list[int]]]
    """Each topic, in order of mention, with the segments that state each of its polarities."""
    located: bool
    """Whether every opinion has its segments, so that the other segments are known to have none."""
    traits: Floats
    """[segment, trait]: 0, 1, or NaN where the labels don't say."""
    complaint: bool | None

    def topics_answer(self, separator: int) -> list[int]:
        return [*(piece for topic in self.opinions for piece in (*topic.pieces, separator)), END]

    def with_segments(self, kept: Sequence[int]) -> "Example":
        """The example that these segments make alone. It must be `located`."""
        places = {index: place for place, index in enumerate(kept)}
        opinions: dict[Candidate, dict[Polarity, list[int]]] = {}
        remaining = [
            ([places[index] for index in stating], topic, polarity)
            for topic, stated in self.opinions.items()
            for polarity, all_stating in stated.items()
            if (stating := [index for index in all_stating if index in places])
        ]
        for stating, topic, polarity in sorted(remaining, key=lambda opinion: min(opinion[0])):
            opinions.setdefault(topic, {})[polarity] = stating
        window = Window(0, [self.window.segment_pieces[index] for index in kept])
        # A complaint has no span, so it may have left with a segment.
        return Example(window, opinions, True, self.traits[list(kept)], complaint=None)


def build_examples(
    reviews: Iterable[LabelledReview], tokenizer: Tokenizer, names: TopicNames
) -> list[Example]:
    examples = []
    for review in reviews:
        segments = segment(review.text)
        windows = split_windows(tokenizer, segments, TRAINING_WINDOW_TOKENS)
        # A complaint is somewhere in the review, and not in each of its windows.
        complaint = None if review.complaint and len(windows) > 1 else review.complaint
        for window in windows:
            inside = segments[window.first_segment :][: len(window.segment_pieces)]
            opinions = _opinions(review, inside, names)
            traits = _traits(review, inside)
            examples.append(Example(window, opinions, review.located, traits, complaint))
    return examples


def _opinions(
    review: LabelledReview, segments: Sequence[Segment], names: TopicNames
) -> dict[Candidate, dict[Polarity, list[int]]]:
    opinions: dict[Candidate, dict[Polarity, list[int]]] = {}
    for insight in sorted(review.insights, key=lambda i: min(i.verbatims, default=(0, 0))):
        topic = names.from_name(insight.topic)
        if topic.topic is None and not insight.new:
            raise InsightNetError(
                f"the label {insight.topic!r} is not in the taxonomy: add the topic there, "
                'or mark the label "new": true'
            )
        stating = _overlapping(segments, insight.verbatims)
        if stating or not insight.verbatims:
            opinions.setdefault(topic, {}).setdefault(insight.polarity, []).extend(stating)
    return opinions


def _traits(review: LabelledReview, segments: Sequence[Segment]) -> Floats:
    traits = np.full((len(segments), len(Trait)), np.nan, np.float32)
    if review.located:
        traits[:, list(_SENTIMENT.values())] = 0
    for opinion in (*review.insights, *review.general):
        if opinion.polarity in _SENTIMENT:
            traits[_overlapping(segments, opinion.verbatims), _SENTIMENT[opinion.polarity]] = 1
    if review.suggestions is not None:
        traits[:, Trait.SUGGESTION] = 0
        traits[_overlapping(segments, review.suggestions), Trait.SUGGESTION] = 1
    return traits


def _overlapping(segments: Sequence[Segment], spans: Sequence[Span]) -> list[int]:
    return [index for index, s in enumerate(segments) if overlaps(s.start, s.end, spans)]
