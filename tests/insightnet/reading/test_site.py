import gzip
import time

import pytest

from insightnet import InsightNetError, read_reviews
from insightnet.reading.pages import fetching
from tools.local_site import review_page


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(fetching, "MIN_GAP_SECONDS", 0)


def texts(shop, path="/mug", **options):
    return [review.text for review in read_reviews(shop.url + path, **options)]


def test_follows_next_links_and_takes_each_review_once(shop):
    pinned = "I have had this mug for a whole year now, and it has never leaked in my bag."
    shop.pages["/mug"] = review_page([pinned, "Great"], "?page=2")
    shop.pages["/mug?page=2"] = review_page([pinned, "Great", "Poor"], "/mug")
    assert texts(shop) == [pinned, "Great", "Great", "Poor"]
    assert shop.paths == ["/robots.txt", "/mug", "/mug?page=2"]
    assert texts(shop, max_pages=1) == [pinned, "Great"]


def test_the_next_product_is_not_the_next_page(shop):
    next_product = '<h1>Mug</h1><a rel="next" href="/tent">Tent</a>'
    shop.pages["/mug"] = review_page(["One"], "/mug/comment-page-2") + next_product
    shop.pages["/mug/comment-page-2"] = review_page(["Two"]) + next_product
    shop.pages["/tent"] = review_page(["Of the tent"]) + "<h1>Tent</h1>"
    assert texts(shop) == ["One", "Two"]


def test_the_product_is_the_address_without_tracking_or_secrets(shop):
    path = "/item?utm_source=mail&id=7&api_token=secret"
    shop.pages[path] = review_page(["One"])
    (review,) = read_reviews(shop.url + path)
    assert review.product_id == f"{shop.url.removeprefix('http://')}/item?id=7"


def test_stays_on_the_site(shop, other_shop):
    shop.pages["/mug"] = review_page(["One"], f"{other_shop.url}/mug")
    assert texts(shop) == ["One"]
    shop.pages["/mug"] = 302, {"Location": f"{other_shop.url}/mug"}, b""
    with pytest.raises(InsightNetError, match="redirects to another site"):
        texts(shop)
    assert other_shop.paths == []


def test_obeys_robots_txt(shop):
    shop.pages["/robots.txt"] = (
        "User-agent: *\nDisallow: /*page=\nDisallow: /private\nCrawl-delay: 0.3"
    )
    shop.pages["/mug"] = review_page(["One"], "?page=2")
    shop.pages["/moved"] = 301, {"Location": "/private"}, b""
    assert texts(shop) == ["One"]
    assert shop.times[1] - shop.times[0] >= 0.3
    with pytest.raises(InsightNetError, match="forbids /private"):
        texts(shop, "/moved")
    shop.pages["/robots.txt"] = 503, {}, b""
    with pytest.raises(InsightNetError, match="status 503"):
        texts(shop)
    assert set(shop.paths) == {"/robots.txt", "/mug", "/moved"}


def dripping():
    for _ in range(20):
        time.sleep(0.1)
        yield b" "


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((302, {"Location": "/mug"}, b""), "more than 5 times"),
        ((200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2**25)), "over 10 MB"),
        ((200, {}, dripping()), "takes over"),
        ((404, {}, b""), "status 404"),
    ],
    ids=["redirects", "size", "time", "missing"],
)
def test_limits(shop, monkeypatch, answer, message):
    monkeypatch.setattr(fetching, "MAX_SECONDS", 1 if message == "takes over" else 30)
    shop.pages["/mug"] = answer
    with pytest.raises(InsightNetError, match=message):
        texts(shop)


def test_a_feed_at_a_url(shop):
    shop.pages["/mug"] = 200, {"Content-Type": "application/json"}, b'[{"body": "One"}]'
    assert texts(shop) == ["One"]
