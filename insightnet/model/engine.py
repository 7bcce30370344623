"""Reads reviews with a network: segments, windows, batches by token budget, threads."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from insightnet.events import Findings
from insightnet.model.bundle import Bundle, Thresholds
from insightnet.model.decisions import Reading, answered_mentions, decide
from insightnet.model.network import Network
from insightnet.model.phases import Prompter, WindowAnswers
from insightnet.model.placing import Placer
from insightnet.model.windows import batch_by_tokens, split_windows
from insightnet.segmentation import Field, segment_fields
from insightnet.taxonomy import Taxonomy
from insightnet.timing import StageObserver, timed

Texts = Mapping[Field, str | None]


class Finder(Protocol):
    """An engine: the T5's, or SegmentNet."""

    taxonomy: Taxonomy
    model_id: str

    def find(self, reviews: Sequence[Texts]) -> list[Findings]: ...


class Engine:
    """Safe to call from several threads, which then share its `threads` for the model's work."""

    def __init__(
        self,
        bundle: Bundle,
        network: Network,
        *,
        threads: int = 1,
        observe: StageObserver | None = None,
    ) -> None:
        self.bundle = bundle
        self.taxonomy = bundle.taxonomy
        self.model_id = bundle.model_id
        self.pool = ThreadPoolExecutor(threads, "insightnet-model")
        self._prompter = Prompter(bundle, network, observe)
        self._placer = Placer(bundle)
        self._batch_tokens = network.batch_tokens
        self._observe = observe

    def find(self, reviews: Sequence[Texts]) -> list[Findings]:
        thresholds = self.bundle.manifest.thresholds
        readings = self.read(reviews, thresholds)
        with timed(self._observe, "decide"):
            return [self.decide(reading, thresholds) for reading in readings]

    def decide(self, reading: Reading, thresholds: Thresholds) -> Findings:
        mentions = answered_mentions(reading, self._placer, thresholds)
        return decide(reading, mentions, self.taxonomy, thresholds)

    def read(self, reviews: Sequence[Texts], thresholds: Thresholds | None) -> list[Reading]:
        """The answers can be decided with `thresholds` or with any stricter ones.

        With no thresholds, no prompt is asked, and the readings hold the segments' traits alone.
        """
        with timed(self._observe, "segment"):
            segments = [segment_fields(fields) for fields in reviews]
            split = [split_windows(self.bundle.tokenizer, found) for found in segments]
        windows = [window for review_windows in split for window in review_windows]
        # Longest first, so that the threads finish together.
        batches = [*batch_by_tokens([w.tokens for w in windows], self._batch_tokens)][::-1]

        def ask(batch: list[int]) -> list[WindowAnswers]:
            return self._prompter.ask([windows[index] for index in batch], thresholds)

        answers: dict[int, WindowAnswers] = {}
        for batch, batch_answers in zip(batches, self.pool.map(ask, batches), strict=True):
            answers.update(zip(batch, batch_answers, strict=True))
        in_order = (answers[index] for index in range(len(windows)))
        return [
            Reading(fields, found, [next(in_order) for _ in review_windows])
            for fields, found, review_windows in zip(reviews, segments, split, strict=True)
        ]
