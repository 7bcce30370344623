"""Fits the heads to examples that the frozen encoder has read once."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from export.languages.examples import Example
from export.languages.network import FEATURES, HeadsNetwork
from export.training.loop import mixed_precision
from insightnet.languages.codes import ENGLISH
from insightnet.languages.encoder import Features
from insightnet.languages.inputs import FIELD_KINDS, padded, term_places
from insightnet.model.network import Trait
from insightnet.model.windows import Floats

BATCH_REVIEWS = 96
LEARNING_RATE = 1.5e-3
_HASTE = {"term.weight": 6, "topic_weight": 2}
"""These start at zero, and each row is seldom seen."""
WEIGHT_DECAY = 0.05
OTHER_LANGUAGES_SHARE = 0.35
"""Of an epoch's reviews. They are repeated to reach it, MAX_REPEATS times at most."""
MAX_REPEATS = 2
TERM_DROPOUT = 0.2
TERMLESS_SHARE = 0.3
"""Reviews read with no terms at all, as those in a language that training lacks are."""
RANKING_WEIGHT = 0.5
MIN_STEPS = 300
_ENCODED_AT_ONCE = 4096


class Encoded(NamedTuple):
    example: Example
    rows: list[int]
    """Its segments' rows in the table of features."""
    terms: list[list[int]]


class Dataset(NamedTuple):
    features: Tensor
    encoded: list[Encoded]


def encode(
    examples: Sequence[Example],
    features: Features,
    vocabulary: Mapping[str, int],
) -> Dataset:
    """Reads each distinct segment once."""
    rows: dict[str, int] = {}
    encoded = [
        Encoded(
            example,
            [rows.setdefault(s.reading, len(rows)) for s in example.segments],
            [term_places(s.reading, example.language, vocabulary) for s in example.segments],
        )
        for example in examples
    ]
    readings, table = list(rows), np.empty((len(rows), FEATURES), np.float16)
    for start in tqdm(range(0, len(rows), _ENCODED_AT_ONCE), "encoding", disable=None):
        part = slice(start, start + _ENCODED_AT_ONCE)
        table[part] = features(readings[part])
    return Dataset(torch.from_numpy(table), encoded)


def fit(network: HeadsNetwork, data: Dataset, epochs: int, seed: int) -> None:
    """Trains the parameters that require a gradient."""
    chance = random.Random(seed)
    batches: list[list[Encoded]] = []
    while epochs > 0 or len(batches) < MIN_STEPS:
        batches += _epoch(data.encoded, chance)
        epochs -= 1
    groups = [
        {"params": [parameter], "lr": LEARNING_RATE * _HASTE.get(name, 1)}
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    rates = [group["lr"] for group in optimizer.param_groups]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        rates,
        len(batches),
        pct_start=0.05,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    network.train()
    for batch in tqdm(batches, "training", disable=None):
        with mixed_precision(torch.device("cpu")):
            outputs = network(*_inputs(batch, data.features, chance))
        loss = _loss([item.example for item in batch], *(output.float() for output in outputs))
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    network.eval()


def _epoch(encoded: list[Encoded], chance: random.Random) -> Iterator[list[Encoded]]:
    others = [item for item in encoded if item.example.language != ENGLISH]
    wanted = (len(encoded) - len(others)) * OTHER_LANGUAGES_SHARE / (1 - OTHER_LANGUAGES_SHARE)
    repeats = min(max(round(wanted / max(len(others), 1)), 1), MAX_REPEATS)
    order = encoded + others * (repeats - 1)
    chance.shuffle(order)
    return (order[start : start + BATCH_REVIEWS] for start in range(0, len(order), BATCH_REVIEWS))


def _inputs(batch: list[Encoded], features: Tensor, chance: random.Random) -> list[Tensor]:
    terms = []
    for item in batch:
        dropout = 1 if chance.random() < TERMLESS_SHARE else TERM_DROPOUT
        terms += [[term for term in its if chance.random() >= dropout] for its in item.terms]
    return [
        features[[row for item in batch for row in item.rows]].float(),
        torch.tensor([FIELD_KINDS[s.field] for item in batch for s in item.example.segments]),
        torch.from_numpy(padded(terms)),
        torch.tensor([index for index, item in enumerate(batch) for _ in item.rows]),
    ]


def _loss(examples: list[Example], topics: Tensor, polarities: Tensor, traits: Tensor) -> Tensor:
    """A label with no span is given to the segment that scores highest for it."""
    topic_labels = np.zeros(topics.shape, np.float32)
    trait_labels = np.concatenate([example.traits for example in examples])
    topic_scores, complaints = topics.detach().numpy(), traits.detach().numpy()[:, Trait.COMPLAINT]
    stated = []
    starts = list(accumulate((len(example.segments) for example in examples), initial=0))
    for example, start, end in zip(examples, starts, starts[1:], strict=False):
        for topic, polarity, stating in example.opinions:
            if not stating:
                topic_labels[start:end, topic] = np.nan
            for index in stating or [int(topic_scores[start:end, topic].argmax())]:
                topic_labels[start + index, topic] = 1
                stated += [] if polarity is None else [(start + index, topic, polarity)]
        if example.complaint:
            trait_labels[start + complaints[start:end].argmax(), Trait.COMPLAINT] = 1
    polarity_loss = -polarities[tuple(torch.tensor(stated).T)].sum() if stated else 0
    # Telling the topics apart, beside each one's yes or no, is learned several times as fast.
    ranking_loss = -(topics.log_softmax(dim=1) * torch.from_numpy(topic_labels == 1)).sum()
    total = _known_loss(topics, topic_labels) + _known_loss(traits, trait_labels)
    total += RANKING_WEIGHT * ranking_loss + polarity_loss
    return total / len(topics)


def _known_loss(logits: Tensor, labels: Floats) -> Tensor:
    known = torch.from_numpy(labels)
    return functional.binary_cross_entropy_with_logits(
        logits, known.nan_to_num(), (~known.isnan()).float(), reduction="sum"
    )
