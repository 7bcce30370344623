"""The Observer's numbers against the counter's and against an independent recount."""

import json
import random
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from insightnet.corrections import correct, correction_event, withdraw
from insightnet.taxonomy import POLARITIES, Taxonomy, Topic
from streams.count.contributions import contribution_of
from streams.count.ledger import Ledger
from streams.count.windows import parse_sizes, window_key
from streams.observer.service import open_store
from streams.observer.store.store import Arrival
from streams.observer.views.compare import CompareQuery, compare
from streams.observer.views.quotes import QuotesQuery, quotes
from tools import recount
from tools.worker_process import wait_for
from tools.workload import unruly_records

SIZES = parse_sizes("1d,1w")
OPINIONS = ["-zipper", "+zipper", "-zipper:slider", "-stitching", "+weight", "-price", "-wobble"]


def observed(ask, product, size, start):
    """A window's counts in the form of `recount`. `ask` answers a comparison as plain JSON."""
    last = start + timedelta(6 if size == "1w" else 0)
    query = {"subject": [f"product:{product}"], "from": f"{start:%F}", "to": f"{last:%F}"}
    cells = Counter()
    for level in ("l1", "l2", "l3"):
        answer = ask(query | {"level": level})
        for row in answer["topics"]:
            topic = row["topic"]
            l3 = ("new" if topic["is_new"] else "known", topic["name"])
            name = l3 if level == "l3" else (level, *topic["path"], topic["name"])
            cells.update({(*name, sign): row[sign][0] for sign in POLARITIES})
    totals = answer["samples"][0]["totals"]
    cells.update({(name,): totals[name] for name in ("reviews", "complaints")})
    return +cells


def asking(store):
    return lambda query: msgspec.to_builtins(compare(store, msgspec.convert(query, CompareQuery)))


def unruly_events(rng, event):
    def version(review, product, **fields):
        opinions = rng.sample(OPINIONS, rng.randrange(4))
        return event(review, *opinions, product=product, days_ago=rng.randrange(10), **fields)

    events = []
    for review in range(25):
        product, moments = rng.choice("ab"), rng.sample(range(1, 28), 6)
        times = (datetime(2026, 4, day, tzinfo=UTC) for day in moments)
        own = [version(review, product)]
        own += [version(review, product, updated_at=next(times)) for _ in range(rng.randrange(3))]
        if rng.random() < 0.4:  # A new model reads the same text.
            other = version(review, product, generation=2, updated_at=own[-1].updated_at)
            own.append(msgspec.structs.replace(other, text_digest=own[-1].text_digest))
        for scored in rng.sample(own, rng.randrange(2)):
            kept = scored.insights[: rng.randrange(3)]
            own.append(correction_event(correct(scored, kept, complaint=False, at=next(times))))
            if rng.random() < 0.3:
                own.append(correction_event(withdraw(scored, at=next(times))))
        if rng.random() < 0.2:
            own.append(event(review, product=product, deleted=True, updated_at=next(times)))
        events += own + rng.sample(own, 1)
    return events


@settings(max_examples=12)
@given(st.integers())
def test_any_order_of_edits_deletions_repeats_and_corrections_counts_as_the_stream(event, seed):
    rng = random.Random(seed)
    events = unruly_events(rng, event)
    contributions = [contribution_of(e, 0) for e in events]
    rng.shuffle(events)
    with tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder, "ledger"), SIZES)
        ledger.merge(contributions)
        keys = {window_key(c.product_id, size, c.time) for c in contributions for size in SIZES}
        values = [json.loads(ledger.value(key)) for key in keys]
        ledger.close()
        expected = recount.published(values)
        windows = [
            (v["product_id"], v["window"], datetime.fromisoformat(v["start"])) for v in values
        ]

        def assert_equal(store):
            found = {window: observed(asking(store), *window) for window in windows}
            assert {window: cells for window, cells in found.items() if cells} == expected

        with open_store(Path(folder, "observer.db")) as store:
            store.ingest(Arrival(e, 0) for e in events[:30])
        with open_store(Path(folder, "observer.db")) as store:
            for start in range(25, len(events), size := rng.randint(1, 9)):
                store.ingest(Arrival(e, 0) for e in events[start : start + size])
                store.flush()
            assert_equal(store)
        with open_store(Path(folder, "observer.db")) as reopened:
            assert_equal(reopened)


def test_a_merge_counts_a_review_once_and_a_rollback_undoes_it(event, store, fill):
    def faults():
        while store.recount(1):
            pass
        compared = compare(store, CompareQuery(subject=["all"])).topics
        return {(*t.topic.path[:1], t.topic.name): t.negative[0] for t in compared}

    fill([event(1, "-zipper", "-stitching"), event(2, "-zipper"), event(3, "-wobble")])
    before = faults()
    merged = Topic("make", "parts", "closures", formerly=("zipper", "stitching"))
    store.adopt(Taxonomy([merged, Topic("make", "parts", "wobble")]))
    fill([event(4, "-stitching")])
    assert faults() == {("make", "closures"): 3, ("make", "wobble"): 1}
    said = quotes(store, QuotesQuery(topic="l3:closures")).quotes
    assert {q.text for q in said} == {
        "zipper is -. stitching is -",
        "zipper is -",
        "stitching is -",
    }

    store.adopt(Taxonomy([Topic("other", "other", "other")]))
    assert faults() == before | {("design and build", "stitching"): 2}


def test_equals_topic_counts_through_the_stream_with_a_correction(site, served, tmp_path):
    site.start()
    records = unruly_records(random.Random(9), 40)
    sent = site.publish(records)
    site.events(len(sent))

    def assert_agrees(http):
        def ask(query):
            return http.get("/api/compare", params=query).json()

        def agrees():
            values = (record.json for record in site.client.read(site.topics.counts_topic))
            weeks = {key: n for key, n in recount.published(values).items() if key[1] == "1w"}
            total = sum(cells["reviews",] for cells in weeks.values())
            is_all = 20 < total == http.get("/api/status").json()["reviews"]
            return is_all and all(observed(ask, *key) == n for key, n in weeks.items()) and weeks

        return wait_for(agrees, "the Observer to agree with topic-counts", 60)

    with served("observer", *site.flags, cwd=tmp_path) as http:
        assert_agrees(http)
        review = http.get("/api/queue").json()["reviews"][0]
        edit = {name: review[name] for name in ("product_id", "review_id", "text_digest")}
        edit["insights"] = [{"topic": "Wobble", "polarity": "negative"}]
        http.post("/api/corrections", json=edit).raise_for_status()
        weeks = assert_agrees(http)
        assert sum(cells["new", "wobble", "negative"] for cells in weeks.values()) == 1

    site.publish([*records, {"review_id": "late", "product_id": "p0", "text": "Too heavy."}])
    site.events(2 * len(sent) + 2)
    for database in ("insightnet-observer.db", "another.db"):
        with served("observer", *site.flags, "--database", database, cwd=tmp_path) as http:
            late = {"product_id": "p0", "review_id": "late"}
            wait_for(lambda: http.get("/api/review", params=late).is_success, "the late review", 30)  # noqa: B023
            assert_agrees(http)
            assert http.get("/api/status").json()["corrected"] == 1
