"""Counts reviews again from the contract's rules alone. It imports nothing from the product."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from tools.outside_client import Stored

Json = Mapping[str, Any]
WindowKey = tuple[str, str, datetime]
Counts = dict[WindowKey, Counter[tuple[str, ...]]]

_NEVER = datetime.min.replace(tzinfo=UTC)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def winning_events(sent: Iterable[Stored], events: Iterable[Json]) -> tuple[list[Json], int]:
    """The event of each review's latest record, and the number of records that have no event.

    The latest is found from the records that were sent, and not from the events' ranks.
    """
    by_source, corrections = {}, {}
    for event in sorted(events, key=lambda event: event["rank"]):
        if event.get("origin") == "correction":
            corrections[event["product_id"], event["review_id"]] = event
        else:  # Of one record's events, the last has the highest generation.
            by_source[event["source"]["partition"], event["source"]["offset"]] = event

    def version(record: Stored) -> tuple[object, ...]:
        review, received = record.json, datetime.fromtimestamp(record.timestamp_ms / 1000, UTC)
        deleted = bool(review.get("deleted"))
        undated = received if deleted else _NEVER
        updated = _time(review["updated_at"]) if review.get("updated_at") else undated
        return updated, deleted, received, record.partition, record.offset

    latest: dict[tuple[str, str], Json] = {}
    missing = 0
    for record in sorted(sent, key=version):
        event = by_source.get((record.partition, record.offset), {})
        latest[record.json["product_id"], record.json["review_id"]] = event
        missing += not event
    for review, correction in corrections.items():
        if latest.get(review, {}).get("text_digest") == correction["text_digest"]:
            findings = {name: correction[name] for name in ("insights", "complaint")}
            latest[review] = {**latest[review], **findings}
    return [event for event in latest.values() if event], missing


def recount(events: Iterable[Json]) -> Counts:
    """Hours, days and weeks, from one event for each review."""
    counts: Counts = defaultdict(Counter)
    for event in events:
        if event["deleted"]:
            continue
        cells: set[tuple[str, ...]] = {("reviews",)}
        if event["complaint"]:
            cells.add(("complaints",))
        for insight in event["insights"]:
            status = "new" if insight["status"] == "new" else "known"
            cells.add((status, insight["l3"], insight["polarity"]))
            if status == "known":
                cells.add(("l2", insight["l1"], insight["l2"], insight["polarity"]))
                cells.add(("l1", insight["l1"], insight["polarity"]))
        time = _time(event["created_at"] or event["source"]["timestamp"])
        hour = time.replace(minute=0, second=0, microsecond=0)
        day = hour.replace(hour=0)
        for name, start in (("1h", hour), ("1d", day), ("1w", day - timedelta(day.weekday()))):
            counts[event["product_id"], name, start].update(cells)
    return dict(counts)


def published(values: Iterable[Json]) -> Counts:
    """The last value of each window that isn't empty, in the form of `recount`."""
    counts: Counts = {}
    for value in values:
        cells: dict[tuple[str, ...], int] = {(n,): value[n] for n in ("reviews", "complaints")}
        rows: list[tuple[tuple[str, ...], Json]] = [
            *(((row["status"], row["l3"]), row) for row in value["topics"]),
            *((("l2", row["l1"], row["l2"]), row) for row in value["l2"]),
            *((("l1", row["l1"]), row) for row in value["l1"]),
        ]
        for name, row in rows:
            cells.update({(*name, sign): row[sign] for sign in ("positive", "negative", "neutral")})
        key = value["product_id"], value["window"], _time(value["start"])
        counts[key] = Counter({cell: count for cell, count in cells.items() if count})
    return {key: cells for key, cells in counts.items() if cells}


def wrong_windows(expected: Counts, found: Counts) -> list[WindowKey]:
    return [key for key in expected.keys() | found.keys() if expected.get(key) != found.get(key)]
