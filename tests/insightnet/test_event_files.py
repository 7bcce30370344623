import gzip

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from insightnet import InsightNetError
from insightnet.corrections import correct, correction_event, stated_insight
from insightnet.event_files import latest_events, read_events
from insightnet.events import Findings, Verbatim, build_event
from insightnet.review import Review

NOTHING = Findings(insights=[], segments=[], complaint=False, suggestions=[])


def event(product="p", review="r", rank=0, deleted=False):
    found = Review(product_id=product, review_id=review, text=f"v{rank}", deleted=deleted)
    return msgspec.structs.replace(build_event(found, NOTHING, None, "m", 0), rank=f"{rank:03}")


def lines(events):
    return b"".join(msgspec.json.encode(e) + b"\r\n\n" for e in events)


def test_reads_every_event_of_a_gzipped_file(tmp_path):
    events = [event(), event(), event(rank=1, deleted=True)]
    (path := tmp_path / "events.jsonl.gz").write_bytes(gzip.compress(lines(events)))
    assert list(read_events(path)) == events


@given(st.lists(st.tuples(*[st.sampled_from("ab")] * 2, st.integers(0, 9)), max_size=20))
def test_the_highest_rank_counts_unless_it_is_a_deletion(tmp_path_factory, versions):
    events = [event(*version, deleted=version[2] % 3 == 0) for version in versions]
    (path := tmp_path_factory.getbasetemp() / "versions.jsonl").write_bytes(lines(events))
    highest = {(p, r): rank for p, r, rank in sorted(versions)}
    expected = [event(p, r, rank) for (p, r), rank in highest.items() if rank % 3]
    assert list(latest_events(path)) == expected


@pytest.mark.parametrize("reader", [read_events, latest_events])
@pytest.mark.parametrize("line", [b'{"text": "a review"}', b"l1,l2", b'"\xff"'])
def test_names_the_line_that_is_no_event(tmp_path, reader, line):
    (path := tmp_path / "events.jsonl").write_bytes(lines([event()]) + line)
    with pytest.raises(InsightNetError, match="line 3 is not an insight event"):
        list(reader(path))


def test_a_correction_counts_while_the_text_is_unchanged(tmp_path):
    scored = [event(review="kept"), event(review="edited"), event(review="never scored")]
    added = stated_insight("hinge", "negative", [Verbatim("text", 0, 2, None)], None)
    corrections = [correction_event(correct(one, [added])) for one in scored]
    edit = event(review="edited", rank=1)
    (path := tmp_path / "events.jsonl").write_bytes(lines([*corrections, *scored[:2], edit]))
    edited, kept = latest_events(path)
    assert edited == edit
    assert [(i.l3, i.verbatims[0].text) for i in kept.insights] == [("hinge", "v0")]
