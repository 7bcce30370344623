"""What a subject's reviews ask for, like with like."""

from functools import cache

import msgspec
import numpy as np

from insightnet.events import Addressee, InsightEvent, Suggestion
from insightnet.markup import strip_markup
from insightnet.model.bundle import find_bundle
from insightnet.model.similarity import PhraseVectors
from insightnet.suggestions import Request, rank_requests
from streams.observer.store import texts
from streams.observer.store.reviews import StoredReview
from streams.observer.store.store import Store
from streams.observer.views import scope
from streams.observer.views.queries import Limit, SubjectQuery
from streams.observer.views.quotes import FEW_QUOTES, MAX_QUOTE_CHARS, Quote, quote_of, reviews_at

MAX_REVIEWS = 500
MAX_REQUESTS = 1000
"""Grouping takes time for each, so only the newest are ranked."""


class SuggestionsQuery(SubjectQuery, kw_only=True):
    limit: Limit = 10


class SuggestionGroup(msgspec.Struct, kw_only=True):
    text: str | None
    """The most typical wording."""
    reviews: int
    topic: str | None
    addressee: Addressee | None
    quotes: list[Quote]


class Suggestions(msgspec.Struct, kw_only=True):
    total: int
    """The reviews that have a suggestion."""
    ranked: int
    """How many of them, the newest, were grouped."""
    groups: list[SuggestionGroup]


@cache
def phrase_vectors() -> PhraseVectors:
    return PhraseVectors(find_bundle(None))


def suggestions(store: Store, query: SuggestionsQuery) -> Suggestions:
    """Groups of like requests, the most frequent first."""
    _, selected = scope.select(store, query)
    rows = np.flatnonzero(selected & store.columns.rows["has_request"])
    sources: dict[Request, tuple[StoredReview, InsightEvent, list[Suggestion]]] = {}
    ranked = 0
    for review in reviews_at(store, scope.newest(store, rows, MAX_REVIEWS)):
        if len(sources) >= MAX_REQUESTS:
            break
        event, ranked = store.scored(review), ranked + 1
        for s in event.suggestions:
            text = texts.words(event, s)[:MAX_QUOTE_CHARS] or None
            # Review ids repeat between the products of a brand, and their numbers don't.
            about = s.confidence, s.topic, s.addressee, event.detected_language
            sources[Request(str(review.number), text, *about)] = review, event, [s]
    groups = [group for group in rank_requests(sources, phrase_vectors()) if not group.vague]
    return Suggestions(
        total=len(rows),
        ranked=ranked,
        groups=[
            SuggestionGroup(
                text=group.quote and strip_markup(group.quote).text,
                reviews=group.reviews,
                topic=group.topic,
                addressee=group.addressee,
                quotes=[quote_of(store, *sources[r]) for r in group.requests[:FEW_QUOTES]],
            )
            for group in groups[: query.limit]
        ],
    )
