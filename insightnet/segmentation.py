"""Splits a review into segments that each hold about one opinion (InsightNet, appendix B.1).

Sentences end at `. ! ?`, a line break, "but" or "however". They split into phrases at `, ; &`, a
dash or "and", unless a phrase would be left with two words or fewer. Other languages have
their own words for these, in `languages/grammars.py`.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from insightnet.languages.codes import ENGLISH
from insightnet.languages.grammars import EMOJI as EMOJI
from insightnet.languages.grammars import Grammar, grammar_of
from insightnet.markup import PlainText, strip_markup
from insightnet.taxonomy import Polarity

Field = Literal["title", "text", "pros", "cons"]
FIELDS: tuple[Field, ...] = ("title", "text", "pros", "cons")
FIELD_POLARITY: dict[Field, Polarity] = {"pros": "positive", "cons": "negative"}
"""The fields that are lists of opinions, all of one polarity."""

# Punctuation inside these ends nothing, in any language.
_UNBROKEN = r"""
    (?:https?://|www\.)\S*[^\s.,!?;:)"']
  | @[\w-]+(?:\.[\w-]+)+
  | (?<=\w)(?-i:\.(?:com|org|net|edu|gov|io|co\.uk|pdf|jpg|png|exe|mp3))\b
  | (?<=\d)[.,](?=\d) | (?<![^\s$(])\.(?=\d)
  | (?<=\w)&(?=\w)
"""
_CONTENT = re.compile(rf"[^\W_]|[{EMOJI}]|:-?[()]")
_CLOSING_MARK = re.compile(r"\s*([.!?,;])")
_LETTER_WITH_MARKS = re.compile(r"(?s).[\u0300-\u036f]{0,8}")


class Segment(NamedTuple):
    """A span of one field, in code points of the field as it was sent."""

    field: Field
    start: int
    end: int
    reading: str
    """What the model reads: the words without markup, with their conjunction and closing mark."""

    @property
    def words(self) -> str:
        """The reading without the field's name."""
        return self.reading.removeprefix(f"{self.field}: ")


class _Rules(NamedTuple):
    grammar: Grammar
    boundary: re.Pattern[str]
    leading_filler: re.Pattern[str]
    conjunction: re.Pattern[str]


@lru_cache(32)
def _rules(grammar: Grammar) -> _Rules:
    patterns = (
        rf"""(?P<unbroken>{_UNBROKEN} | {grammar.unbroken})
          | (?P<sentence>
                [.!?…。！？]+(?:["'”’)\]]+(?!\w))? | [\n\r\v\f\x85\u2028\u2029•]+
              | \b(?:{grammar.contrast})\b | {grammar.sentence_end}
            )
          | (?P<phrase>
                [,;&—{grammar.commas}] | \b(?:{grammar.addition})\b
              | (?<=\ )[-–]+(?=\ )(?!\ \d) | --+
            )""",
        rf"(?:[\s,;&]|[-*–—]+(?=\s)|(?:{grammar.addition})\b)*",
        rf"\b(?:{grammar.contrast}|{grammar.addition})\b",
    )
    return _Rules(grammar, *(re.compile(p, re.IGNORECASE | re.VERBOSE) for p in patterns))


def segment_fields(fields: Mapping[Field, str | None], language: str = ENGLISH) -> list[Segment]:
    return [s for field in FIELDS for s in segment(fields.get(field) or "", field, language)]


def segment(source: str, field: Field = "text", language: str = ENGLISH) -> list[Segment]:
    """Returns ordered, disjoint, non-empty segments, in time linear in the length of `source`."""
    rules, plain = _rules(grammar_of(language)), strip_markup(source)
    text, starts, ends = plain if language == ENGLISH else _composed(plain)
    # Pros and cons are lists: "light, cheap" is two opinions, and the field is their context.
    is_list = field in FIELD_POLARITY
    label = f"{field}: " if is_list else ""
    segments = []
    previous_end = 0
    for start, end in _phrases(text, rules, 1 if is_list else rules.grammar.min_phrase_words):
        conjunction = rules.conjunction.search(text, previous_end, start)
        mark = _CLOSING_MARK.match(text, end)
        opening = f"{conjunction[0]} " if conjunction else ""
        joins_next = text.startswith(" ", end) and rules.conjunction.match(text, end + 1)
        closing = mark[1] if mark else "" if joins_next else "."
        reading = f"{label}{opening}{text[start:end]}{closing}"
        segments.append(Segment(field, starts[start], ends[end - 1], reading))
        previous_end = end
    return segments


def _composed(plain: PlainText) -> PlainText:
    """Joins letters with their accents, which would otherwise end a word: "va" in "vải"."""
    if unicodedata.is_normalized("NFC", plain.text):
        return plain
    placed = [
        (character, plain.starts[letter.start()], plain.ends[letter.end() - 1])
        for letter in _LETTER_WITH_MARKS.finditer(plain.text)
        for character in unicodedata.normalize("NFC", letter[0])[:1]
    ]
    characters, starts, ends = zip(*placed, strict=True)
    return PlainText("".join(characters), starts, ends)


def _phrases(text: str, rules: _Rules, min_words: int) -> Iterator[tuple[int, int]]:
    for clauses in _sentences(text, rules.boundary):
        for start, end in _merge_short(text, clauses, min_words):
            yield from _wrap(text, start, end, rules)


def _sentences(text: str, boundaries: re.Pattern[str]) -> Iterator[list[tuple[int, int]]]:
    """Yields each sentence as the spans between its phrase delimiters."""
    clauses = []
    start = 0
    for boundary in boundaries.finditer(text):
        if boundary.lastgroup == "unbroken":
            continue
        clauses.append((start, boundary.start()))
        start = boundary.end()
        if boundary.lastgroup == "sentence":
            yield clauses
            clauses = []
    yield [*clauses, (start, len(text))]


def _merge_short(
    text: str, clauses: list[tuple[int, int]], min_words: int
) -> list[tuple[int, int]]:
    """Joins a short clause to the phrase before it, and a short opening to the clause after it."""
    phrases: list[tuple[int, int]] = []
    phrase_words = 0
    for start, end in clauses:
        words = len(text[start:end].split())
        if not words:
            continue
        if phrases and min(words, phrase_words) < min_words:
            phrases[-1] = (phrases[-1][0], end)
            phrase_words += words
        else:
            phrases.append((start, end))
            phrase_words = words
    return phrases


def _wrap(text: str, start: int, end: int, rules: _Rules) -> Iterator[tuple[int, int]]:
    """Trims a phrase, breaks it at spaces if it is too long, and drops bare punctuation."""
    while start < end:
        if filler := rules.leading_filler.match(text, start, end):
            start = filler.end()
        stop = end
        if end - start > rules.grammar.max_chars:
            limit = min(start + rules.grammar.max_chars, end - rules.grammar.min_last_chars)
            space = text.rfind(" ", start + 1, limit)
            stop = space if space > 0 else limit
        if _CONTENT.search(text, start, stop):
            yield start, start + len(text[start:stop].rstrip())
        start = stop
