import json

import pytest
from msgspec.structs import replace

from insightnet.events import Verbatim
from insightnet.review import MAX_RECORD_BYTES, MAX_TEXT_CHARS
from streams.infer.encoding import MAX_EVENT_BYTES, to_record


def encoded(event):
    value = to_record("insights", event, with_text=True).value
    assert len(value) <= MAX_EVENT_BYTES
    return json.loads(value)


def test_a_usual_event_is_whole(net):
    (event,) = net.analyze("The zipper broke.")
    assert encoded(event) == event.to_dict()


def test_a_review_of_many_segments_keeps_its_verbatims(net):
    review = {"text": "a\n" * 9000 + "The zipper broke.", "metadata": {"a": "x" * 450_000}}
    event = encoded(net.analyze(review)[0])
    assert (event["truncated"], event["segments"], event["text"]) == (True, [], review["text"])
    assert "The zipper broke" in [v["text"] for i in event["insights"] for v in i["verbatims"]]


@pytest.mark.parametrize("quote_length", [400, MAX_TEXT_CHARS])
def test_the_largest_review_with_every_topic_fits(net, quote_length):
    (event,) = net.analyze({"text": "It leaks.", "metadata": {"a": "x" * (MAX_RECORD_BYTES - 999)}})
    quotes = [Verbatim("text", 0, 1, "é" * quote_length)] * (MAX_TEXT_CHARS // quote_length)
    insights = [replace(event.insights[0], verbatims=quotes[:9])] * 400
    assert len(encoded(replace(event, insights=insights))["insights"]) == 400
