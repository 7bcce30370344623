import json

import pytest

from export.checks import GATE_REVIEWS
from insightnet import InsightNet, InsightNetError
from insightnet.labelled import load_labelled
from insightnet.scoring import evaluate

HOTEL = """l1,l2,l3,polarities,keywords
stay,room,bed,,comfortable bed|lumpy mattress|soft pillows
stay,food,breakfast,,tasty breakfast|cold eggs|morning buffet
stay,room,noise,negative,noisy room|thin walls
stay,outside,parking,,
"""


@pytest.fixture
def hotel(tmp_path):
    (path := tmp_path / "hotel.csv").write_text(HOTEL)
    return path


@pytest.mark.hub
def test_serves_a_new_taxonomy_with_no_training(hotel, net):
    segmentnet = InsightNet(engine="segmentnet", taxonomy=hotel)
    text = "We came on Friday. The mattress was awful, but breakfast was delicious."
    reviews = [{"text": text, "cons": "parking"}, {"text": "I love how quiet the room is"}, {}]
    stay, quiet, empty = segmentnet.analyze(reviews)
    assert [(i.l3, i.polarity, i.verbatims[0].text) for i in stay.insights] == [
        ("bed", "negative", "The mattress was awful"),
        ("breakfast", "positive", "breakfast was delicious"),
        ("parking", "negative", "parking"),
    ]
    assert "noise" not in {insight.l3 for insight in quiet.insights}
    assert empty.insights == []
    assert stay.model.startswith("segmentnet-")


@pytest.mark.hub
def test_the_shipped_keywords_work():
    engine = InsightNet(engine="segmentnet").engine
    assert evaluate(engine, load_labelled(GATE_REVIEWS)[:200]).insights.f1 >= 0.4


@pytest.mark.hub
def test_label_writes_what_train_reads(cli, hotel, tmp_path):
    review = {
        "title": "Loved it",
        "text": "The bed was very comfortable.",
        "cons": "cold breakfast",
    }
    (path := tmp_path / "labels.jsonl").write_text(
        cli("label", "-", "--taxonomy", hotel, input=json.dumps(review)).stdout
    )
    body, cons = load_labelled(path)
    ((start, end),) = body.insights[0].verbatims
    assert (body.insights[0].topic, body.text[start:end]) == ("bed", "The bed was very comfortable")
    assert body.general[0].verbatims == [(0, len("Loved it"))]
    assert (cons.field, cons.insights[0].topic, cons.insights[0].polarity) == (
        "cons",
        "breakfast",
        "negative",
    )


def test_the_t5_refuses_a_taxonomy_that_it_does_not_know(hotel):
    with pytest.raises(InsightNetError, match="choose the segmentnet engine"):
        InsightNet(taxonomy=hotel)


def test_a_folder_without_an_encoder_is_named(tmp_path):
    with pytest.raises(InsightNetError, match=r"has no onnx/model\.onnx"):
        InsightNet(engine="segmentnet", sentence_encoder=str(tmp_path))
