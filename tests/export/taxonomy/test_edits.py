import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from export.taxonomy.checking.faults import inspect
from export.taxonomy.edits import merge_topics, rename_topic
from insightnet import InsightNetError
from insightnet.taxonomy import load_taxonomy, taxonomy_of
from insightnet.taxonomy_sheet import new_sheet

MINE = """Our topics;;;;;;
L1;L2;L3;polarities;keywords;size;Owner
room;bed;pillows;;soft pillows;5;Ana
;;;;;;
room;bed;bugs;negative;;2;-Bo
hall;desk;staff;neutral;;;-1,5
"""


def test_a_rename_changes_only_the_name_and_history(run, write):
    (path := write(MINE)).chmod(0o640)
    run("rename", path, "Pillows", "=cushions")
    _, header, renamed, *rest = path.read_text("utf-8-sig").splitlines()
    assert header.endswith("Owner;formerly")
    assert renamed == "room;bed;'=cushions;;soft pillows;5;Ana;pillows"
    assert rest == [f"{line};" for line in MINE.splitlines()[3:]]
    assert path.stat().st_mode & 0o777 == 0o640
    taxonomy = load_taxonomy(path)
    assert taxonomy.topics[taxonomy.successor("pillows")].l3 == "=cushions"


def test_a_merge_keeps_what_each_topic_had(run, write):
    run("merge", path := write(MINE), "pillows", "staff", "--into", "bugs")
    (topic,) = load_taxonomy(path).topics
    assert topic.polarities == ("positive", "negative", "neutral")
    assert topic.keywords == ("bugs", "soft pillows", "staff")
    assert topic.formerly == ("pillows", "staff")
    assert ";7;-Bo|Ana|-1,5;" in path.read_text()


def test_a_merge_mends_a_duplicate(run, write):
    path = write("l1,l2,l3,id\na,b,view,t1\na,b,View,t2\n")
    run("merge", path, "view", "--into", "view")
    assert load_taxonomy(path).successor("anything", "t2") == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rename", "pilows", "x"], "did you mean 'pillows'"),
        (["rename", "pillows", "Bugs"], "exists"),
        (["rename", "pillows", " "], "empty"),
        (["rename", "pillows", "lice"], "was a name or id of 'bugs'"),
        (["merge", "pillows", "--into", "bgus"], "did you mean 'bugs'"),
        (["merge", "pillows", "--into", "pillows"], "nothing to merge"),
    ],
)
def test_a_refused_edit_leaves_the_file(run, write, arguments, message):
    path = write(text := "l1,l2,l3,formerly\nroom,bed,pillows,\nroom,bed,bugs,lice\n")
    assert message in run(arguments[0], path, *arguments[1:], status=1).stderr
    assert path.read_text() == text


def test_a_failed_write_leaves_the_file(run, write, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write(MINE)
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in run("rename", path, "bugs", "lice", status=1).stderr
    assert ([*path.parent.iterdir()], path.read_text()) == ([path], MINE)


def test_a_models_own_taxonomy_is_not_edited(run, write):
    write("{}", "manifest.json"), write("", "weights.safetensors")
    assert "edit a copy" in run("rename", write(MINE), "bugs", "lice", status=1).stderr


NAMES = st.sampled_from(["a", "b", "c", "d", "e", "f|g", "-h"])


@given(st.booleans(), st.lists(st.tuples(st.lists(NAMES, min_size=1, max_size=2), NAMES)))
def test_every_earlier_topic_follows_any_chain_of_edits(has_ids, edits):
    rows = ({"l1": "x", "l2": "y", "l3": name, "id": f"t{name}" * has_ids} for name in "abcd")
    sheet, today = new_sheet(["l1", "l2", "l3"], rows), {}
    for names, new in edits:
        today |= {(topic.l3, topic.id): topic.l3 for topic in taxonomy_of(sheet, "").topics}
        try:
            if len(names) == 1:
                rename_topic(sheet, names[0], new)
            else:
                merge_topics(sheet, names, new)
        except InsightNetError:
            continue
        today = {old: new if name in names else name for old, name in today.items()}
    taxonomy = taxonomy_of(sheet, "")
    assert {old: taxonomy.topics[taxonomy.successor(*old)].l3 for old in today} == today
    for line, row in enumerate(sheet.rows):
        row.line = line
    assert not [finding for finding in inspect(sheet)[1] if finding.is_error]
