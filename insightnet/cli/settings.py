"""Settings that commands with and without a broker share."""

from dataclasses import dataclass
from pathlib import Path

from insightnet.cli.options import EXISTING_FOLDER, POSITIVE, setting


@dataclass(frozen=True)
class ModelSettings:
    model: Path | None = setting(
        None, "A model bundle's folder, instead of the shipped one.", type=EXISTING_FOLDER
    )
    threads: int | None = setting(
        None, "Threads for the model. By default one for each core, up to 8.", type=POSITIVE
    )
