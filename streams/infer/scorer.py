"""Turns a batch of records into events, so that one bad record takes no other with it."""

import logging
from collections.abc import Sequence

from insightnet.api import InsightNet
from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.events import InsightEvent
from insightnet.languages.encoder import EncoderUnavailableError
from insightnet.review import Review
from insightnet.timing import timed
from streams.infer.intake import Intake
from streams.kafka.records import Record
from streams.monitoring import metrics
from streams.monitoring.targets import export_targets
from streams.settings import InferSettings

log = logging.getLogger(__name__)

Outcome = InsightEvent | InvalidReviewError

_KNOWN_GOOD = Review(
    review_id="check", product_id="check", text="Very comfortable, but the zipper broke in a week."
)


class Scorer:
    """Its methods block, and may run on several threads."""

    def __init__(self, net: InsightNet, intake: Intake) -> None:
        self.net = net
        self._intake = intake
        self._has_fetched = False

    def score(self, records: Sequence[Record]) -> list[Outcome]:
        """One outcome for each record. Raises only for a fault that no record is to blame for."""
        outcomes: dict[int, Outcome] = {}
        reviews: dict[int, Review] = {}
        with timed(metrics.observe_stage, "parse"):
            for index, record in enumerate(records):
                try:
                    reviews[index] = self._intake.read(record)
                except InvalidReviewError as error:
                    outcomes[index] = error
        scored = self._isolate(list(reviews.values()), [records[index] for index in reviews])
        outcomes.update(zip(reviews, scored, strict=True))
        return [outcomes[index] for index in range(len(records))]

    def check(self) -> None:
        """Raises if the model fails on a review that is known to be harmless."""
        try:
            self.net.events([_KNOWN_GOOD], [None])
        except Exception as error:
            raise InsightNetError(f"the model fails on every review: {error!r}") from error

    def fetch(self) -> None:
        """Makes the one attempt to download what other languages need. English needs nothing."""
        if not self._has_fetched:
            self._has_fetched = True
            try:
                self.net.fetch()
            except EncoderUnavailableError as error:
                log.error("other languages go to dead letters", extra={"cause": str(error)})

    def export_metrics(self) -> None:
        """Says that this is the model in use."""
        net = self.net
        described = {"model": net.model_id, "device": net.device, "precision": net.precision}
        metrics.MODEL.info(described | {"generation": str(net.generation)})
        export_targets(net.device, net.threads)

    def _isolate(self, reviews: list[Review], records: list[Record]) -> Sequence[Outcome]:
        """Halves a failing batch until the review that makes it fail stands alone."""
        try:
            return self.net.events(reviews, [record.source for record in records])
        except EncoderUnavailableError as error:
            self.fetch()  # Or each half would wait for the hub again.
            if len(reviews) == 1:
                return [InvalidReviewError("model_unavailable", str(error))]
        except Exception as error:
            self.check()
            if len(reviews) == 1:
                place = {"partition": records[0].partition, "offset": records[0].offset}
                log.exception("inference failed", extra=place)
                detail = f"the model raised {type(error).__name__}"
                return [InvalidReviewError("inference_failed", detail)]
        half = len(reviews) // 2
        return [
            *self._isolate(reviews[:half], records[:half]),
            *self._isolate(reviews[half:], records[half:]),
        ]


def load_scorer(model: ModelSettings, settings: InferSettings) -> Scorer:
    intake = Intake(settings)
    net = model.load(generation=settings.generation, observe=metrics.observe_stage)
    scorer = Scorer(net, intake)
    scorer.check()
    return scorer
