"""Narrowing and fixing ranges, on the shipped model."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from export.checks import GATE_REVIEWS
from export.training.examples import build_examples
from export.training.losses import labelled_loss
from export.training.narrowing import narrow
from export.training.ranges import fix_ranges
from export.weights import load_model
from insightnet import InsightNetError
from insightnet.labelled import load_labelled
from insightnet.model.prompts import TopicNames


@pytest.fixture(scope="module")
def loss(net):
    names = TopicNames(net.bundle.tokenizer, net.bundle.taxonomy)
    examples = build_examples(load_labelled(GATE_REVIEWS)[:40], net.bundle.tokenizer, names)
    return lambda model: labelled_loss(names, model.eval(), examples, np.random.default_rng(0))


def test_narrowing_keeps_what_the_loss_needs(net, loss):
    model = load_model(net.bundle)
    shape = replace(model.shape, head_width=24, feed_forward_width=448)
    narrowed = narrow(model, (loss(model) for _ in range(1)), shape)
    assert narrowed.encoder.feed_forward[0].out.weight.shape == (shape.width, 448)
    assert loss(narrowed) < 1.15 * loss(model)
    with pytest.raises(InsightNetError, match="can only be narrowed"):
        narrow(model, [], replace(shape, head_width=128))


def test_fixing_ranges_leaves_the_float_model_as_it_was(net, loss):
    model = load_model(net.bundle)
    with torch.no_grad():
        model.encoder.feed_forward[0].norm.weight[0] *= 1000
        model.encoder.feed_forward[0].gate_and_value.weight[:, 0] /= 1000
        before = loss(model)
        fix_ranges(model, lambda: loss(model))
        assert loss(model).item() == pytest.approx(before.item(), rel=1e-4)
    gains = model.encoder.feed_forward[0].norm.weight.abs()
    assert gains[0] < 20 * gains.median()
