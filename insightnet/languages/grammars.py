"""The words and marks at which each language's reviews are cut into segments.

Patterns are verbose regular expressions that ignore letter case.
"""

from typing import NamedTuple

EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001faff"

_NOTHING = "(?!)"
_EMOJI_BEFORE_WORD = rf"(?<=[{EMOJI}\ufe0f])\ ?(?=[^\W\d_])"
_OPENING = r"(?<!\w\ )"
"""Not in the middle of a clause, where "die Farbe ist aber schön" has no two sides."""
_SENTENCE_GOES_ON = r"(?=,|\ (?-i:[a-z\d(]))"


class Grammar(NamedTuple):
    """The defaults know punctuation alone, in any script."""

    contrast: str = _NOTHING
    """Words that start a new sentence."""
    addition: str = _NOTHING
    """Words that start a new phrase."""
    unbroken: str = _NOTHING
    """Abbreviations and idioms, within which nothing ends."""
    sentence_end: str = rf"[।॥؟۔։။｡]+ | {_EMOJI_BEFORE_WORD}"
    commas: str = "，；،؛"
    min_phrase_words: int = 3
    max_chars: int = 200
    """Text with no punctuation at all is wrapped at this width."""
    min_last_chars: int = 30
    """What wrapping leaves for the last piece."""


_UNSPACED = Grammar(min_phrase_words=1, max_chars=100)
_GRAMMARS = {
    "en": Grammar(
        contrast="but|however",
        addition="and",
        unbroken=rf"""
            \b(?:mrs?|dr|vs|approx|esp|incl|e\.g|i\.e)\.(?!\.)
          | \bno\.(?=\ ?\d)
          | (?: (?<![a-z])(?:etc|oz|fl|lbs?|ft|sq|qt|pkg|hrs?|mins?|yrs?|mos?|inc|ltd|jr|st)
              | (?<=\d)\ ?in ) \.{_SENTENCE_GOES_ON}
          | \b(?:[a-z]\.){{1,5}}[a-z]\b(?:\.{_SENTENCE_GOES_ON})?
          | \b(?:nothing|anything|everything|all)\ but\b""",
        sentence_end=rf"(?<=[{EMOJI}\ufe0f])\ ?(?=(?-i:[A-Z]))",
        commas="",
        max_chars=400,
        min_last_chars=0,
    ),
    # Two syllables make an opinion ("áo đẹp"), and a face often stands for a full stop.
    "vi": Grammar(
        contrast=r"""
            (?:nhưng|nhung|nhưg|nhg)(?:\ m[àa])? | nh?ma | tuy\ nhi[êe]n
          | (?:c[óo]\ )?m[ỗo]i\ t[ộo]i | (?:chỉ\ )?có\ điều(?!\ (?:kiện|chỉnh|khiển|h[oò][aà]))""",
        addition="và|va(?!\\ (?:đập|dap|ch[ạa]m|li))",
        unbroken=r"""
            \b(?:tp|v\.v|q|p)\.(?=\ ?\w)
          | \b(?:vải|vai|chất|chat|áo|ao|váy|vay|son|đỏ|mịn|min|l[óo]t|nh[ưu])\ nhung\b
          | \bnhung\ (?:ai|gi|cai|nguoi|lan|thu|ngay|loi|san\ pham)\b""",
        sentence_end=rf"{_EMOJI_BEFORE_WORD} | (?:(?<=[:=][()])|(?<=[()]{{2}}))\ (?=[^\W\d_])",
        min_phrase_words=2,
        max_chars=90,
    ),
    "es": Grammar(
        contrast=rf"""(?<!\bun\ )pero
          | {_OPENING}(?:sin\ embargo|no\ obstante|aunque|eso\ sí)""",
        addition=r"y|e(?=\ h?i)",
        unbroken=rf"""
            \b(?:sra?|dra?|uds?|aprox|n[úu]m|p\.\ ?ej|ej|ee\.\ ?uu)\.(?!\.)
          | \b(?:etc|min|seg|cm|kg|gr|ml)\.{_SENTENCE_GOES_ON}
          | \b[úu]nico\ pero\b | \by\ (?:medi[oa]|pico)\b""",
    ),
    "de": Grammar(
        contrast=rf"""{_OPENING}(?:aber|jedoch|allerdings|doch)
          | aber(?=\ (?:leider|dafür|trotzdem|ich|es|man)\b)""",
        addition="und",
        # German sets a comma before every dependent clause, which completes the opinion.
        unbroken=rf"""
            \b(?:z\.\ ?[bt]|d\.\ ?h|u\.\ ?a|bzw|ca|inkl|evtl|ggf|bzgl|zzgl|nr|gr|mind|max|dr|sog)
            \.(?!\.)
          | \b(?:usw|etc|std|min|stk)\.{_SENTENCE_GOES_ON}
          | \b(?:am|im|vom|zum|zur|beim|de[rmns]|die|das|meine?)\ \d\d?\.(?=\ \w)
          | ,\ (?:dass|daß|weil|wenn|ob|was|wie|um|als|da|sodass|damit|bis|sondern)\b
          | \b(?:ab\ und\ zu|hin\ und\ (?:her|wieder)|nach\ und\ nach|voll\ und\ ganz)\b""",
    ),
    "fr": Grammar(
        contrast=rf"mais | {_OPENING}(?:cependant|toutefois|néanmoins|par\ contre|en\ revanche)",
        addition="et",
        unbroken=rf"""
            \b(?:mme|mlle|dr|env|réf|cf|p\.\ ?ex|ex)\.(?!\.)
          | \b(?:etc|min|max)\.{_SENTENCE_GOES_ON} | \bet\ demie?\b""",
    ),
    "it": Grammar(contrast=rf"ma | {_OPENING}(?:però|tuttavia)", addition="ed?(?=\\ )"),
    "pt": Grammar(contrast=rf"mas | {_OPENING}(?:porém|no\ entanto)", addition="e(?=\\ )"),
    "nl": Grammar(contrast=rf"{_OPENING}(?:maar|echter)", addition="en"),
    "pl": Grammar(contrast="ale", addition="i|oraz"),
    "ru": Grammar(contrast="но|однако", addition="и"),
    "id": Grammar(contrast="tapi|tetapi|namun", addition="dan"),
    **dict.fromkeys(("zh", "ja", "th", "my"), _UNSPACED),
}


def grammar_of(language: str) -> Grammar:
    return _GRAMMARS.get(language) or Grammar()
