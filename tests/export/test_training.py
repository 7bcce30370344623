import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from export.checks import GATE_REVIEWS
from export.training import run
from export.training.batches import Schedule, plan_batches
from export.training.examples import build_examples
from export.training.span_corruption import corrupt
from insightnet import InsightNet, InsightNetError
from insightnet.labelled import LabelledInsight, LabelledReview, load_labelled
from insightnet.model.bundle import DEFAULT_BUNDLE, WEIGHTS
from insightnet.model.prompts import TopicNames
from insightnet.model.windows import END, UNKNOWN, Window

SHIPPED = str(DEFAULT_BUNDLE)
HOTEL = "l1,l2,l3,polarities\nstay,room,bed,\nstay,food,breakfast,positive|neutral\n"
SENTENCES = {
    ("bed", "positive"): "The bed was lovely",
    ("bed", "negative"): "The mattress was lumpy",
    ("breakfast", "positive"): "Breakfast was delicious",
    ("breakfast", "neutral"): "Breakfast was average",
}


@pytest.mark.timeout(600)
def test_train_export_and_analyze_with_another_taxonomy_and_no_verbatims(cli, tmp_path):
    rows = [
        {"text": f"{text}{ending}", "insights": [{"topic": topic, "polarity": polarity}]}
        for (topic, polarity), text in SENTENCES.items()
        for ending in (".", "!", " today.", " again.", " this time.", " as usual.")
    ]
    (tmp_path / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "hotel.csv").write_text(HOTEL)
    settings = ("--taxonomy", "hotel.csv", "--epochs", 20, "--batch-tokens", 64, "--name", "hotel")
    (tmp_path / "raw.txt").write_text("\n".join(SENTENCES.values()))
    settings += ("--pretrain", "raw.txt", "--shuffle-sentences")
    progress = cli("train", "labelled.jsonl", "--out", "run", *settings, cwd=tmp_path).stderr
    assert "100%" in progress
    with pytest.raises(InsightNetError, match="training checkpoint"):
        InsightNet(tmp_path / "run")
    unchecked = cli("export", "run", "--out", "bundle", cwd=tmp_path, status=1)
    assert "pass --labelled" in unchecked.stderr

    cli("export", "run", "--out", "bundle", "--labelled", "labelled.jsonl", cwd=tmp_path)
    events = InsightNet(tmp_path / "bundle").analyze([f"{text}." for text in SENTENCES.values()])
    assert [[(i.l3, i.polarity) for i in e.insights] for e in events] == [[p] for p in SENTENCES]
    assert not any(event.complaint or event.suggestions for event in events)
    assert events[0].model.startswith("hotel-")


def test_a_resumed_run_ends_as_an_unbroken_one(net, tmp_path, monkeypatch):
    def train(out, seed=0):
        reviews, schedule = load_labelled(GATE_REVIEWS)[:12], Schedule(1, 1e-3, 120, seed)
        data, recipe = (
            run.Data(net.bundle.taxonomy, reviews, raw=reviews[:4]),
            run.Recipe(SHIPPED, schedule),
        )
        run.train(data, recipe, tmp_path / out, checkpoint_seconds=0, name="test")
        return load_file(tmp_path / out / WEIGHTS)

    unbroken, sound_losses, steps = train("unbroken"), run.labelled_loss, []

    def interrupted_once(*arguments):
        steps.append(arguments[2][0].window)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return sound_losses(*arguments)

    monkeypatch.setattr(run, "labelled_loss", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train("resumed")
    torch.testing.assert_close(train("resumed"), unbroken)
    assert steps[3] == steps[2] != steps[0]
    with pytest.raises(InsightNetError, match="other data or settings"):
        train("resumed", seed=1)


def test_labels_are_lined_up_with_our_own_segments(net):
    def examples(topic, **label):
        insight = LabelledInsight(topic=topic, stated_polarity="negative", **label)
        review = LabelledReview(text="Nice colour, but the zipper broke.", insights=[insight])
        return build_examples([review], bundle.tokenizer, names)

    bundle = net.bundle
    names = TopicNames(bundle.tokenizer, bundle.taxonomy)
    (example,) = examples("Zipper", verbatims=[(21, 27)])
    assert example.topics == {names.from_name("zipper"): {"negative": [1]}}
    assert example.traits[:, :2].tolist() == [[0, 0], [0, 1]]
    with pytest.raises(InsightNetError, match="'zip' is not in the taxonomy"):
        examples("zip")


def test_dropping_segments_drops_their_labels(net):
    text = "Nice colour. It leaks. The zipper broke."
    labels = [("color", "positive", (0, 11)), ("zipper", "negative", (23, 39))]
    insights = [LabelledInsight(topic=t, stated_polarity=p, verbatims=[v]) for t, p, v in labels]
    bundle = net.bundle
    names = TopicNames(bundle.tokenizer, bundle.taxonomy)
    (whole,) = build_examples(
        [LabelledReview(text=text, insights=insights)], bundle.tokenizer, names
    )
    rest = whole.with_segments([1, 2])
    assert rest.topics == {names.from_name("zipper"): {"negative": [1]}}
    assert rest.window.segment_pieces == whole.window.segment_pieces[1:]


def test_training_goes_on_from_the_shipped_bundle(net, tmp_path):
    schedule = Schedule(1, 1e-5, 500, 0)
    data = run.Data(net.bundle.taxonomy, load_labelled(GATE_REVIEWS)[:150])
    scores = run.train(
        data, run.Recipe(SHIPPED, schedule), tmp_path, checkpoint_seconds=99, name="test"
    )
    assert scores.insights.f1 > 0.5


def test_shuffling_moves_whole_sentences_with_their_labels_and_subtopics(net):
    text = "The color is nice, and it fits well. The hinge broke."
    hinge = LabelledInsight(
        topic="durability", stated_polarity="negative", verbatims=[(37, 52)], subtopic="hinge"
    )
    unlocated = LabelledInsight(topic="fit", stated_polarity="positive")
    names = TopicNames(net.bundle.tokenizer, net.bundle.taxonomy)
    (example,) = build_examples(
        [LabelledReview(text=text, insights=[hinge, unlocated])], net.bundle.tokenizer, names
    )
    batches = plan_batches(
        [example], net.bundle.tokenizer, Schedule(30, 0, 99, 0, shuffle_sentences=True)
    )
    assert {tuple(varied.sentences) for (varied,) in batches} == {(0, 0, 1), (1, 0, 0)}
    for (varied,) in batches:
        assert varied.topics[names.from_name("durability")] == {
            "negative": [varied.sentences.index(1)]
        }
        assert "durability: hinge |" in names.spelling(varied.topics_answer(names.separator)[:-1])


@pytest.mark.parametrize("seed", range(20))
def test_corrupted_spans_and_their_answer_make_up_the_text(seed):
    pieces = list(range(10, 60))
    window, answer = corrupt(Window(0, [pieces[:20], pieces[20:]]), np.random.default_rng(seed))
    (shown,) = window.segment_pieces
    assert shown.count(UNKNOWN) == answer.count(UNKNOWN) > 0
    assert sorted(piece for piece in shown + answer if piece not in (END, UNKNOWN)) == pieces
