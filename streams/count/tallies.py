"""The rule of counting: the cells that a review adds one to, and a window's published value."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Literal

import msgspec

from streams.count.contributions import Contribution
from streams.count.windows import Window

MAX_NEW_TOPICS = 20

Cell = tuple[str, str, str, str]
"""(level, parent's name, name, polarity). Only an L2 has a parent, as its name may recur."""

REVIEWS: Cell = ("reviews", "", "", "")
COMPLAINTS: Cell = ("complaints", "", "", "")
NEW = "new"


class TopicCount(msgspec.Struct, kw_only=True):
    l3: str
    status: Literal["known", "new"]
    positive: int = 0
    negative: int = 0
    neutral: int = 0


class L2Count(msgspec.Struct, kw_only=True):
    l1: str
    l2: str
    positive: int = 0
    negative: int = 0
    neutral: int = 0


class L1Count(msgspec.Struct, kw_only=True):
    l1: str
    positive: int = 0
    negative: int = 0
    neutral: int = 0


class WindowCounts(msgspec.Struct, kw_only=True):
    """Absolute counts of one product's reviews in one window. A later value replaces it."""

    format: Literal[1]
    product_id: str
    window: str
    start: datetime
    end: datetime
    reviews: int
    complaints: int
    topics: list[TopicCount]
    l2: list[L2Count]
    l1: list[L1Count]
    omitted_new_topics: int
    """New topics beyond the most mentioned, which `topics` lists."""


def cells(contribution: Contribution) -> set[Cell]:
    """A set, so a review counts once for each topic and polarity, at every level."""
    found = {REVIEWS, COMPLAINTS} if contribution.complaint else {REVIEWS}
    for _, l1, l2, l3, is_new, polarity in contribution.mentions:
        found.add((NEW if is_new else "known", "", l3, polarity))
        if l1 and l2:
            found.add(("l2", l1, l2, polarity))
            found.add(("l1", "", l1, polarity))
    return found


def window_counts(window: Window, tally: Mapping[Cell, int]) -> WindowCounts:
    """Equal tallies give equal values, whatever the order in which they were built."""
    levels: dict[str, dict[tuple[str, str], dict[str, int]]] = defaultdict(dict)
    for (level, parent, name, polarity), count in sorted(tally.items()):
        levels[level].setdefault((parent, name), {})[polarity] = count
    new = sorted(levels[NEW].items(), key=lambda item: -sum(item[1].values()))
    return WindowCounts(
        format=1,
        product_id=window.product_id,
        window=window.size.name,
        start=window.start,
        end=window.end,
        reviews=tally.get(REVIEWS, 0),
        complaints=tally.get(COMPLAINTS, 0),
        topics=[
            *(TopicCount(l3=l3, status="known", **n) for (_, l3), n in levels["known"].items()),
            *(TopicCount(l3=l3, status="new", **n) for (_, l3), n in new[:MAX_NEW_TOPICS]),
        ],
        l2=[L2Count(l1=l1, l2=l2, **n) for (l1, l2), n in levels["l2"].items()],
        l1=[L1Count(l1=l1, **n) for (_, l1), n in levels["l1"].items()],
        omitted_new_topics=len(new[MAX_NEW_TOPICS:]),
    )
