"""Turns accepted proposals into topics of a taxonomy."""

from collections.abc import Sequence

import numpy as np

from export.taxonomy.checking.overlap import meanings_of
from export.taxonomy.edits import add_topic
from export.taxonomy.growing.proposals import Proposal
from export.taxonomy.keywords import AMBIGUOUS, MAX_KEYWORDS
from export.taxonomy.lexicon import OTHER
from export.taxonomy.vectors import centre
from insightnet.errors import InsightNetError
from insightnet.segmentnet.sentences import SentenceEncoder
from insightnet.taxonomy import DEFAULT_POLARITIES, POLARITIES, Taxonomy, Topic, joined, topic_key
from insightnet.taxonomy_sheet import Sheet

NEAR_A_TOPIC = 0.5


def choose(
    proposals: Sequence[Proposal], names: Sequence[str], taxonomy: Taxonomy
) -> list[Proposal]:
    """By name or synonym. One that is a topic already is skipped, so a command can be repeated."""
    named = {topic_key(name): p for p in proposals for name in (p.name, *p.synonyms)}
    wanted = [name for name in names if taxonomy.successor(name) is None]
    for name in wanted:
        if topic_key(name) not in named:
            longer = [repr(one) for one in named if one.endswith(f": {topic_key(name)}")]
            hint = f"; did you mean {' or '.join(longer)}?" if longer else ""
            raise InsightNetError(f"nothing was added: {name!r} is not among the suggestions{hint}")
    return [named[topic_key(name)] for name in wanted]


def accept(
    sheet: Sheet, taxonomy: Taxonomy, proposals: Sequence[Proposal], encoder: SentenceEncoder
) -> list[Topic]:
    """A subtopic goes beside its topic, and a new topic beside the likest, if one is near.

    Synonyms become former names, so what was counted under them counts under the topic.
    """
    meanings = meanings_of(taxonomy.topics, encoder)
    centres = np.array([centre(own) for own in meanings.keywords])
    known = np.concatenate(meanings.keywords)
    added = []
    for proposal in {proposal.name: proposal for proposal in proposals}.values():
        phrases = [proposal.name, *proposal.synonyms, *proposal.quotes]
        vectors = encoder.embed(phrases)
        nearness = centres @ centre(vectors)
        beside = proposal.parent or taxonomy.topics[nearness.argmax()]
        is_placed = proposal.parent or nearness.max() >= NEAR_A_TOPIC
        is_own = (vectors @ known.T).max(axis=1) <= AMBIGUOUS
        keywords = {text.lower(): None for text, own in zip(phrases, is_own, strict=True) if own}
        topic = Topic(
            beside.l1 if is_placed else OTHER,
            beside.l2 if is_placed else proposal.name,
            proposal.name,
            polarities=POLARITIES if proposal.polarities["neutral"] else DEFAULT_POLARITIES,
            keywords=tuple(keywords)[:MAX_KEYWORDS],
            formerly=tuple(proposal.synonyms),
        )
        lists = {"examples": joined(proposal.quotes[:4]), "synonyms": joined(proposal.synonyms)}
        add_topic(sheet, topic, lists)
        added.append(topic)
    return added
