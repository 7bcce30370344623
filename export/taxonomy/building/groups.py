"""Turns clusters into one named group for each subject."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from export.taxonomy.building.clusters import alike_groups
from export.taxonomy.building.naming import name_cluster
from export.taxonomy.lexicon import FEATURES, feature_of
from export.taxonomy.opinions import Opinion
from export.taxonomy.vectors import centre
from export.taxonomy.words import name_stems
from insightnet.model.windows import Floats

SYNONYMS = 0.7
NAMING = 0.55
"""An opinion in no cluster joins a group that it names, if it is this near."""


@dataclass
class Group:
    name: str
    members: list[int] = field(default_factory=list)
    """Indexes of opinions."""
    synonyms: list[str] = field(default_factory=list)


def group_clusters(
    clusters: list[list[int]], opinions: Sequence[Opinion], vectors: Floats
) -> list[Group]:
    groups = _merge_synonyms(_merge_namesakes(clusters, opinions), vectors)
    _gather_strays(groups, opinions, vectors)
    return groups


def _merge_namesakes(clusters: list[list[int]], opinions: Sequence[Opinion]) -> list[Group]:
    """Clusters of one name are one, such as the positive and the negative on a subject."""
    groups: dict[frozenset[str], Group] = {}
    for members in sorted(clusters, key=len, reverse=True):
        own = [opinions[index] for index in members]
        if word := name_cluster(own):
            name = feature_of(word)
            group = groups.setdefault(name_stems(name), Group(name))
            group.members += members
            group.synonyms += [word] if name_stems(word) != name_stems(name) else []
    return sorted(groups.values(), key=lambda group: (-len(group.members), group.name))


def _merge_synonyms(groups: list[Group], vectors: Floats) -> list[Group]:
    """The largest gives the name. Whole clusters are compared, which settles a word's sense."""
    merged = []
    for alike in alike_groups(np.array([centre(vectors[g.members]) for g in groups]), SYNONYMS):
        first, *others = (groups[index] for index in alike)
        merged.append(first)
        for other in others:
            if {first.name, other.name} <= FEATURES:  # Such as sound and noise.
                merged.append(other)
            else:
                first.members += other.members
                first.synonyms += [other.name, *other.synonyms]
    return merged


def _gather_strays(groups: list[Group], opinions: Sequence[Opinion], vectors: Floats) -> None:
    centres = [centre(vectors[group.members]) for group in groups]
    named = {
        name_stems(name): index
        for index, group in enumerate(groups)
        for name in (group.name, *group.synonyms)
    }
    taken = {member for group in groups for member in group.members}
    for index, opinion in enumerate(opinions):
        if index not in taken:
            names = (name_stems(feature_of(word)) for word in opinion.subject)
            rivals = [(vectors[index] @ centres[named[n]], named[n]) for n in names if n in named]
            if rivals and max(rivals)[0] >= NAMING:
                groups[max(rivals)[1]].members.append(index)
