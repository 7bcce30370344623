"""From a source's rows to checked reviews: columns, date order, values and ids."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing

from msgspec.structs import replace

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.reading import columns
from insightnet.reading.dates import shown_order
from insightnet.reading.identity import DerivedIds
from insightnet.reading.layouts import Mapped, map_rows
from insightnet.reading.rows import DateOrder, Note, ReadOptions, Row
from insightnet.reading.values import tidy
from insightnet.review import NO_ID, Review, to_review


def to_reviews(
    rows: Iterable[Row], options: ReadOptions, product: str, note: Note
) -> Iterator[Review | Row]:
    """`product` is for rows without one, unless the options name another."""
    defaults = {"review_id": NO_ID, "product_id": options.product or product}
    mapped = map_rows(iter(rows), options, note)
    with closing(DerivedIds()) as ids:
        for (row, fields), order in _with_date_order(mapped, options.date_order, note):
            if row.problem:
                yield row
                continue
            author, account, state, parent = (
                str(fields.pop(n, "") or "") for n in columns.UNANNOUNCED
            )
            if state.lower() in ("spam", "trash") or parent not in ("", "0"):
                note("left out the rows that are marked as spam, trash or a reply")
                continue
            try:
                review = to_review(tidy(fields, order, trim=row.is_cells), defaults)
                if review.review_id == NO_ID:
                    if review.deleted:
                        raise InvalidReviewError("missing_id", "a deletion needs its review_id")
                    review = replace(review, review_id=ids.derive(review, author, account))
            except InvalidReviewError as problem:
                yield row._replace(problem=problem)
            else:
                yield review


def _with_date_order(
    rows: Iterator[Mapped], order: DateOrder | None, note: Note
) -> Iterator[tuple[Mapped, DateOrder | None]]:
    """From the first date that reads two ways, rows wait on disk for one that reads one way."""
    with tempfile.SpooledTemporaryFile(2**22) as waiting:
        count, doubt = 0, ""
        for mapped in () if order else rows:
            for name in ("created_at", "updated_at"):
                value = mapped.fields.get(name)
                shown = shown_order(value.strip() if isinstance(value, str) else value)
                if shown is None:
                    doubt = doubt or f"{mapped.row.place}: {value!r}"
                elif isinstance(shown, str) and not order:
                    order = shown
                    note(f"dates are {order}, as {value!r} shows")
            if doubt:
                pickle.dump(mapped, waiting)
                count += 1
            else:
                yield mapped, order
            if order:
                break
        if doubt and not order:
            raise InsightNetError(
                f"{doubt} could be day-first or month-first, and no other date tells: "
                "give --date-order day-first or --date-order month-first"
            )
        waiting.seek(0)
        yield from ((pickle.load(waiting), order) for _ in range(count))
    yield from ((mapped, order) for mapped in rows)
