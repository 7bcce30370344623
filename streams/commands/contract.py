from pathlib import Path

import click
import msgspec

from insightnet.cli.options import FOLDER, option
from streams.contract import documents


@click.command()
@option("out", "The folder to write to.", type=FOLDER, required=True)
def contract(out: Path) -> None:
    """Write a JSON Schema for each topic's values, and an AsyncAPI document for all topics."""
    out.mkdir(parents=True, exist_ok=True)
    for name, document in documents().items():
        (out / name).write_bytes(msgspec.json.format(msgspec.json.encode(document)) + b"\n")
