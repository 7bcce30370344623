"""Loads and tries the model that a rollout names, or the one that a process was started with."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from insightnet.cli.settings import ModelSettings
from insightnet.errors import InsightNetError
from streams.infer.scorer import Scorer, load_scorer
from streams.monitoring import metrics
from streams.rollouts.bundles import find_release, keep_copy, locate, release_of, shared_store
from streams.rollouts.history import History, Release, Rollout
from streams.settings import InferSettings

log = logging.getLogger(__name__)


class Served(NamedTuple):
    scorer: Scorer
    rollout: Rollout


def try_out(bundle: str | None) -> Release:
    """Checks a bundle before it is rolled out, and puts a copy of a folder beside it."""
    with explaining_failure(bundle):
        name, folder = locate(bundle)
        if store := shared_store(name):
            folder = keep_copy(folder, store)
        model = ModelSettings(str(folder), device="cpu", threads=1)
        return release_of(load_scorer(model, InferSettings()).net, name, "t5")


@dataclass(frozen=True)
class Loader:
    """Its methods block. Bundles are served from copies in `store`."""

    model: ModelSettings
    infer: InferSettings
    store: Path
    fetches_ahead: bool = False
    """Whether models from the hub are downloaded before the first review, and never later."""

    def own(self) -> Served:
        name, folder = locate(self.model.model)
        model = replace(self.model, model=name and str(keep_copy(folder, self.store)))
        scorer = self._scorer(model, self.infer)
        start = Rollout(
            format=1,
            action="start",
            at=datetime.now(UTC),
            generation=scorer.net.generation,
            release=release_of(scorer.net, name, model.engine),
        )
        return Served(scorer, start)

    def load(self, rollout: Rollout) -> Served:
        """Raises only InsightNetError, whatever is wrong with the bundle."""
        release = rollout.release
        taxonomy = None if release.engine == "t5" else self.model.taxonomy
        with explaining_failure(release.bundle):
            folder = str(find_release(release, self.store))
            model = replace(self.model, model=folder, engine=release.engine, taxonomy=taxonomy)
            scorer = self._scorer(model, replace(self.infer, generation=rollout.generation))
        if release.engine != "t5" and scorer.net.model_id != release.model:
            raise InsightNetError(f"{release.model} needs its --taxonomy and --sentence-encoder")
        return Served(scorer, rollout)

    def first(self, history: History) -> Served:
        """The rollout in force or, if that fails, what a running worker would have kept."""
        for rollout in reversed(history.stack if history.is_rolled_out else ()):
            try:
                return self.load(rollout)
            except InsightNetError as error:
                note_failure(rollout, error)
        return self.own()

    def _scorer(self, model: ModelSettings, infer: InferSettings) -> Scorer:
        scorer = load_scorer(model, infer)
        if self.fetches_ahead:
            scorer.fetch()
        return scorer


@contextmanager
def explaining_failure(bundle: str | None) -> Iterator[None]:
    try:
        yield
    except InsightNetError:
        raise
    except Exception as error:  # ONNX Runtime's and the tokenizer's share no narrower class.
        raise InsightNetError(f"{bundle} can't be loaded: {error}"[:500]) from error


def note_failure(rollout: Rollout, error: InsightNetError) -> None:
    metrics.ROLLOUT_FAILURES.inc()
    described = {"model": rollout.release.model, "generation": rollout.generation}
    log.error("rollout failed", extra={**described, "cause": str(error)})
