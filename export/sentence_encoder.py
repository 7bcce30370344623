"""Exports a sentence encoder through Optimum, in the layout that `SentenceEncoder` opens."""

import shutil
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from optimum.exporters.onnx import main_export
from sentence_transformers import SentenceTransformer

from insightnet.errors import InsightNetError
from insightnet.segmentnet.sentences import SentenceEncoder

MAX_DIFFERENCE = 1e-3
_PHRASES = ["zipper", "The battery lasts all week.", "Support never answered my emails! " * 6]


def export_sentence_encoder(name: str, out: Path) -> float:
    """Returns the largest difference from the original's unit vectors."""
    try:
        expected = SentenceTransformer(name, device="cpu").encode(
            _PHRASES, normalize_embeddings=True
        )
    except (OSError, ValueError) as error:
        raise InsightNetError(f"can't load the model {name}: {error}") from error
    with tempfile.TemporaryDirectory() as temporary:
        exported, staging = Path(temporary, "optimum"), Path(temporary, "staging")
        with warnings.catch_warnings(action="ignore"):
            main_export(name, exported, task="feature-extraction", library_name="transformers")
        (staging / "onnx").mkdir(parents=True)
        for part in exported.glob("model.onnx*"):
            part.rename(staging / "onnx" / part.name)
        (exported / "tokenizer.json").rename(staging / "tokenizer.json")
        with ThreadPoolExecutor(1) as pool:
            found = SentenceEncoder(str(staging), pool).embed(_PHRASES)
        same_width = found.shape == expected.shape
        if not same_width or (difference := float(abs(found - expected).max())) > MAX_DIFFERENCE:
            raise InsightNetError(
                f"export refused: the vectors of {name} are not the mean of its token states"
            )
        shutil.copytree(staging, out, dirs_exist_ok=True)
    return difference
