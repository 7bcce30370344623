"""The Observer's settings. Each field is a flag and an INSIGHTNET_* variable."""

from dataclasses import dataclass
from pathlib import Path

import click

from insightnet.cli.options import EXISTING_FILE, setting


@dataclass(frozen=True)
class SiteSettings:
    host: str = setting("127.0.0.1", "The site's address. Any but loopback needs a token.")
    port: int = setting(8750, "Its port; 0 takes a free one.", type=click.IntRange(0, 65535))
    token: str | None = setting(None, "The password of the site and its API.", secret=True)
    token_file: Path | None = setting(None, "The same, in a file.", type=EXISTING_FILE)
    allowed_hosts: str = setting("", "Host names by which the site is reached, with commas.")
    catalogue: Path | None = setting(
        None, "A CSV of product_id with name, brand or category.", type=EXISTING_FILE
    )
