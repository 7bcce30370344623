"""What a detector reads of a review. Training and serving both go through here."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from tokenizers import Tokenizer

from insightnet.languages.codes import VIETNAMESE
from insightnet.languages.vietnamese import normalize_vietnamese
from insightnet.markup import strip_markup
from insightnet.model.engine import Texts
from insightnet.segmentation import FIELD_POLARITY, FIELDS, Field, segment

Kind = Literal["complaint", "suggestion"]

MAX_TOKENS = 128
"""Training reads this much of a text. Serving reads a longer one in windows."""
MAX_SENTENCE_CHARS = 600
"""A sentence that never ends is cut between segments, so that its span stays a quote."""

# A stop with no space after it is part of a name, as in "System.Net".
_SENTENCE_END = re.compile(r"""[.!?…]+["'”’)\]]*\s|[\n\r。！？•]""")
_TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+|\S")
"""Thai, Lao, Japanese and Chinese have no spaces, and go by characters."""


class Sentence(NamedTuple):
    field: Field
    start: int
    end: int
    reading: str
    """With the conjunction and the marks that its span leaves out."""


def cleaned(text: str, language: str) -> str:
    """One line without markup. Some files wrap each text in quotes, which say nothing."""
    plain = unicodedata.normalize("NFKC", strip_markup(text).text)
    plain = normalize_vietnamese(plain) if language == VIETNAMESE else plain
    return " ".join(plain.split()).strip('" ')


def whole(fields: Texts) -> str:
    """A complaint is judged on all of a review."""
    texts = ((field, fields.get(field) or "") for field in FIELDS)
    return "\n".join(
        f"{field}: {text}" if field in FIELD_POLARITY else text
        for field, text in texts
        if strip_markup(text).text.strip()
    )


def sentences(fields: Texts, language: str) -> list[Sentence]:
    """A suggestion is judged on a sentence: runs of whole segments, in order."""
    return [
        found for field in FIELDS for found in _sentences(fields.get(field) or "", field, language)
    ]


def _sentences(source: str, field: Field, language: str) -> Iterator[Sentence]:
    if not (segments := segment(source, field, language)):
        return
    start, cut = segments[0].start, 0
    for last, following in pairwise(segments):
        gap = strip_markup(source[last.end : following.start])
        ending = _SENTENCE_END.search(gap.text)
        if ending or following.end - start > MAX_SENTENCE_CHARS:
            next_cut = last.end + (gap.ends[ending.end() - 1] if ending else 0)
            yield Sentence(field, start, last.end, source[cut:next_cut])
            start, cut = following.start, next_cut
    yield Sentence(field, start, segments[-1].end, source[cut:])


def terms(text: str) -> list[str]:
    """Words, marks and their pairs, in lower case. The first word also pairs with the start."""
    tokens = _TOKEN.findall(text.lower())
    return tokens + [" ".join(pair) for pair in pairwise(["", *tokens])]


def windowed(tokenizer: Tokenizer) -> Tokenizer:
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    tokenizer.encode_special_tokens = True  # "<s>" in a review is text.
    return tokenizer
