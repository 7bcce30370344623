"""When a share has jumped, and when it is back: two CUSUMs over a product's reviews in order.

Each review adds the log of how much likelier it is under a raised share than under the usual one,
and the sum never falls below zero. The usual share is that of all reviews before it, the rise
included, so a short history asks for more evidence by itself.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HISTORY_REVIEWS = 2000
"""How far back a product's history goes. A share that has lasted this long is the usual one."""
MIN_HISTORY_REVIEWS = 50
LOWEST_SHARE = 0.02
"""A rarer topic is taken to have this share, so that no fewer than four reviews make an alert."""
RISE = 0.13
ODDS_RATIO = 3
"""A raised share is higher by RISE of the other reviews, and has at least these odds."""
EVIDENCE = 9.9
"""In nats. `python -m benchmarks.alerts` gives the delays and false alerts that follow from it."""
LIGHTEST_LOAD = 0.1

Flags = NDArray[np.bool_]
Shares = NDArray[np.float64]


class Rise(NamedTuple):
    """Positions are indexes of reviews."""

    first: int
    alarm: int
    baseline_reviews: int
    baseline_negative: int


def threshold(negatives: Iterable[int], reviews: int) -> float:
    """The evidence that an alert needs, from a product's number of negative reviews by topic.

    Each negative mention of a common topic is a chance of a false alert, so a product with more
    of them needs more, and all products get about equally few.
    """
    load = sum(count for count in negatives if count >= reviews * LOWEST_SHARE / 2) / reviews
    return EVIDENCE + math.log(max(load, LIGHTEST_LOAD))


def rises(negative: Flags, needed: float) -> Iterator[Rise]:
    """One for each episode. `negative` tells which reviews are negative about one topic.

    An episode lasts until the share is shown to be back, and is left out of later baselines.
    """
    at = reviews = negatives = 0
    while at < len(negative):
        rest = negative[at:]
        seen = reviews + np.arange(len(rest))
        found = negatives + np.cumsum(rest) - rest
        usual = np.maximum((found + 0.5) / (seen + 1), LOWEST_SHARE)
        evidence = _evidence(rest, _raised(usual), usual) * (seen >= MIN_HISTORY_REVIEWS)
        if not (crossing := _crossing(evidence, needed)):
            return
        first, alarm = crossing
        reviews, negatives = int(seen[first]), int(found[first])
        yield Rise(at + first, at + alarm, reviews, negatives)
        at += first + _episode_length(rest[first:], alarm - first, usual[first : first + 1])


def _episode_length(negative: Flags, alarm: int, usual: Shares) -> int:
    """The usual share is set against the episode's own, so a mild rise doesn't seem to end."""
    raised = _raised(usual)
    own = np.cumsum(negative)[alarm:-1] / np.arange(alarm + 1, len(negative))
    level = np.clip(own, (usual + raised) / 2, raised)
    crossing = _crossing(_evidence(negative[alarm + 1 :], usual, level), EVIDENCE)
    return alarm + 2 + crossing[1] if crossing else len(negative)


def _raised(usual: Shares) -> Shares:
    by_odds = ODDS_RATIO * usual / (1 + (ODDS_RATIO - 1) * usual)
    return np.maximum(usual + RISE * (1 - usual), by_odds)


def _evidence(negative: Flags, share: Shares, against: Shares) -> Shares:
    return np.log(np.where(negative, share / against, (1 - share) / (1 - against)))


def _crossing(evidence: Shares, needed: float) -> tuple[int, int] | None:
    """The first and last index of the earliest stretch whose evidence reaches `needed`."""
    totals = np.concatenate(([0], np.cumsum(evidence)))
    heights = totals - np.minimum.accumulate(totals)
    if not (end := int(np.argmax(heights >= needed))):
        return None
    return int(np.flatnonzero(heights[:end] == 0)[-1]), end - 1
