import pytest

from insightnet.events import Findings, Insight
from insightnet.labelled import LabelledInsight, LabelledReview
from insightnet.scoring import Tally, score


def labels(*pairs):
    insights = [LabelledInsight(topic=t, stated_polarity=p, new=t == "foam") for t, p in pairs]
    return LabelledReview(text="", insights=insights)


def findings(*pairs):
    shared = {"l1": None, "l2": None, "confidence": 1, "verbatims": []}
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
    )
    assert scores.insights == Tally(labelled=2, found=3, right=1)
    assert scores.insights.f1 == pytest.approx(0.4)
    assert scores.new_topics == Tally(1, 1, 1)
    assert scores.by_topic == {"fit": Tally(1, 2, 1), "price": Tally(1, 1, 0)}


def test_macro_f1_leaves_out_rare_topics():
    labelled = [labels(("fit", "positive"))] * 10 + [labels(("price", "positive"))] * 9
    assert score(labelled, [findings(("fit", "positive"))] * 10 + [findings()] * 9).macro_f1 == 1
