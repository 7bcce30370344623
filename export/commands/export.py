from pathlib import Path

import click

from export.commands import needs_train_extra
from insightnet.cli.options import EXISTING_FILE, EXISTING_FOLDER, FOLDER, option
from insightnet.model.bundle import DEFAULT_BUNDLE

GATE_REVIEWS = Path(__file__).parents[1] / "gate_reviews.jsonl"


@click.command()
@click.argument("checkpoint", type=EXISTING_FOLDER, default=DEFAULT_BUNDLE)
@option("out", "The serving bundle's folder.", type=FOLDER, required=True)
@option(
    "labelled",
    "Labelled reviews to check on. By default a small shipped set, on the default taxonomy.",
    type=EXISTING_FILE,
)
def export(checkpoint: Path, out: Path, labelled: Path | None) -> None:
    """Turn CHECKPOINT, by default the shipped bundle, into an int8 ONNX serving bundle.

    Nothing is written if the F1 of int8, fp16 or fp32 is more than 0.005 below the float model's.
    """
    with needs_train_extra():
        from export.gate import export_bundle
    check = export_bundle(checkpoint, out, labelled or GATE_REVIEWS)
    click.echo(
        f"wrote {out}: micro-F1 {check.f1['int8']:.4f} in int8 and {check.float_f1:.4f} in float, "
        f"on {check.reviews} reviews of {check.labelled}"
    )
