"""Where a run starts: a bundle or checkpoint of ours, or a bare flan-t5."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from export.network import InsightT5
from export.training import adapting
from export.training.examples import Example, build_examples
from export.training.pretrained import Pretrained, prime_heads
from export.weights import load_model
from insightnet.errors import InsightNetError
from insightnet.labelled import LabelledReview
from insightnet.model.bundle import ADD_ONS, Bundle
from insightnet.model.network import Trait
from insightnet.model.prompts import TopicNames
from insightnet.taxonomy import Taxonomy

NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Beginning:
    model: InsightT5
    tokenizer: Tokenizer
    examples: list[Example]
    base: Bundle | None = None
    knows_topics: bool = False
    """Whether nearly all labels are on topics that the model has been taught."""
    add_ons: Sequence[Path] = ()
    """The base's, if they still hold: all its topics must live on."""


def from_pretrained(name: str, taxonomy: Taxonomy, reviews: Sequence[LabelledReview]) -> Beginning:
    pretrained = Pretrained(name)
    tokenizer = Tokenizer.from_str(pretrained.tokenizer_json)
    names = TopicNames(tokenizer, taxonomy)
    examples = _examples(reviews, tokenizer, taxonomy)
    shape = pretrained.architecture(
        names,
        answers=(piece for example in examples for piece in example.topics_answer(names.separator)),
        text=(piece for e in examples for pieces in e.window.segment_pieces for piece in pieces),
    )
    model = pretrained.model(shape)
    prime_heads(model, tokenizer, taxonomy)
    return Beginning(model, tokenizer, examples)


def from_bundle(base: Bundle, taxonomy: Taxonomy, reviews: Sequence[LabelledReview]) -> Beginning:
    examples = _examples(reviews, base.tokenizer, taxonomy)
    model = adapting.retarget(load_model(base), base.tokenizer, base.taxonomy, taxonomy)
    states = adapting.segment_states(model, examples)
    taught = Trait.TO_BUYERS if base.manifest.thresholds.to_buyers is None else len(Trait)
    examples = adapting.with_own_traits(model, examples, states, taught)
    formers = adapting.predecessors(base.taxonomy, taxonomy)
    if new := [topic for topic, former in enumerate(formers) if not former]:
        adapting.probe_topics(model, examples, states, new)
    labels = [c.topic for example in examples for c in example.topics if c.topic is not None]
    knows_topics = sum(bool(formers[topic]) for topic in labels) >= NEARLY_ALL * len(labels)
    all_live_on = sum(map(len, formers)) == len(base.taxonomy)
    add_ons = sorted(base.folder.glob(ADD_ONS)) if all_live_on else []
    return Beginning(model, base.tokenizer, examples, base, knows_topics, add_ons)


def _examples(
    reviews: Sequence[LabelledReview], tokenizer: Tokenizer, taxonomy: Taxonomy
) -> list[Example]:
    examples = build_examples(reviews, tokenizer, TopicNames(tokenizer, taxonomy))
    if not examples:
        raise InsightNetError("no review with text is left to train on, beside the held-out ones")
    return examples
