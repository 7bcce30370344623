"""The two models that read reviews for a taxonomy. Neither needs torch."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

from insightnet.cli.options import setting
from insightnet.cli.settings import ModelSettings

if TYPE_CHECKING:
    from insightnet.model.engine import Engine
    from insightnet.segmentnet.sentences import SentenceEncoder


def _as_elsewhere(name: str) -> Any:
    declared = next(field for field in fields(ModelSettings) if field.name == name)
    return setting(declared.default, **declared.metadata)


@dataclass(frozen=True)
class EncoderSettings:
    sentence_encoder: str | None = _as_elsewhere("sentence_encoder")
    threads: int | None = _as_elsewhere("threads")

    @property
    def thread_count(self) -> int:
        from insightnet.api import MAX_DEFAULT_THREADS
        from insightnet.cores import usable_cores

        return self.threads or min(usable_cores(), MAX_DEFAULT_THREADS)

    @cached_property
    def encoder(self) -> "SentenceEncoder":
        from insightnet.segmentnet.sentences import SentenceEncoder

        return SentenceEncoder(self.sentence_encoder, ThreadPoolExecutor(self.thread_count))


@dataclass(frozen=True)
class Models(EncoderSettings):
    model: str | None = _as_elsewhere("model")

    @cached_property
    def heads(self) -> "Engine":
        """On the CPU, so that a GPU's rounding changes no topic."""
        from insightnet.model.bundle import find_bundle
        from insightnet.model.devices import place_network
        from insightnet.model.engine import Engine

        bundle = find_bundle(self.model)
        return Engine(bundle, place_network(bundle, "cpu")[0], threads=self.thread_count)
