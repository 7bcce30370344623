from dataclasses import replace

import torch

from export.training.adapting import retarget
from export.weights import load_model
from insightnet.model.prompts import TopicNames
from insightnet.taxonomy import Taxonomy, Topic


def test_renamed_and_merged_topics_keep_their_heads_and_new_names_can_be_spelt(net):
    old, tokenizer = net.bundle.taxonomy, net.bundle.tokenizer
    zipper, price, value = (old.find(name) for name in ("zipper", "price", "value for money"))
    new = Taxonomy(
        [
            Topic("stay", "room", "jacuzzi"),
            replace(old.topics[zipper], l3="zip", formerly=("zipper",)),
            replace(old.topics[price], formerly=("value for money",)),
        ]
    )
    base = load_model(net.bundle)
    model = retarget(base, tokenizer, old, new)
    before, after = base.encoder.topic_head.weight, model.encoder.topic_head.weight
    torch.testing.assert_close(after[1], before[zipper])
    torch.testing.assert_close(after[2], (before[price] + before[value]) / 2)
    spelt = {piece for name in TopicNames(tokenizer, new).known for piece in name.pieces}
    assert spelt <= set(model.shape.output_pieces) > set(base.shape.output_pieces)
