"""Puts back the diacritics of Vietnamese that was typed without them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from insightnet.languages.syllables import without_diacritics

PAIRS = Path(__file__).with_name("vietnamese_pairs.txt")
"""A line is a word, and then each word that followed it in our own reviews, with a count."""
EDGE = "."
"""Stands before and after each run of words."""
_DISCOUNT = 0.75


def restore_diacritics(words: Sequence[str]) -> list[str]:
    """The likeliest spelling of a run of lower-case words. Marked and unknown words stay."""
    return _model().restore(words)


class _PairModel:
    """A bigram model with Kneser-Ney smoothing."""

    def __init__(self, table: str) -> None:
        self._followers = {
            word: dict(zip(rest[::2], map(int, rest[1::2]), strict=True))
            for word, *rest in map(str.split, table.splitlines())
        }
        self._totals = {word: sum(after.values()) for word, after in self._followers.items()}
        self._contexts = Counter(word for after in self._followers.values() for word in after)
        self._pairs = self._contexts.total()
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._contexts:
            self._spellings[without_diacritics(word)].append(word)

    def restore(self, words: Sequence[str]) -> list[str]:
        scores = {EDGE: 0.0}
        choices: list[dict[str, str]] = []
        for word in (*words, EDGE):
            best = {
                spelling: max(
                    (score + self._log_chance(before, spelling), before)
                    for before, score in scores.items()
                )
                for spelling in self._spellings.get(word, [word])
            }
            scores = {spelling: score for spelling, (score, _) in best.items()}
            choices.append({spelling: before for spelling, (_, before) in best.items()})
        path = [EDGE]
        for chosen in reversed(choices[1:]):
            path.append(chosen[path[-1]])
        return path[:0:-1]

    def _log_chance(self, before: str, word: str) -> float:
        anywhere = (self._contexts[word] or 1) / self._pairs
        if not (after := self._followers.get(before)):
            return math.log(anywhere)
        seen = max(after.get(word, 0) - _DISCOUNT, 0)
        return math.log((seen + _DISCOUNT * len(after) * anywhere) / self._totals[before])


@cache
def _model() -> _PairModel:
    return _PairModel(PAIRS.read_text(encoding="utf-8"))
