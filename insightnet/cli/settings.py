"""Settings that commands with and without a broker share."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from insightnet.cli.options import EXISTING_FILE, POSITIVE, setting

if TYPE_CHECKING:
    from insightnet.api import InsightNet

ENGINES = click.Choice(["t5", "segmentnet"], case_sensitive=False)


@dataclass(frozen=True)
class HubSettings:
    """Those that decide what is downloaded."""

    model: str | None = setting(None, "A bundle's folder or hub name, instead of the shipped one.")
    sentence_encoder: str | None = setting(
        None, "segmentnet's ONNX encoder, by hub name or folder. By default all-MiniLM-L6-v2."
    )
    languages: str = setting(
        "all", "The languages to read beside English, as in vi,es. With en, no others are."
    )
    multilingual_encoder: str | None = setting(
        None, "A folder or hub copy of paraphrase-multilingual-MiniLM-L12-v2, for other languages."
    )


@dataclass(frozen=True)
class ModelSettings(HubSettings):
    engine: str = setting("t5", "segmentnet serves any taxonomy with no training.", type=ENGINES)
    taxonomy: Path | None = setting(None, "A taxonomy CSV for segmentnet.", type=EXISTING_FILE)
    device: str = setting(
        "auto",
        "Where the model runs. auto takes a CUDA GPU if it can.",
        type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False),
    )
    threads: int | None = setting(
        None, "Threads for the model. By default one for each usable core, up to 8.", type=POSITIVE
    )

    def load(self, **more: Any) -> "InsightNet":
        from insightnet.api import InsightNet

        return InsightNet(**asdict(self), **more)
