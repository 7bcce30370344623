"""Exports a checkpoint as a serving bundle, unless it would serve worse than it should."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from export.graphs import write_graphs
from export.int8 import to_int8
from export.reference import float_engine
from export.weights import load_model, save_weights
from insightnet.cores import usable_cores
from insightnet.errors import InsightNetError
from insightnet.labelled import load_labelled
from insightnet.model.bundle import (
    ADD_ONS,
    GRAPHS,
    MANIFEST,
    PRECISIONS,
    PROBE,
    WEIGHTS,
    Bundle,
    ExportCheck,
    load_bundle,
    seal_bundle,
)
from insightnet.model.cpu import CpuNetwork
from insightnet.model.engine import Engine
from insightnet.model.gpu import GpuNetwork
from insightnet.model.sessions import CPU
from insightnet.scoring import evaluate

MAX_F1_LOSS = 0.005


class Rival(NamedTuple):
    """The bundle that serves now, and the reviews on which the new one must do as well."""

    bundle: Bundle
    labelled: Path


def export_bundle(
    checkpoint: Path, out: Path, labelled_path: Path, rival: Rival | None = None
) -> ExportCheck:
    """`out` is written only if the checks pass, so a failed export leaves an old bundle whole."""
    is_bundle = (out / MANIFEST).exists() and (out / PROBE).exists()
    if out.exists() and not is_bundle and any(out.iterdir()):
        raise InsightNetError(f"{out} holds something other than a serving bundle: choose another")
    source = load_bundle(checkpoint)
    labelled = load_labelled(labelled_path)
    model = load_model(source)
    float_f1 = evaluate(float_engine(source, model), labelled).insights.f1
    if not float_f1:
        raise InsightNetError(
            f"the checkpoint finds none of the insights in {labelled_path}, so that file can't "
            "check the export: pass --labelled with reviews labelled on the checkpoint's taxonomy"
        )

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".export-") as temporary:
        staging = Path(temporary)
        int8_model = to_int8(model)
        save_weights(int8_model, staging)
        write_graphs(int8_model, staging)
        for name in source.manifest.sha256.keys() - {WEIGHTS, *GRAPHS}:
            shutil.copyfile(checkpoint / name, staging / name)
        manifest = replace(source.manifest, generation=int(time.time()))
        bundle = seal_bundle(staging, manifest)

        f1 = {}
        for precision in PRECISIONS:
            is_int8 = precision == "int8"
            network = CpuNetwork(bundle) if is_int8 else GpuNetwork(bundle, precision, CPU)
            network.batch_tokens = CpuNetwork.batch_tokens
            engine = Engine(bundle, network, threads=usable_cores())
            f1[precision] = round(evaluate(engine, labelled).insights.f1, 4)
            if float_f1 - f1[precision] > MAX_F1_LOSS:
                raise InsightNetError(
                    f"export refused: F1 on {labelled_path} falls from {float_f1:.4f} to "
                    f"{f1[precision]:.4f} in {precision}, by more than {MAX_F1_LOSS}"
                )
        if rival:
            _refuse_if_worse(bundle, rival)
        check = ExportCheck(
            labelled=labelled_path.name, reviews=len(labelled), float_f1=round(float_f1, 4), f1=f1
        )
        seal_bundle(staging, replace(manifest, export_check=check))
        out.mkdir(exist_ok=True)
        for stale in out.glob(ADD_ONS):
            stale.unlink()
        # Renaming leaves the old weights intact for a process that has them mapped.
        for file in list(staging.iterdir()):
            file.replace(out / file.name)
    return check


def _refuse_if_worse(bundle: Bundle, rival: Rival) -> None:
    """Both are scored on the new taxonomy, so a renamed or merged topic counts for both."""
    labelled = load_labelled(rival.labelled)
    engines = (Engine(b, CpuNetwork(b), threads=usable_cores()) for b in (bundle, rival.bundle))
    new, current = (evaluate(engine, labelled, bundle.taxonomy).insights.f1 for engine in engines)
    if new < current:
        raise InsightNetError(
            f"export refused: F1 on {rival.labelled} is {new:.4f}, and the current model "
            f"{rival.bundle.model_id} has {current:.4f}. --allow-worse exports it all the same"
        )
