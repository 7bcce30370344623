from pathlib import Path

import click

from export.commands import needs_train_extra
from insightnet.cli.options import FOLDER, option


@click.command()
@click.argument("name", default="sentence-transformers/all-MiniLM-L6-v2")
@option("out", "The folder to write, for --sentence-encoder.", type=FOLDER, required=True)
def export_encoder(name: str, out: Path) -> None:
    """Turn the sentence-transformers model NAME, from the hub or a folder, into ONNX.

    Nothing is written unless its vectors match those of sentence-transformers itself.
    """
    with needs_train_extra():
        from export.sentence_encoder import export_sentence_encoder
    click.echo(
        f"wrote {out}: its vectors differ by {export_sentence_encoder(name, out):.1e} at most"
    )
