"""Writes docs/configuration.md from the settings' declarations."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from insightnet.cli.settings import ModelSettings
from streams.observer.settings import SiteSettings
from streams.settings import (
    BrokerSettings,
    CountSettings,
    InferSettings,
    TopicSettings,
    WorkerSettings,
)

PAGE = Path(__file__).parents[1] / "docs" / "configuration.md"
INTRODUCTION = """\
<!-- Written by `make configuration`, from the settings' declarations. -->
# Configuration

Every option is also a variable: `--http-port` is `INSIGHTNET_HTTP_PORT`, and `--no-alerts` is
`INSIGHTNET_ALERTS=false`. A flag wins over its variable. There is no settings file. Flags show in
the process list, so give a secret as a variable or through its `-file` option.

These are the settings of the services. `insightnet COMMAND --help` lists all of a command's.
"""
GROUPS: dict[str, type] = {
    "The model": ModelSettings,
    "Kafka's connection": BrokerSettings,
    "Topics": TopicSettings,
    "The worker": WorkerSettings,
    "Inference": InferSettings,
    "Counting and alerts": CountSettings,
    "The Observer's site": SiteSettings,
}


def render() -> str:
    tables = (
        f"## {title}\n\n| Option | Default | Does |\n|---|---|---|\n{''.join(_rows(group))}"
        for title, group in GROUPS.items()
    )
    return "\n".join([INTRODUCTION, *tables])


def _rows(group: type) -> Iterator[str]:
    for field in dataclasses.fields(group):
        does, kind = field.metadata["description"], field.metadata.get("type")
        if isinstance(kind, click.Choice):
            does += f" One of {', '.join(f'`{choice}`' for choice in kind.choices)}."
        yield f"| `--{field.name.replace('_', '-')}` | {_default(field.default)} | {does} |\n"


def _default(value: Any) -> str:
    if isinstance(value, bool):
        return "On" if value else "Off"
    return "" if value in (None, "", ()) else f"`{value}`"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
