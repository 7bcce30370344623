"""What the views' queries share. Their types are both the API's checks and its document."""

from datetime import date, timedelta
from typing import Annotated

import msgspec

from insightnet.errors import InsightNetError
from insightnet.review import EPOCH

MAX_LIMIT = 500

SubjectKey = Annotated[
    str, msgspec.Meta(description="`product:ID`, `brand:NAME`, `category:NAME` or `all`.")
]
TopicKey = Annotated[
    str, msgspec.Meta(description="A topic's `key`, such as `l3:zipper` or `l1:performance`.")
]
Day = Annotated[date, msgspec.Meta(description="A day in UTC, which the range includes.")]
Limit = Annotated[int, msgspec.Meta(ge=1, le=MAX_LIMIT, description="The most to list.")]


class NotFoundError(InsightNetError):
    pass


class Query(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class RangeQuery(Query, kw_only=True):
    first: Day | None = msgspec.field(default=None, name="from")
    last: Day | None = msgspec.field(default=None, name="to")

    def __post_init__(self) -> None:
        if self.first and self.last and self.first > self.last:
            raise ValueError("the range ends before it starts")

    @property
    def span(self) -> tuple[int, int]:
        return day_number(self.first or date.min), day_number(self.last or date.max)


class SubjectQuery(RangeQuery, kw_only=True):
    subject: SubjectKey = "all"


class PagedQuery(SubjectQuery, kw_only=True):
    offset: Annotated[int, msgspec.Meta(ge=0, le=10**9, description="How many to pass over.")] = 0
    limit: Limit = 20

    @property
    def page(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


def day_number(day: date) -> int:
    return (day - EPOCH.date()).days


def as_date(day: int) -> date:
    return EPOCH.date() + timedelta(max(int(day), day_number(date.min)))
