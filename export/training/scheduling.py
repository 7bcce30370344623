"""Chooses a run's length, pace and order from its data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tokenizers import Tokenizer

from export.training.batches import Schedule, plan_batches
from export.training.beginning import Beginning
from export.training.examples import Example

TOKEN_BUDGET = 1_200_000
"""What a run reads, unless one pass is longer: about ten minutes on two cores."""
MAX_EPOCHS = 12
MIN_STEPS = 120
"""A tiny file gets more epochs than that: new topics aren't learnt in fewer steps."""
KNOWN_TOPICS_EPOCHS = 3
STEPS_IN_AN_EPOCH = 80
LEARNING_RATES = {"pretrained": 1e-3, "new topics": 6e-4, "known topics": 1e-4}
"""A model that knows the topics is only nudged: a small file must not wipe out what it knows."""


@dataclass(frozen=True)
class Wishes:
    """The settings that a user gave. None leaves the choice to the run."""

    epochs: int | None = None
    learning_rate: float | None = None
    batch_tokens: int | None = None
    seed: int = 0
    shuffle_sentences: bool = False


def choose_schedule(wishes: Wishes, start: Beginning) -> Schedule:
    tokens = _tokens([e for e in start.examples if not e.weak] or start.examples)
    is_known = start.knows_topics
    kind = "known topics" if is_known else "new topics" if start.base else "pretrained"
    batch_tokens = wishes.batch_tokens or min(max(tokens // STEPS_IN_AN_EPOCH, 300), 2000)
    enough = math.ceil(MIN_STEPS * min(batch_tokens, tokens) / tokens)
    longest = KNOWN_TOPICS_EPOCHS if is_known else max(MAX_EPOCHS, enough)
    shortest = 1 if start.base else 5
    return Schedule(
        wishes.epochs or min(max(round(TOKEN_BUDGET / tokens), shortest), longest),
        wishes.learning_rate or LEARNING_RATES[kind],
        batch_tokens,
        wishes.seed,
        wishes.shuffle_sentences,
    )


def plan_run(
    examples: Sequence[Example], tokenizer: Tokenizer, schedule: Schedule
) -> list[list[Example]]:
    """Given both kinds, weak labels get one pass first, and the others have the last word."""
    weak, sure = [e for e in examples if e.weak], [e for e in examples if not e.weak]
    first = plan_batches(weak, tokenizer, replace(schedule, epochs=1)) if sure else []
    return first + plan_batches(sure or weak, tokenizer, schedule)


def _tokens(examples: Sequence[Example]) -> int:
    return sum(example.window.tokens for example in examples)
