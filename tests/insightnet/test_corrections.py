from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from msgspec.structs import replace

from insightnet.corrections import (
    Correction,
    correct,
    corrected,
    correction_event,
    stated_insight,
    withdraw,
)
from insightnet.errors import InsightNetError
from insightnet.events import MAX_GENERATION, Source, Verbatim, rank

TEXT = "Très comfortable, but the zipper broke."
SPAN = Verbatim("text", 0, 16, "Très comfortable")
NOW = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture(scope="module")
def event(net):
    return net.analyze({"text": TEXT, "brand": "Acme", "metadata": {"author": "Ada"}})[0]


@pytest.fixture
def comfort(net):
    return stated_insight(" Comfort ", "positive", [SPAN], net.bundle.taxonomy)


def test_a_correction_holds_no_text_and_gets_its_quotes_from_the_review(event, comfort):
    stored = msgspec.json.encode(correct(event, [comfort], complaint=False))
    forwarded = correction_event(msgspec.json.decode(stored, type=Correction))
    for words in (b"comfortable", b"Ada"):
        assert words not in stored + msgspec.json.encode(forwarded)
    shown = corrected(event, forwarded)
    assert (shown.text, shown.insights, shown.complaint) == (TEXT, [comfort], False)
    assert (forwarded.brand, comfort.l3, comfort.status) == ("Acme", "comfort", "known")


def test_it_ranks_above_any_model_and_below_a_later_record(event):
    first, second = (
        correction_event(correct(event, [], at=NOW + timedelta(microseconds=n))) for n in (0, 1)
    )
    later = rank(event, Source(NOW, 0, 0), 0)
    assert rank(event, None, MAX_GENERATION) < first.rank < second.rank < later


def test_it_lapses_with_an_edit_a_deletion_or_a_withdrawal(event, comfort):
    correction = correction_event(correct(event, [comfort]))
    for changed in (replace(event, text_digest="edited"), replace(event, deleted=True)):
        assert corrected(changed, correction) == changed
    assert corrected(event, correction_event(withdraw(event))) == event


def test_like_insights_are_joined_and_an_unknown_name_is_new(event, comfort, net):
    other = replace(comfort, verbatims=[Verbatim("text", 22, 38, None)])
    new = stated_insight("Tent  Pegs", "negative", [], net.bundle.taxonomy)
    insights = correct(event, [comfort, other, new]).insights
    assert [(i.l3, i.status, len(i.verbatims)) for i in insights] == [
        ("comfort", "known", 2),
        ("tent pegs", "new", 0),
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"verbatims": [Verbatim("text", 5, 99, None)]},
        {"verbatims": [Verbatim("title", 0, 1, None)]},
        {"l3": " "},
        {"l3": "x" * 201},
        {"l1": None},
    ],
)
def test_a_faulty_insight_is_refused(event, comfort, changes):
    with pytest.raises(InsightNetError):
        correct(event, [replace(comfort, **changes)])
