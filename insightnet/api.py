"""The library's front door."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec

from insightnet.errors import InvalidReviewError
from insightnet.events import InsightEvent, Source, build_event, digest
from insightnet.model.bundle import DEFAULT_BUNDLE, load_bundle
from insightnet.model.engine import Engine
from insightnet.model.runtime import OnnxNetwork
from insightnet.review import Review, to_review
from insightnet.timing import StageObserver

ReviewLike = str | Mapping[str, object] | Review

UNKNOWN_PRODUCT = "unknown"
CHUNK_CHARS = 200_000
CHUNK_REVIEWS = 1024
MAX_DEFAULT_THREADS = 8
"""Python's share of the work is serial, so more threads would only wait for it."""


class InsightNet:
    """Finds insights in reviews. Loading takes a moment, so keep one; threads may share it.

    `model` is a bundle's folder, by default the one that ships in the package. `threads` defaults
    to the cores that the process may use. `generation` replaces the bundle's own in ranks.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        generation: int | None = None,
        observe: StageObserver | None = None,
    ) -> None:
        bundle = load_bundle(DEFAULT_BUNDLE if model is None else Path(model))
        threads = threads or min(_usable_cores(), MAX_DEFAULT_THREADS)
        self.engine = Engine(bundle, OnnxNetwork(bundle), threads=threads, observe=observe)
        self.model_id = bundle.model_id
        self.generation = bundle.manifest.generation if generation is None else generation

    def analyze(self, reviews: ReviewLike | Iterable[ReviewLike]) -> list[InsightEvent]:
        """Returns one event for each review, in order.

        A review is a string, a `Review`, or a mapping of its fields, in which the ids may be left
        out. Raises InvalidReviewError, naming the position, before any work is done.
        """
        checked = []
        given = [reviews] if isinstance(reviews, str | Mapping | Review) else reviews
        for position, review in enumerate(given):
            try:
                checked.append(as_review(review))
            except InvalidReviewError as error:
                raise InvalidReviewError(error.reason, f"review {position}: {error}") from None
        return list(self.stream(checked))

    def stream(self, reviews: Iterable[Review]) -> Iterator[InsightEvent]:
        """Yields events in order, holding only a few chunks of `reviews` at a time."""
        # Two chunks overlap, so that the model's threads have work while one is being prepared.
        with ThreadPoolExecutor(2, "insightnet-chunk") as pool:
            pending: deque[Future[list[InsightEvent]]] = deque()
            for chunk in _chunks(reviews):
                pending.append(pool.submit(self.events, chunk, [None] * len(chunk)))
                if len(pending) == 2:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()

    def events(
        self, reviews: Sequence[Review], sources: Sequence[Source | None]
    ) -> list[InsightEvent]:
        """Analyses checked reviews as one batch, ranking each by the record that it came in."""
        findings = self.engine.find([review.fields for review in reviews])
        return [
            build_event(review, found, source, self.model_id, self.generation)
            for review, found, source in zip(reviews, findings, sources, strict=True)
        ]


def as_review(review: object) -> Review:
    """Checks a review that need have no ids. A missing `review_id` is a digest of the rest."""
    if isinstance(review, Review):
        review = msgspec.structs.asdict(review)
    record = {"text": review} if isinstance(review, str) else review
    unnamed = "\0"
    checked = to_review(record, {"review_id": unnamed, "product_id": UNKNOWN_PRODUCT})
    if checked.review_id != unnamed:
        return checked
    return msgspec.structs.replace(checked, review_id=digest(checked))


def _chunks(reviews: Iterable[Review]) -> Iterator[list[Review]]:
    chunk: list[Review] = []
    chars = 0
    for review in reviews:
        chunk.append(review)
        chars += review.text_chars
        if chars >= CHUNK_CHARS or len(chunk) >= CHUNK_REVIEWS:
            yield chunk
            chunk, chars = [], 0
    yield chunk


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
