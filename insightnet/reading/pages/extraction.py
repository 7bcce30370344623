"""One page: its reviews as rows, and its link to the next page."""

import copy
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import lxml.etree
import lxml.html

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.events import digest
from insightnet.reading.dates import read_date, shown_order
from insightnet.reading.pages.marked import Found, marked_reviews
from insightnet.reading.pages.repeated import repeated_reviews
from insightnet.reading.rows import DateOrder, Note, Row
from insightnet.reading.text import detect_encoding
from insightnet.reading.values import read_rating
from insightnet.review import to_time

MAX_PAGE_BYTES = 10 * 2**20
DISTINCTIVE_CHARS = 60
"""Two customers don't write the same text of this length, so a repeat is the same review."""

PAGING = re.compile(r"(page|seite|pagina|offset|start|cursor|\bp)\w*?[-_/=]?\d", re.IGNORECASE)
_CAROUSEL_COPIES = "//*[contains(@class, 'cloned') or contains(@class, 'slide-duplicate')]"
_NEXT = re.compile(
    r"\W*(next( page| reviews)?|older( reviews)?|more reviews|weiter|nächste( seite)?|siguiente"
    r"|(page )?suivante?|volgende|successiv[ao]|następna|próxima|次へ)\W*|[›»→>]",
    re.IGNORECASE,
)


class Page:
    def __init__(self, content: bytes, encoding: str | None) -> None:
        if len(content) > MAX_PAGE_BYTES:
            raise InsightNetError(f"the page is over {MAX_PAGE_BYTES // 2**20} MB")
        text = content.decode(encoding or detect_encoding(content), "replace")
        parser = lxml.html.HTMLParser(encoding="utf-8")
        try:
            self._tree = lxml.html.document_fromstring(text.encode(), parser)
        except lxml.etree.LxmlError as error:
            raise InsightNetError(f"the page is not HTML: {error}") from error
        for element in self._tree.xpath(_CAROUSEL_COPIES):
            element.drop_tree()

    @property
    def next_link(self) -> str | None:
        """As written, and so perhaps relative."""
        links = [link for link in self._tree.iter("a", "link") if link.get("href", "#")[:1] != "#"]
        marked = (link for link in links if "next" in link.get("rel", "").lower().split())
        labelled = (
            link
            for link in links
            if _NEXT.fullmatch(link.get("aria-label") or link.text_content().strip()[:40])
            or "next" in re.split(r"[\s_-]", link.get("class", ""))
        )
        targets = [str(link.get("href")) for link in (*marked, *labelled)]
        # "Next" may also lead to the next product, so a link with a page number comes first.
        return max(targets, key=lambda target: bool(PAGING.search(target)), default=None)

    @property
    def heading(self) -> str:
        """What the page is about, without its page number."""
        first = next(self._tree.iter("h1"), None)
        return "" if first is None else re.sub(r"[\W\d]", "", first.text_content())

    def rows(self, order: DateOrder | None, note: Note) -> Iterator[Row]:
        """A date or rating that can't be read is left out: a page isn't the user's to mend."""
        reviews = self._reviews()
        orders = [shown_order(review.date) for review in reviews]
        order = order or next((o for o in orders if isinstance(o, str)), self._usual_order)
        if not order and None in orders:
            note("dates that could be day-first or month-first are left out: give --date-order")
        for number, (review, shown) in enumerate(zip(reviews, orders, strict=True), 1):
            values: dict[str, object] = {
                "text": review.text,
                "title": _own_title(review),
                "author": review.author,
                "product_name": review.product_name,
                # Not from the date, which a site may show as "today" at first.
                "review_id": _identity(review),
                "rating": None,
                "created_at": None,
            }
            with suppress(InvalidReviewError):
                values["rating"] = read_rating(review.rating)
            with suppress(InvalidReviewError):
                if review.date and (order or shown is not None):
                    values["created_at"] = to_time("date", read_date(review.date, order))
            yield Row(number, "review", values, is_cells=True)

    def _reviews(self) -> list[Found]:
        """Markup often holds only the first few of the reviews that a page shows."""
        marked = _without_repeats(marked_reviews(self._tree))
        shown = _without_repeats(repeated_reviews(copy.deepcopy(self._tree)))
        openings = {_opening(review) for review in marked}
        unmarked = [review for review in shown if _opening(review) not in openings]
        is_same_list = len(shown) - len(unmarked) >= 0.8 * len(marked)
        dates = {_opening(review): review.date for review in shown}
        marked = [r._replace(date=r.date or dates.get(_opening(r))) for r in marked]
        return marked + unmarked if is_same_list else marked

    @property
    def _usual_order(self) -> DateOrder | None:
        language = self._tree.get("lang", "").lower().replace("_", "-")
        return (
            None
            if language in ("", "en")
            else "month-first"
            if language == "en-us"
            else "day-first"
        )


def _identity(review: Found) -> str | None:
    is_distinctive = len(review.text) >= DISTINCTIVE_CHARS
    return digest([review.text.split(), review.author]) if is_distinctive else None


def _own_title(review: Found) -> str | None:
    """Sites fill in a missing title with the product's name, or the reviewer's."""
    title = review.title or ""
    is_filler = title == review.product_name or (review.author and review.author in title)
    return None if is_filler else review.title


def _opening(review: Found) -> str:
    return re.sub(r"\W", "", review.text[:200]).lower()[:30]


def _without_repeats(reviews: Sequence[Found]) -> list[Found]:
    """A page may show a review twice, as for phones and for desktops."""
    kept: dict[object, Found] = {}
    for index, review in enumerate(reviews):
        kept.setdefault(
            _identity(review) or (review if review.date and review.author else index), review
        )
    return list(kept.values())
