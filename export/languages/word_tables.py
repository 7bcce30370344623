"""Counts the words of labelled reviews, for telling languages apart and restoring diacritics.

Run `python -m export.languages.word_tables LABELLED...` when the reviews in data/ change.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import click

from export.languages.selection import is_held_out
from insightnet.labelled import LabelledReview, load_labelled
from insightnet.languages.codes import ENGLISH, VIETNAMESE
from insightnet.languages.detection import RARELY_ENGLISH, WORD_LISTS, words_of
from insightnet.languages.diacritics import EDGE, PAIRS
from insightnet.languages.shorthand import WORDS
from insightnet.languages.syllables import without_diacritics
from insightnet.languages.vietnamese import WORD_RUN, lacks_diacritics, normalize_vietnamese

_MIN_ENGLISH_COUNT = 4
_RARE = 60
_STRAY = 300
"""A word that another language uses this many times as often only strayed into English reviews."""


@click.command(help=__doc__)
@click.argument("labelled", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
def main(labelled: tuple[Path, ...]) -> None:
    reviews = [r for path in labelled for r in load_labelled(path) if not is_held_out(r)]
    _write(WORD_LISTS, common_words(reviews))
    _write(PAIRS, word_pairs(r.text for r in reviews if r.language == VIETNAMESE))


def common_words(reviews: Sequence[LabelledReview]) -> dict[str, list[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for review in reviews:
        counts[review.language or ENGLISH].update(words_of(review.text))
    counts[VIETNAMESE].update(word for word in WORDS if word not in counts[ENGLISH])
    for language in counts.keys() - {ENGLISH}:
        for word, count in list(counts[language].items()):
            if (bare := without_diacritics(word)) != word:
                counts[language][bare] += count
    totals = {language: words.total() for language, words in counts.items()}

    def rarity(word: str, language: str) -> float:
        """How many times as often the language that uses the word most does so."""
        rates = {other: words[word] / totals[other] for other, words in counts.items()}
        return max(rates.values()) / rates[language]

    lists = defaultdict(list)
    for language, words in counts.items():
        for word, count in sorted(words.items()):
            if language != ENGLISH and rarity(word, language) <= _RARE:
                lists[language].append(word)
            elif language == ENGLISH and count >= _MIN_ENGLISH_COUNT:
                lists[ENGLISH if rarity(word, ENGLISH) <= _RARE else RARELY_ENGLISH].append(word)
    lists[RARELY_ENGLISH] = [w for w in lists[RARELY_ENGLISH] if rarity(w, ENGLISH) <= _STRAY]
    return lists


def word_pairs(texts: Iterable[str]) -> dict[str, list[str]]:
    followers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        if not lacks_diacritics(text):
            for run in WORD_RUN.findall(normalize_vietnamese(text, restore=False)):
                for word, following in pairwise([EDGE, *run.split(), EDGE]):
                    followers[word][following] += 1
    return {
        word: [f"{following} {count}" for following, count in sorted(after.items())]
        for word, after in followers.items()
    }


def _write(path: Path, table: dict[str, list[str]]) -> None:
    lines = (f"{key} {' '.join(values)}\n" for key, values in sorted(table.items()))
    path.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
