"""What, in any site's markup and in the usual languages, hints at a review and at its parts."""

import re
from collections.abc import Sequence

from lxml.html import HtmlElement


def _any(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_REVIEW = _any(
    r"(?<!p)review|testimon|feedback|opini|\bavis|bewertung|rezension|recens|rese[ñn]a|avalia"
    r"|beoordeling|omdöme|anmeld|customers? (say|think)|レビュー|口コミ|отзыв|đánh giá|评[价论]"
)
_OTHER_KIND = _any(
    r"question|\bfaq|\bq&?a\b|related|similar|recommended|also (bought|like|viewed)|\bblog|\bnews\b"
    r"|\bfragen|preguntas"
)
_STARS = _any(r"\bstars?\b|star[-_]|[-_]star|rating|score|bubble|sterne|\bnote\b")
_BODY = _any(r"text|body|content|comment|description|message|quote")
_NOT_BODY = _any(
    r"repl(y|ies)|respon[ds]e\b|answer|antwort|r[ée]ponse|owner|merchant|seller|more-?link"
)
AUTHOR = _any(r"author|reviewer|user|profile|nick|byline|customer.?name|\bname\b|\bcite\b")
TITLE = _any(r"\bh[1-6]\b|title|headline|subject")
NOT_TITLE = _any(rf"{AUTHOR.pattern}|{_NOT_BODY.pattern}|name|product|date")
READ_MORE = _any(r"[.…\s]*((read|show|see) (more|less|all)|more|mehr|weiterlesen|lire la suite)\W*")
PRICE = _any(r"[$€£¥₹]\s?\d|\d\s?(€|zł|kr\b|usd|eur\b)|add to (cart|bag|basket)")

_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_DATE = _any(
    r"\b\d{4}[-/.]\d\d?[-/.]\d\d?\b|\b\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)\b|\d{4}年\d\d?月\d\d?日"
    rf"|\b{_DAY}[ -](?:de )?[^\W\d]{{3,12}}\.?,?[ -](?:de )?\d{{4}}"
    rf"|\b[^\W\d]{{3,9}}\.? {_DAY},? \d{{4}}(?![-/.]\d)"
)
ANY_DATE = _any(rf"{_DATE.pattern}|\bago\b|\bvor \d|il y a|\bhace \d|\b[^\W\d]{{3,9}} 20\d\d\b")
_WRITTEN_RATING = _any(
    r"(?<![\d/.,])(10|\d(?:[.,]\d)?)\s*(?:(?:/|out of|of|von|sur|de|su|van|z)\s*(?:5|10|five)\b"
    r"(?![/.-]\d)(?! ?(?:people|kunden|found))|-?\s?(?:stars?|sterne?|étoiles?|estrellas?)\b)"
)
_FILLED_STARS = re.compile(r"((?:[★⭐*]\ufe0f? ?){1,5})½?(?:☆ ?)*")
_CLASS_RATING = _any(r"(?:stars?|rating|rated|score|bubble)[-_]{0,2}0?([1-5])(?:[-_]?([05]))?\b")
_NAMING = ("class", "id", "itemprop", "data-hook", "data-testid", "data-test", "data-role")


def names(element: HtmlElement) -> str:
    return " ".join([str(element.tag), *(element.get(name) or "" for name in _NAMING)])


def is_named_review(element: HtmlElement) -> bool:
    return bool(_REVIEW.search(names(element) + " ".join(element.keys())))


def is_in_review_section(record: HtmlElement) -> bool:
    return bool(_REVIEW.search(_surroundings(record)))


def is_other_kind(record: HtmlElement) -> bool:
    return bool(_OTHER_KIND.search(f"{names(record)} {_surroundings(record)}"))


def _surroundings(record: HtmlElement) -> str:
    """The names of the nearest ancestors, up to the one that has a heading before the record."""
    found, inner = [], record
    for outer in list(record.iterancestors())[:4]:
        found.append(names(outer) if outer.tag not in ("body", "html") else "")
        for before in list(inner.itersiblings(preceding=True))[:3]:
            if (heading := next(before.iter("h1", "h2", "h3", "h4"), None)) is not None:
                return " ".join([*found, heading.text_content()[:200]])
        inner = outer
    return " ".join(found)


def has_stars(record: HtmlElement) -> bool:
    return any(_STARS.search(names(e) + e.get("src", "")) or _is_icon_row(e) for e in record.iter())


def _is_icon_row(element: HtmlElement) -> bool:
    icons = len(element) == 5 and {child.tag for child in element}
    return icons in ({"svg"}, {"img"}, {"i"}, {"span"}) and not element.text_content().strip()


def body_weight(hints: str) -> float:
    """How much likelier the names on the way to a text make it to be the review's body."""
    if _NOT_BODY.search(hints):
        return 0.1
    if re.search(r"\ba\b(?![-_])", hints):  # A link leads to something else, such as a product.
        return 0.15
    last = hints[-80:]
    if re.search(r"\bh[1-6]\b|title|author|date|\btime\b", last):
        return 0.5
    return 1.3 if _BODY.search(last) else 1


def without_figures(text: str) -> str:
    """Lines that differ only in a date or a count are then equal."""
    return re.sub(r"\d+", "", _DATE.sub("", text) if len(text) < 100 else text)


def is_figure(text: str) -> bool:
    """Whether a short text states a date or a rating."""
    text = text.strip()
    found = ANY_DATE.search(text[:80]) or _WRITTEN_RATING.search(text[:80])
    return bool(_FILLED_STARS.fullmatch(text) or (found and len(text) < len(found[0]) + 35))


def is_sentences(text: str) -> bool:
    return not is_figure(text) and (len(text) > 60 or (text[-1] in ".!。" and len(text) > 14))


def rating(record: HtmlElement, texts: Sequence[str]) -> str | None:
    labels = []
    for element in record.iter():
        for name, value in element.items():
            if re.search(r"rating$|score$|stars$", name) and re.fullmatch(r"\d+(\.\d)?", value):
                return str(value)
            labels += [value[:200]] if name in ("aria-label", "title", "alt") else []
    for text in (*labels, *texts):
        if written := _WRITTEN_RATING.search(text):
            return written[1]
    # After the words: five filled stars may be a row that styling cuts short.
    for text in texts:
        if stars := _FILLED_STARS.fullmatch(text) or (
            re.search("[★☆]{3}", text) and _FILLED_STARS.search(text)
        ):
            return f"{len(re.findall('[★⭐*]', stars[1]))}{'.5' * ('½' in text)}"
    # Five icons that are numbered 1 to 5 say nothing.
    coded = {
        m.groups("0")
        for e in record.iter()
        for m in _CLASS_RATING.finditer(e.get("class", "") + e.get("src", ""))
    }
    return ".".join(coded.pop()) if len(coded) == 1 else None


def date(record: HtmlElement, texts: Sequence[str]) -> str | None:
    stated = (element.get("datetime") for element in record.iter("time"))
    written = (found[0] for text in texts if (found := _DATE.search(text)))
    return next(filter(None, stated), None) or next(written, None)
