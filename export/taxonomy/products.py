"""Learns from the reviews which words name the product or its maker, and so name no topic."""

import re
from collections import Counter
from collections.abc import Iterable

from export.taxonomy.lexicon import SUBJECT_STEMS
from export.taxonomy.words import is_content, is_generic, is_weak, stem, words_of

MIN_USES = 4
POINTED_AT = 0.1
"""Of a noun's uses, the share as in "this pedal", "bought a pedal" or "for my phone"."""
MOSTLY_POINTED_AT = 0.35
"""The same for a word that is often a topic: a roaster's customers say "this coffee"."""
CAPITALISED = 0.5
MAX_NAME_WORDS = 4
"""A longer product name lists features, and only its first word is surely a name."""

_ARTICLES = frozenset(["a", "an", "its", "my", "our", "the", "their", "your"])
_BUYING = frozenset(["bought", "buy", "buying", "purchase", "purchased"])
_PREPOSITIONS = frozenset(["for", "in", "on", "to", "with"])
# Customers point at these or own them, and they are never the product.
_NEVER_PRODUCTS = """
account color colour ear eye face feature feet finger hair order price quality room service size
skin stomach subscription taste update version wi
"""
_NEVER_STEMS = frozenset(map(stem, _NEVER_PRODUCTS.split()))
_LETTERS = re.compile(r"[^\W\d_]+")


def product_stems(segments: Iterable[str]) -> frozenset[str]:
    uses: Counter[tuple[str, str]] = Counter()
    for text in segments:
        uses.update(_determined_nouns(words_of(text)))
        written = _LETTERS.findall(text)
        if 2 * sum(map(str.islower, written)) > len(written):  # A Heading Tells Nothing.
            uses.update(
                ("capital" if word.istitle() else "plain", stem(word.lower()))
                for word in written[1:]
            )

    def is_product(word: str) -> bool:
        pointed, owned, capital = uses["pointed", word], uses["owned", word], uses["capital", word]
        as_noun = pointed + owned + uses["article", word]
        if word in SUBJECT_STEMS:
            return pointed >= max(MIN_USES, MOSTLY_POINTED_AT * as_noun)
        is_proper = capital >= max(MIN_USES, CAPITALISED * (capital + uses["plain", word]))
        return is_proper or pointed + owned >= max(MIN_USES, POINTED_AT * as_noun)

    return frozenset(filter(is_product, {word for _, word in uses} - _NEVER_STEMS))


def named_stems(names: Iterable[str]) -> frozenset[str]:
    """The words of a review's own brand and product name."""
    split = (words_of(name) for name in names)
    words = (word for own in split for word in (own if len(own) <= MAX_NAME_WORDS else own[:1]))
    return frozenset(map(stem, words)) - SUBJECT_STEMS


def _determined_nouns(words: list[str]) -> Iterable[tuple[str, str]]:
    for at, word in enumerate(words):
        noun = next((w for w in words[at + 1 : at + 4] if w != "little" and not is_generic(w)), "")
        if not is_content(noun):
            continue
        if word in ("this", "these"):
            # "This works" and "these work" have a verb, whose number gives it away.
            is_plural = noun.endswith("s") and not noun.endswith("ss")
            if is_plural == (word == "these") and not noun.endswith("ed") and not is_weak(noun):
                yield "pointed", stem(noun)
        elif word == "my" and at and words[at - 1] in _PREPOSITIONS:
            yield "owned", stem(noun)
        elif word in _ARTICLES and at and words[at - 1] in _BUYING:
            yield "pointed", stem(noun)
        elif word in _ARTICLES:
            yield "article", stem(noun)
