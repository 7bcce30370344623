"""A whole training run: from a labelled file to a float checkpoint with tuned thresholds."""

import hashlib
import random
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from tokenizers import Tokenizer

from export.network import InsightT5
from export.reference import float_engine
from export.training.examples import Example, build_examples
from export.training.loop import Checkpoints, Schedule, fit
from export.training.pretrained import Pretrained, prime_heads
from export.training.thresholds import tune_thresholds
from export.weights import load_model, save_weights
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.model.bundle import (
    ENCODER,
    MANIFEST,
    TAXONOMY,
    TOKENIZER,
    Manifest,
    Thresholds,
    load_bundle,
    seal_bundle,
)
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

    torch.manual_seed(schedule.seed)
    begin = _from_bundle if (Path(base) / MANIFEST).exists() else _from_pretrained
    model, tokenizer, examples = begin(base, taxonomy, training)
    names = TopicNames(tokenizer, taxonomy)

    out.mkdir(parents=True, exist_ok=True)
    run_id = hashlib.sha256(msgspec.json.encode([reviews, taxonomy.topics, base, schedule]))
    checkpoints = Checkpoints(out / RESUME_FILE, run_id.hexdigest(), checkpoint_seconds)
    fit(model, examples, names, schedule, checkpoints)

    save_weights(model, out)
    taxonomy.save(out / TAXONOMY)
    tokenizer.save(str(out / TOKENIZER), pretty=False)
    manifest = Manifest(
        name=name, generation=int(time.time()), thresholds=Thresholds(), architecture=model.shape
    )
    thresholds, scores = tune_thresholds(float_engine(seal_bundle(out, manifest), model), held_out)
    seal_bundle(out, msgspec.structs.replace(manifest, thresholds=thresholds))
    return scores


_Beginning = tuple[InsightT5, Tokenizer, list[Example]]


def _from_pretrained(
    base: str, taxonomy: Taxonomy, reviews: Sequence[LabelledReview]
) -> _Beginning:
    pretrained = Pretrained(base)
    tokenizer = Tokenizer.from_str(pretrained.tokenizer_json)
    names = TopicNames(tokenizer, taxonomy)
    examples = build_examples(reviews, tokenizer, names)
    shape = pretrained.architecture(
        names,
        answers=(piece for example in examples for piece in example.topics_answer(names.separator)),
        text=(piece for e in examples for pieces in e.window.segment_pieces for piece in pieces),
    )
    model = pretrained.model(shape)
    prime_heads(model, tokenizer, taxonomy)
    return model, tokenizer, examples


def _from_bundle(base: str, taxonomy: Taxonomy, reviews: Sequence[LabelledReview]) -> _Beginning:
    bundle = load_bundle(Path(base))
    if [t.l3 for t in bundle.taxonomy.topics] != [t.l3 for t in taxonomy.topics]:
        raise InsightNetError(f"{base} has other topics than the taxonomy: start from a flan-t5")
    examples = build_examples(reviews, bundle.tokenizer, TopicNames(bundle.tokenizer, taxonomy))
    return load_model(bundle), bundle.tokenizer, examples
