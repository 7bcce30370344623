"""Splits a review into segments that each hold about one opinion (InsightNet, appendix B.1).

Sentences end at `. ! ?`, a line break, "but" or "however". They split into phrases at `, ; &`, a
dash or "and", unless a phrase would be left with two words or fewer.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from insightnet.markup import strip_markup
from insightnet.taxonomy import Polarity

Field = Literal["title", "text", "pros", "cons"]
FIELDS: tuple[Field, ...] = ("title", "text", "pros", "cons")
FIELD_POLARITY: dict[Field, Polarity] = {"pros": "positive", "cons": "negative"}
"""The fields that are lists of opinions, all of one polarity."""

MIN_PHRASE_WORDS = 3
MAX_SEGMENT_CHARS = 400
"""Text with no punctuation at all is wrapped at this width, so that any segment fits the model."""

EMOJI = "\u2600-\u27bf\u2b50\U0001f300-\U0001faff"

# Punctuation inside these ends nothing.
_UNBROKEN = r"""
    (?:https?://|www\.)\S*[^\s.,!?;:)"']
  | @[\w-]+(?:\.[\w-]+)+
  | (?<=\w)(?-i:\.(?:com|org|net|edu|gov|io|co\.uk|pdf|jpg|png|exe|mp3))\b
  | (?<=\d)[.,](?=\d) | (?<![^\s$(])\.(?=\d)
  | \b(?:mrs?|dr|vs|approx|esp|incl|e\.g|i\.e)\.(?!\.)
  | \bno\.(?=\ ?\d)
  | (?: (?<![a-z])(?:etc|oz|fl|lbs?|ft|sq|qt|pkg|hrs?|mins?|yrs?|mos?|inc|ltd|jr|st)
      | (?<=\d)\ ?in ) \.(?=,|\ (?-i:[a-z\d(]))
  | \b(?:[a-z]\.){1,5}[a-z]\b(?:\.(?=,|\ (?-i:[a-z\d(])))?
  | \b(?:nothing|anything|everything|all)\ but\b
  | (?<=\w)&(?=\w)
"""
_BOUNDARY = re.compile(
    rf"""(?P<unbroken>{_UNBROKEN})
      | (?P<sentence>
            [.!?…。！？]+(?:["'”’)\]]+(?!\w))? | [\n\r\v\f\x85\u2028\u2029•]+
          | \b(?:but|however)\b
          | (?<=[{EMOJI}\ufe0f])\ ?(?=(?-i:[A-Z]))
        )
      | (?P<phrase>[,;&—] | \band\b | (?<=\ )[-–]+(?=\ )(?!\ \d) | --+)""",
    re.IGNORECASE | re.VERBOSE,
)
_LEADING_FILLER = re.compile(r"(?:[\s,;&]|[-*–—]+(?=\s)|and\b)*", re.IGNORECASE)
_CONTENT = re.compile(rf"[^\W_]|[{EMOJI}]|:-?[()]")
_CLOSING_MARK = re.compile(r"\s*([.!?,;])")
_CONJUNCTION = re.compile(r"\b(?:but|however|and)\b", re.IGNORECASE)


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


def segment_fields(fields: Mapping[Field, str | None]) -> list[Segment]:
    return [found for field in FIELDS for found in segment(fields.get(field) or "", field)]


def segment(source: str, field: Field = "text") -> list[Segment]:
    """Returns ordered, disjoint, non-empty segments, in time linear in the length of `source`."""
    text, starts, ends = strip_markup(source)
    # Pros and cons are lists: "light, cheap" is two opinions, and the field is their context.
    is_list = field in FIELD_POLARITY
    label = f"{field}: " if is_list else ""
    segments = []
    previous_end = 0
    for start, end in _phrases(text, 1 if is_list else MIN_PHRASE_WORDS):
        conjunction = _CONJUNCTION.search(text, previous_end, start)
        mark = _CLOSING_MARK.match(text, end)
        opening = f"{conjunction[0]} " if conjunction else ""
        closing = mark[1] if mark else "" if _joins_next(text, end) else "."
        reading = f"{label}{opening}{text[start:end]}{closing}"
        segments.append(Segment(field, starts[start], ends[end - 1], reading))
        previous_end = end
    return segments


def _joins_next(text: str, end: int) -> bool:
    return text.startswith(" ", end) and _CONJUNCTION.match(text, end + 1) is not None


def _phrases(text: str, min_words: int) -> Iterator[tuple[int, int]]:
    for clauses in _sentences(text):
        for start, end in _merge_short(text, clauses, min_words):
            yield from _wrap(text, start, end)


def _sentences(text: str) -> Iterator[list[tuple[int, int]]]:
    """Yields each sentence as the spans between its phrase delimiters."""
    clauses = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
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


def _wrap(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Trims a phrase, breaks it at spaces if it is too long, and drops bare punctuation."""
    while start < end:
        if filler := _LEADING_FILLER.match(text, start, end):
            start = filler.end()
        stop = end
        if end - start > MAX_SEGMENT_CHARS:
            space = text.rfind(" ", start + 1, start + MAX_SEGMENT_CHARS)
            stop = space if space > 0 else start + MAX_SEGMENT_CHARS
        if _CONTENT.search(text, start, stop):
            yield start, start + len(text[start:stop].rstrip())
        start = stop
