"""A whole training run: from a labelled file to a float checkpoint with tuned thresholds."""

import hashlib
import random
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from tokenizers import Tokenizer

from export.reference import float_engine
from export.training.examples import build_examples
from export.training.loop import Checkpoints, Schedule, fit
from export.training.pretrained import Pretrained, prime_heads
from export.training.thresholds import tune_thresholds
from export.weights import save_weights
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.model.bundle import ENCODER, TAXONOMY, TOKENIZER, Manifest, Thresholds, seal_bundle
from insightnet.model.prompts import TopicNames
from insightnet.scoring import Scores
from insightnet.taxonomy import Taxonomy

RESUME_FILE = "resume.pt"
HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 800


def train(
    reviews: Sequence[LabelledReview],
    taxonomy: Taxonomy,
    out: Path,
    *,
    base: str,
    schedule: Schedule,
    checkpoint_seconds: float,
    name: str,
) -> Scores:
    """Writes the checkpoint to `out`, and returns its scores on the held-out reviews."""
    if (out / ENCODER).exists():
        raise InsightNetError(f"{out} holds a serving bundle: choose another --out")
    shuffled = random.Random(schedule.seed).sample(reviews, len(reviews))
    cut = min(MAX_HELD_OUT, int(len(reviews) * HELD_OUT_SHARE))
    held_out, training = shuffled[:cut], shuffled[cut:]

    pretrained = Pretrained(base)
    tokenizer = Tokenizer.from_str(pretrained.tokenizer_json)
    names = TopicNames(tokenizer, taxonomy)
    examples = build_examples(training, tokenizer, names)
    shape = pretrained.architecture(
        names,
        answers=(piece for example in examples for piece in example.topics_answer(names.separator)),
        text=(piece for e in examples for pieces in e.window.segment_pieces for piece in pieces),
    )
    torch.manual_seed(schedule.seed)
    model = pretrained.model(shape)
    prime_heads(model, tokenizer, taxonomy)

    out.mkdir(parents=True, exist_ok=True)
    run_id = hashlib.sha256(msgspec.json.encode([reviews, taxonomy.topics, base, schedule]))
    checkpoints = Checkpoints(out / RESUME_FILE, run_id.hexdigest(), checkpoint_seconds)
    fit(model, examples, names, schedule, checkpoints)

    save_weights(model, out)
    taxonomy.save(out / TAXONOMY)
    (out / TOKENIZER).write_text(pretrained.tokenizer_json, encoding="utf-8")
    manifest = Manifest(
        name=name, generation=int(time.time()), thresholds=Thresholds(), architecture=shape
    )
    thresholds, scores = tune_thresholds(float_engine(seal_bundle(out, manifest), model), held_out)
    seal_bundle(out, msgspec.structs.replace(manifest, thresholds=thresholds))
    return scores
