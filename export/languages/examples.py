"""Lines labels up with the segments that the heads read."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from export.training.examples import overlapping, trait_labels
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.languages.codes import ENGLISH, VIETNAMESE
from insightnet.languages.detection import review_language
from insightnet.languages.inputs import WINDOW_SEGMENTS, read_segments, tagged_terms
from insightnet.languages.syllables import without_diacritics
from insightnet.model.network import Trait
from insightnet.model.windows import Floats
from insightnet.segmentation import Segment
from insightnet.taxonomy import POLARITIES, Taxonomy, Topic

MIN_TERM_COUNT = 2
MAX_JOINED = 4
MAX_TERMS = 30_000


class Opinion(NamedTuple):
    topic: int
    polarity: int | None
    """Its place in POLARITIES."""
    stating: list[int]
    """Empty where the label has no verbatims."""


class Example(NamedTuple):
    language: str
    segments: list[Segment]
    opinions: list[Opinion]
    traits: Floats
    """[segment, trait]: 0, 1, or NaN where the labels don't say."""
    complaint: bool | None


def with_language(review: LabelledReview) -> LabelledReview:
    """The review with an ISO code as its language, or None if it has no words."""
    return replace(review, language=review_language([review.text], review.language))


def build_examples(reviews: Iterable[LabelledReview], taxonomy: Taxonomy) -> Iterator[Example]:
    """Each review has its `language`. Of a very long one, the first window counts."""
    for review in reviews:
        assert review.language
        whole = read_segments(review.fields, review.language)
        segments, is_cut = whole[:WINDOW_SEGMENTS], len(whole) > WINDOW_SEGMENTS
        if not segments or (is_cut and not review.located):
            continue
        opinions = list(_opinions(review, segments, taxonomy))
        traits = trait_labels(review, segments)
        complaint = None if is_cut and review.complaint else review.complaint
        if complaint is not None:
            # A complaint has no span. It is surely in the segments that fault something.
            traits[:, Trait.COMPLAINT] = np.nan if complaint else 0
            faults = [v for i in review.insights if i.polarity == "negative" for v in i.verbatims]
            traits[overlapping(segments, faults), Trait.COMPLAINT] = complaint
        yield Example(review.language, segments, opinions, traits, complaint)


def _opinions(
    review: LabelledReview, segments: Sequence[Segment], taxonomy: Taxonomy
) -> Iterator[Opinion]:
    for insight in review.insights:
        topic = taxonomy.successor(insight.topic)
        if topic is None and not insight.new:
            raise InsightNetError(
                f"the label {insight.topic!r} is not in the bundle's taxonomy: give the bundle "
                'that has it as --model, or mark the label "new": true'
            )
        stating = overlapping(segments, insight.verbatims)
        if topic is not None and (stating or not insight.verbatims):
            is_possible = insight.polarity in taxonomy.topics[topic].polarities
            polarity = POLARITIES.index(insight.polarity) if is_possible else None
            yield Opinion(topic, polarity, stating)


def keyword_examples(index: int, topic: Topic) -> Iterator[Example]:
    """A topic's name and keywords teach it where it has few labelled reviews, or none."""
    for phrase in dict.fromkeys((topic.l3, *topic.phrases)):
        segment = Segment("text", 0, len(phrase), f"{phrase.lower()}.")
        unknown = np.full((1, len(Trait)), np.nan, np.float32)
        yield Example(ENGLISH, [segment], [Opinion(index, None, [0])], unknown, None)


def typed_bare(reviews: Iterable[LabelledReview]) -> Iterator[LabelledReview]:
    """Vietnamese reviews without their diacritics, to learn what restoring them gets wrong."""
    for review in reviews:
        if review.language == VIETNAMESE:
            bare = without_diacritics(review.text)
            if bare != review.text and len(bare) == len(review.text):
                yield replace(review, text=bare)


def lengthened(examples: Sequence[Example]) -> Iterator[Example]:
    """Reviews joined in twos to fours, of which one at most is a complaint.

    Invented reviews are short. From those alone, any long review would pass for a complaint.
    """
    chance = random.Random(0)
    for language in sorted({example.language for example in examples} - {ENGLISH}):
        its = [
            e
            for e in examples
            if e.language == language and len(e.segments) <= WINDOW_SEGMENTS // MAX_JOINED
        ]
        located = [e for e in its if e.complaint is not None and all(o.stating for o in e.opinions)]
        content = [e for e in located if not e.complaint]
        for example in located[::2] if len(content) >= MAX_JOINED else ():
            parts = [example, *chance.sample(content, chance.randrange(1, MAX_JOINED))]
            chance.shuffle(parts)
            starts = accumulate((len(part.segments) for part in parts), initial=0)
            yield Example(
                language,
                [segment for part in parts for segment in part.segments],
                [
                    opinion._replace(stating=[start + index for index in opinion.stating])
                    for part, start in zip(parts, starts, strict=False)
                    for opinion in part.opinions
                ],
                np.concatenate([part.traits for part in parts]),
                example.complaint,
            )


def common_terms(examples: Iterable[Example]) -> list[str]:
    counts = Counter(
        term for e in examples for s in e.segments for term in tagged_terms(s.reading, e.language)
    )
    return sorted(term for term, n in counts.most_common(MAX_TERMS) if n >= MIN_TERM_COUNT)
