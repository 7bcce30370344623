import json

import pytest

from insightnet import InsightNetError

TEXTS = [
    "The lid cracked within a week, and the seller never answered my messages.",
    "Keeps tea hot until noon.",
    "Great",
]
CLUTTER = (
    """<nav><a href="/">Home</a></nav><h1>Travel mug</h1><p>A steel mug for long days out.</p>
<h2>You may also like</h2><ul class="related">"""
    + "".join(
        f'<li class="tile"><a href="/{n}">Steel flask with a cup and a strap, model {n}</a>'
        f'<span class="stars">★★★★☆</span><span>$1{len(n)}.99</span></li>'
        for n in ("Alder", "Birch", "Cedar", "Dogwood")
    )
    + "</ul><h2>Customer reviews</h2>"
)
LAYOUTS = {
    "microdata": """<div itemscope itemtype="https://schema.org/Review">
        <b itemprop="author">{by}</b><meta itemprop="datePublished" content="2025-03-1{stars}">
        <span itemprop="reviewRating" itemscope><meta itemprop="ratingValue" content="{stars}">
        </span><p itemprop="reviewBody">{text}</p></div>""",
    "hreview": """<div class="hreview"><span class="reviewer">{by}</span>
        <abbr class="dtreviewed" title="2025-03-1{stars}">1{stars} March 2025</abbr>
        <span class="rating">{stars}</span><p class="description">{text}</p></div>""",
    "named": """<article class="review r{stars}"><i title="{stars} out of 5 stars"></i>
        <span class="author">{by}</span><time datetime="2025-03-1{stars}">March</time>
        <div class="review-body">{text}</div><button>Helpful</button><div class="reply">
        Thank you for writing to us about your order, {by}. We do value it.</div></article>""",
    "hashed": """<div class="x1"><div class="x2"><div>{by}</div><div>March 1{stars}, 2025</div>
        </div><div class="x3" aria-label="Rated {stars} stars"></div>
        <div class="x4"><span>{text}</span></div></div>""",
    "siblings": "<h4>{stars} stars</h4><small>{by}, 2025-03-1{stars}</small><p>{text}</p><hr>",
    "table": """<table><tr><td>{by}</td><td>{stars}/5</td><td>1{stars}.03.2025</td>
        <td>{text}</td></tr></table>""",
}


def page(layout):
    records = (layout.format(text=t, stars=n, by=f"Customer {n}") for n, t in enumerate(TEXTS, 3))
    return f"<!doctype html><body>{CLUTTER}<div>{''.join(records)}</div>"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reviews_are_found_among_the_clutter(read, layout):
    reviews = read(page(LAYOUTS[layout]), "mug.html")
    found = [(r.text, r.rating, r.created_at.day) for r in reviews]
    assert found == [(text, n, 10 + n) for n, text in enumerate(TEXTS, 3)]
    assert "Customer" not in repr(reviews)


def test_json_ld_is_joined_with_the_reviews_that_it_leaves_out(read):
    review = {"@type": "Review", "reviewBody": TEXTS[0], "name": "Tea &amp; tears"}
    data = {"@context": "https://schema.org", "@type": "Product", "name": "Mug", "review": [review]}
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>'
    reviews = read(page(LAYOUTS["named"]) + script, "mug.html")
    assert [review.text for review in reviews] == TEXTS
    assert (reviews[0].title, reviews[0].product_name) == ("Tea & tears", "Mug")


def test_a_carousels_copies_count_once(read):
    copy = LAYOUTS["microdata"].format(text=TEXTS[2], stars=5, by="Customer 5")
    content = page(LAYOUTS["microdata"]) + f'<div class="slick-cloned">{copy}</div>'
    assert [review.text for review in read(content, "mug.html")] == TEXTS


@pytest.mark.parametrize(
    "content", [f"<html>{CLUTTER}", "<html>" + "<div>" * 50_000], ids=["shop", "deep"]
)
def test_a_page_without_reviews_says_so(read, content):
    with pytest.raises(InsightNetError, match="shows no reviews"):
        read(content, "mug.html")
