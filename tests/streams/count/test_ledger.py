import json
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet.taxonomy import Taxonomy, Topic
from streams.alerts.finding import observation_of, time_order
from streams.count import changelog
from streams.count.contributions import Contribution, Mention, in_taxonomy
from streams.count.ledger import Ledger
from streams.count.tallies import MAX_NEW_TOPICS
from streams.count.windows import parse_sizes, window_key
from streams.kafka.records import Record
from tools import recount

SIZES = parse_sizes("1h,1d,1w")
ZIPPER = Mention("t1", "build", "parts", "zipper", False, "negative")
LID = Mention(None, "build", "parts", "lid", False, "negative")
MENTIONS = [
    ZIPPER,
    LID,
    LID._replace(polarity="positive"),
    Mention(None, None, None, "foam", True, "negative"),
]
WEEK = window_key("p", SIZES[-1], 0)


def contribution(review_id="r", rank="1", mentions=(ZIPPER,), **fields):
    defaults = {"product_id": "p", "origin": "model", "deleted": False, "time": 0}
    defaults |= {"format": 1, "text_digest": "same", "complaint": False}
    return Contribution(
        review_id=review_id, rank=rank, mentions=tuple(mentions), **defaults | fields
    )


def as_event(row):
    insights = [
        {**mention._asdict(), "status": "new" if mention.is_new else "known"}
        for mention in row.mentions
    ]
    created_at = datetime.fromtimestamp(row.time, UTC).isoformat()
    kept = {name: getattr(row, name) for name in ("product_id", "deleted", "complaint")}
    return {**kept, "created_at": created_at, "insights": insights}


@pytest.fixture
def ledger(tmp_path):
    with closing(Ledger(tmp_path, SIZES)) as opened:
        yield opened


def week(ledger):
    return json.loads(ledger.value(WEEK))


VERSIONS = st.lists(
    st.builds(
        contribution,
        product_id=st.sampled_from(["p", 'p"', "pp"]),
        review_id=st.sampled_from("abc"),
        rank=st.text("01", min_size=3, max_size=3),
        deleted=st.booleans(),
        complaint=st.booleans(),
        time=st.sampled_from([0, 3599, 3600, 345_599, 345_600, 1_772_323_200]),
        mentions=st.lists(st.sampled_from(MENTIONS), unique=True),
    ),
    unique_by=lambda row: row.changelog_key,
    max_size=20,
)


@given(VERSIONS, st.randoms(use_true_random=False))
def test_any_order_repeats_and_restarts_give_the_recount(versions, rng):
    arrivals = versions + rng.sample(versions, len(versions) // 2)
    rng.shuffle(arrivals)
    topic = []
    with tempfile.TemporaryDirectory() as folder:
        while arrivals:
            cut = rng.randint(1, len(arrivals))
            batch, arrivals = arrivals[:cut], arrivals[cut:]
            with closing(Ledger(Path(folder), SIZES)) as ledger:
                ledger.merge(ledger.winners(batch) if rng.random() < 0.5 else batch)
                if not arrivals or rng.random() < 0.5:
                    for key, value in ledger.settle(ledger.due_windows(b"", 999)).items():
                        ledger.note_published([(key, value, len(topic))])
                        topic.append(json.loads(value))
    latest = {
        (row.product_id, row.review_id): row for row in sorted(versions, key=lambda r: r.rank)
    }
    assert recount.published(topic) == recount.recount(map(as_event, latest.values()))


RENAMED = Taxonomy([Topic("make", "bits", "fastener", id="t1")])
MERGED = Taxonomy([Topic("build", "parts", "closure", formerly=("zipper", "lid", "foam"))])


@given(VERSIONS, st.randoms(use_true_random=False))
def test_counts_and_timelines_end_on_the_last_taxonomy_however_it_was_reached(versions, rng):
    arrivals = versions * 2
    rng.shuffle(arrivals)
    taxonomy, topic = None, []
    with tempfile.TemporaryDirectory() as folder:
        while True:
            with closing(Ledger(Path(folder), SIZES)) as ledger:
                ledger.count_by(taxonomy)
                for _ in range(min(len(arrivals), 8)):
                    ledger.merge([arrivals.pop()])
                    if rng.random() < 0.3:
                        ledger.count_by(taxonomy := rng.choice([None, RENAMED, MERGED]))
                    if ledger.is_renaming and rng.random() < 0.5:
                        ledger.rename_some(2)
                while ledger.is_renaming and not arrivals:
                    ledger.rename_some(2)
                for key, value in ledger.settle(ledger.due_windows(b"", 999)).items():
                    ledger.note_published([(key, value, len(topic))])
                    topic.append(json.loads(value))
                if not arrivals:
                    timeline = ledger.timeline.last("p", 99)
                    break
    latest = {(r.product_id, r.review_id): r for r in sorted(versions, key=lambda r: r.rank)}
    rows = [in_taxonomy(row, taxonomy) for row in latest.values()]
    assert recount.published(topic) == recount.recount(map(as_event, rows))
    own = sorted((r for r in rows if r.product_id == "p" and not r.deleted), key=time_order)
    assert timeline == list(map(observation_of, own))


def test_a_merged_topic_counts_a_review_once_and_a_rollback_parts_it_again(ledger):
    def counted_by(taxonomy):
        ledger.count_by(taxonomy)
        ledger.rename_some(99)
        value = week(ledger)
        return [(t["l3"], t["status"], t["negative"]) for t in value["topics"]], len(value["l1"])

    ledger.merge([contribution("a", mentions=MENTIONS), contribution("b")])
    before = counted_by(None)
    assert counted_by(MERGED) == ([("closure", "known", 2)], 1)
    moved = [("fastener", "known", 2), ("lid", "known", 1), ("foam", "new", 1)]
    assert counted_by(RENAMED) == (moved, 2)
    assert counted_by(None) == before


def test_only_a_live_negative_review_that_is_new_makes_a_suspect(tmp_path):
    now = int(time.time())
    with closing(Ledger(tmp_path, SIZES, live_seconds=100)) as ledger:
        timeline = ledger.timeline
        ledger.merge([contribution("old", time=now - 200), contribution("good", "1", [], time=now)])
        assert timeline.next_suspect("") is None
        assert timeline.backfilled_at("p") >= now
        ledger.merge([contribution(time=now), contribution(product_id="q", time=now)])
        assert [timeline.next_suspect(after) for after in ("", "p", "q")] == ["p", "q", None]
        timeline.clear("p")
        ledger.merge([contribution(time=now), contribution(rank="2", time=now, model="next")])
        assert timeline.next_suspect("") == "q"


def test_upper_levels_count_a_review_once(ledger):
    ledger.merge([contribution(mentions=[ZIPPER, LID])])
    assert [topic["negative"] for topic in week(ledger)["topics"]] == [1, 1]
    assert week(ledger)["l1"] == [{"l1": "build", "positive": 0, "negative": 1, "neutral": 0}]


def test_only_the_most_mentioned_new_topics_are_listed(ledger):
    def new(name):
        return [Mention(None, None, None, name, True, "negative")]

    ledger.merge([contribution(f"r{n}", mentions=new(f"name {n:02}")) for n in range(50)])
    ledger.merge([contribution("again", mentions=new("name 49"))])
    names = [topic["l3"] for topic in week(ledger)["topics"]]
    assert names[:2] == ["name 49", "name 00"]
    assert (len(names), week(ledger)["omitted_new_topics"]) == (MAX_NEW_TOPICS, 50 - MAX_NEW_TOPICS)


def test_a_correction_stands_until_the_text_changes_or_is_deleted(ledger):
    def counted_after(row):
        ledger.merge([row])
        return [topic["l3"] for topic in week(ledger)["topics"]]

    assert counted_after(contribution()) == ["zipper"]
    assert counted_after(contribution(origin="correction", mentions=[LID])) == ["lid"]
    assert counted_after(contribution(rank="2")) == ["lid"]
    assert counted_after(contribution(rank="3", text_digest="edited")) == ["zipper"]
    assert counted_after(contribution(rank="4", deleted=True)) == []


def test_a_window_is_due_until_the_topic_ends_with_its_value(ledger):
    ledger.merge([contribution()])
    value = ledger.settle([WEEK])[WEEK]
    assert WEEK in ledger.due_windows(b"", 9)
    ledger.note_published([(WEEK, value, 5)])
    ledger.note_published([(WEEK, b"stale, and earlier", 4)])
    assert ledger.settle([WEEK]) == {}
    assert WEEK not in ledger.due_windows(b"", 9)
    ledger.note_published([(WEEK, b"stale, and later", 6)])
    assert ledger.settle(ledger.due_windows(WEEK, 1)) == {WEEK: value}


def test_changelog_rows_of_format_1_keep_their_bytes():
    key = b'["p","r","model","1"]'
    value = b'[1,"p","r","model","1",false,0,"same",false,'
    value += b'[["t1","build","parts","zipper",false,"negative"]]]'
    with_additions = value[:-1] + b',"",false,null]'
    assert changelog.to_row("t", 0, contribution())[1:3] == (key, with_additions)
    assert changelog.from_rows([Record("t", 0, 1, 0, key, value)]) == [contribution()]
