"""The library's front door."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import msgspec

from insightnet.cores import usable_cores
from insightnet.detectors.serving import load_detectors
from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.events import InsightEvent, Source, build_event, digest
from insightnet.languages.codes import chosen_languages
from insightnet.languages.routing import OtherLanguages, Router
from insightnet.model.bundle import find_bundle
from insightnet.model.devices import Device, place_network
from insightnet.model.engine import Engine, Finder
from insightnet.review import NO_ID, UNKNOWN_PRODUCT, Review, to_review
from insightnet.taxonomy import load_taxonomy
from insightnet.timing import StageObserver

ReviewLike = str | Mapping[str, object] | Review

CHUNK_CHARS_BY_BATCH_TOKEN = 64
"""A chunk of reviews then fills about sixteen batches, each with windows of one length."""
MIN_REVIEW_CHARS = 100
"""A shorter review counts as this long, which bounds the reviews in a chunk."""
MAX_DEFAULT_THREADS = 8
"""Python's share of the work is serial, so more threads would only wait for it."""


class InsightNet:
    """Finds insights in reviews. Loading takes a moment, so keep one; threads may share it.

    `model` is a bundle's folder or hub name, by default the shipped one. `threads` defaults
    to the cores that the process may use. `generation` replaces the bundle's own in ranks.
    `engine="segmentnet"` matches segments with `taxonomy`, a CSV that no model need be trained on.
    `languages` is `all`, or those to read beside English, as in "vi,es". The first review in one
    of them fetches and loads the multilingual encoder.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        engine: Literal["t5", "segmentnet"] = "t5",
        taxonomy: str | os.PathLike[str] | None = None,
        sentence_encoder: str | None = None,
        languages: str = "all",
        multilingual_encoder: str | None = None,
        device: Device = "auto",
        threads: int | None = None,
        generation: int | None = None,
        observe: StageObserver | None = None,
    ) -> None:
        if engine not in ("t5", "segmentnet"):
            raise InsightNetError(f"the engine is t5 or segmentnet, and not {engine!r}")
        served = chosen_languages(languages)
        self.bundle = bundle = find_bundle(model)
        topics = bundle.taxonomy if taxonomy is None else load_taxonomy(Path(taxonomy))
        if engine == "t5" and topics.topics != bundle.taxonomy.topics:
            raise InsightNetError(
                "the T5 knows only the taxonomy that it was trained on: choose the segmentnet "
                "engine, or train a model on this taxonomy"
            )
        self.threads = threads or min(usable_cores(), MAX_DEFAULT_THREADS)
        network, self.device, self.precision = place_network(bundle, device)
        t5 = Engine(bundle, network, threads=self.threads, observe=observe)
        english: Finder = t5
        if engine == "segmentnet":
            from insightnet.segmentnet.engine import SegmentNet
            from insightnet.segmentnet.sentences import SentenceEncoder

            encoder = SentenceEncoder(sentence_encoder, t5.pool, self.device)
            english = SegmentNet(t5, topics, encoder)
        self._others = OtherLanguages(
            bundle,
            served,
            t5.pool,
            encoder=multilingual_encoder,
            matched=topics if engine == "segmentnet" else None,
            observe=observe,
        )
        self.engine = Router(english, self._others, load_detectors(bundle, t5.pool), observe)
        self.model_id = self.engine.model_id
        self.generation = bundle.manifest.generation if generation is None else generation
        self._chunk_chars = CHUNK_CHARS_BY_BATCH_TOKEN * network.batch_tokens

    def fetch(self) -> None:
        """Downloads what other languages need, and loads none of it. Call it as a service starts.

        No review then waits for the hub. If it raises EncoderUnavailableError, English is still
        served, and a batch that needs the encoder raises the same at once.
        """
        self._others.fetch()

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
            for chunk in _chunks(reviews, self._chunk_chars):
                pending.append(pool.submit(self.events, chunk, [None] * len(chunk)))
                if len(pending) == 2:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()

    def events(
        self, reviews: Sequence[Review], sources: Sequence[Source | None]
    ) -> list[InsightEvent]:
        """Analyses checked reviews as one batch, ranking each by the record that it came in."""
        findings = self.engine.find([r.fields for r in reviews], [r.language for r in reviews])
        return [
            build_event(review, found, source, self.model_id, self.generation)
            for review, found, source in zip(reviews, findings, sources, strict=True)
        ]


def as_review(review: object) -> Review:
    """Checks a review that need have no ids. A missing `review_id` is a digest of the rest."""
    if isinstance(review, Review):
        review = msgspec.structs.asdict(review)
    record = {"text": review} if isinstance(review, str) else review
    checked = to_review(record, {"review_id": NO_ID, "product_id": UNKNOWN_PRODUCT})
    if checked.review_id != NO_ID:
        return checked
    return msgspec.structs.replace(checked, review_id=digest(checked))


def _chunks(reviews: Iterable[Review], limit: int) -> Iterator[list[Review]]:
    chunk: list[Review] = []
    chars = 0
    for review in reviews:
        chunk.append(review)
        chars += max(review.text_chars, MIN_REVIEW_CHARS)
        if chars >= limit:
            yield chunk
            chunk, chars = [], 0
    yield chunk
