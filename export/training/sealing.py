"""Writes a trained model as a checkpoint: tuned, and with the reviews that check its export."""

import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from export.checks import HELD_OUT, PRECISION_CHECK
from export.network import InsightT5
from export.reference import float_engine
from export.training.beginning import Beginning
from export.training.tuning import tune
from export.weights import save_weights
from insightnet.labelled import LabelledReview
from insightnet.lines import write_lines
from insightnet.model.bundle import (
    ADD_ONS,
    TAXONOMY,
    TOKENIZER,
    Calibration,
    Manifest,
    Thresholds,
    seal_bundle,
)
from insightnet.scoring import Scores
from insightnet.taxonomy import Taxonomy

PRECISION_CHECK_REVIEWS = 1000


def save_checks(
    out: Path, held_out: Sequence[LabelledReview], training: Sequence[LabelledReview]
) -> None:
    filling = training[: max(PRECISION_CHECK_REVIEWS - len(held_out), 0)]
    for name, reviews in ((HELD_OUT, held_out), (PRECISION_CHECK, [*held_out, *filling])):
        (out / name).unlink(missing_ok=True)
        if any(review.insights for review in reviews):
            with (out / name).open("wb") as file:
                write_lines(reviews, file)


def seal_checkpoint(
    out: Path,
    name: str,
    model: InsightT5,
    start: Beginning,
    taxonomy: Taxonomy,
    held_out: Sequence[LabelledReview],
) -> Scores:
    """Returns the scores on `held_out`."""
    save_weights(model, out)
    taxonomy.save(out / TAXONOMY)
    start.tokenizer.save(str(out / TOKENIZER), pretty=False)
    for stale in out.glob(ADD_ONS):
        stale.unlink()
    for add_on in start.add_ons:
        shutil.copyfile(add_on, out / add_on.name)
    calibration, thresholds = _untuned(start)
    manifest = Manifest(
        name=name,
        generation=int(time.time()),
        thresholds=thresholds,
        calibration=calibration,
        architecture=model.shape,
    )
    engine = float_engine(seal_bundle(out, manifest), model)
    calibration, thresholds, scores = tune(engine, held_out)
    seal_bundle(out, replace(manifest, calibration=calibration, thresholds=thresholds))
    return scores


def _untuned(start: Beginning) -> tuple[Calibration, Thresholds]:
    """What stands where the held-out reviews have too few labels: the base's, if it still fits."""
    base = start.base.manifest if start.base else None
    thresholds = base.thresholds if base else Thresholds()
    if any(example.tells_addressee for example in start.examples):
        thresholds = replace(thresholds, to_buyers=0.5)
    if base and start.knows_topics:
        return base.calibration, thresholds
    return Calibration(), replace(thresholds, insight=Thresholds().insight)
