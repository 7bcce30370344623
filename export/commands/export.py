from pathlib import Path

import click

from export.checks import GATE_REVIEWS, HELD_OUT, PRECISION_CHECK
from export.commands import needs_train_extra
from insightnet.cli.options import EXISTING_FILE, EXISTING_FOLDER, FOLDER, option
from insightnet.labelled import load_labelled
from insightnet.model.bundle import DEFAULT_BUNDLE, PROBE, find_bundle


@click.command()
@click.argument("checkpoint", type=EXISTING_FOLDER, default=DEFAULT_BUNDLE)
@option("out", "The serving bundle's folder.", type=FOLDER, required=True)
@option("labelled", "Reviews to check on, instead of the checkpoint's own.", type=EXISTING_FILE)
@option("current", "The bundle to match. By default the one in --out, or else the shipped one.")
@option("allow_worse", "Export even if it scores below the current bundle.", default=False)
def export(
    checkpoint: Path, out: Path, labelled: Path | None, current: str | None, allow_worse: bool
) -> None:
    """Turn CHECKPOINT, by default the shipped bundle, into an int8 ONNX serving bundle.

    Nothing is written if it scores below the current bundle, or if the F1 of int8, fp16 or fp32 is
    more than 0.005 below the float model's. Under 2,000 labels, that limit allows for chance.
    """
    with needs_train_extra():
        from export.gate import Rival, export_bundle

    def own(name: str) -> Path | None:
        return checkpoint / name if (checkpoint / name).exists() else None

    rival = None
    if not allow_worse and (unseen := labelled or own(HELD_OUT) or (current and GATE_REVIEWS)):
        rival = Rival(find_bundle(current or (out if (out / PROBE).exists() else None)), unseen)
    # On a small file, one answer that tips over its threshold would pass for a loss of precision.
    candidates = filter(None, (labelled, own(PRECISION_CHECK)))
    largest = max(candidates, key=lambda path: len(load_labelled(path)), default=GATE_REVIEWS)
    check = export_bundle(checkpoint, out, largest, rival)
    click.echo(
        f"wrote {out}: micro-F1 {check.f1['int8']:.4f} in int8 and {check.float_f1:.4f} in float, "
        f"on {check.reviews} reviews of {check.labelled}"
    )
