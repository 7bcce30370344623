"""A whole training run: from labelled reviews to a float checkpoint that is ready to export."""

import hashlib
import random
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from tokenizers import Tokenizer

from export.network import InsightT5
from export.reference import float_engine
from export.training.batches import Schedule, plan_batches
from export.training.examples import Example, build_examples
from export.training.loop import Checkpoints, compile_layers, fit, mixed_precision
from export.training.losses import labelled_loss
from export.training.narrowing import narrow, without_unused_outputs
from export.training.pretrained import Pretrained, prime_heads
from export.training.ranges import fix_ranges
from export.training.similarity import distil_similarity
from export.training.span_corruption import corruption_loss
from export.training.tuning import tune
from export.weights import load_model, save_weights
from insightnet.cores import usable_cores
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.model.bundle import (
    MANIFEST,
    PROBE,
    SIMILARITY,
    TAXONOMY,
    TOKENIZER,
    Calibration,
    Manifest,
    Thresholds,
    load_bundle,
    seal_bundle,
)
from insightnet.model.prompts import TopicNames
from insightnet.scoring import Scores
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import Taxonomy

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 1500
SAMPLE_EXAMPLES = 1000
"""How many examples show what narrowing must keep, and how large the activations get."""


@dataclass(frozen=True)
class Data:
    taxonomy: Taxonomy
    labelled: Sequence[LabelledReview]
    held_out: Sequence[LabelledReview] = ()
    """By default a share of `labelled`."""
    raw: Sequence[LabelledReview] = ()
    """Reviews whose text alone is used, to pre-train on."""


@dataclass(frozen=True)
class Recipe:
    base: str
    schedule: Schedule
    head_width: int | None = None
    feed_forward_width: int | None = None


def train(
    data: Data,
    recipe: Recipe,
    out: Path,
    *,
    name: str,
    checkpoint_seconds: float,
    compiled: bool = False,
    sentence_encoder: str | None = None,
) -> Scores:
    """Writes the checkpoint to `out`, and returns its scores on the held-out reviews."""
    if (out / PROBE).exists():
        raise InsightNetError(f"{out} holds a serving bundle: choose another --out")
    schedule = recipe.schedule
    training, held_out = _split(data, schedule.seed)
    torch.manual_seed(schedule.seed)
    begin = _from_bundle if (Path(recipe.base) / MANIFEST).exists() else _from_pretrained
    model, tokenizer, examples = begin(recipe.base, data.taxonomy, training)
    if not examples:
        raise InsightNetError("no review with text is left to train on, beside the held-out ones")
    similarity = _similarity(recipe.base, sentence_encoder, tokenizer, data.taxonomy, training)
    names = TopicNames(tokenizer, data.taxonomy)
    objective = partial(labelled_loss, names)

    def sample_losses(model: InsightT5) -> Iterator[torch.Tensor]:
        for batch in plan_batches(examples[:SAMPLE_EXAMPLES], tokenizer, Schedule(1, 0, 2000, 0)):
            with mixed_precision(torch.device("cpu")):
                loss = objective(model.eval(), batch, np.random.default_rng(0))
            yield loss

    out.mkdir(parents=True, exist_ok=True)
    run = msgspec.json.encode([training, data.raw, data.taxonomy.topics, recipe])
    checkpoints = partial(
        Checkpoints, run_id=hashlib.sha256(run).hexdigest(), every_seconds=checkpoint_seconds
    )
    shape = replace(
        model.shape,
        head_width=recipe.head_width or model.shape.head_width,
        feed_forward_width=recipe.feed_forward_width or model.shape.feed_forward_width,
    )
    if shape != model.shape:
        is_resumed = (out / "training.pt").exists()
        model = InsightT5(shape) if is_resumed else narrow(model, sample_losses(model), shape)
    if compiled:
        compile_layers(model)
    if data.raw:
        once = Schedule(1, schedule.learning_rate, schedule.batch_tokens, schedule.seed)
        batches = plan_batches(build_examples(data.raw, tokenizer, names), tokenizer, once)
        fit(model, batches, corruption_loss, once, checkpoints(out / "pre-training.pt"))
    batches = plan_batches(examples, tokenizer, schedule)
    fit(model, batches, objective, schedule, checkpoints(out / "training.pt"))

    with torch.compiler.set_stance("force_eager"):
        model = without_unused_outputs(model, examples, names)
        fix_ranges(model, lambda: list(sample_losses(model)))
        save_weights(model, out)
        data.taxonomy.save(out / TAXONOMY)
        tokenizer.save(str(out / TOKENIZER), pretty=False)
        np.save(out / SIMILARITY, similarity())
        return _seal_tuned(out, name, model, held_out)


def _split(data: Data, seed: int) -> tuple[Sequence[LabelledReview], Sequence[LabelledReview]]:
    shuffled = random.Random(seed).sample(data.labelled, len(data.labelled))
    if data.held_out:
        unseen = {review.text for review in data.held_out}
        return [review for review in shuffled if review.text not in unseen], data.held_out
    cut = min(MAX_HELD_OUT, int(len(shuffled) * HELD_OUT_SHARE))
    return shuffled[cut:], shuffled[:cut]


def _similarity(
    base: str,
    sentence_encoder: str | None,
    tokenizer: Tokenizer,
    taxonomy: Taxonomy,
    reviews: Sequence[LabelledReview],
) -> Callable[[], NDArray[np.float16]]:
    """Opens what it needs at once, so that a run can't fail for it at the end."""
    if (Path(base) / SIMILARITY).exists():
        return partial(np.load, Path(base) / SIMILARITY)
    encoder = SentenceEncoder(sentence_encoder, ThreadPoolExecutor(usable_cores()))
    return partial(distil_similarity, encoder, tokenizer, taxonomy, [r.text for r in reviews])


def _seal_tuned(
    out: Path, name: str, model: InsightT5, held_out: Sequence[LabelledReview]
) -> Scores:
    manifest = Manifest(
        name=name,
        generation=int(time.time()),
        thresholds=Thresholds(),
        calibration=Calibration(),
        architecture=model.shape,
    )
    calibration, thresholds, scores = tune(
        float_engine(seal_bundle(out, manifest), model), held_out
    )
    seal_bundle(out, replace(manifest, calibration=calibration, thresholds=thresholds))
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
