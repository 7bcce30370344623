"""Finds reviews that nothing marks, as the page's likeliest run of records with one layout."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from lxml.html import HtmlElement

from insightnet.reading.pages import clues
from insightnet.reading.pages.marked import Found

MAX_RECORD_ELEMENTS = 600
"""A larger element is a part of the page, and no review. This also bounds the work."""
MAX_RECORD_SIBLINGS = 8
_INLINE = {"a", "b", "i", "u", "s", "em", "strong", "br", "mark", "small", "sup", "sub", "span"}
_INLINE |= {"img", "wbr", "font", "abbr", "code", "q", "del", "ins"}
_UNSEEN = {"script", "style", "noscript", "template", "select", "textarea", "button", "nav", "head"}
_VARYING = re.compile(r"\d+|\b(odd|even|first|last|active|featured|alt)\b")

Slot = tuple[str, ...]
"""The way from a record to one of its elements, which is the same in every record."""


class _Block(NamedTuple):
    text: str
    hints: str
    """The names on the way to it: tags, classes and the like."""


class _Run(NamedTuple):
    score: float
    reviews: list[Found]


def repeated_reviews(tree: HtmlElement) -> list[Found]:
    """Changes `tree`."""
    for element in [e for e in tree.iter() if e.tag in _UNSEEN or not isinstance(e.tag, str)]:
        if element.getparent() is not None:
            element.drop_tree()
    return _likeliest_run(tree) or _likeliest_run(_with_siblings_grouped(tree))


def _with_siblings_grouped(tree: HtmlElement) -> HtmlElement:
    """Where a record is several siblings, such as a heading and its text, gives it one parent."""
    for parent in [element for element in tree.iter() if len(element) >= 4]:
        children = list(parent)
        places: dict[object, list[int]] = defaultdict(list)
        for index, child in enumerate(children):
            places[child.tag, *_classes(child)[:1], child.tag == "tr" and len(child)].append(index)
        for starts in places.values():
            gaps = [after - before for before, after in pairwise(starts)]
            if gaps and min(gaps) >= 2 and max(gaps) <= MAX_RECORD_SIBLINGS:
                for start, gap in zip(starts, [*gaps, max(gaps)], strict=True):
                    children[start].addprevious(record := parent.makeelement("record"))
                    record.extend(children[start : start + gap])
                break
    return tree


def _likeliest_run(tree: HtmlElement) -> list[Found]:
    runs = (_judge(records) for records in _alike_elements(tree))
    return max(filter(None, runs), key=lambda run: run.score, default=_Run(0, [])).reviews


def _alike_elements(tree: HtmlElement) -> Iterator[list[HtmlElement]]:
    """Groups the elements that are reached from the root by the same steps, outermost first."""
    sizes: dict[HtmlElement, int] = {}
    for element in reversed(list(tree.iter())):
        sizes[element] = 1 + sum(sizes[child] for child in element)
    level = [[tree]]
    while level:
        groups: dict[tuple[int, str], list[HtmlElement]] = defaultdict(list)
        for index, parents in enumerate(level):
            children = [child for parent in parents for child in parent]
            shared = Counter(name for child in children for name in set(_classes(child)))
            for child in children:
                commonest = max(_classes(child), key=shared.__getitem__, default="")
                groups[index, f"{child.tag}.{commonest}"].append(child)
        level = list(groups.values())
        for group in level:
            if records := [e for e in group if 1 < sizes[e] <= MAX_RECORD_ELEMENTS]:
                yield records


def _judge(records: list[HtmlElement]) -> _Run | None:
    """Reviews are prose that differs from record to record, beside stars or a date."""
    named = fmean(clues.is_named_review(record) for record in records)
    if len(records) == 1 and not named:
        return None
    laid_out = [_blocks(record) for record in records]
    body = _best_slot(laid_out)
    if body is None:
        return None
    kept = [(r, blocks) for r, blocks in zip(records, laid_out, strict=True) if body in blocks]
    reviews = [_review(record, blocks, body) for record, blocks in kept]
    beside = [" ".join(b.text for slot, b in blocks.items() if slot != body) for _, blocks in kept]
    rated = fmean(
        review.rating is not None or clues.has_stars(r)
        for review, (r, _) in zip(reviews, kept, strict=True)
    )
    dated = fmean(
        bool(clues.ANY_DATE.search(text)) or bool(r.date)
        for text, r in zip(beside, reviews, strict=True)
    )
    sold = fmean(bool(clues.PRICE.search(text)) for text in beside)
    announced = named + clues.is_in_review_section(records[0])
    evidence = 1.5 * rated + dated + announced
    evidence -= 2 * sold * (1.2 - dated * min(announced, 1)) + 2.5 * clues.is_other_kind(
        records[0]
    ) * (1.2 - rated)
    if evidence < (3 if len(kept) == 1 else 1.75):
        return None
    # By the root, ten reviews outweigh the two columns that hold five each.
    return _Run(
        evidence * sum(min(len(text), 900) ** 0.5 for text in {r.text for r in reviews}), reviews
    )


def _best_slot(records: Sequence[dict[Slot, _Block]]) -> Slot | None:
    slots: dict[Slot, list[_Block]] = defaultdict(list)
    for blocks in records:
        for slot, block in blocks.items():
            slots[slot].append(block)

    def prose(slot: Slot) -> float:
        blocks = slots[slot]
        texts = {clues.without_figures(block.text) for block in blocks}
        if 2 * len(blocks) < len(records) or len(texts) < min(2, len(blocks)):
            return 0
        return clues.body_weight(blocks[0].hints) * sum(len(text) ** 0.7 for text in texts)

    best = max(slots, key=prose, default=None)
    is_prose = best is not None and prose(best) >= 4 * len(slots[best])
    return best if is_prose else None


def _review(record: HtmlElement, blocks: dict[Slot, _Block], body: Slot) -> Found:
    others = [block for slot, block in blocks.items() if slot != body and len(block.text) < 200]
    date = clues.date(record, [block.text for block in others])
    author = next((b.text for b in others if clues.AUTHOR.search(b.hints)), None)
    titles = (
        b for b in others if clues.TITLE.search(b.hints) and not clues.NOT_TITLE.search(b.hints)
    )
    title = next((b.text for b in titles if not clues.is_figure(b.text)), None)
    return Found(
        blocks[body].text, title, clues.rating(record, [b.text for b in others]), date, author
    )


def _blocks(record: HtmlElement) -> dict[Slot, _Block]:
    """A record's texts. The paragraphs of one parent are one text."""
    found: dict[Slot, _Block] = {}

    def visit(element: HtmlElement, slot: Slot, hints: str) -> None:
        own = (element.text or "") + "".join(child.tail or "" for child in element)
        is_prose = len(own.strip()) > 1
        inline = [is_prose and _is_inline(child, own) for child in element]
        parts = [element.text or ""]
        steps: Counter[str] = Counter()
        for child, is_inline in zip(element, inline, strict=True):
            parts += [_inline_text(child) if is_inline else "\0", child.tail or ""]
            if not is_inline:
                step = f"{child.tag}.{next(iter(_classes(child)), '')}"
                steps[step] += 1
                is_paragraph = child.tag == "p" and len(steps) == 1 and not _is_caption(child)
                place = step if is_paragraph and slot else f"{step}#{steps[step]}"
                visit(child, (*slot, place), f"{hints} {clues.names(child)}")
        if text := _tidy("".join(parts)):
            earlier = f"{found[slot].text}\n" if slot in found else ""
            found[slot] = _Block(earlier + text, hints)

    visit(record, (), "")
    return _with_loose_paragraphs_joined(found)


def _with_loose_paragraphs_joined(blocks: dict[Slot, _Block]) -> dict[Slot, _Block]:
    """Beside other elements, a paragraph may be a name or a date: only sentences run on."""
    joined: dict[Slot, _Block] = {}
    opening: Slot | None = None
    for slot, block in blocks.items():
        is_sentences = bool(slot) and slot[-1].startswith("p.") and clues.is_sentences(block.text)
        kind = (*slot[:-1], slot[-1].partition("#")[0]) if slot else ()
        if is_sentences and opening and kind == (*opening[:-1], opening[-1].partition("#")[0]):
            joined[opening] = block._replace(text=f"{joined[opening].text}\n{block.text}")
        else:
            joined[slot], opening = block, slot if is_sentences else None
    return joined


def _is_caption(paragraph: HtmlElement) -> bool:
    siblings = [e for e in paragraph.itersiblings() if e.tag != "p"]
    return bool(siblings) or any(clues.is_figure(p.text_content()) for p in paragraph.getparent())


def _is_inline(element: HtmlElement, around: str) -> bool:
    """A named span beside a few words is a field of its own, and a named link a control."""
    if any(inner.tag not in _INLINE for inner in element.iter()):
        return False
    if not element.get("class") or element.tag in ("br", "img"):
        return not clues.READ_MORE.fullmatch(element.text_content().strip())
    return len(around) > 60 and element.tag != "a" and clues.body_weight(clues.names(element)) >= 1


def _inline_text(element: HtmlElement) -> str:
    inner = "".join(_inline_text(child) + (child.tail or "") for child in element)
    return "\0" if element.tag == "br" else (element.text or "") + inner


def _tidy(text: str) -> str:
    """Collapses space as a browser does. A NUL stands for a line break."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\0"))))


def _classes(element: HtmlElement) -> list[str]:
    return _VARYING.sub("", element.get("class") or "").split()
