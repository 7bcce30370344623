"""Which examples train, calibrate and test a detector, and what language they are in."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from export.detectors.examples import Example
from insightnet.errors import InsightNetError
from insightnet.languages.codes import language_code
from insightnet.languages.detection import detect_language
from insightnet.reading.rows import Note

MIN_OF_EACH_CLASS = 20
MIN_DEV_OF_EACH_CLASS = 5
DEV_SHARE = 0.15
MAX_HELD_OUT = 1000
_LANGUAGE_SAMPLE = 300


class Splits(NamedTuple):
    train: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example]


def make_splits(
    train: Sequence[Example], dev: Sequence[Example], test: Sequence[Example], seed: int
) -> Splits:
    """With no `dev`, a like share of each class is held out. A text's repeats stay on one side."""
    classes = _classes(train, MIN_OF_EACH_CLASS, "training")
    if dev:
        _classes(dev, MIN_DEV_OF_EACH_CLASS, "--dev")
        return Splits(train, dev, test)
    share, held = min(DEV_SHARE, MAX_HELD_OUT / len(train)), set()
    for texts in classes:
        count = max(MIN_DEV_OF_EACH_CLASS, round(share * len(texts)))
        held.update(random.Random(seed).sample(texts, count))
    kept = [example for example in train if identity(example) not in held]
    return Splits(kept, [example for example in train if identity(example) in held], test)


def identity(example: Example) -> str:
    return " ".join(example.text.casefold().split()).strip('" ')


def _classes(examples: Sequence[Example], least: int, purpose: str) -> list[list[str]]:
    no, yes = (sorted({identity(e) for e in examples if e.label == y}) for y in (False, True))
    if min(len(no), len(yes)) < least:
        raise InsightNetError(
            f"{purpose} needs {least} different texts of each class, and has {len(yes):,} "
            f"labelled yes and {len(no):,} labelled no"
        )
    return [no, yes]


def choose_language(examples: Sequence[Example], given: str | None, note: Note) -> str:
    if given:
        if code := language_code(given):
            return code
        raise InsightNetError(f"--language {given}: give a language's code, such as en or vi")
    sample = random.Random(0).sample(examples, min(len(examples), _LANGUAGE_SAMPLE))
    [(code, count)] = Counter(detect_language(example.text) for example in sample).most_common(1)
    if code is None or not language_code(code) or count <= len(sample) / 2:
        raise InsightNetError(
            "the texts are in no one language, and a detector serves one: split the file, or give "
            "--language"
        )
    note(f"the detector will serve {code}, the language of {count / len(sample):.0%} of the texts")
    return code
