"""Prompt one: the decoder spells the names of a window's topics, greedily."""

from dataclasses import dataclass, field
from typing import NamedTuple

from insightnet.model import prompts
from insightnet.model.dialogue import Dialogue
from insightnet.model.prompts import Candidate, TopicNames
from insightnet.model.windows import END, UNKNOWN

MAX_STEPS = 40
"""Enough to spell a dozen names. The topic heads propose any that are left."""
SURE_END = 0.8
"""Below this probability a name isn't closed, and its subtopic is asked for. Most names have none,
so the likeliest piece alone would hardly ever give one."""
SURE_SUBTOPIC = 0.15
"""A subtopic that was spelt with a lower probability is dropped."""
_WORTH_DROPPING = 0.6
"""Dropping rows copies the others' memory, so it waits until at most this share still spells."""


class Spelt(NamedTuple):
    name: str
    probability: float


class Naming(NamedTuple):
    probability: float
    subtopic: Spelt | None = None


def name_topics(dialogue: Dialogue, names: TopicNames) -> list[dict[Candidate, Naming]]:
    spellers = active = [_Speller(names) for _ in dialogue.chains]
    steps = prompts.pack([[prompts.topics_step(0)]] * len(spellers))
    for depth in range(1, MAX_STEPS):
        answer = dialogue.ask(steps)
        chosen = zip(active, answer.pieces.tolist(), answer.probabilities.tolist(), strict=True)
        pieces = [speller.take(*piece, *chance) for speller, piece, chance in chosen]
        going = [row for row, speller in enumerate(active) if not speller.finished]
        if not going:
            break
        if dialogue.network.on_host and len(going) <= _WORTH_DROPPING * len(active):
            active, pieces = [active[row] for row in going], [pieces[row] for row in going]
            dialogue = dialogue.only(going)
        steps = prompts.next_topics_steps(depth, pieces)
    return [speller.named for speller in spellers]


@dataclass
class _Words:
    pieces: list[int] = field(default_factory=list)
    probability: float = 1.0


@dataclass
class _Speller:
    """Collects one row's answer, piece by piece."""

    names: TopicNames
    named: dict[Candidate, Naming] = field(default_factory=dict)
    parts: list[_Words] = field(default_factory=lambda: [_Words()])
    """The name that is being spelt, and then its subtopic."""
    finished: bool = False

    def take(self, piece: int, probability: float) -> int:
        """Returns the piece to go on from."""
        separator, mark = self.names.separator, self.names.subtopic_mark
        words, in_subtopic = self.parts[-1], len(self.parts) > 1
        if in_subtopic and (piece == mark or piece in words.pieces):
            piece = separator  # Copying would go round in circles.
        elif not in_subtopic and piece == separator and probability < SURE_END:
            piece = mark
        if self.finished or piece == END:
            self.finished = True
        elif piece == separator:
            self._close_name()
        elif piece == mark:
            self.parts.append(_Words())
        else:
            words.pieces.append(piece)
            words.probability *= probability
        return piece

    def _close_name(self) -> None:
        name, *rest = self.parts
        candidate = self.names.from_pieces(name.pieces)
        # So would greedy decoding that repeats a name.
        self.finished = candidate in self.named
        if candidate.topic is not None or (candidate.name and UNKNOWN not in name.pieces):
            spelt = (
                Spelt(self.names.spelling(words.pieces), words.probability)
                for words in rest
                if words.pieces
                and UNKNOWN not in words.pieces
                and words.probability >= SURE_SUBTOPIC
            )
            self.named.setdefault(candidate, Naming(name.probability, next(spelt, None)))
        self.parts = [_Words()]
