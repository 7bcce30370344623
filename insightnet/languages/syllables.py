"""Vietnamese spelling: what a syllable is, and where its tone mark goes."""

import re
import unicodedata

_TONE = re.compile("[\u0300\u0301\u0303\u0309\u0323]")
_MARK = re.compile("[\u0300-\u036f]")
_SYLLABLE = re.compile(
    r"(?P<onset>qu|gi(?=[aăâeêoôơuư])|ngh?|[cgknpt]h|tr|[bcdđghklmnprstvx]|)"
    r"(?P<vowels>[aăâeêioôơuưy]{1,3})(?P<coda>ch|n[gh]|[cmnpt]|)"
)


def split_tone(word: str) -> tuple[str, str]:
    """A lower-case word without its tone marks, and the first of those."""
    parts = unicodedata.normalize("NFD", word)
    tone = _TONE.search(parts)
    return unicodedata.normalize("NFC", _TONE.sub("", parts)), tone[0] if tone else ""


def is_syllable(toneless: str) -> bool:
    return _SYLLABLE.fullmatch(toneless) is not None


def with_tone(toneless: str, tone: str) -> str | None:
    """The syllable in today's spelling ("hoà", "thuỷ"). None for a word that is no syllable."""
    if not (syllable := _SYLLABLE.fullmatch(toneless)):
        return None
    vowels = syllable["vowels"]
    shaped = max(vowels.rfind(vowel) for vowel in "ăâêôơư")
    if shaped >= 0:
        bearer = shaped
    elif syllable["coda"] or vowels in ("oa", "oe", "uy"):
        bearer = len(vowels) - 1
    else:
        bearer = max(len(vowels) - 2, 0)
    after = syllable.start("vowels") + bearer + 1
    return unicodedata.normalize("NFC", toneless[:after] + tone + toneless[after:])


def without_diacritics(text: str) -> str:
    """As it is typed on a keyboard with no Vietnamese layout."""
    bare = _MARK.sub("", unicodedata.normalize("NFD", text))
    return bare.replace("đ", "d").replace("Đ", "D")
