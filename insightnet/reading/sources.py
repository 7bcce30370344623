"""A file, standard input or a URL, as a source of reviews."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.lines import STANDARD_INPUT
from insightnet.mapping import parse_rules
from insightnet.reading.files import file_rows
from insightnet.reading.reviews import to_reviews
from insightnet.reading.rows import Note, ReadOptions, Row
from insightnet.review import UNKNOWN_PRODUCT, Review


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


class Source:
    def __init__(self, source: str | os.PathLike[str], options: ReadOptions, note: Note) -> None:
        parse_rules(options.map)
        try:
            "".encode(options.encoding or "utf-8")
        except LookupError:
            raise InsightNetError(f"{options.encoding!r} is not a known encoding") from None
        self._options, self._note = options, note
        self._rows: Callable[[], Iterator[Row]]
        if is_url(source):
            from insightnet.reading.pages.site import Site

            site = Site(str(source))
            self.name = re.sub(r"(?<=//)[^/]*@|\?.*", "", str(source))  # Without its secrets.
            self.stem, self._product = "pages", site.product
            self._rows = lambda: site.rows(options, note)
        else:
            path = Path(source)
            stem = Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem
            is_piped = path == STANDARD_INPUT
            self.name, self.stem = ("stdin", "stdin") if is_piped else (str(path), stem)
            self._product = UNKNOWN_PRODUCT if is_piped else stem
            self._rows = lambda: file_rows(path, options, note)

    def read(self) -> Iterator[Review | Row]:
        """Reviews and bad rows, in order. Raises InsightNetError if the rest can't be read."""
        try:
            yield from to_reviews(self._rows(), self._options, self._product, self._note)
        except InsightNetError as error:
            raise InsightNetError(f"{self.name}: {error}") from error


def read_reviews(
    source: str | os.PathLike[str],
    *,
    on_bad_row: Callable[[Row], None] | None = None,
    **options: Any,
) -> Iterator[Review]:
    """Yields the reviews of a file or URL. `options` are those of `ReadOptions`.

    A bad row raises InvalidReviewError with its line, unless `on_bad_row` takes it.
    """
    opened = Source(source, ReadOptions(**options), lambda _: None)
    for item in opened.read():
        if isinstance(item, Review):
            yield item
        elif on_bad_row:
            on_bad_row(item)
        elif item.problem:
            detail = f"{opened.name}, {item.place}: {item.problem}"
            raise InvalidReviewError(item.problem.reason, detail)
