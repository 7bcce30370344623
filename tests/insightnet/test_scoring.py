import pytest

from insightnet.events import Findings, Insight, SegmentSentiment, Verbatim
from insightnet.labelled import LabelledInsight, LabelledReview
from insightnet.scoring import Mistake, Tally, score
from insightnet.taxonomy import Taxonomy, Topic

TAXONOMY = Taxonomy(Topic("all", "body", name) for name in ("fit", "size"))


def labels(*pairs):
    insights = [LabelledInsight(topic=t, stated_polarity=p, new=t == "foam") for t, p in pairs]
    return LabelledReview(text="", insights=insights)


def findings(*pairs, **given):
    shared = {"l1": None, "l2": None, "confidence": 1, "verbatims": []} | given
    insights = [
        Insight(l3=t, polarity=p, status="new" if t == "foam" else "known", **shared)
        for t, p in pairs
    ]
    return Findings(insights=insights, segments=[], complaint=False, suggestions=[])


def test_pairs_must_match_in_topic_and_polarity_and_new_topics_stand_apart():
    scores = score(
        [
            labels(("Fit", "Positive"), ("fit", "positive"), ("price", "negative")),
            labels(("foam", "negative")),
        ],
        [
            findings(("fit", "positive"), ("price", "positive")),
            findings(("foam", "negative"), ("fit", "negative")),
        ],
        TAXONOMY,
    )
    assert scores.insights == Tally(labelled=2, found=3, right=1)
    assert scores.insights.f1 == pytest.approx(0.4)
    assert scores.new_topics == Tally(1, 1, 1)
    assert scores.levels["l3"].by_topic == {"fit": Tally(1, 2, 1), "price": Tally(1, 1, 0)}


def test_macro_f1_leaves_out_rare_topics():
    labelled = [labels(("fit", "positive"))] * 10 + [labels(("price", "positive"))] * 9
    found = [findings(("fit", "positive"))] * 10 + [findings()] * 9
    assert score(labelled, found, TAXONOMY).levels["l3"].macro_f1 == 1


def test_a_sibling_topic_is_right_at_the_level_above():
    found = findings(("size", "positive"), ("fit", "negative"))
    scores = score([labels(("fit", "positive"))], [found], TAXONOMY)
    assert [level.micro.right for level in scores.levels.values()] == [1, 1, 0]
    assert scores.polarity.value == 0


def test_calibration_error_is_the_gap_in_each_bin():
    labelled = [labels(("fit", "positive"))] * 3 + [labels()] * 2
    found = [findings(("fit", "positive"), confidence=c) for c in (0.95, 0.95, 0.5, 0.5, 0.95)]
    scores = score(labelled, found, TAXONOMY)
    assert scores.calibration_error == pytest.approx((3 * 0.95 - 2) / 5)
    assert (scores.coverage.labelled, scores.coverage.found) == (3, 5)


def test_verbatims_sentiment_and_mistakes():
    spans = [(0, 4), (6, 10), (12, 16), (18, 22)]
    fit = LabelledInsight(topic="fit", stated_polarity="positive", verbatims=spans[:3])
    size = LabelledInsight(topic="size", stated_polarity="positive", verbatims=spans[:1])
    review = LabelledReview(text="Snug. Good. Fits. Blue", insights=[fit, size])
    found = findings(("fit", "positive"), verbatims=[Verbatim("text", *s, "") for s in spans[2:]])
    found.segments.extend(SegmentSentiment("text", *span, "positive") for span in spans)
    scores = score([review], [found], TAXONOMY)
    assert (scores.verbatims.precision, scores.completeness.value) == (1 / 2, 1 / 3)
    assert scores.sentiment_accuracy.value == 3 / 4
    assert scores.mistakes["size"] == [Mistake(True, "positive", "Snug")]
