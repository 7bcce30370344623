"""Reads the reviews at a URL, and on the pages that follow it."""

import io
import re
from collections.abc import Iterator
from urllib.parse import urlencode

import httpx

from insightnet.errors import InsightNetError
from insightnet.events import digest
from insightnet.reading.files import stream_rows
from insightnet.reading.pages.extraction import PAGING, Page
from insightnet.reading.pages.fetching import Fetcher, joined
from insightnet.reading.rows import NoReviewsError, Note, ReadOptions, Row
from insightnet.review import MAX_ID_CHARS

_NOT_NAMING = re.compile(
    r"^utm_|clid$|^ref|^page|^offset|^sort|token|key|secret|sig|auth|pass|sess", re.IGNORECASE
)
"""Parameters that track, page or let in. They don't tell products apart, and may be secrets."""


class Site:
    def __init__(self, url: str) -> None:
        start = joined(httpx.URL(), url)
        if not start or not start.host:
            raise InsightNetError("it is not a valid URL")
        self._start = start
        self._fetcher = Fetcher(start)
        address = start.netloc.decode().removeprefix("www.") + start.path.rstrip("/")
        naming = [(k, v) for k, v in start.params.multi_items() if not _NOT_NAMING.search(k)]
        address += f"?{urlencode(sorted(naming))}" if naming else ""
        self.product = address if len(address) <= MAX_ID_CHARS else digest(address)
        """For reviews that name none."""

    def rows(self, options: ReadOptions, note: Note) -> Iterator[Row]:
        """Follows "next" links until one leaves the site, or a page has nothing new."""
        self._fetcher.forget_robots()
        url, visited, seen = self._start, set[httpx.URL](), set[str]()
        number, heading = 0, ""
        for _ in range(options.max_pages):
            answer = self._fetcher.page(url)
            if "html" not in answer.headers.get("content-type", "html"):
                yield from stream_rows(io.BytesIO(answer.content), "", options, note)
                return
            page = Page(answer.content, options.encoding or answer.encoding)
            if page.heading != (heading := heading or page.heading) and not PAGING.search(str(url)):
                note(f"stopped at {url.path}, which is about something else")
                break
            rows = [(digest(row.values), row) for row in page.rows(options.date_order, note)]
            # A review that is pinned to every page, or pushed on by a newer one, comes once.
            is_repeat = seen.issuperset(key for key, _ in rows)
            new = [
                row for key, row in rows if key not in seen or not (is_repeat or _is_telling(row))
            ]
            yield from (row._replace(number=n) for n, row in enumerate(new, number + 1))
            number += len(new)
            seen.update(key for key, _ in rows)
            visited |= {url, answer.url}
            following = joined(answer.url, link) if new and (link := page.next_link) else None
            if not following or following in visited or not self._fetcher.is_on_site(following):
                break
            if not self._fetcher.allows(url := following):
                note(f"stopped at {url.path}, which robots.txt forbids")
                break
        else:
            note(f"stopped after {options.max_pages} pages; --max-pages allows more")
        if not number:
            raise NoReviewsError


def _is_telling(row: Row) -> bool:
    """Whether an equal row must be the same review, and not another customer's "Great"."""
    values = row.values if isinstance(row.values, dict) else {}
    return any(values.get(name) for name in ("review_id", "author", "created_at"))
