"""Topics that reviews have only lately begun to mention."""

import msgspec
import numpy as np

from insightnet.taxonomy import Polarity
from streams.observer.store.columns import Mask
from streams.observer.store.store import Store
from streams.observer.store.topics import LEVELS, SIGNS
from streams.observer.views import scope, statistics
from streams.observer.views.quotes import Quote, few_quotes
from streams.observer.views.scope import Mentions, TopicName

MAX_EMERGING = 9
GROWTH = 2
"""How many times its earlier share a topic must have."""


class Emerging(msgspec.Struct, kw_only=True):
    topic: TopicName
    polarity: Polarity
    reviews: int
    earlier: int
    """How many reviews mentioned it in all the time before."""
    quotes: list[Quote]


def emerging(store: Store, recent: Mask, earlier: Mask, *, with_known: bool) -> list[Emerging]:
    """Names outside the taxonomy, which are new topics and subtopics, and if asked the known
    topics too. A known one has to be unlikely by chance, as most products meet them by and by."""
    is_outside = store.topics.cell_is_outside
    l3 = scope.all_mentions(store, "l3")
    levels = [scope.all_mentions(store, "l4")]
    levels.append(l3 if with_known else l3.where(is_outside.take(l3.cells)))
    lately = [mentions.where(recent.take(mentions.rows)) for mentions in levels]
    mentions = Mentions(*map(np.concatenate, zip(*lately, strict=True)))
    now = scope.count_cells(store, mentions)
    before = sum(scope.count_cells(store, m.where(earlier.take(m.rows))) for m in levels)
    size_now, size_before = np.count_nonzero(recent), np.count_nonzero(earlier)
    cells = np.flatnonzero((now > 0) & (now * size_before >= GROWTH * before * size_now))
    now, before = now[cells], np.take(before, cells)
    evidence = statistics.evidence(now, np.array(size_now), before, np.array(size_before))
    is_likely = statistics.p_values(evidence) <= statistics.FALSE_DISCOVERY_RATE
    # Most subtopics are named once and never again, while a new topic is rare enough to show.
    is_subtopic = store.topics.level_of_cell[cells] == LEVELS.index("l4")
    is_first = is_outside[cells] & (before == 0) & ((now > 1) | ~is_subtopic)
    is_wanted = is_first | (is_likely & (now >= statistics.MIN_MENTIONS))
    order = np.lexsort((-now, -evidence))
    return [
        Emerging(
            topic=scope.topic_name(store, cells[i] // SIGNS),
            polarity=scope.polarity_of(cells[i]),
            reviews=int(now[i]),
            earlier=int(before[i]),
            quotes=few_quotes(store, mentions.rows_of(cells[i]), cells[i], 2),
        )
        for i in order[is_wanted[order]][:MAX_EMERGING]
    ]
