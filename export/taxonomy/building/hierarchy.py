"""Groups topics into L2 and L1: step 3 of AutoTaxonomy."""

from collections.abc import Sequence

from export.taxonomy.building.clusters import alike_groups
from export.taxonomy.lexicon import HEADINGS, OTHER
from insightnet.model.windows import Floats
from insightnet.segmentnet.sentences import SentenceEncoder

NEAR_A_HEADING = 0.52
SAME_L2 = 0.45

Place = tuple[str, str]


def place_topics(names: Sequence[str], meanings: Floats, encoder: SentenceEncoder) -> list[Place]:
    """Each topic's L1 and L2: the nearest heading, or else the place of a like topic.

    The rest are grouped among themselves. Topics come largest first, and the largest names a group.
    """
    headings = [heading for heading, words in HEADINGS.items() for _ in words]
    nearness = meanings @ encoder.embed([w for words in HEADINGS.values() for w in words]).T
    places = {
        topic: headings[row.argmax()]
        for topic, row in enumerate(nearness)
        if row.max() >= NEAR_A_HEADING
    }
    headed = list(places)
    for topic, row in enumerate(meanings @ meanings[headed].T):
        if topic not in places and row.max(initial=0) >= SAME_L2:
            places[topic] = places[headed[row.argmax()]]
    rest = [topic for topic in range(len(names)) if topic not in places]
    taken = {l2: (l1, l2) for l1, l2 in HEADINGS}
    for group in alike_groups(meanings[rest], SAME_L2):
        name = names[rest[group[0]]]
        places |= {rest[member]: taken.get(name, (OTHER, name)) for member in group}
    return [places[topic] for topic in range(len(names))]
