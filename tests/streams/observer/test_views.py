import math
import random
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streams.observer.files import find_past_alerts
from streams.observer.views import statistics
from streams.observer.views.alerts import alerts
from streams.observer.views.changes import ChangesQuery, changes
from streams.observer.views.compare import CompareQuery, compare
from streams.observer.views.product import ProductQuery, profile
from streams.observer.views.queries import PagedQuery
from streams.observer.views.quotes import QuotesQuery, quotes
from streams.observer.views.review import QueueQuery, queue
from streams.observer.views.scope import lowest


@pytest.fixture
def add(event, fill):
    """Adds `size` reviews, of which so many hold each opinion."""
    numbers = iter(range(10**6))

    def add(size, opinions=None, **fields):
        held = ([o for o, count in (opinions or {}).items() if n < count] for n in range(size))
        fill(event(next(numbers), *own, **fields) for own in held)

    return add


def test_marks_a_real_difference_and_neither_a_small_one_nor_a_small_sample(store, add):
    add(100, {"-zipper": 30, "+weight": 52}, product="a")
    add(200, {"-zipper": 4, "+weight": 100}, product="b")
    add(6, {"-price": 6}, product="c")
    keys = ["product:b", "product:a", "product:c"]
    found = compare(store, CompareQuery(subject=keys, sort="difference"))

    assert [(s.totals.reviews, s.too_few) for s in found.samples] == [
        (200, False),
        (100, False),
        (6, True),
    ]
    zipper, weight, price = found.topics
    assert (zipper.negative, zipper.difference) == ([4, 30, 0], 0.28)
    assert (zipper.negative_differs.higher, zipper.negative_differs.lower) == (1, 0)
    assert (weight.positive_differs, price.negative_differs) == (None, None)


def test_a_product_is_tested_against_the_rest_of_its_brand(store, add):
    add(300, {"-zipper": 120}, product="a", brand="Acme")
    add(30, product="b", brand="Acme")
    add(50, {"-zipper": 9}, product="c", brand="Solo")
    (zipper,) = compare(store, CompareQuery(subject=["product:a", "brand:acme"])).topics
    assert (zipper.negative, zipper.negative_differs.higher) == ([120, 120], 0)
    assert (
        not compare(store, CompareQuery(subject=["product:c", "brand:Solo"]))
        .topics[0]
        .negative_differs
    )


def test_drills_down_and_each_bar_has_as_many_quotes(store, add):
    add(9, {"-zipper": 5, "-stitching": 3, "+price": 2})
    under = []
    for level, count in (("l1", 5), ("l2", 5), ("l3", 5)):
        top = compare(store, CompareQuery(subject=["all"], level=level, under=under)).topics
        said = quotes(store, QuotesQuery(topic=top[0].topic.key, polarity="negative"))
        assert top[0].negative == [count] == [said.total] == [len(said.quotes)]
        assert not any("price" in q.text for q in said.quotes)
        under = [*under, top[0].topic.name]
    assert under[-1] == "zipper"
    assert "price" not in [t.topic.name for t in top]


def fisher_one_sided(a, size_a, b, size_b):
    ways = [math.comb(size_a, k) * math.comb(size_b, a + b - k) for k in range(a + b + 1)]
    return min(sum(ways[a:]), sum(ways[: a + 1])) / sum(ways)


@given(
    st.integers(0, 20), st.integers(20, 300), st.integers(0, 20), st.sampled_from([20, 500, 10**5])
)
def test_p_is_near_fishers_wherever_it_matters(a, size_a, b, size_b):
    (p,) = statistics.p_values(statistics.evidence(*np.array([[a], [size_a], [b], [size_b]])))
    exact = min(2 * fisher_one_sided(a, size_a, b, size_b), 1)
    assert exact / 3 <= p <= exact * 3 or min(p, exact) > 0.1 or max(p, exact) < 0.01


def test_equal_products_are_seldom_called_different():
    rng, sizes = np.random.default_rng(1), (np.array(25), np.array(4000))
    shares = 0.3 * rng.random(200) ** 4

    def any_found():
        a, b = (rng.binomial(size, shares) for size in sizes)
        p = statistics.p_values(statistics.evidence(a, sizes[0], b, sizes[1]))
        return statistics.discoveries(p).any()

    assert np.mean([any_found() for _ in range(400)]) <= 0.05


@given(st.lists(st.integers(0, 5), max_size=30), st.integers(0, 35))
def test_lowest_is_the_start_of_a_stable_sort(values, count):
    expected = sorted(range(len(values)), key=values.__getitem__)[:count]
    assert lowest(np.array(values), count).tolist() == expected


def test_a_rise_is_listed_once_for_the_narrowest_subject_that_explains_it(store, add):
    add(60, {"-zipper": 1, "-price": 30}, product="a", brand="Acme", days_ago=40)
    add(60, {"-zipper": 25, "-price": 2, "-wobble": 2}, product="a", brand="Acme", days_ago=3)
    for number in range(30):
        add(2, product=f"small{number}", brand="Many", days_ago=30)
        add(2, {"-stitching": 1}, product=f"small{number}", brand="Many")
    add(40, {"-weight": 40}, product="just launched")
    add(1, {"-old news": 1}, days_ago=400)
    add(1, {"-old news": 1})
    found = changes(store, ChangesQuery(subject="all"))

    assert (found.now.first, found.now.last) == (date(2026, 3, 4), date(2026, 3, 31))
    assert (found.before.first, found.before.last) == (date(2026, 2, 4), date(2026, 3, 3))
    rising = {
        (c.subject.key, c.topic.name): (c.before.negative, c.now.negative) for c in found.rising
    }
    assert rising == {
        ("product:a", "zipper"): (1, 25),
        ("brand:Many", "stitching"): (0, 30),
        ("all", "weight"): (0, 40),
    }
    assert all(c.significant and c.quotes[0].text == f"{c.topic.name} is -" for c in found.rising)
    assert [(c.subject.key, c.topic.name) for c in found.easing] == [("product:a", "price")]
    assert [(e.topic.key, e.reviews) for e in found.new_topics] == [("new:wobble", 2)]


def test_a_short_feed_gets_a_shorter_period(store, add):
    add(15, days_ago=10)
    add(15)
    assert changes(store, ChangesQuery()).days == 7


def test_a_profile_gives_costs_in_stars_trends_and_emerging_topics(store, add):
    add(30, {"+weight": 20, "-price": 3}, rating=5, days_ago=40)
    add(10, {"-zipper": 10}, rating=1)
    add(5, {"-zipper": 1})
    found = profile(store, ProductQuery(subject="product:tent"))

    assert (found.totals.reviews, found.totals.complaints, found.totals.stars) == (45, 14, 4)
    assert [(o.topic.name, o.positive) for o in found.strengths] == [("weight", 20)]
    assert [(o.topic.name, o.negative) for o in found.weaknesses] == [("zipper", 11), ("price", 3)]
    (cost,) = found.star_costs
    assert (cost.reviews, cost.stars_with, cost.stars_without, cost.cost) == (10, 1, 5, 1)
    assert (found.trend.unit, found.trend.starts[0]) == ("week", date(2026, 2, 16))
    assert found.trend.series[0].reviews == [0, 0, 0, 0, 0, 0, 11]
    assert [e.topic.name for e in found.emerging] == ["zipper"]


def test_the_queue_starts_with_the_least_certain_insight(event, store, fill):
    sure, unsure = ("+weight", "light", 0.99), ("-price", "dear", 0.45)
    fill(
        [
            event(1, sure),
            event(2, sure, unsure),
            event(3, ("-zipper", "bad", 0.6)),
            event(4, text=""),
        ]
    )
    assert [review.review_id for review in queue(store, QueueQuery()).reviews] == ["2", "3", "1"]


def test_a_long_file_has_one_alert_for_each_episode(event, store, fill):
    rng = random.Random(2)

    def is_faulty(number):
        return rng.random() < (0.3 if 450 <= number < 600 or number >= 2900 else 0.02)

    fill(event(n, *["-zipper"] * is_faulty(n), days_ago=(3000 - n) / 10) for n in range(3000))
    find_past_alerts(store)
    find_past_alerts(store)
    later, earlier = alerts(store, PagedQuery()).alerts
    assert (earlier.until.month, later.until.month) == (7, 3)
    assert [q.text for q in later.quotes] == ["zipper is -"] * 3
