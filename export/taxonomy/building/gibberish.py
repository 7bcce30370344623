"""Tells a cluster of nonsense, which is all alike to a sentence encoder, from one of words."""

from collections.abc import Callable, Sequence

from tokenizers import Tokenizer

from export.taxonomy.lexicon import SUBJECT_STEMS
from export.taxonomy.opinions import Opinion
from export.taxonomy.words import FUNCTION_WORDS, is_generic, stem, words_of
from insightnet.model.windows import tokenize

MIN_SHARE = 0.2
MIN_LETTERS_BY_PIECE = 2.3
"""The model's word pieces spell a real word in fewer steps than they spell "asdf"."""


def is_gibberish(opinions: Sequence[Opinion], tokenizer: Tokenizer) -> bool:
    """Language has grammar or a known subject, or else it passes a verdict on real words."""

    def is_common(test: Callable[[str], bool]) -> bool:
        having = (any(len(w) > 1 and test(w) for w in words_of(o.text)) for o in opinions)
        return sum(having) >= MIN_SHARE * len(opinions)

    if is_common(lambda word: word in FUNCTION_WORDS or stem(word) in SUBJECT_STEMS):
        return False
    words = [word for opinion in opinions for word in opinion.subject]
    pieces = sum(len(tokenize(tokenizer, word)) for word in words)
    return not is_common(is_generic) or sum(map(len, words)) < MIN_LETTERS_BY_PIECE * pieces
