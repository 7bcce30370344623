"""Reviews that a page marks up for machines: JSON-LD, microdata, hReview and h-review."""

import html
from collections.abc import Iterator
from typing import Any, NamedTuple

import extruct
import lxml.html
import mf2py

from insightnet.markup import strip_markup


class Found(NamedTuple):
    """A review as a page states it."""

    text: str
    title: str | None = None
    rating: str | None = None
    date: str | None = None
    author: str | None = None
    product_name: str | None = None


def marked_reviews(tree: lxml.html.HtmlElement) -> list[Found]:
    """From the one syntax that has the most: pages often say the same in two."""
    source = lxml.html.tostring(tree, encoding="unicode")
    data = extruct.extract(source, syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore")
    found = [list(_schema_reviews(items, None)) for items in data.values()]
    if "hreview" in source or "h-review" in source:
        found.append(list(_microformat_reviews(mf2py.parse(source, html_parser="lxml")["items"])))
    return max(([review for review in some if review.text] for some in found), key=len, default=[])


def _schema_reviews(node: Any, product: str | None, is_review: bool = False) -> Iterator[Found]:
    if isinstance(node, list):
        for child in node:
            yield from _schema_reviews(child, product, is_review)
    elif isinstance(node, dict):
        kinds = node.get("@type") or []
        if is_review or any(
            str(k).endswith("Review") for k in (kinds if isinstance(kinds, list) else [kinds])
        ):
            yield Found(
                _first(node, "reviewBody", "description", "text") or "",
                _first(node, "headline", "name"),
                _first(node, "reviewRating", "ratingValue", "rating"),
                _first(node, "datePublished", "dateCreated", "dtreviewed"),
                _first(node, "author"),
                product or _first(node, "itemReviewed"),
            )
        else:
            for key, child in node.items():
                named = _first(node, "name") or product
                yield from _schema_reviews(child, named, key in ("review", "reviews"))


def _microformat_reviews(items: list[Any]) -> Iterator[Found]:
    for item in (item for item in items if isinstance(item, dict) and "properties" in item):
        properties = item["properties"]
        if "h-review" in item["type"]:
            text = _first(properties, "content", "description") or ""
            title = _first(properties, "name", "summary")
            yield Found(
                text,
                None if title and text in title else title,
                _first(properties, "rating"),
                _first(properties, "published", "reviewed"),
                _first(properties, "author", "reviewer"),
                _first(properties, "item"),
            )
        else:
            for nested in (item.get("children", []), *properties.values()):
                yield from _microformat_reviews(nested)


def _first(node: dict[str, Any], *keys: str) -> str | None:
    """The first of these properties that has a value, as plain text."""
    for key in keys:
        for value in node[key] if isinstance(node.get(key), list) else [node.get(key)]:
            if isinstance(value, dict):
                value = _first(value, "ratingValue", "name", "@value", "value", "properties")
            if value is not None and (text := strip_markup(html.unescape(str(value))).text.strip()):
                return text
    return None
