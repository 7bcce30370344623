import random
import re
import sqlite3
from datetime import UTC, datetime

import pytest

from insightnet.errors import InsightNetError
from streams.alerts.records import Alert, Quote, Share
from streams.observer.files import load_events
from streams.observer.service import open_store
from streams.observer.store.alerts import save_alerts
from streams.observer.store.store import Arrival
from streams.observer.views.alerts import alerts
from streams.observer.views.correcting import Edit, correction_of
from streams.observer.views.queries import PagedQuery
from streams.observer.views.quotes import QuotesQuery, quotes
from streams.observer.views.subjects import SearchQuery, search

EDITED, DELETED = datetime(2026, 4, 1, tzinfo=UTC), datetime(2026, 4, 2, tzinfo=UTC)


def test_no_word_of_a_deleted_or_edited_review_stays_in_any_file(event, store, fill, tmp_path):
    rng = random.Random(1)

    def written(number, mark, **fields):
        words = f"<{mark}{number}>" * rng.choice([5, 40, 90, 3000])
        metadata = {"email": f"<meta{number}>"}
        return event(number, ("-zipper", words, 0.9), title=words[:30], metadata=metadata, **fields)

    first = [written(number, "old") for number in range(600)]
    edited, deleted = set(rng.sample(range(600), 300)), set(rng.sample(range(600), 300))
    fill(first)
    fill(written(number, "new", updated_at=EDITED) for number in edited)
    fill(event(number, deleted=True, updated_at=DELETED) for number in deleted)
    fill(first)  # A replay brings nothing back.
    store.flush()

    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    kept = {f"{'new' if n in edited else 'old'}{n}" for n in range(600) if n not in deleted}
    assert {mark.decode() for mark in re.findall(rb"<((?:old|new|meta)\d+)>", stored)} == kept


def test_a_name_that_was_copied_from_a_deleted_review_goes_too(event, store, fill, tmp_path):
    fill([event(1, "-zipper:marjorie", "-bartholomew", "-wobble"), event(2, "+wobble")])
    fill([event(1, deleted=True, updated_at=DELETED)])
    store.flush()
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert set(re.findall(rb"marjorie|bartholomew|wobble", stored)) == {b"wobble"}
    fill([event(3, "-bartholomew")])
    assert quotes(store, QuotesQuery(topic="new:bartholomew")).total == 1


def test_an_alert_keeps_no_words_and_loses_the_quote_of_a_deleted_review(event, store, fill):
    fill([event(1, "-zipper"), event(2, "-zipper")])
    times = dict.fromkeys(("raised_at", "since", "until"), EDITED)
    names = {"l1": "a", "l2": "b", "l3": "zipper", "topic_id": None, "status": "known"}
    shares = {"recent": Share(9, 6), "baseline": Share(90, 1)}
    said = [Quote("1", "private"), Quote("2", "private")]
    alert = Alert(
        format=1,
        alert_id="x",
        product_id="tent",
        model="m",
        quotes=said,
        **times,
        **names,
        **shares,
    )
    save_alerts(store, [alert, alert])
    fill([event(1, deleted=True, updated_at=DELETED)])

    (shown,) = alerts(store, PagedQuery()).alerts
    assert [(q.review_id, q.text) for q in shown.quotes] == [("2", "zipper is -")]
    assert "private" not in "".join(store.db.iterdump())


def test_a_failed_batch_leaves_nothing_behind(event, store, fill):
    def broken():
        yield Arrival(event(1, "-wobble", product="other", updated_at=EDITED), 0)
        yield Arrival(event(1, deleted=True, updated_at=DELETED), 0)
        raise OSError

    fill([event(1, "-zipper")])
    with pytest.raises(OSError):
        store.ingest(broken())
    fill([event(2, "-price", product="third")])
    assert store.products.ids == ["tent", "third"]
    assert {q.text for q in quotes(store, QuotesQuery()).quotes} == {"zipper is -", "price is -"}


def test_in_a_file_the_later_of_equal_ranks_counts(event, store, write_events, tmp_path):
    path = write_events(tmp_path / "events.jsonl", [event(1, "-zipper"), event(1, "+weight")])
    for _ in range(2):
        assert load_events(store, path) == f"Loaded 2 events from {path}"
        assert [q.text for q in quotes(store, QuotesQuery()).quotes] == ["weight is +"]


def test_the_newest_review_names_a_product_in_any_order(event, store, fill):
    fill([event(1, product_name="New", brand=" ACME"), event(2, product="b", brand="acme")])
    fill([event(3, days_ago=5, product_name="Old", category="tents")])
    found = {
        (m.subject.key, m.subject.name, m.reviews) for m in search(store, SearchQuery(q="Acme"))
    }
    assert found == {("brand:ACME", "ACME", 3), ("product:tent", "New", 2), ("product:b", "b", 1)}
    assert search(store, SearchQuery(q="new TENTS"))[0].subject.category == "tents"


def test_an_edit_of_text_that_has_changed_is_refused(event, store, fill):
    fill([read := event(1, "-zipper"), event(1, "+weight", updated_at=EDITED)])
    edit = Edit(product_id="tent", review_id="1", text_digest=read.text_digest, insights=[])
    with pytest.raises(InsightNetError, match="has changed"):
        correction_of(store, edit)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 2", "has format 2"),
        ("PRAGMA application_id = 7", "not an Observer's"),
    ],
)
def test_a_database_of_another_kind_is_left_alone(tmp_path, change, message):
    with open_store(path := tmp_path / "other.db") as store:
        store.db.execute(change)
    before = path.read_bytes()
    with pytest.raises(InsightNetError, match=message), open_store(path):
        pass
    assert path.read_bytes() == before


def test_a_database_has_one_observer_and_other_programs_may_read_it(event, store, fill, tmp_path):
    with (
        pytest.raises(InsightNetError, match="another Observer"),
        open_store(tmp_path / "observer.db"),
    ):
        pass
    fill([event(1), event(2)])
    outside = sqlite3.connect(tmp_path / "observer.db")
    reading = outside.execute("SELECT review_id FROM reviews")
    fill([event(1, deleted=True, updated_at=DELETED)])
    store.flush()
    assert reading.fetchall() == [("1",), ("2",)]
    store.flush()
    assert (tmp_path / "observer.db-wal").stat().st_size == 0
    outside.close()
