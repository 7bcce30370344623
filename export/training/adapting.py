"""Fits a trained model to another taxonomy, and to labels that say less than its own did."""

from collections.abc import Sequence
from dataclasses import replace as replace_field

import numpy as np
import torch
from msgspec.structs import replace
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from export.network import InsightT5
from export.training.examples import Example
from export.training.loop import mixed_precision
from export.training.pretrained import topic_directions
from insightnet.model.network import Trait
from insightnet.model.prompts import ASK_VERBATIMS, FIRST_TOPIC_MARKER, TopicNames
from insightnet.model.windows import batch_by_tokens, encoder_input
from insightnet.taxonomy import POLARITIES, Taxonomy

UNLIKELY = -4.0
"""The logit at which an answer starts that the model has never given."""
PROBED_EXAMPLES = 4000
_PROBE_STEPS = 60


def predecessors(old: Taxonomy, new: Taxonomy) -> list[list[int]]:
    """For each topic of `new`, the topics of `old` that it carries on."""
    successors = [new.successor(topic.l3, topic.id) for topic in old.topics]
    return [[i for i, s in enumerate(successors) if s == index] for index in range(len(new))]


@torch.no_grad()
def retarget(base: InsightT5, tokenizer: Tokenizer, old: Taxonomy, new: Taxonomy) -> InsightT5:
    """A topic that `old` has, under any name, keeps its weights. Others start from their words."""
    named = {piece for candidate in TopicNames(tokenizer, new).known for piece in candidate.pieces}
    added = sorted(named.difference(base.shape.output_pieces))
    pieces = (*base.shape.output_pieces, *added)
    model = InsightT5(replace(base.shape, topics=len(new), output_pieces=pieces, traits=len(Trait)))
    weights = base.state_dict()

    def extend(name: str, count: int, row: Tensor) -> None:
        weights[name] = torch.cat([weights[name], row.expand(count, *row.shape)])

    def inherit(table: Tensor, fresh: Tensor) -> Tensor:
        rows = zip(predecessors(old, new), fresh, strict=True)
        return torch.stack([table[former].mean(dim=0) if former else row for former, row in rows])

    extend("decoder.piece_head.weight", len(added), base.decoder.piece_head.weight.mean(dim=0))
    extend(
        "encoder.trait_head.weight", len(Trait) - base.shape.traits, torch.zeros(base.shape.width)
    )
    extend("encoder.trait_head.bias", len(Trait) - base.shape.traits, torch.zeros(()))
    head, markers = base.encoder.topic_head, base.decoder.markers.weight
    directions = topic_directions(base.eval(), tokenizer, new)
    weights["encoder.topic_head.weight"] = inherit(head.weight, directions)
    weights["encoder.topic_head.bias"] = inherit(head.bias, torch.full([len(new)], UNLIKELY))
    topic_markers = inherit(markers[FIRST_TOPIC_MARKER:], torch.zeros_like(directions))
    weights["decoder.markers.weight"] = torch.cat([markers[:FIRST_TOPIC_MARKER], topic_markers])
    model.load_state_dict(weights)
    if _has_neutral(new) and not _has_neutral(old):
        _open_neutral(model)
    return model


def _has_neutral(taxonomy: Taxonomy) -> bool:
    return any("neutral" in topic.polarities for topic in taxonomy.topics)


def _open_neutral(model: InsightT5) -> None:
    """The model has learnt never to say neutral. It starts again between the other two."""
    head, markers = model.decoder.polarity_head, model.decoder.markers.weight
    neutral = POLARITIES.index("neutral")
    head.weight[neutral] = head.weight[:neutral].mean(dim=0)
    head.bias[neutral] = head.bias[:neutral].mean() - 1
    signed = [ASK_VERBATIMS["positive"], ASK_VERBATIMS["negative"]]
    markers[ASK_VERBATIMS["neutral"]] = markers[signed].mean(dim=0)


@torch.no_grad()
def segment_states(model: InsightT5, examples: Sequence[Example]) -> list[Tensor]:
    """[segment, width] for each example."""
    states: dict[int, Tensor] = {}
    for batch in batch_by_tokens([example.window.tokens for example in examples], 2000):
        pieces, pooling = encoder_input([examples[index].window for index in batch])
        with mixed_precision(torch.device("cpu")):
            rows = model.eval().encoder.read(model.tensor(pieces), model.tensor(pooling))[1]
        for index, row in zip(batch, rows, strict=True):
            states[index] = row[: len(examples[index].traits)].half()
    return [states[index] for index in range(len(examples))]


@torch.no_grad()
def with_own_traits(
    model: InsightT5, examples: Sequence[Example], states: Sequence[Tensor], taught: int
) -> list[Example]:
    """Fills what the labels leave open with the model's answers, so that training keeps them.

    `taught` is the number of traits that the model has learnt.
    """
    filled = []
    for example, rows in zip(examples, states, strict=True):
        own = model.encoder.trait_head(rows.float()).sigmoid().numpy()
        own[:, taught:] = np.nan
        own[own[:, Trait.SUGGESTION] < 0.1, Trait.TO_BUYERS] = np.nan
        if example.complaint is not None:
            own[:, Trait.COMPLAINT] = np.nan
        traits = np.where(np.isnan(example.traits), own, example.traits)
        filled.append(replace_field(example, traits=traits))
    return filled


def probe_topics(
    model: InsightT5, examples: Sequence[Example], states: Sequence[Tensor], topics: list[int]
) -> None:
    """Fits the heads of new `topics` on the encoder as it is, so that their first, large errors
    don't run back through it."""
    examples, states = examples[:PROBED_EXAMPLES], states[:PROBED_EXAMPLES]
    present = ({candidate.topic for candidate in example.topics} for example in examples)
    labels = torch.tensor([[float(topic in found) for topic in topics] for found in present])
    owners = torch.repeat_interleave(torch.tensor([len(rows) for rows in states]))
    segments, head = torch.cat(list(states)).float(), model.encoder.topic_head
    weight, bias = (part[topics].detach().requires_grad_() for part in (head.weight, head.bias))
    optimizer = torch.optim.AdamW([weight, bias], lr=4e-3, weight_decay=1)
    for _ in range(_PROBE_STEPS):
        logits = functional.linear(segments, weight, bias)
        places = owners[:, None].expand_as(logits)
        best = torch.zeros_like(labels).scatter_reduce(
            0, places, logits, "amax", include_self=False
        )
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(best, labels))
        optimizer.step()
        optimizer.zero_grad()
    with torch.no_grad():
        head.weight[topics], head.bias[topics] = weight, bias
