from pathlib import Path

import click

from insightnet.cli.options import settings
from insightnet.cli.settings import HubSettings
from insightnet.languages.codes import ENGLISH, chosen_languages
from insightnet.terminal import printable


@click.command()
@settings(hub=HubSettings)
def fetch(hub: HubSettings) -> None:
    """Download every model that serving can need, so that it then needs no network.

    Those are the bundle, if it is on the hub, SegmentNet's encoder (90 MB) and, unless --languages
    is en, the multilingual encoder (480 MB). They go to the Hugging Face cache, which HF_HOME
    moves. Prints each one's folder.
    """
    from insightnet.languages.encoder import fetch_encoder
    from insightnet.model.bundle import find_bundle
    from insightnet.segmentnet.sentences import fetch_sentence_encoder

    languages = chosen_languages(hub.languages)
    _show("bundle", find_bundle(hub.model).folder)
    _show("sentence encoder", fetch_sentence_encoder(hub.sentence_encoder)[-1].parent)
    if languages != {ENGLISH}:
        _show("multilingual encoder", fetch_encoder(hub.multilingual_encoder).weights.parent)


def _show(name: str, folder: Path) -> None:
    click.echo(f"{name}: {printable(str(folder))}")
