import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from tokenizers import Tokenizer
from transformers import BertModel

from export.languages.encoder_graph import encoder_graph
from export.languages.run import Recipe, train_languages
from export.languages.selection import thinned
from insightnet import InsightNet, InsightNetError
from insightnet.labelled import LabelledInsight, LabelledReview
from insightnet.languages.encoder import (
    GRAPH,
    MULTILINGUAL_ENCODER,
    MultilingualEncoder,
    fetch_encoder,
)
from insightnet.model.bundle import TAXONOMY, seal_bundle
from insightnet.taxonomy import Taxonomy, Topic

BREAKFAST = {
    "positive": ["The breakfast was {}", "They serve a {} morning buffet"],
    "negative": ["The breakfast was not {} at all", "The morning buffet is far from {}"],
}


def labelled(text, topic, polarity):
    insights = [LabelledInsight(topic=topic, stated_polarity=polarity)]
    return LabelledReview(text=text, insights=insights)


@pytest.fixture(scope="module")
def encoder():
    return MultilingualEncoder(fetch_encoder(), ThreadPoolExecutor(1))


@pytest.fixture(scope="module")
def hotel(net, tmp_path_factory):
    """The shipped bundle, with one topic replaced and two merged."""
    topics = {topic.l3: topic for topic in net.bundle.taxonomy.topics}
    topics["plant growth"] = Topic("stay", "food", "breakfast", keywords=("hotel breakfast",))
    topics["charging"] = replace(
        topics["charging"], l3="energy", formerly=("charging", "battery life")
    )
    topics["battery life"] = Topic("stay", "outside", "parking", keywords=("car park", "garage"))
    folder = shutil.copytree(net.bundle.folder, tmp_path_factory.mktemp("hotel") / "bundle")
    Taxonomy(topics.values()).save(folder / TAXONOMY)
    return seal_bundle(folder, net.bundle.manifest)


def test_the_shipped_graph_is_the_one_that_the_code_writes():
    def outline(model):
        return [n.op_type for n in model.graph.node], [t.name for t in model.graph.initializer]

    assert outline(onnx.load(GRAPH, load_external_data=False)) == outline(encoder_graph())


def test_thinning_keeps_every_rare_topic():
    reviews = [labelled(str(n), "lid" if n % 50 == 0 else "fit", "positive") for n in range(200)]
    kept = [review.insights[0].topic for review in thinned(reviews, 10)]
    assert (kept.count("lid"), kept.count("fit")) == (4, 10)


@pytest.mark.hub
def test_the_int8_encoder_agrees_with_the_published_one(encoder):
    files, texts = fetch_encoder(), ["áo đẹp nhưng vải hơi mỏng", "Der Akku hält lange."]
    tokenizer = Tokenizer.from_file(str(files.tokenizer))
    published = BertModel.from_pretrained(MULTILINGUAL_ENCODER)
    for text, vector in zip(texts, encoder.embed(texts), strict=True):
        states = published(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state
        expected = states[0].mean(dim=0).detach().numpy()
        assert vector @ expected / np.linalg.norm(expected) > 0.995


@pytest.mark.hub
def test_english_labels_teach_a_new_topic_in_other_languages(hotel, cli, tmp_path):
    rows = [
        {"text": form.format(word), "insights": [{"topic": "breakfast", "polarity": polarity}]}
        for polarity, forms in BREAKFAST.items()
        for form in forms
        for word in ("good", "great", "generous", "excellent", "varied", "wonderful", "lovely")
    ]
    out, given = tmp_path / "out", "\n".join(map(json.dumps, rows))
    cli("train-languages", "-", "--model", hotel.folder, "--out", out, input=given)
    net = InsightNet(out)
    texts = ["Das Frühstück war ausgezeichnet.", "La batería dura muy poco.", "Sạc rất chậm."]
    found = [{(i.l3, i.polarity) for i in event.insights} for event in net.analyze(texts)]
    assert ("breakfast", "positive") in found[0]
    assert found[1:] == [{("energy", "negative")}] * 2
    assert net.generation > hotel.manifest.generation


@pytest.mark.hub
def test_heads_can_be_trained_from_scratch(net, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("export.languages.fitting.MIN_STEPS", 60)
    topics = Taxonomy([Topic("a", "b", "breakfast"), Topic("a", "b", "bed")])
    reviews = [
        labelled(f"{subject} {praise}", topic, polarity)
        for topic, subject in {"breakfast": "El desayuno es", "bed": "El colchón es"}.items()
        for polarity, words in {"positive": "bueno genial", "negative": "malo horrible"}.items()
        for word in words.split()
        for praise in (word, f"muy {word}", f"realmente {word}", f"bastante {word}")
    ]
    base, out = replace(net.bundle, taxonomy=topics), tmp_path / "out"
    scores = train_languages(reviews, Recipe(True, 1, 10, 0), encoder.features, base, out)
    assert scores["es"].insights.f1 >= 0.8


def test_a_label_outside_the_taxonomy_is_named(net, tmp_path):
    reviews = [labelled(f"Lovely view number {n}", "view", "positive") for n in range(5)]
    with pytest.raises(InsightNetError, match="'view' is not in the bundle's taxonomy"):
        train_languages(reviews, Recipe(False, 1, 10, 0), None, net.bundle, tmp_path / "out")
    assert not (tmp_path / "out").exists()
