"""A model on disk: weights, tokenizer, taxonomy and thresholds under one checksummed manifest.

A training checkpoint is a bundle with float weights and no graphs. A serving bundle has int8
weights and ONNX graphs that refer to them.
"""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from tokenizers import Tokenizer

from insightnet.errors import InsightNetError
from insightnet.taxonomy import Taxonomy, load_taxonomy

FORMAT_VERSION = 2
DEFAULT_BUNDLE = Path(__file__).parents[1] / "default_bundle"

MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
TOKENIZER = "tokenizer.json"
TAXONOMY = "taxonomy.csv"
SIMILARITY = "similarity.npy"
PROBE = "probe.onnx"

Precision = Literal["int8", "fp16", "fp32"]
PRECISIONS: tuple[Precision, ...] = ("int8", "fp16", "fp32")
HALVES = ("encoder", "decoder")


def graph_name(half: str, precision: Precision) -> str:
    return f"{half}.{precision}.onnx"


VOCABULARY = (TOKENIZER, TAXONOMY, SIMILARITY)
GRAPHS = (PROBE, *(graph_name(half, precision) for half in HALVES for precision in PRECISIONS))
ADD_ONS = "addon.*"
"""Optional files that serve beside the T5. They are checksummed and exported with the rest."""

_FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\Z")]
"""A manifest may come from a hub, and must name nothing outside its folder."""
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(@.+)?")


class Architecture(msgspec.Struct, frozen=True, kw_only=True):
    pieces: int
    topics: int
    output_pieces: tuple[int, ...]
    """The word pieces that the decoder can write without copying them from the review."""
    width: int
    heads: int
    head_width: int
    feed_forward_width: int
    encoder_layers: int
    decoder_layers: int
    traits: int = 4
    """The first so many of `Trait`."""


class Thresholds(msgspec.Struct, frozen=True, kw_only=True):
    """The probability from which each answer counts as yes."""

    candidate: float = 0.05
    """A topic head's score, from which the polarity prompt is asked about the topic."""
    insight: float = 0.4
    new_topic: float = 0.3
    """The same for an insight whose name is not in the taxonomy."""
    verbatim: float = 0.5
    sentiment: float = 0.5
    complaint: float = 0.5
    suggestion: float = 0.5
    to_buyers: float | None = None
    """None for a model that was not taught whom a suggestion addresses."""


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """Weights that turn the evidence for an insight into the log-odds that it is right."""

    present: float = 1.0
    """For prompt two's logit of the topic's likeliest polarity."""
    polarity: float = 1.0
    """For how far this polarity's logit is below that."""
    head: float = 0.0
    named: float = 0.0
    """For the probability with which prompt one spelled the topic."""
    constant: float = 0.0


class ExportCheck(msgspec.Struct, frozen=True, kw_only=True):
    """(topic, polarity) micro-F1 on the labelled file that gated the export."""

    labelled: str
    reviews: int
    float_f1: float
    f1: dict[Precision, float]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    name: str
    generation: int
    """Orders models: of two results for one record, the later generation's counts."""
    thresholds: Thresholds
    calibration: Calibration
    export_check: ExportCheck | None = None
    sha256: dict[_FileName, str] = {}
    architecture: Architecture


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    tokenizer: Tokenizer
    taxonomy: Taxonomy

    @property
    def model_id(self) -> str:
        """The name, and a digest of all that decides the model's answers."""
        manifest = self.manifest
        decisive = msgspec.json.encode([manifest.sha256, manifest.thresholds, manifest.calibration])
        return f"{manifest.name}-{hashlib.sha256(decisive).hexdigest()[:8]}"


def find_bundle(name: str | os.PathLike[str] | None) -> Bundle:
    """Opens a folder, or else `owner/name[@revision]` from the hub. None is the shipped bundle."""
    folder = DEFAULT_BUNDLE if name is None else Path(name)
    # A mistyped `bundles/mine` must not fetch a stranger's model.
    if isinstance(name, str) and not folder.parent.exists() and _HUB_NAME.fullmatch(name):
        from insightnet.hub import model_folder

        folder = model_folder(name)
    return load_bundle(folder)


def load_bundle(folder: Path) -> Bundle:
    """Opens a bundle, after checking its format version and every file's checksum."""
    try:
        raw = (folder / MANIFEST).read_bytes()
        version = msgspec.json.decode(raw, type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise InsightNetError(
                f"{folder} has bundle format {version}, and this InsightNet reads format "
                f"{FORMAT_VERSION}: use the InsightNet that wrote it"
            )
        manifest = msgspec.json.decode(raw, type=Manifest)
        for name in {WEIGHTS, *VOCABULARY, *manifest.sha256}:
            if sha256(folder / name) != manifest.sha256.get(name):
                raise InsightNetError(f"{folder / name} doesn't match its checksum in {MANIFEST}")
    except (OSError, msgspec.DecodeError) as error:
        raise InsightNetError(f"{folder} is not a model bundle: {error}") from error
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    return Bundle(folder, manifest, tokenizer, load_taxonomy(folder / TAXONOMY))


def seal_bundle(folder: Path, manifest: Manifest) -> Bundle:
    """Writes `manifest`, with the checksums of the files now in `folder`."""
    names = (WEIGHTS, *VOCABULARY, *GRAPHS, *sorted(path.name for path in folder.glob(ADD_ONS)))
    sums = {name: sha256(folder / name) for name in names if (folder / name).exists()}
    encoded = msgspec.json.encode(msgspec.structs.replace(manifest, sha256=sums))
    (folder / MANIFEST).write_bytes(msgspec.json.format(encoded, indent=1) + b"\n")
    return load_bundle(folder)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
