"""What shows in the file alone: duplicates, orphans and clashes in topics' history."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Literal, TypeVar

import msgspec

from export.taxonomy.words import name_stems
from insightnet.errors import InsightNetError
from insightnet.taxonomy import LEVELS, Topic, former_key, parse_topic, topic_key
from insightnet.taxonomy_sheet import Sheet

Key = TypeVar("Key", bound=Hashable)
Lines = dict[int, Topic]
"""Topics by their line in the file. Names may repeat."""


class Finding(msgspec.Struct, frozen=True):
    kind: Literal["invalid", "duplicate", "orphan", "history", "overlap"]
    lines: list[int]
    message: str
    is_error: bool = True
    """An error makes counts wrong, or the file unusable. Anything else is worth a look."""


def inspect(sheet: Sheet) -> tuple[Lines, list[Finding]]:
    """The topics that can be read, and the findings by line."""
    topics: Lines = {}
    findings = []
    for row in sheet.filled:
        values = sheet.values(row)
        try:
            topics[row.line] = parse_topic(values)
        except InsightNetError as error:
            is_placed = all(values.get(level) for level in LEVELS)
            name = next((values[level] for level in reversed(LEVELS) if values.get(level)), "")
            message = f"{name!r}: {error}" if name else str(error)
            findings.append(Finding("invalid" if is_placed else "orphan", [row.line], message))
    if not sheet.filled:
        findings.append(Finding("invalid", [], "the taxonomy has no topics"))
    findings += [*_duplicates(topics), *_stray_branches(topics), *_clashes(topics)]
    return topics, sorted(findings, key=lambda finding: finding.lines)


def _sharing(topics: Lines, keys: Callable[[Topic], Iterable[Key]]) -> Iterator[tuple[Key, Lines]]:
    """The topics under each key that several have."""
    found: dict[Key, Lines] = defaultdict(dict)
    for line, topic in topics.items():
        for key in keys(topic):
            found[key][line] = topic
    return ((key, sharers) for key, sharers in found.items() if len(sharers) > 1)


def _listed(names: Iterable[str]) -> str:
    return " and ".join(map(repr, dict.fromkeys(names)))


def _duplicates(topics: Lines) -> Iterator[Finding]:
    for _, same in _sharing(topics, lambda topic: [name_stems(topic.l3)]):
        names = [topic.l3 for topic in same.values()]
        if len(set(map(topic_key, names))) < len(names):
            yield Finding("duplicate", [*same], f"{_listed(names)}: a topic is listed twice")
        else:
            message = f"{_listed(names)} differ only in the form of their words"
            yield Finding("duplicate", [*same], message, is_error=False)
    for level, keys in (
        ("l1", lambda topic: [topic_key(topic.l1)]),
        ("l2", lambda topic: [(topic_key(topic.l1), topic_key(topic.l2))]),
    ):
        for _, under in _sharing(topics, keys):
            spellings = {getattr(t, level): line for line, t in reversed(under.items())}
            if len(spellings) > 1:
                message = f"one {level} is spelt {_listed(sorted(spellings))}, and counted apart"
                yield Finding("duplicate", sorted(spellings.values()), message)


def _stray_branches(topics: Lines) -> Iterator[Finding]:
    for l2, under in _sharing(topics, lambda topic: [topic_key(topic.l2)]):
        parents = {topic_key(topic.l1): line for line, topic in reversed(under.items())}
        if len(parents) > 1:
            message = f"the l2 {l2!r} has no one parent: it is under {_listed(sorted(parents))}"
            yield Finding("orphan", sorted(parents.values()), message, is_error=False)


def _clashes(topics: Lines) -> Iterator[Finding]:
    """An old topic must lead to one topic of today."""
    for shared, same in _sharing(topics, lambda topic: [topic.id] if topic.id else []):
        names = _listed(topic.l3 for topic in same.values())
        yield Finding("history", [*same], f"the id {shared!r} is used twice, by {names}")
    for key, claiming in _sharing(topics, lambda t: map(former_key, (t.l3, t.id, *t.formerly))):
        if key and any(key in map(former_key, topic.formerly) for topic in claiming.values()):
            names = _listed(topic.l3 for topic in claiming.values())
            message = f"{names} both claim the history of {key!r}: take it out of one `formerly`"
            yield Finding("history", [*claiming], message)
