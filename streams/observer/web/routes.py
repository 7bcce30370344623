"""The one table of the API, from which both its handlers and its OpenAPI document are made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_origin, get_type_hints

import msgspec
from aiohttp import web

from insightnet.errors import InsightNetError
from streams.observer.store.store import Store
from streams.observer.views import (
    alerts,
    changes,
    compare,
    correcting,
    product,
    quotes,
    review,
    subjects,
    suggestions,
)
from streams.observer.views.queries import Query
from streams.observer.web import tables

Q = TypeVar("Q", bound=Query)


@dataclass(frozen=True)
class View:
    """Served at /api/NAME, and at /api/NAME.csv if it has a table."""

    name: str
    answer: Callable[[Store, Any], Any]
    table: Callable[[Any], tables.Rows] | None = None

    @property
    def query_type(self) -> type[Query]:
        query: type[Query] = list(get_type_hints(self.answer).values())[1]
        return query

    @property
    def answer_type(self) -> Any:
        return get_type_hints(self.answer)["return"]


VIEWS = (
    View("status", subjects.status),
    View("subjects", subjects.search),
    View("topics", correcting.choices),
    View("changes", changes.changes, tables.of_changes),
    View("compare", compare.compare, tables.of_comparison),
    View("product", product.profile, tables.of_profile),
    View("suggestions", suggestions.suggestions, tables.of_suggestions),
    View("quotes", quotes.quotes, tables.of_quotes),
    View("review", review.review),
    View("alerts", alerts.alerts, tables.of_alerts),
    View("queue", review.queue),
)


def read_query(request: web.Request, query_type: type[Q]) -> Q:
    """A list is a repeated parameter. An empty value is an absent one."""
    fields = msgspec.structs.fields(query_type)
    lists = {field.encode_name for field in fields if _is_list(field.type)}
    values: dict[str, object] = {}
    for name in request.query:
        given = [value for value in request.query.getall(name) if value]
        if len(given) > 1 and name not in lists:
            raise InsightNetError(f"{name} is given twice")
        if given:
            values[name] = given if name in lists else given[0]
    try:
        return msgspec.convert(values, query_type, strict=False)
    except msgspec.ValidationError as error:
        raise InsightNetError(str(error)) from None


def _is_list(annotation: Any) -> bool:
    """Looks through `Annotated`."""
    return list in (get_origin(annotation), get_origin(getattr(annotation, "__origin__", None)))
