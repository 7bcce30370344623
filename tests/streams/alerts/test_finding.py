from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks import alerts as simulation
from insightnet.taxonomy import Taxonomy, Topic
from streams.alerts.finding import Observation, find_alerts, is_news
from streams.alerts.records import Share
from streams.alerts.rule import MIN_HISTORY_REVIEWS, rises
from streams.count.contributions import Mention

ZIPPER = Mention(None, "build", "parts", "zipper", False, "negative")
CALM, BAD = ("." * 49 + "x") * 10, "x....." * 30


def feed(marks, **fields):
    """One review a minute. An x is negative about the zipper."""
    return [
        replace(Observation(f"r{n}", 60 * n, True, "m", n, (ZIPPER,) * (mark == "x")), **fields)
        for n, mark in enumerate(marks)
    ]


def alerts(reviews, live_from=0):
    return [found.alert for found in find_alerts("p", reviews, live_from, datetime.now(UTC))]


def test_an_episode_has_one_alert_and_the_next_has_another():
    first, second = alerts(feed(CALM + BAD * 3 + CALM + BAD))
    assert (first.baseline, first.recent) == (Share(499, 9), Share(26, 6))
    assert second.baseline.ratio < 0.025
    assert is_news(second, [first], None)
    assert not is_news(first, [first], None)


def test_an_episode_stays_the_same_when_its_reviews_or_its_name_change():
    reviews = feed(CALM + BAD)
    (told,), (moved,) = alerts(reviews), alerts(reviews[:499] + reviews[501:])
    assert told.alert_id != moved.alert_id
    renaming = Taxonomy([Topic("build", "parts", "fastener", formerly=("zipper",))])
    assert not is_news(replace(moved, l3="fastener"), [told], renaming)
    assert is_news(replace(moved, l3="lid"), [told], renaming)


@pytest.mark.parametrize(
    "marks", [CALM * 4, BAD * 10, "x" * 400, "." * 40 + "x" * 9, CALM * 3 + "xx", BAD + CALM]
)
def test_a_steady_a_young_or_an_improving_product_has_no_alert(marks):
    assert alerts(feed(marks)) == []


def test_a_rise_that_rang_long_ago_is_no_news_while_it_lasts():
    assert alerts(feed(CALM + BAD * 2), live_from=60 * 600) == []


def test_another_model_is_not_compared_with_the_old_one():
    reviews = feed(CALM + BAD)
    assert alerts(reviews[:500] + feed(CALM + BAD, model="next")[500:]) == []
    # After a rollback the old model has its history again.
    assert len(alerts(reviews[:400] + feed(CALM, model="next")[400:] + reviews[500:])) == 1


def test_undated_reviews_ring_only_if_they_come_over_time():
    assert len(alerts(feed(CALM + BAD, is_dated=False))) == 1
    assert alerts(feed(CALM + BAD, is_dated=False, time=5)) == []


@given(st.lists(st.tuples(st.integers(0, 300), st.floats(0, 1)), max_size=6), st.integers(0, 2000))
def test_later_reviews_never_change_a_rise(stretches, cut):
    shares = np.array([share for length, share in stretches for _ in range(length)])
    negative = np.random.default_rng(0).random(len(shares)) < shares
    found = list(rises(negative, 9))
    assert list(rises(negative[:cut], 9)) == [rise for rise in found if rise.alarm < cut]
    for rise in found:
        assert negative[rise.first] and negative[rise.alarm]
        assert MIN_HISTORY_REVIEWS <= rise.baseline_reviews <= rise.first


def test_a_small_simulation_meets_the_targets():
    rng, sources = np.random.default_rng(7), simulation.labelled_sources()
    assert np.mean([simulation.false_alerts(simulation.drawn(rng, s, 10_000)) for s in sources]) < 1
    feeds = (simulation.drawn(rng, source, 2500) for source in sources * 10)
    assert np.median([min(simulation.delays(rng, f, 0.02, 0.15), default=999) for f in feeds]) <= 60
