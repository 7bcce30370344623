import json
import os
import shutil
import unicodedata
from dataclasses import replace

import pytest

from benchmarks.languages import WRITTEN
from export.languages.selection import is_held_out
from insightnet import InsightNet, InsightNetError
from insightnet.labelled import load_labelled
from insightnet.languages.encoder import EncoderUnavailableError
from insightnet.languages.heads import HEADS_DESCRIPTION, HEADS_GRAPH
from insightnet.model.bundle import TAXONOMY, seal_bundle
from insightnet.scoring import evaluate
from insightnet.taxonomy import Taxonomy

SPANISH = "La batería dura muy poco, pero el envío fue rapidísimo."
MIXED = {("battery life", "negative"), ("delivery speed", "positive")}


def pairs(event):
    return {(insight.l3, insight.polarity) for insight in event.insights}


def assert_unread(event, language):
    assert (event.detected_language, event.unsupported_language) == (language, True)
    assert (event.insights, event.segments, event.complaint_confidence) == ([], [], None)


@pytest.fixture(scope="module")
def polyglot():
    return InsightNet()


@pytest.fixture
def changed(net, tmp_path):
    """A copy of the shipped bundle, after a change to its folder."""

    def make(change):
        folder = shutil.copytree(net.bundle.folder, tmp_path / "bundle")
        change(folder)
        return seal_bundle(folder, net.bundle.manifest).folder

    return make


def test_an_unserved_language_says_so_beside_english(polyglot):
    reviews = ["The zipper broke.", {"text": "The zipper broke.", "language": "sw"}, "👍", ""]
    english, swahili, emoji, empty = polyglot.analyze(reviews)
    assert (english.detected_language, pairs(english)) == ("en", {("zipper", "negative")})
    assert_unread(swahili, "sw")
    assert emoji.segments[0].sentiment == "positive"
    assert {(e.detected_language, e.unsupported_language) for e in (emoji, empty)} == {
        (None, False)
    }


def test_a_language_left_out_of_the_setting_is_unread(net, cli):
    assert_unread(net.analyze(SPANISH)[0], "es")
    insight = {"topic": "battery life", "polarity": "negative"}
    rows = [
        {"text": "Battery dies fast", "language": tag, "insights": [insight]}
        for tag in ["en", "de"]
    ]
    report = json.loads(
        cli("evaluate", "-", "--json", input="\n".join(map(json.dumps, rows))).stdout
    )
    assert report["unread"] == 1
    assert {code: scores["f1"] for code, scores in report["by_language"].items()} == {
        "de": 0,
        "en": 1,
    }


def test_english_loads_nothing_for_other_languages(modules_loaded_by):
    loaded = modules_loaded_by(
        "import insightnet",
        "insightnet.InsightNet().analyze(['Fine', {'text': 'It leaks', 'language': 'en-US'}])",
    )
    assert loaded & {"insightnet", "huggingface_hub", "fasttext", "pycountry"} == {"insightnet"}


def test_a_bundle_without_heads_reads_english_alone(changed, caplog):
    net = InsightNet(changed(lambda folder: (folder / HEADS_GRAPH).unlink()))
    net.fetch()
    assert_unread(net.analyze(SPANISH)[0], "es")
    assert "train-languages" in caplog.text


def test_heads_of_another_taxonomy_are_refused(changed, net, caplog):
    others = Taxonomy(replace(t, l3=f"{t.l3} 2", id="") for t in net.bundle.taxonomy.topics)
    (event,) = InsightNet(changed(lambda folder: others.save(folder / TAXONOMY))).analyze(SPANISH)
    assert_unread(event, "es")
    assert "other languages are left unread" in caplog.text


def test_a_later_format_is_refused(changed):
    folder = changed(
        lambda folder: (folder / HEADS_DESCRIPTION).write_text('{"format_version": 2}')
    )
    with pytest.raises(InsightNetError, match="has format 2"):
        InsightNet(folder).fetch()


def test_a_missing_or_wrong_encoder_is_an_error_and_english_goes_on(tmp_path):
    net = InsightNet(multilingual_encoder=str(tmp_path))
    with pytest.raises(EncoderUnavailableError, match=r"model fetch.*has no model\.safetensors"):
        net.analyze(SPANISH)
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).write_text("other")
    with pytest.raises(EncoderUnavailableError, match="is not the file"):
        net.fetch()
    shutil.rmtree(tmp_path)  # After a fetch, nothing is looked for again.
    with pytest.raises(EncoderUnavailableError, match="is not the file"):
        net.analyze(SPANISH)
    assert net.analyze("The zipper broke.")[0].complaint


def test_with_no_hub_and_no_cache_the_command_says_what_to_do(cli, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    given = json.dumps({"text": SPANISH})
    result = cli("analyze", "-", "--languages", "all", input=given, env=offline, status=1)
    assert "insightnet model fetch" in result.stderr
    assert not result.stdout


@pytest.mark.hub
@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("es", SPANISH),
        ("de", "Der Akku hält kaum zwei Stunden, aber geliefert wurde sehr schnell."),
        ("fr", "La batterie ne tient pas deux heures mais la livraison a été très rapide."),
        ("vi", "Pin tụt nhanh quáaa :(( nhưng mà shop ship rất nhanh"),
        ("vi", unicodedata.normalize("NFD", "Pin tụt nhanh quá nhưng giao hàng rất nhanh")),
        ("vi", "pin tut nhanh qua nhung giao hang rat nhanh"),
        ("it", "La batteria dura pochissimo, ma la consegna è stata velocissima."),
        ("ru", "Батарея разряжается за час, но доставка очень быстрая."),
    ],
)
def test_the_same_review_counts_alike_in_each_language(polyglot, language, text):
    (event,) = polyglot.analyze(f"😀 {text}")
    assert (event.detected_language, event.complaint) == (language, True)
    assert pairs(event) - {("charging", "negative")} == MIXED  # The heads may add this neighbour.
    for verbatim in (v for insight in event.insights for v in insight.verbatims):
        assert event.text[verbatim.start : verbatim.end] == verbatim.text


@pytest.mark.hub
def test_suggestions_have_an_addressee_and_cons_their_polarity(polyglot):
    maker, buyers, cons = polyglot.analyze(
        [
            "Mong shop làm thêm màu đen.",
            "Os aconsejo pedir una talla más.",
            {"cons": "Akkulaufzeit", "language": "de"},
        ]
    )
    assert [s.addressee for s in (*maker.suggestions, *buyers.suggestions)] == ["maker", "buyers"]
    assert pairs(cons) == {("battery life", "negative")}


@pytest.mark.hub
def test_the_heads_are_accurate_and_a_review_does_not_depend_on_its_batch(polyglot):
    reviews = [review for review in load_labelled(WRITTEN) if is_held_out(review)][::3]
    scores = evaluate(polyglot.engine, reviews)
    assert scores.insights.f1 >= 0.4
    assert scores.complaints.f1 >= 0.8
    texts = [review.text for review in reviews[::4]] + ["It leaks.", f"{SPANISH} " * 30]
    assert polyglot.analyze(texts) == [polyglot.analyze(text)[0] for text in texts]


@pytest.mark.hub
def test_heads_follow_a_renamed_topic(changed, net):
    renamed = Taxonomy(
        replace(t, l3="runtime", formerly=(t.l3,)) if t.l3 == "battery life" else t
        for t in net.bundle.taxonomy.topics
    )
    (event,) = InsightNet(changed(lambda folder: renamed.save(folder / TAXONOMY))).analyze(SPANISH)
    assert ("runtime", "negative") in pairs(event)


@pytest.mark.hub
def test_after_a_fetch_other_languages_are_labelled_offline(cli, tmp_path):
    assert "multilingual encoder: " in cli("model", "fetch").stdout
    (taxonomy := tmp_path / "hotel.csv").write_text(
        "l1,l2,l3,keywords\nstay,room,bed,comfortable bed\nstay,food,breakfast,tasty breakfast\n"
    )
    review = json.dumps({"text": "Das Frühstück war sehr lecker."})
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    row = json.loads(cli("label", "-", "--taxonomy", taxonomy, input=review, env=offline).stdout)
    assert (row["language"], row["insights"][0]["topic"]) == ("de", "breakfast")
