"""A whole training run: from labelled reviews to a float checkpoint that is ready to export."""

import hashlib
import random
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

from export.network import InsightT5
from export.training.batches import Schedule, plan_batches
from export.training.beginning import from_bundle, from_pretrained
from export.training.examples import build_examples
from export.training.loop import Checkpoints, compile_layers, fit, mixed_precision
from export.training.losses import labelled_loss
from export.training.narrowing import narrow, without_unused_outputs
from export.training.ranges import fix_ranges
from export.training.scheduling import Wishes, choose_schedule, plan_run
from export.training.sealing import save_checks, seal_checkpoint
from export.training.similarity import distil_similarity
from export.training.span_corruption import corruption_loss
from insightnet.cores import usable_cores
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.model.bundle import PROBE, SIMILARITY, Bundle
from insightnet.model.prompts import TopicNames
from insightnet.scoring import Scores
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import Taxonomy

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 1500
ENOUGH_TO_HOLD_OUT = 200
"""With this many other labels, weak ones are not held out: they would tune the model to errors."""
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
    base: Bundle | str
    """A bundle or checkpoint, or a flan-t5's name."""
    wishes: Wishes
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
    base = recipe.base
    if isinstance(base, Bundle) and out.exists() and out.samefile(base.folder):
        raise InsightNetError(f"{out} is the base of this run: choose another --out")
    training, held_out = _split(data, recipe.wishes.seed)
    torch.manual_seed(recipe.wishes.seed)
    if isinstance(base, Bundle):
        start = from_bundle(base, data.taxonomy, training)
        similarity: Callable[[], NDArray[np.float16]] = partial(np.load, base.folder / SIMILARITY)
    else:
        start = from_pretrained(base, data.taxonomy, training)
        # Opened at once, so that a run can't fail for it at the end.
        encoder = SentenceEncoder(sentence_encoder, ThreadPoolExecutor(usable_cores()))
        texts = [review.text for review in training]
        similarity = partial(distil_similarity, encoder, start.tokenizer, data.taxonomy, texts)
    model, tokenizer, examples = start.model, start.tokenizer, start.examples
    schedule = choose_schedule(recipe.wishes, start)
    names = TopicNames(tokenizer, data.taxonomy)
    objective = partial(labelled_loss, names)

    def sample_losses(model: InsightT5) -> Iterator[torch.Tensor]:
        for batch in plan_batches(examples[:SAMPLE_EXAMPLES], tokenizer, Schedule(1, 0, 2000, 0)):
            with mixed_precision(torch.device("cpu")):
                loss = objective(model.eval(), batch, np.random.default_rng(0))
            yield loss

    out.mkdir(parents=True, exist_ok=True)
    origin = base.model_id if isinstance(base, Bundle) else base
    widths = recipe.head_width, recipe.feed_forward_width
    run = msgspec.json.encode([training, data.raw, data.taxonomy.topics, origin, schedule, widths])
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
    batches = plan_run(examples, tokenizer, schedule)
    fit(model, batches, objective, schedule, checkpoints(out / "training.pt"))

    with torch.compiler.set_stance("force_eager"):
        if start.base is None:
            model = without_unused_outputs(model, examples, names)
        fix_ranges(model, lambda: list(sample_losses(model)))
        np.save(out / SIMILARITY, similarity())
        save_checks(out, held_out, training)
        return seal_checkpoint(out, name, model, start, data.taxonomy, held_out)


def _split(data: Data, seed: int) -> tuple[Sequence[LabelledReview], Sequence[LabelledReview]]:
    """No text is on both sides, and a weak label gives way to another of the same text."""
    shuffled = random.Random(seed).sample(data.labelled, len(data.labelled))
    sure = [review for review in shuffled if not review.weak]
    pool = sure if len(sure) >= ENOUGH_TO_HOLD_OUT else [r for r in shuffled if r.weak] or sure
    held_out = data.held_out or pool[: min(MAX_HELD_OUT, int(len(pool) * HELD_OUT_SHARE))]
    unseen, settled = {review.text for review in held_out}, {review.text for review in sure}
    training = [r for r in shuffled if r.text not in unseen and not (r.weak and r.text in settled)]
    return training, held_out
