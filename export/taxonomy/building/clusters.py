"""Finds groups of opinions on one subject: steps 1 and 2 of AutoTaxonomy."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from sentence_transformers.util import community_detection
from sklearn.cluster import AgglomerativeClustering

from export.taxonomy.opinions import Opinion
from export.taxonomy.vectors import centre
from insightnet.events import digest
from insightnet.model.windows import Floats
from insightnet.taxonomy import DEFAULT_POLARITIES

MAX_CLUSTERED = 12_000
"""For each polarity. Fast clustering compares every pair, so the others are assigned afterwards."""
_BATCH = 512


def find_clusters(
    opinions: Sequence[Opinion], vectors: Floats, min_size: int, similarity: float
) -> list[list[int]]:
    """Clusters each polarity apart. Every opinion then joins the nearest cluster, if it is near."""
    found: list[Floats] = []
    for polarity in DEFAULT_POLARITIES:
        chosen = _to_cluster(opinions, polarity, min_size)
        if len(chosen) >= min_size:
            rows = vectors[chosen]
            communities = community_detection(rows, similarity, min_size, _BATCH)
            found += [centre(rows[community]) for community in communities]
    if not found:
        return []
    centres = np.array(found)
    members = defaultdict(list)
    for first in range(0, len(vectors), _BATCH):
        for index, scores in enumerate(vectors[first : first + _BATCH] @ centres.T, first):
            if scores.max() >= similarity:
                members[scores.argmax()].append(index)
    return list(members.values())


def alike_groups(centres: Floats, similarity: float) -> list[list[int]]:
    """Groups whose members are on average at least that alike."""
    if len(centres) < 2:
        return [[index] for index in range(len(centres))]
    clustering = AgglomerativeClustering(
        None, metric="cosine", linkage="average", distance_threshold=1 - similarity
    )
    groups = defaultdict(list)
    for index, label in enumerate(clustering.fit_predict(centres)):
        groups[label].append(index)
    return list(groups.values())


def _to_cluster(opinions: Sequence[Opinion], polarity: str, min_size: int) -> list[int]:
    """Short subjects first, as they mark a topic best.

    One wording counts for half a cluster at most, so pasted text makes none, and one subject for a
    few clusters, so it leaves room for rarer ones.
    """
    wordings: Counter[str] = Counter()
    subjects: Counter[tuple[str, ...]] = Counter()
    chosen: list[int] = []
    own = (index for index, opinion in enumerate(opinions) if opinion.polarity == polarity)
    for index in sorted(own, key=lambda i: (len(opinions[i].subject), digest(opinions[i].text))):
        opinion = opinions[index]
        wording = opinion.text.casefold()
        times = min(
            opinion.copies,
            math.ceil(min_size / 2) - wordings[wording],
            4 * min_size - subjects[opinion.subject],
        )
        wordings[wording] += times
        subjects[opinion.subject] += times
        chosen += [index] * times
    return chosen[:MAX_CLUSTERED]
