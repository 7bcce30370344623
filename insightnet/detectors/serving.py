"""Puts a bundle's detectors' answers in place of its heads', for reviews in their languages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import islice

from msgspec.structs import replace

from insightnet.detectors.detector import Detector
from insightnet.detectors.stored import read_descriptions
from insightnet.detectors.texts import Sentence, sentences, whole
from insightnet.events import Addressee, Findings, Suggestion, Verbatim
from insightnet.model.bundle import Bundle
from insightnet.model.decisions import CONFIDENCE_DIGITS
from insightnet.model.engine import Texts
from insightnet.segmentation import FIELDS

THRESHOLD = 0.5


def load_detectors(bundle: Bundle, pool: Executor) -> list[Detector]:
    return [Detector(description, bundle.folder, pool) for description in read_descriptions(bundle)]


def apply_detectors(
    detectors: Sequence[Detector], reviews: Sequence[Texts], findings: Sequence[Findings]
) -> list[Findings]:
    revised = list(findings)
    for detector in detectors:
        kind, language = detector.description.kind, detector.description.language
        served = [i for i, found in enumerate(revised) if found.detected_language == language]
        revise = _with_complaints if kind == "complaint" else _with_suggestions
        answers = revise(detector, [reviews[i] for i in served], [revised[i] for i in served])
        for index, found in zip(served, answers, strict=True):
            revised[index] = found
    return revised


def _with_complaints(
    detector: Detector, reviews: list[Texts], findings: list[Findings]
) -> Iterator[Findings]:
    texts = [whole(fields) for fields in reviews]
    for text, found, score in zip(texts, findings, detector.probabilities(texts), strict=True):
        confidence = round(score, CONFIDENCE_DIGITS)
        answered = replace(found, complaint=score >= THRESHOLD, complaint_confidence=confidence)
        yield answered if text else found


def _with_suggestions(
    detector: Detector, reviews: list[Texts], findings: list[Findings]
) -> Iterator[Findings]:
    split = [sentences(fields, detector.description.language) for fields in reviews]
    scores = iter(detector.probabilities([s.reading for its in split for s in its]))
    for fields, its, found in zip(reviews, split, findings, strict=True):
        topics, addressees = _known(its, found)
        suggestions = []
        for index, score in enumerate(islice(scores, len(its))):
            if score >= THRESHOLD:
                field, start, end, _ = its[index]
                span = field, start, end, (fields[field] or "")[start:end]
                confidence = round(score, CONFIDENCE_DIGITS)
                suggestions.append(
                    Suggestion(*span, confidence, topics.get(index), addressees.get(index))
                )
        yield replace(found, suggestions=suggestions)


def _known(its: list[Sentence], found: Findings) -> tuple[dict[int, str], dict[int, Addressee]]:
    """By sentence, from the surest of the heads' suggestions in it, or else of the insights."""
    starts = [(FIELDS.index(sentence.field), sentence.start) for sentence in its]

    def sentence_of(span: Verbatim) -> int:
        return bisect_right(starts, (FIELDS.index(span.field), span.end - 1)) - 1

    insights = sorted(found.insights, key=lambda insight: insight.confidence)
    suggested = sorted(found.suggestions, key=lambda suggestion: suggestion.confidence)
    topics = {sentence_of(span): insight.l3 for insight in insights for span in insight.verbatims}
    topics |= {sentence_of(span): span.topic for span in suggested if span.topic}
    return topics, {sentence_of(span): span.addressee for span in suggested if span.addressee}
