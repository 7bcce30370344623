"""The commands that make models. They load torch only once their arguments have been read."""

from collections.abc import Iterator
from contextlib import contextmanager

from insightnet.errors import InsightNetError


@contextmanager
def needs_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InsightNetError(
            f"this command needs {error.name}: run `pip install '.[train]'` in the project's folder"
        ) from error
