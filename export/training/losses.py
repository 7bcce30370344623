"""The training objective: the heads and all three prompts, on one pass of the encoder."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from export.network import InsightT5
from export.t5 import MASKED
from export.training.examples import SENTIMENT, Example
from insightnet.model import prompts
from insightnet.model.network import Trait
from insightnet.model.phases import sigmoid
from insightnet.model.prompts import Candidate, Step, TopicNames
from insightnet.model.windows import END, PAD, UNKNOWN, Floats, Ints, encoder_input
from insightnet.taxonomy import POLARITIES

WEIGHTS = {
    "segment topics": 0.7,
    "review topics": 0.5,
    "traits": 0.7,
    "complaint": 4.0,
    "names": 0.5,
    "polarities": 1.0,
    "verbatims": 0.5,
}
MASKED_TOKEN_SHARE = 0.06
PLAUSIBLE_ABSENT_TOPICS = 6
"""Prompt two learns to say no on the absent topics that the heads score highest."""
NAME_ONLY_SHARE = 0.12
"""Topics asked about by name alone, as a new topic is in serving."""


def labelled_loss(
    names: TopicNames, model: InsightT5, examples: Sequence[Example], random: np.random.Generator
) -> Tensor:
    """The losses of WEIGHTS, summed over the batch."""
    tensor = model.tensor
    pieces, pooling = encoder_input([example.window for example in examples])
    hide = (random.random(pieces.shape) < MASKED_TOKEN_SHARE) & (pieces > END)
    pieces[hide] = UNKNOWN
    topics, traits, *memory = model.encoder(tensor(pieces), tensor(pooling))
    absent = tensor(np.where(pooling.any(axis=2), 0, MASKED).astype(np.float32))[..., None]
    review_topics = (topics + absent).amax(dim=1)
    complaint = (traits + absent)[..., Trait.COMPLAINT].amax(dim=1)

    scores = review_topics.detach().cpu().numpy()
    leanings = (logits.detach().float().cpu().numpy() for logits in (topics, traits))
    located = list(map(_with_likely_verbatims, examples, *leanings))
    rows = [
        _prompt_row(example, _candidates(example, row_scores, names, random), names, random)
        for example, row_scores in zip(located, scores, strict=True)
    ]
    asked = [[step for step, _ in row] for row in rows]
    next_piece, polarities, segments = ask_at_once(model, asked, memory)

    head_labels = map(tensor, _head_labels(examples, topics.shape))
    piece_labels, polarity_labels, segment_labels = map(tensor, _answers(rows, segments.shape))
    heads = {
        "segment topics": topics,
        "review topics": review_topics,
        "traits": traits,
        "complaint": complaint,
    }
    losses = {
        **{
            name: _yes_no_loss(logits, labels)
            for (name, logits), labels in zip(heads.items(), head_labels, strict=True)
        },
        "names": spelling_loss(model, next_piece, pieces, piece_labels),
        "polarities": _yes_no_loss(polarities, polarity_labels),
        "verbatims": _yes_no_loss(segments, segment_labels),
    }
    return torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum()


def ask_at_once(
    model: InsightT5, rows: Sequence[Sequence[Step]], memory: list[Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """The piece, polarity and segment logits of all steps, given their true earlier answers."""
    steps = prompts.pack(rows)
    distances = prompts.distances(steps, steps.chains[:, :0], steps.depths[:, :0])
    inputs, bags, apart = map(model.tensor, (steps.inputs, steps.bags, distances))
    states, _ = model.decoder.read(inputs, bags, apart, memory, [])
    piece_query, polarities, segments = model.decoder.answers(states, memory)
    # Only prompt one spells, and it comes first in each row.
    spelling = int((steps.chains == prompts.TOPICS_CHAIN).sum(axis=1).max())
    next_piece = model.decoder.piece_logits(states[:, :spelling], piece_query[:, :spelling], memory)
    return next_piece, polarities, segments


def _with_likely_verbatims(example: Example, topics: Floats, traits: Floats) -> Example:
    """Gives a label without verbatims the segments in which the heads see its topic and polarity.

    The heads learn where a topic is from whole reviews, and so they teach prompt three to point.
    """
    if example.located:
        return example
    opinions = []
    for opinion in example.opinions:
        if not opinion.stating and opinion.topic.topic is not None:
            chances = sigmoid(topics[: len(example.traits), opinion.topic.topic])
            if opinion.polarity in SENTIMENT:
                chances *= sigmoid(traits[: len(chances), SENTIMENT[opinion.polarity]])
            stating = np.flatnonzero(chances >= min(0.5, chances.max())).tolist()
            opinion = opinion._replace(stating=stating)
        opinions.append(opinion)
    return replace(example, opinions=opinions)


def _candidates(
    example: Example, scores: Floats, names: TopicNames, random: np.random.Generator
) -> list[Candidate]:
    present = example.topics
    ranked = np.argsort(-scores)[: len(present) + PLAUSIBLE_ABSENT_TOPICS]
    absent = [names.known[index] for index in ranked if names.known[index] not in present]
    any_topic = names.known[random.integers(len(names.known))]
    return list(dict.fromkeys([*present, *absent[:PLAUSIBLE_ABSENT_TOPICS], any_topic]))


_Row = list[tuple[Step, list[float]]]
"""Steps with their answers: a piece, a label for each polarity, or a label for each segment."""


def _prompt_row(
    example: Example, candidates: list[Candidate], names: TopicNames, random: np.random.Generator
) -> _Row:
    answer = example.topics_answer(names.separator)
    row: _Row = [
        (prompts.topics_step(depth, previous), [piece])
        for depth, (previous, piece) in enumerate(zip([PAD, *answer], answer, strict=False))
    ]
    segments, present = range(len(example.window.segment_pieces)), example.topics
    for slot, candidate in enumerate(candidates):
        stated = present.get(candidate, {})
        name_only = random.random() < NAME_ONLY_SHARE
        asked = prompts.polarity_step(
            slot, candidate._replace(topic=None) if name_only else candidate
        )
        row.append((asked, [polarity in stated for polarity in POLARITIES]))
        row += [
            (prompts.verbatims_step(asked, polarity), [index in stating for index in segments])
            for polarity, stating in stated.items()
            if stating and len(segments) > 1  # A lone segment would teach it to point at anything.
        ]
    return row


def _answers(rows: Sequence[_Row], shape: torch.Size) -> tuple[NDArray[Any], ...]:
    """The rows' answers as arrays, for segment logits of `shape`. PAD and NaN mean not asked."""
    pieces = np.full(shape[:2], PAD, np.int64)
    polarities = np.full((*shape[:2], len(POLARITIES)), np.nan, np.float32)
    segments = np.full(shape, np.nan, np.float32)
    for row_index, row in enumerate(rows):
        for index, (step, answer) in enumerate(row):
            if step.chain == prompts.TOPICS_CHAIN:
                pieces[row_index, index] = answer[0]
            else:
                (segments if step.depth else polarities)[row_index, index, : len(answer)] = answer
    return pieces, polarities, segments


def _head_labels(examples: Sequence[Example], shape: torch.Size) -> tuple[Floats, ...]:
    """Labels for segment topics (of `shape`), review topics, traits and complaint."""
    segment_topics = np.full(shape, np.nan, np.float32)
    review_topics = np.zeros((shape[0], shape[2]), np.float32)
    traits = np.full((*shape[:2], len(Trait)), np.nan, np.float32)
    for row, example in enumerate(examples):
        traits[row, : len(example.traits)] = example.traits
        if example.located:
            segment_topics[row, : len(example.traits)] = 0
        for candidate, stated in example.topics.items():
            if candidate.topic is not None:
                review_topics[row, candidate.topic] = 1
                for stating in stated.values():
                    segment_topics[row, stating, candidate.topic] = 1
    complaints = np.array([example.complaint for example in examples], np.float32)
    return segment_topics, review_topics, traits, complaints


def _yes_no_loss(logits: Tensor, labels: Tensor) -> Tensor:
    known = (~labels.isnan()).float()
    return functional.binary_cross_entropy_with_logits(
        logits.float(), labels.nan_to_num(), weight=known, reduction="sum"
    )


def spelling_loss(model: InsightT5, logits: Tensor, pieces: Ints, labels: Tensor) -> Tensor:
    """A piece may be written or copied from any of its places: all ways count towards it."""
    output_pieces = np.tile(model.shape.output_pieces, (len(pieces), 1))
    written = model.tensor(np.concatenate([output_pieces, pieces], axis=1))
    rows, steps = torch.nonzero(labels != PAD, as_tuple=True)
    asked = logits[rows, steps].float()
    ways = written[rows] == labels[rows, steps, None]
    losses = asked.logsumexp(dim=-1) - asked.masked_fill(~ways, MASKED).logsumexp(dim=-1)
    # The output vocabulary is small, so there may be no way to write a piece.
    return losses[ways.any(dim=-1)].sum()
