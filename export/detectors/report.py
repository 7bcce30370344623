"""Scores yes-or-no answers, and lays the scores of several detectors side by side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from export.detectors.examples import Example
from insightnet.api import InsightNet
from insightnet.detectors.texts import Kind
from insightnet.scoring import Tally


class Scores(NamedTuple):
    texts: int
    precision: float
    recall: float
    f1: float
    macro_f1: float
    """The mean F1 of the two classes. The others are of the positive class."""

    @classmethod
    def of(cls, examples: Sequence[Example], answers: Iterable[bool]) -> Self:
        yes, no = Tally(), Tally()
        for example, answer in zip(examples, answers, strict=True):
            yes.add(example.label, answer)
            no.add(not example.label, not answer)
        return cls(len(examples), yes.precision, yes.recall, yes.f1, (yes.f1 + no.f1) / 2)


class Result(NamedTuple):
    split: str
    system: str
    scores: Scores


def served_answers(
    net: InsightNet, examples: Sequence[Example], kind: Kind, language: str | None
) -> list[bool]:
    """What the events say of each text, sent as a review."""
    events = net.analyze({"text": example.text, "language": language} for example in examples)
    return [e.complaint if kind == "complaint" else bool(e.suggestions) for e in events]


def table(results: Iterable[Result]) -> str:
    lines = [f"{'split':<14}{'system':<14} texts  precision  recall      F1  macro-F1"]
    for split, system, (texts, precision, recall, f1, macro_f1) in results:
        figures = f"{texts:>6}{precision:>11.4f}{recall:>8.4f}{f1:>8.4f}{macro_f1:>10.4f}"
        lines.append(f"{split:<14}{system:<14}{figures}")
    return "\n".join(lines)
