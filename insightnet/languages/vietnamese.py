"""Normalises Vietnamese as people type it (Nguyen et al., complaint detection, section 4.1).

The result is what a model reads. Spans are found in the text as it was sent, never in this.
"""

import re
import unicodedata
from functools import lru_cache

from insightnet.languages.diacritics import restore_diacritics
from insightnet.languages.shorthand import EMOTICONS, NAMERS, UNITS, WORDS
from insightnet.languages.syllables import is_syllable, split_tone, with_tone

WORD_RUN = re.compile(r"\b[^\W\d_]+(?: [^\W\d_]+\b)*\b")
"""Words with only spaces between them."""

_MAX_MARKED_SHARE = 0.2
"""Properly written, four words in five have a diacritic."""
_MAX_WORD_CHARS = 60
_LOOKALIKES = str.maketrans("ð", "đ", "\u200b\u200c\u200d\ufeff\ufe0f")
_EMOTICON = re.compile(
    "|".join(rf"((?:{pattern})(?: ?(?:{pattern}))*)" for pattern in EMOTICONS.values())
)
_EMOTICON_WORDS = tuple(EMOTICONS)
_WORD = re.compile(r"(?:https?://|www\.)\S+|\w+")
# A held key repeats the letter, or the plain letter that it is typed with. "ưu" is a real rhyme.
_STRETCH = re.compile(r"([ăâ])[aăâ]+|(ê)[eê]+|([ôơ])[oôơ]+|(\w)\4+")
_LONG_STRETCH = re.compile(r"(\w)\1{2,}")
_TRUE_DOUBLES = re.compile(r"\w*oo(?:ng|c|k|m|t|l|p)|app|see|boss|pass|miss|buff")


def normalize_vietnamese(text: str, *, restore: bool | None = None) -> str:
    """Lower case and composed, with one tone placement and words in full. Punctuation stays.

    Diacritics are restored if the text lacks them. For a part of a review, `restore` can give
    the answer for the whole.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).lower().translate(_LOOKALIKES).split())
    restore = lacks_diacritics(text) if restore is None else restore
    text = _spelled_out(text)
    if restore:
        text = WORD_RUN.sub(lambda run: " ".join(restore_diacritics(run[0].split())), text)
    text = _EMOTICON.sub(lambda found: f" {_EMOTICON_WORDS[(found.lastindex or 1) - 1]} ", text)
    return " ".join(text.split())


def lacks_diacritics(text: str) -> bool:
    words = [word for word in _WORD.findall(unicodedata.normalize("NFC", text)) if word.isalpha()]
    return sum(not word.isascii() for word in words) <= _MAX_MARKED_SHARE * len(words)


def _spelled_out(text: str) -> str:
    previous, previous_end = "", 0

    def spell(found: re.Match[str]) -> str:
        nonlocal previous, previous_end
        word, is_next = found[0], found.start() == previous_end + 1 and text[previous_end] == " "
        is_unit = word in UNITS and is_next and (previous.isdigit() or previous in NAMERS)
        # The "d" and "v" of the emoticons ":d" and ":v".
        is_face = len(word) == 1 and text[found.start() - 1 : found.start()] in (":", "=")
        previous, previous_end = word, found.end()
        is_word = word.isalpha() and len(word) <= _MAX_WORD_CHARS
        return _standard(word) if is_word and not is_unit and not is_face else word

    return _WORD.sub(spell, text)


@lru_cache(20_000)
def _standard(word: str) -> str:
    toneless, tone = split_tone(word)
    if word in WORDS or (not tone and _TRUE_DOUBLES.fullmatch(word)):
        return WORDS.get(word, word)
    single = toneless if tone and "oo" in toneless[:-1] else _unstretched(toneless)
    if is_syllable(single):
        word = with_tone(single, tone) or word
    elif not tone and single in WORDS and len(single) > 1:
        word = single
    else:  # A foreign word, in which a letter may well be doubled.
        word = _LONG_STRETCH.sub(r"\1", word)
    return WORDS.get(word, word)


def _unstretched(toneless: str) -> str:
    return _STRETCH.sub(lambda found: found[0][0], toneless)
