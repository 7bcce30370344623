"""Plans a run's batches, varying each example so that no review can be learnt by heart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Tokenizer

from export.training.examples import Example
from insightnet.model.windows import UNKNOWN, Window, batch_by_tokens, tokenize

VARIED_SHARE = 0.6
DROPPED_SEGMENT_SHARE = 0.3
SHUFFLED_SHARE = 0.5
MISSPELT_SEGMENT_SHARE = 0.12
_LONG_WORD = re.compile(r"[a-z]{5,}")


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_tokens: int
    seed: int
    shuffle_sentences: bool = False


def plan_batches(
    examples: Sequence[Example], tokenizer: Tokenizer, schedule: Schedule
) -> list[list[Example]]:
    random = np.random.default_rng(schedule.seed)
    batches: list[list[Example]] = []
    for _ in range(schedule.epochs):
        varied = [_drop_segments(examples[i], random) for i in random.permutation(len(examples))]
        varied = [_misspell(example, tokenizer, random) for example in varied]
        if schedule.shuffle_sentences:
            varied = [_shuffle_sentences(example, random) for example in varied]
        epoch = list(batch_by_tokens([e.window.tokens for e in varied], schedule.batch_tokens))
        batches += [[varied[i] for i in epoch[index]] for index in random.permutation(len(epoch))]
    return batches


def _drop_segments(example: Example, random: np.random.Generator) -> Example:
    if not example.located or random.random() >= VARIED_SHARE:
        return example
    kept = np.flatnonzero(random.random(len(example.traits)) >= DROPPED_SEGMENT_SHARE).tolist()
    return example.with_segments(kept) if 0 < len(kept) < len(example.traits) else example


def _misspell(example: Example, tokenizer: Tokenizer, random: np.random.Generator) -> Example:
    """One slip of a finger gives a word quite other pieces, which the model has to have met."""
    segments = list(example.window.segment_pieces)
    for index in np.flatnonzero(random.random(len(segments)) < MISSPELT_SEGMENT_SHARE):
        text = tokenizer.decode(segments[index])
        if UNKNOWN not in segments[index] and (words := list(_LONG_WORD.finditer(text))):
            word = words[random.integers(len(words))]
            at = random.integers(word.start() + 1, word.end())
            before, letter = text[at - 1 : at + 1]
            vowel = "aeiou"[random.integers(5)] if letter in "aeiouy" else ""
            slips = (before, before, before + letter * 2, letter + before, before + vowel)
            slipped = text[: at - 1] + slips[random.integers(len(slips))] + text[at + 1 :]
            segments[index] = tokenize(tokenizer, slipped)
    return replace(example, window=Window(0, segments))


def _shuffle_sentences(example: Example, random: np.random.Generator) -> Example:
    """InsightNet, appendix C.4. A sentence's segments stay together and in order."""
    if random.random() >= SHUFFLED_SHARE:
        return example
    places = random.permutation(max(example.sentences) + 1)[example.sentences]
    return example.with_segments(np.argsort(places, kind="stable").tolist())
