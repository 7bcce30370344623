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
from insightnet.languages.detection import WORD_LISTS, words_of
from insightnet.languages.diacritics import EDGE, PAIRS
from insightnet.languages.shorthand import WORDS
from insightnet.languages.syllables import without_diacritics
from insightnet.languages.vietnamese import WORD_RUN, lacks_diacritics, normalize_vietnamese

_MIN_ENGLISH_COUNT = 4
_MAX_RARER = 300
"""A word is not a language's own if another uses it this many times as often, like "die"."""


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

    def belongs(word: str, language: str) -> bool:
        if language == ENGLISH and counts[language][word] < _MIN_ENGLISH_COUNT:
            return False
        rates = {other: words[word] / totals[other] for other, words in counts.items()}
        return rates[language] * _MAX_RARER >= max(rates.values())

    return {code: sorted(w for w in words if belongs(w, code)) for code, words in counts.items()}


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
