"""Declares a setting once, as both a flag and an INSIGHTNET_* variable."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from insightnet.errors import InsightNetError

T = TypeVar("T")
Command = Callable[..., Any]

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)


def option(name: str, description: str, **details: Any) -> Callable[[Command], Command]:
    """The option for the parameter `name`. A boolean default makes it a pair of flags."""
    flag = name.replace("_", "-")
    is_switch = isinstance(details.get("default"), bool)
    declaration = f"--{flag}/--no-{flag}" if is_switch else f"--{flag}"
    return click.option(
        declaration,
        name,
        help=description,
        envvar=f"INSIGHTNET_{name.upper()}",
        show_default=True,
        **details,
    )


def setting(default: T, description: str, *, secret: bool = False, **details: Any) -> T:
    """A dataclass field that `settings` turns into an option. `details` go to click."""
    metadata = {"description": description, **details}
    return dataclasses.field(default=default, repr=not secret, metadata=metadata)


def settings(**groups: type) -> Callable[[Command], Command]:
    """Gives a command an option for each field of each dataclass, and calls it with instances.

    A name that two of them have is one option, described as the last one describes it.
    """
    fields = {f.name: f for group in groups.values() for f in dataclasses.fields(group)}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_groups(**values: Any) -> Any:
            built = {
                parameter: group(**{f.name: values[f.name] for f in dataclasses.fields(group)})
                for parameter, group in groups.items()
            }
            return command(**built, **{n: v for n, v in values.items() if n not in fields})

        decorated: Command = with_groups
        for field in reversed(fields.values()):
            decorated = option(field.name, default=field.default, **field.metadata)(decorated)
        return decorated

    return decorate


def read_secret(name: str, value: str | None, file: Path | None) -> str | None:
    """The secret `name`, given directly or as a file, which is read anew on each call."""
    if value and file:
        raise InsightNetError(f"give --{name} or --{name}-file, not both")
    return file.read_text(encoding="utf-8").rstrip("\r\n") if file else value
