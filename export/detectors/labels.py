"""Knows the usual ways to write yes and no in a column of labels."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from insightnet.detectors.texts import Kind
from insightnet.reading.columns import name_key

_YES = r"1|true|t|yes|y|(is|has)?{kind}s?"
_NO = r"0|-1|false|f|no|n|other|none|(no|non|not|nota){kind}s?"


class Labels(NamedTuple):
    kind: Kind
    positive: str | None = None
    """The user's own word for yes. Every other label is then a no."""

    def read(self, written: str) -> bool | None:
        """None if it is neither."""
        key = label_key(written)
        if self.positive is not None:
            return key == label_key(self.positive)
        if re.fullmatch(_YES.format(kind=self.kind), key):
            return True
        return False if re.fullmatch(_NO.format(kind=self.kind), key) else None

    def fill(self, column: Iterable[str]) -> bool:
        """A few mistyped labels must not hide a column, or they could not be pointed out."""
        counts: Counter[bool | None] = Counter()
        for written, count in Counter(filter(None, column)).items():
            counts[self.read(written)] += count
        return bool(counts[True] and counts[False]) and counts[None] <= 1 + counts.total() / 5

    def first_in(self, column: list[str]) -> int:
        """Where the labels start, under a title or a header. A header may be the kind's name."""
        keys = Counter(map(label_key, column))

        def is_label(written: str) -> bool:
            key = label_key(written)
            may_be_header = self.kind in key or self.positive is not None
            return self.read(written) is not None and (keys[key] > 1 or not may_be_header)

        return next((n for n, written in enumerate(column) if written and is_label(written)), 0)


def label_key(written: str) -> str:
    """Case, spacing and a decimal zero don't tell labels apart, but the sign of -1 does."""
    if number := re.fullmatch(r"\+?(-?\d+)([.,]0+)?", written):
        return number[1]
    return name_key(written) or written
