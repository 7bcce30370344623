"""Exports a checkpoint as a serving bundle, unless it would serve worse than it should."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from export.graphs import write_graphs
from export.int8 import to_int8
from export.network import InsightT5
from export.reference import float_engine
from export.staging import staged_bundle
from export.weights import load_model, save_weights
from insightnet.cores import usable_cores
from insightnet.errors import InsightNetError
from insightnet.labelled import load_labelled
from insightnet.model.bundle import (
    GRAPHS,
    PRECISIONS,
    WEIGHTS,
    Bundle,
    ExportCheck,
    Precision,
    load_bundle,
    seal_bundle,
)
from insightnet.model.cpu import CpuNetwork
from insightnet.model.engine import Engine
from insightnet.model.gpu import GpuNetwork
from insightnet.model.sessions import CPU
from insightnet.scoring import evaluate

MAX_F1_LOSS = 0.005
ENOUGH_LABELS = 2000
"""With fewer, chance alone can cost that much, so the limit grows, up to MAX_LENIENCE times."""
MAX_LENIENCE = 10


class Rival(NamedTuple):
    """The bundle that serves now, and the reviews on which the new one must do as well."""

    bundle: Bundle
    labelled: Path


def export_bundle(
    checkpoint: Path, out: Path, labelled_path: Path, rival: Rival | None = None
) -> ExportCheck:
    """`out` is written only if the checks pass, so a failed export leaves an old bundle whole."""
    source = load_bundle(checkpoint)
    labelled = load_labelled(labelled_path)
    with staged_bundle(out) as staging:
        model = load_model(source)
        floats = evaluate(float_engine(source, model), labelled).insights
        if not (float_f1 := floats.f1):
            raise InsightNetError(
                f"the checkpoint finds none of the insights in {labelled_path}, so that file can't "
                "check the export: pass --labelled with reviews labelled on its taxonomy"
            )
        bundle = _write_bundle(source, model, staging)
        if rival:
            _refuse_if_worse(bundle, rival)
        f1, limit = {}, MAX_F1_LOSS * min(max(ENOUGH_LABELS / floats.labelled, 1), MAX_LENIENCE)
        for precision in PRECISIONS:
            f1[precision] = round(evaluate(_engine(bundle, precision), labelled).insights.f1, 4)
            if float_f1 - f1[precision] > limit:
                raise InsightNetError(
                    f"export refused: F1 on {labelled_path} falls from {float_f1:.4f} to "
                    f"{f1[precision]:.4f} in {precision}, by more than {limit:.3f}"
                )
        check = ExportCheck(
            labelled=labelled_path.name, reviews=len(labelled), float_f1=round(float_f1, 4), f1=f1
        )
        seal_bundle(staging, replace(bundle.manifest, export_check=check))
    return check


def _write_bundle(source: Bundle, model: InsightT5, folder: Path) -> Bundle:
    int8_model = to_int8(model)
    save_weights(int8_model, folder)
    write_graphs(int8_model, folder)
    for name in source.manifest.sha256.keys() - {WEIGHTS, *GRAPHS}:
        shutil.copyfile(source.folder / name, folder / name)
    return seal_bundle(folder, replace(source.manifest, generation=int(time.time())))


def _engine(bundle: Bundle, precision: Precision) -> Engine:
    network = CpuNetwork(bundle) if precision == "int8" else GpuNetwork(bundle, precision, CPU)
    network.batch_tokens = CpuNetwork.batch_tokens
    return Engine(bundle, network, threads=usable_cores())


def _refuse_if_worse(bundle: Bundle, rival: Rival) -> None:
    """Both are scored on the new taxonomy, so a renamed or merged topic counts for both."""
    labelled = load_labelled(rival.labelled)
    engines = _engine(bundle, "int8"), _engine(rival.bundle, "int8")
    new, current = (evaluate(engine, labelled, bundle.taxonomy).insights.f1 for engine in engines)
    if new < current:
        raise InsightNetError(
            f"export refused: F1 on {rival.labelled} is {new:.4f}, and the current model "
            f"{rival.bundle.model_id} has {current:.4f}. --allow-worse exports it all the same"
        )
