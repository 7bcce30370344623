import json

import msgspec
import pytest

from insightnet.events import Findings, Insight, Verbatim, build_event
from insightnet.review import Review
from insightnet.taxonomy import load_taxonomy

pytestmark = pytest.mark.hub

MINE = "l1;l2;l3;Owner;formerly\nroom;bed;bedding;Ana;linen\nroom;bath;shower;Bo;\n"


def insight(name, quote, parent=None, polarity="negative"):
    return Insight(
        l1=parent and "room",
        l2=parent and "bed",
        l3=parent or name,
        l4=parent and name,
        status="subtopic" if parent else "new",
        polarity=polarity,
        confidence=0.9,
        verbatims=[Verbatim("text", 0, 1, quote)],
    )


def event(review_id, *insights, generation=0, deleted=False):
    review = Review(review_id=str(review_id), product_id="inn", text="…", deleted=deleted)
    found = Findings(insights=list(insights), segments=[], complaint=False, suggestions=[])
    return build_event(review, found, None, "model", generation)


@pytest.fixture
def events(write):
    parking = insight("parking", "the parking lot was full")
    seen = [
        *[event(1, parking)] * 3,
        event(2, parking, insight("car parking", "=nowhere to park the car")),
        event(3, insight("Parking", "free parking nearby", polarity="positive")),
        event(4, insight("car parking", "parking costs a fortune")),
        event(5, generation=1),
        event(5, parking),
        event(6, deleted=True),
        event(6, parking),
        *(event(n, insight("pillows", "lumpy pillows", "linen")) for n in (7, 8, 9)),
        *(event(n, insight("elevator", None), insight("linen", "grey linen")) for n in (10, 11)),
        *(event(n, insight("too old", "it is worn", "linen")) for n in (12, 13)),
        *(event(n, insight("too old", "it is rusty", "shower")) for n in (14, 15)),
        event(16, insight("minibar", "an empty minibar")),
    ]
    return write("".join(msgspec.json.encode(e).decode() + "\n" for e in seen), "events.jsonl")


def ranking(run, events, path):
    lines = run("suggest", events, "--taxonomy", path, "--json").stdout.splitlines()
    return [json.loads(line) for line in lines]


def test_ranks_by_reviews_with_synonyms_joined(run, write, events):
    parking, pillows, *rest = ranking(run, events, write(MINE))
    assert (parking["name"], parking["synonyms"]) == ("parking", ["car parking"])
    assert parking["reviews"] == 4
    assert parking["polarities"] == {"positive": 1, "negative": 3, "neutral": 0}
    assert "the parking lot was full" in parking["quotes"]
    assert (pillows["reviews"], pillows["parent"]["l3"]) == (3, "bedding")
    assert [p["name"] for p in rest] == ["bedding: too old", "elevator", "shower: too old"]
    assert "  1. parking (new topic)  reviews: 4" in run("suggest", events).stdout


def test_accepted_topics_join_the_file_once(run, write, events):
    path = write(MINE)
    accepted = ["--accept", "Car Parking", "--accept", "pillows", "--accept", "shower: too old"]
    run("suggest", events, "--taxonomy", path, *accepted)
    taxonomy, text = load_taxonomy(path), path.read_text("utf-8-sig")
    assert [(topic.l2, topic.l3) for topic in taxonomy.topics] == [
        ("bed", "bedding"),
        ("bed", "pillows"),
        ("bath", "shower"),
        ("bath", "shower: too old"),
        ("parking", "parking"),
    ]
    assert taxonomy.successor("car parking") == taxonomy.find("parking")
    assert "free parking nearby" in taxonomy.topics[-1].keywords
    assert "room;bed;bedding;Ana;linen;" in text
    assert [p["name"] for p in ranking(run, events, path)] == ["elevator", "too old"]
    run("suggest", events, "--taxonomy", path, *accepted)
    assert path.read_text("utf-8-sig") == text
    run("check", path)


def test_an_unknown_name_adds_nothing(run, write, events):
    accepted = ["--accept", "parking", "--accept", "sauna"]
    result = run("suggest", events, "--taxonomy", path := write(MINE), *accepted, status=1)
    assert "'sauna' is not among" in result.stderr
    assert path.read_text() == MINE
