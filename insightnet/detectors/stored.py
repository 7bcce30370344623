"""A detector's files in a bundle: `addon.KIND-LANGUAGE.json`, and those of its encoder."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from insightnet.detectors.texts import Kind
from insightnet.errors import InsightNetError
from insightnet.model.bundle import Bundle

FORMAT_VERSION = 1
_NAME = re.compile(r"addon\.(complaint|suggestion)-[a-z]+\.json")


class Lexicon(msgspec.Struct, frozen=True):
    """Logistic regression on TF-IDF."""

    intercept: float
    terms: dict[str, tuple[float, float]]
    """Each term's inverse document frequency and its weight."""


class Blend(msgspec.Struct, frozen=True):
    """Weights that turn the two models' log-odds into calibrated ones."""

    lexicon: float = 1.0
    encoder: float = 1.0
    constant: float = 0.0


class Description(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: Kind
    language: str
    encoder: str | None
    """The name of the pretrained model that was fine-tuned, if one was."""
    blend: Blend = Blend()
    lexicon: Lexicon


class Files(NamedTuple):
    description: Path
    graph: Path
    tokenizer: Path


def detector_files(folder: Path, kind: Kind, language: str) -> Files:
    endings = ("json", "onnx", "tokenizer.json")
    return Files(*(folder / f"addon.{kind}-{language}.{ending}" for ending in endings))


def read_descriptions(bundle: Bundle) -> list[Description]:
    """Only files that the manifest checksums count."""
    return [_read(bundle, name) for name in sorted(bundle.manifest.sha256) if _NAME.fullmatch(name)]


def _read(bundle: Bundle, name: str) -> Description:
    path = bundle.folder / name
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=dict)
        if (version := stored.get("format_version")) != FORMAT_VERSION:
            raise InsightNetError(
                f"{path} has detector format {version}, and this InsightNet reads format "
                f"{FORMAT_VERSION}: use the InsightNet that wrote it"
            )
        description = msgspec.convert(stored, Description)
    except msgspec.DecodeError as error:
        raise InsightNetError(f"{path} is not a detector: {error}") from error
    files = detector_files(bundle.folder, description.kind, description.language)
    needed = {file.name for file in (files if description.encoder else files[:1])}
    if missing := needed - bundle.manifest.sha256.keys():
        raise InsightNetError(f"{path} needs {min(missing)}, which the bundle doesn't have")
    return description
