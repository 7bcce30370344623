import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from export.checks import GATE_REVIEWS
from export.training import run, similarity
from export.training.batches import Schedule, plan_batches
from export.training.examples import build_examples
from export.training.scheduling import Wishes, plan_run
from export.training.span_corruption import corrupt
from insightnet import InsightNet, InsightNetError
from insightnet.labelled import LabelledInsight, LabelledReview, load_labelled
from insightnet.model.bundle import WEIGHTS, load_bundle
from insightnet.model.prompts import TopicNames
from insightnet.model.windows import END, UNKNOWN, Window
from insightnet.scoring import evaluate
from insightnet.taxonomy import load_taxonomy

HOTEL = "l1,l2,l3,polarities\nstay,room,bed,\nstay,food,breakfast,positive|neutral\n"
SENTENCES = {
    ("bed", "positive"): "The bed was lovely",
    ("bed", "negative"): "The mattress was lumpy",
    ("breakfast", "positive"): "Breakfast was delicious",
    ("breakfast", "neutral"): "Breakfast was average",
}


@pytest.fixture(scope="module")
def hotel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hotel")
    rows = [
        {"text": f"{text}{ending}", "insights": [{"topic": topic, "polarity": polarity}]}
        for (topic, polarity), text in SENTENCES.items()
        for ending in (".", "!", " today.", " again.", " this time.", " as usual.")
    ]
    (folder / "labelled.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "hotel.csv").write_text(HOTEL)
    return folder


@pytest.mark.timeout(600)
def test_another_taxonomy_is_learnt_without_verbatims_and_complaints_are_kept(cli, hotel):
    settings = ("--taxonomy", "hotel.csv", "--batch-tokens", 48, "--name", "hotel")
    assert "100%" in cli("train", "labelled.jsonl", "--out", "run", *settings, cwd=hotel).stderr
    with pytest.raises(InsightNetError, match="training checkpoint"):
        InsightNet(hotel / "run")
    cli("export", "run", "--out", "bundle", cwd=hotel)
    assert not list((hotel / "bundle").glob("*.jsonl"))

    net = InsightNet(hotel / "bundle")
    events = net.analyze([f"{text}." for text in SENTENCES.values()])
    assert [[(i.l3, i.polarity) for i in e.insights] for e in events] == [[p] for p in SENTENCES]
    assert [event.complaint for event in events[:3]] == [False, True, False]
    assert events[0].model.startswith("hotel-")
    (event,) = net.analyze("We came by train. The mattress was lumpy. Please add a kettle.")
    assert [v.text for i in event.insights if i.l3 == "bed" for v in i.verbatims] == [
        "The mattress was lumpy"
    ]
    assert [suggestion.text for suggestion in event.suggestions] == ["Please add a kettle"]


def test_training_starts_afresh_from_a_flan_t5(hotel, tmp_path, monkeypatch):
    monkeypatch.setattr(similarity, "_ROUNDS", 2)
    reviews = load_labelled(hotel / "labelled.jsonl")
    data = run.Data(load_taxonomy(hotel / "hotel.csv"), reviews, raw=reviews[:4])
    recipe = run.Recipe("google/flan-t5-small", Wishes(epochs=12, batch_tokens=64))
    scores = run.train(data, recipe, tmp_path, checkpoint_seconds=99, name="test")
    assert scores.topics.recall == 1
    assert scores.complaints.found == 0


def test_a_resumed_run_ends_as_an_unbroken_one(net, tmp_path, monkeypatch):
    def train(out, seed=0):
        reviews, wishes = load_labelled(GATE_REVIEWS)[:12], Wishes(1, 1e-3, 120, seed)
        data, recipe = (
            run.Data(net.bundle.taxonomy, reviews, raw=reviews[:4]),
            run.Recipe(net.bundle, wishes),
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
        review = LabelledReview(
            text="Nice colour, but the zipper broke.", insights=[insight], general=[]
        )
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


def test_a_small_file_leaves_the_model_what_it_knew(net, tmp_path):
    reviews = load_labelled(GATE_REVIEWS)
    data = run.Data(net.bundle.taxonomy, reviews[:30], held_out=reviews[-100:])
    recipe = run.Recipe(net.bundle, Wishes())
    scores = run.train(data, recipe, tmp_path, checkpoint_seconds=99, name="test")
    assert scores.insights.f1 > evaluate(net.engine, reviews[-100:]).insights.f1 - 0.03
    pieces = load_bundle(tmp_path).manifest.architecture.output_pieces
    assert pieces == net.bundle.manifest.architecture.output_pieces


def test_weak_labels_come_first_give_way_and_are_not_held_out(net):
    sure = [LabelledReview(text=f"review {number}") for number in range(200)]
    weak = [LabelledReview(text=f"review {number}", weak=True) for number in range(150, 300)]
    training, held_out = run._split(run.Data(net.bundle.taxonomy, weak + sure), seed=0)
    assert [review.weak for review in held_out] == [False] * 20
    assert sorted(r.text for r in [*training, *held_out]) == sorted({r.text for r in sure + weak})
    tokenizer = net.bundle.tokenizer
    examples = build_examples(training, tokenizer, TopicNames(tokenizer, net.bundle.taxonomy))
    order = [
        e.weak for batch in plan_run(examples, tokenizer, Schedule(2, 0, 99, 0)) for e in batch
    ]
    assert order == [True] * 100 + [False] * 360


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
