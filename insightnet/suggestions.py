"""Groups suggestions that ask for the same thing, and ranks the groups."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np

from insightnet.detectors.wording import Wording, has_filler_list, wording
from insightnet.events import Addressee, InsightEvent
from insightnet.model.similarity import PhraseVectors
from insightnet.model.windows import Floats

ALIKE = 0.6
"""The mean similarity to a group's members, from which a request joins it."""
ALIKE_WITH_FILLER = 0.85
"""For a language whose stock phrases we don't know, and which so count as likeness."""
MAX_COMPARED_GROUPS = 4096
"""Keeps the time linear. Common wordings come first, and a later group takes only its own."""
_STEM_CHARS = 5
_ADDRESSEES = (None, *get_args(Addressee))


class Request(NamedTuple):
    """One suggestion of one review. With no `language`, it is taken for English."""

    review_id: str
    text: str | None
    confidence: float = 1.0
    topic: str | None = None
    addressee: Addressee | None = None
    language: str | None = None


class RequestGroup(NamedTuple):
    reviews: int
    """How many distinct reviews ask for it."""
    quote: str | None
    """The most typical wording. None where the events were written without text."""
    topic: str | None
    addressee: Addressee | None
    language: str
    vague: bool
    """Whether it names nothing, as in "please fix it"."""
    requests: list[Request]
    """The most typical first."""


def requests_of(event: InsightEvent) -> list[Request]:
    return [
        Request(
            event.review_id, s.text, s.confidence, s.topic, s.addressee, event.detected_language
        )
        for s in event.suggestions
    ]


def rank_requests(requests: Iterable[Request], vectors: PhraseVectors) -> list[RequestGroup]:
    """Puts each of a product's requests in one group, whatever their order.

    The groups that most reviews are in come first, and the vague ones last. A group has one
    language and one addressee; a request whose addressee is unknown may join any.
    """
    languages: dict[str, list[Request]] = defaultdict(list)
    for request in requests:
        languages[request.language or "en"].append(request)
    groups = [g for language, its in languages.items() for g in _groups(its, language, vectors)]
    return sorted(
        groups, key=lambda g: (g.vague, -g.reviews, -g.requests[0].confidence, str(g.requests[0]))
    )


def _groups(
    requests: list[Request], language: str, vectors: PhraseVectors
) -> Iterator[RequestGroup]:
    worded: dict[Wording, list[Request]] = defaultdict(list)
    unworded: dict[tuple[str | None, Addressee | None], list[Request]] = defaultdict(list)
    for request in sorted(requests, key=lambda request: (-request.confidence, str(request))):
        if (said := wording(request.text or "", language)).subject:
            choices = (*said.choices, _ADDRESSEES.index(request.addressee))
            worded[Wording(said.subject, choices)].append(request)
        else:
            unworded[request.topic, request.addressee].append(request)
    for (topic, _), members in unworded.items():
        yield _group(members, language, vague=topic is None)
    if not worded:
        return
    wordings = _commonest_first(worded)
    points = _points(wordings, language, vectors)
    counts = np.array([len(worded[said]) for said in wordings], np.float32)
    alike = ALIKE if has_filler_list(language) else ALIKE_WITH_FILLER
    for indexes in _clusters(wordings, points, counts, alike):
        nearness = points[indexes] @ (counts[indexes] @ points[indexes])
        typical_first = (wordings[indexes[i]] for i in np.argsort(-nearness, kind="stable"))
        yield _group([r for said in typical_first for r in worded[said]], language, vague=False)


def _commonest_first(worded: dict[Wording, list[Request]]) -> list[Wording]:
    """Groups then form around what many ask for in few words, and not around an odd remark."""
    uses = Counter(word for said, same in worded.items() for word in said.subject * len(same))

    def order(said: Wording) -> tuple[object, ...]:
        rarest = min(uses[word] for word in said.subject)
        return -rarest, len(said.subject), not any(said.choices[:-1]), -len(worded[said]), said

    return sorted(worded, key=order)


def _points(wordings: Sequence[Wording], language: str, vectors: PhraseVectors) -> Floats:
    """Unit vectors. The bundle's know English alone: other words are alike by their stems."""
    if language == "en":
        return vectors.of([" ".join(said.subject) for said in wordings])
    points: Floats = np.array([np.sum([*map(_code, said.subject)], axis=0) for said in wordings])
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-9)
    return points


def _code(word: str) -> Floats:
    """Random signs, which are all but orthogonal to those of any other stem."""
    digest = hashlib.blake2b(word[:_STEM_CHARS].encode(), digest_size=32).digest()
    return np.unpackbits(np.frombuffer(digest, np.uint8)).astype(np.float32) - 0.5


def _clusters(
    wordings: Sequence[Wording], points: Floats, counts: Floats, alike: float
) -> list[list[int]]:
    """Each wording joins the nearest group that is alike and doesn't ask for an alternative."""
    size = min(len(points), MAX_COMPARED_GROUPS)
    means = np.zeros((size, points.shape[1]), np.float32)
    members = np.zeros(size, np.float32)
    choices = np.zeros((size, len(wordings[0].choices)), np.int64)
    clusters: list[list[int]] = []
    for index, (said, point) in enumerate(zip(wordings, points, strict=True)):
        nearness = means[: len(clusters)] @ point
        near = np.flatnonzero(nearness >= alike)
        taken = choices[near]
        near = near[((taken == said.choices) | (taken * said.choices == 0)).all(axis=1)]
        chosen = near[nearness[near].argmax()] if len(near) else len(clusters)
        if chosen == len(clusters):
            clusters.append([])
        clusters[chosen].append(index)
        if chosen < size:
            members[chosen] += counts[index]
            means[chosen] += (point - means[chosen]) * counts[index] / members[chosen]
            choices[chosen] = np.maximum(choices[chosen], said.choices)
    return clusters


def _group(requests: list[Request], language: str, *, vague: bool) -> RequestGroup:
    topics = Counter(request.topic for request in requests if request.topic)
    return RequestGroup(
        reviews=len({request.review_id for request in requests}),
        quote=next((request.text for request in requests if request.text), None),
        topic=topics.most_common(1)[0][0] if topics else None,
        addressee=next((request.addressee for request in requests if request.addressee), None),
        language=language,
        vague=vague,
        requests=requests,
    )
