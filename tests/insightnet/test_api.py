import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from export.checks import GATE_REVIEWS
from insightnet import InsightNet, InvalidReviewError
from insightnet.labelled import load_labelled
from insightnet.model.cpu import CpuNetwork
from insightnet.model.phases import Prompter
from insightnet.model.windows import split_windows
from insightnet.scoring import evaluate
from insightnet.segmentation import segment
from tools.workload import SAMPLES


def opinions(event):
    return {(i.l3, i.polarity): [v.text for v in i.verbatims] for i in event.insights}


def assert_spans_are_exact(event):
    assert all(insight.verbatims for insight in event.insights)
    for span in [v for i in event.insights for v in i.verbatims] + event.suggestions:
        assert getattr(event, span.field)[span.start : span.end] == span.text


def test_finds_topic_polarity_and_verbatim(net):
    (event,) = net.analyze(["Very comfortable, but the zipper broke. I wish it came in black."])
    assert opinions(event)["comfort", "positive"] == ["Very comfortable"]
    assert opinions(event)["zipper", "negative"] == ["the zipper broke"]
    zipper = next(insight for insight in event.insights if insight.l3 == "zipper")
    assert (zipper.l1, zipper.l2, zipper.status) == ("design and build", "parts", "known")
    assert [s.sentiment for s in event.segments[:2]] == ["positive", "negative"]
    assert [s.text for s in event.suggestions] == ["I wish it came in black"]
    assert event.complaint


def test_plain_facts_are_neutral(net):
    (event,) = net.analyze("I bought this on Tuesday for my sister.")
    assert (event.insights, event.complaint, event.segments[0].sentiment) == ([], False, "neutral")


def test_reads_all_four_fields(net):
    review = {
        "title": "Arrived very quickly",
        "text": "😀 The sound is excellent.",
        "pros": "long battery life",
        "cons": "too expensive",
    }
    (event,) = net.analyze([review])
    assert {(i.l3, i.polarity, v.field) for i in event.insights for v in i.verbatims} >= {
        ("delivery speed", "positive", "title"),
        ("sound quality", "positive", "text"),
        ("battery life", "positive", "pros"),
        ("price", "negative", "cons"),
    }


@pytest.mark.parametrize("between", [". ", " "])
def test_finds_a_complaint_that_ends_5000_words(net, between):
    story = f"We drove up to the lake on Friday with the family{between}" * 460
    (event,) = net.analyze(f"{story}. The zipper broke on the first day.")
    assert opinions(event)["zipper", "negative"] == ["The zipper broke on the first day"]
    assert event.complaint


@pytest.mark.parametrize("review", ["", " \n", "...", {}, {"text": "It broke", "deleted": True}])
def test_an_empty_review_gets_an_event_with_no_insights(net, review):
    (event,) = net.analyze([review])
    assert (event.insights, event.segments, event.complaint) == ([], [], False)


def test_events_keep_their_order_and_do_not_depend_on_their_batch(net):
    together = net.analyze(SAMPLES)
    assert [event.review_id for event in together] == [sample["review_id"] for sample in SAMPLES]
    assert together[::3] == [net.analyze(sample)[0] for sample in SAMPLES[::3]]
    for event in together:
        assert_spans_are_exact(event)


@settings(max_examples=60)
@given(st.lists(st.text(max_size=9) | st.sampled_from(["It leaks.", "<br>", "&amp;", "👎"])))
def test_any_text_gets_exact_spans(net, parts):
    assert_spans_are_exact(net.analyze(" ".join(parts))[0])


def test_a_bad_review_is_named_by_position(net):
    with pytest.raises(InvalidReviewError, match=r"review 1: .*rating"):
        net.analyze(["fine", {"rating": "five"}])


def test_a_review_is_encoded_once_and_the_decoder_decides(net):
    class Objecting(CpuNetwork):
        encodings = 0

        def encode(self, *inputs):
            self.encodings += 1
            return super().encode(*inputs)

        def decode(self, *inputs):
            decoded = super().decode(*inputs)
            return decoded._replace(polarities=decoded.polarities - 100)

    bundle = net.bundle
    network = Objecting(bundle)
    windows = split_windows(bundle.tokenizer, segment("Very comfortable, but the zipper broke."))
    (found,) = Prompter(bundle, network, None).ask(windows, bundle.manifest.thresholds)
    assert (network.encodings, found.answers) == (1, [])


def test_the_shipped_model_is_accurate(net):
    scores = evaluate(net.engine, load_labelled(GATE_REVIEWS))
    assert scores.insights.f1 >= 0.78
    assert scores.verbatims.f1 >= 0.85
    assert scores.verbatims.precision >= 0.9
    assert all(b.right.value >= b.confidence.value - 0.05 for b in scores.bins.values())
    assert scores.complaints.f1 >= 0.9


def test_the_generation_can_be_set():
    assert InsightNet(generation=7).analyze("Fine")[0].rank.endswith("-000000000007")


def test_serving_loads_no_training_library(modules_loaded_by):
    loaded = modules_loaded_by(
        "import insightnet, streams.commands.worker, streams.commands.demo",
        "insightnet.InsightNet().analyze('Fine')",
    )
    assert loaded & {"insightnet", "torch", "transformers", "onnx"} == {"insightnet"}
