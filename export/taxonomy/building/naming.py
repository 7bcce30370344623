"""Proposes a name for a cluster, from the words that its opinions share."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from export.taxonomy.opinions import Opinion
from export.taxonomy.words import is_weak, stem, words_of

MAX_WORDS = 3
MIN_SHARE = 0.3
"""A cluster in which no word is this common has no one subject."""
PHRASE_SHARE = 0.5
"""A phrase is the name if its word stands in it this often: "battery life", and not "battery"."""

_LINKS = frozenset(["for", "of", "to"])


def name_cluster(opinions: Sequence[Opinion]) -> str | None:
    """None if the opinions share no word that could be a topic's."""
    uses: Counter[tuple[str, ...]] = Counter()
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for opinion in opinions:
        phrases = {tuple(map(stem, phrase)): phrase for phrase in _phrases(opinion)}
        uses.update(phrases.keys())
        for stems, phrase in phrases.items():
            spellings[stems][" ".join(phrase)] += 1
    ranked = sorted(uses, key=lambda stems: (-uses[stems], stems))
    word = next((stems for stems in ranked if len(stems) == 1), None)
    if word is None or uses[word] < MIN_SHARE * len(opinions):
        return None
    common = [s for s in ranked if word[0] in s and uses[s] >= max(2, PHRASE_SHARE * uses[word])]
    best = max(common, key=len, default=word)
    return _as_a_noun(spellings[best], opinions)


def _phrases(opinion: Opinion) -> Iterator[list[str]]:
    """Runs of the subject's words, which a word such as "of" may link."""
    words = words_of(opinion.text)
    for start, first in enumerate(words):
        if first in opinion.subject:
            for end, last in enumerate(words[start : start + MAX_WORDS], start + 1):
                if last not in opinion.subject:
                    if last not in _LINKS:
                        break
                elif not all(map(is_weak, set(words[start:end]) - _LINKS)):
                    yield words[start:end]


def _as_a_noun(spellings: Counter[str], opinions: Sequence[Opinion]) -> str:
    """The spelling that most often follows "the", as "sound" does and "sounds" doesn't.

    A word that never does is a verb, and "bending" makes a better name than "bends".
    """
    pairs = (pair for opinion in opinions for pair in pairwise(words_of(opinion.text)))
    after_the = Counter(word for before, word in pairs if before == "the")
    return min(
        spellings,
        key=lambda name: (-after_the[name], not name.endswith("ing"), -spellings[name], name),
    )
