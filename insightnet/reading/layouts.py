"""Maps each row's columns onto a review's fields. JSON records may each have other keys."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

from insightnet.errors import InsightNetError, InvalidReviewError
from insightnet.mapping import FieldMap, parse_rules
from insightnet.reading import columns
from insightnet.reading.rows import SAMPLE_ROWS, Note, ReadOptions, Row

_MAX_LAYOUTS = 256
_CONTENT = {"title", "rating", "deleted"}


class Mapped(NamedTuple):
    row: Row
    fields: dict[str, Any]


def map_rows(rows: Iterator[Row], options: ReadOptions, note: Note) -> Iterator[Mapped]:
    sample: list[Row] = []
    try:
        sample.extend(islice(rows, SAMPLE_ROWS))
    except InsightNetError as error:
        rows = _raising(error)  # The rows before the break are still read.
    records = [record for row in sample if (record := _record(row)) is not None]
    layouts = _Layouts(records, options.map)
    for row in chain(sample, rows):
        record = _record(row)
        if record is None:
            problem = row.problem or InvalidReviewError("not_object", "it is not a JSON object")
            yield Mapped(row._replace(problem=problem), {})
            continue
        layout = layouts.of(tuple(record if row.is_cells else columns.paths(record)))
        if isinstance(layout, InvalidReviewError):
            yield Mapped(row._replace(problem=layout), {})
            continue
        if layouts.unannounced and row.unit != "review":
            note(f"columns: {layouts.announce()}")
        yield Mapped(row, layout.pick(record))


def _record(row: Row) -> dict[str, Any] | None:
    record = {"text": row.values} if isinstance(row.values, str) else row.values
    return record if isinstance(record, dict) and not row.problem else None


def _raising(error: InsightNetError) -> Iterator[Row]:
    raise error
    yield


class _Layouts:
    """Chooses the columns once for each set of names, judging by a sample of the records."""

    def __init__(self, sample: Sequence[dict[str, Any]], rules: Sequence[str]) -> None:
        self._sample = sample
        self._given = parse_rules(rules)
        self._taken: set[str] = set()
        self.unannounced: list[str] = []
        self.of = lru_cache(_MAX_LAYOUTS)(self._choose)
        self._has_text = any(columns.recognised(columns.paths(record), ()) for record in sample)
        names = sorted({name for record in sample for name in columns.paths(record)})
        self._check_paths(columns.spelt_as(names, self._given))

    def announce(self) -> str:
        new, self.unannounced = self.unannounced, []
        return ", ".join(new)

    def _check_paths(self, given: Mapping[str, str]) -> None:
        """A mistyped path to the text would otherwise give a file of empty reviews."""
        for field in given.keys() & columns.TEXT_FIELDS if self._sample else ():
            path = FieldMap({field: given[field]})
            if all(path.pick(r)[field] is None and given[field] not in r for r in self._sample):
                raise InsightNetError(f"--map {field}={given[field]}: no record has that")

    def _check_words(self, column: str) -> None:
        """A column named "feedback" or "comments" may be a flag or a count."""
        cells = [str(record[column]).strip() for record in self._sample if record.get(column)]
        if len(cells) > 1 and all(map(str.isdecimal, cells)):
            raise InsightNetError(f"{column!r} holds numbers: name the text with --map text=COLUMN")

    def _choose(self, names: tuple[str, ...]) -> FieldMap | InvalidReviewError:
        try:
            sources = columns.choose(names, self._given)
        except InsightNetError as rivalry:
            return InvalidReviewError("ambiguous", str(rivalry))
        if sources.keys().isdisjoint(columns.TEXT_FIELDS) and not self._may_be_empty(
            sources, names
        ):
            detail = "no field is named as review text is: name it with --map text=FIELD"
            return InvalidReviewError("no_text", detail)
        if "text" not in self._given and sources.get("text", "text") != "text":
            self._check_words(sources["text"])
        if self._id_repeats(sources):
            del sources["review_id"]
        for rule in (
            f"{field}={name}" for field, name in sources.items() if field not in columns.UNANNOUNCED
        ):
            if rule not in self._taken and len(self._taken) < _MAX_LAYOUTS:
                self._taken.add(rule)
                self.unannounced.append(rule)
        return FieldMap(sources)

    def _may_be_empty(self, sources: Mapping[str, str], names: Sequence[str]) -> bool:
        """Whether it is a review without text, and not one whose text has an unknown name."""
        if len(names) <= len(sources):
            return bool(_CONTENT & sources.keys()) or sources.keys() >= {"review_id", "product_id"}
        return "deleted" in sources or (self._has_text and bool(_CONTENT & sources.keys()))

    def _id_repeats(self, sources: Mapping[str, str]) -> bool:
        """An "id" or a link that repeats is some other thing's, and would merge reviews."""
        is_generic = columns.name_key(sources.get("review_id", "")) in ("id", "reviewlink")
        if not is_generic or "review_id" in self._given:
            return False
        picked = filter(lambda f: f["review_id"], map(FieldMap(sources).pick, self._sample))
        named = [
            [f.get(n) for n in ("product_id", "review_id", "updated_at", "text")] for f in picked
        ]
        return len({repr(row) for row in named}) > len({repr(row[:-1]) for row in named})
