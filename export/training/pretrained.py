"""Builds an untrained InsightNet model from a flan-t5 checkpoint."""

import json
from collections import Counter
from collections.abc import Iterable

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from export.network import InsightT5
from insightnet.errors import InsightNetError
from insightnet.hub import model_files
from insightnet.model.bundle import Architecture
from insightnet.model.network import Trait
from insightnet.model.prompts import FIRST_TOPIC_MARKER, TopicNames
from insightnet.model.windows import END, PAD, UNKNOWN, Window, encoder_input, tokenize
from insightnet.taxonomy import Taxonomy

FREQUENT_OUTPUT_PIECES = 1500
_FILES = ["config.json", "tokenizer.json", "model.safetensors"]


class Pretrained:
    """A flan-t5 checkpoint, from a folder or by its hub name, cut down to lower-case pieces."""

    def __init__(self, name: str) -> None:
        config, tokenizer, self._weights = model_files(name, *_FILES)
        self._config = json.loads(config.read_bytes())
        description = json.loads(tokenizer.read_bytes())
        if self._config.get("feed_forward_proj") != "gated-gelu":
            raise InsightNetError(f"{name} is not a flan-t5 or T5 1.1 model")
        vocabulary = description["model"]["vocab"]
        self._kept = [
            index
            for index, (piece, _) in enumerate(vocabulary)
            if piece == piece.lower() and not piece.startswith("<extra_id")
        ]
        description["model"]["vocab"] = [vocabulary[index] for index in self._kept]
        # `tokenize` normalises, and "</s>" in a review is text like any other.
        description.update(added_tokens=[], normalizer=None, post_processor=None)
        for special in (PAD, END, UNKNOWN):
            description["model"]["vocab"][special][0] = f"<SPECIAL {special}>"
        self.tokenizer_json = json.dumps(description, ensure_ascii=False, separators=(",", ":"))

    def architecture(
        self, names: TopicNames, answers: Iterable[int], text: Iterable[int]
    ) -> Architecture:
        """The decoder can write all pieces of `names` and `answers`, and the frequent of `text`."""
        frequent = (piece for piece, _ in Counter(text).most_common(FREQUENT_OUTPUT_PIECES))
        named = (piece for candidate in names.known for piece in candidate.pieces)
        marks = END, UNKNOWN, names.separator, names.subtopic_mark
        return Architecture(
            pieces=len(self._kept),
            topics=len(names.known),
            output_pieces=tuple(sorted({*marks, *named, *answers, *frequent})),
            width=self._config["d_model"],
            heads=self._config["num_heads"],
            head_width=self._config["d_kv"],
            feed_forward_width=self._config["d_ff"],
            encoder_layers=self._config["num_layers"],
            decoder_layers=2,
            traits=len(Trait),
        )

    def model(self, shape: Architecture) -> InsightT5:
        """Loads the whole encoder, and the decoder's first and last layers."""
        source = load_file(self._weights)

        def joined(prefix: str, *names: str) -> Tensor:
            return torch.cat([source[f"{prefix}.{name}.weight"] for name in names])

        embedding = source["shared.weight"][self._kept]
        embedding[PAD] = 0
        outputs = [self._kept[piece] for piece in shape.output_pieces]
        weights = {"decoder.piece_head.weight": source["lm_head.weight"][outputs]}
        blocks = {
            "encoder": list(range(shape.encoder_layers)),
            "decoder": [0, self._config["num_decoder_layers"] - 1],
        }
        cross = []
        for half, indexes in blocks.items():
            weights[f"{half}.embedding.weight"] = embedding
            weights[f"{half}.norm.weight"] = joined(half, "final_layer_norm")
            weights[f"{half}.position_bias.table"] = joined(
                f"{half}.block.0.layer.0.SelfAttention", "relative_attention_bias"
            )
            for ours, theirs in enumerate(indexes):
                parts = _ENCODER_LAYER if half == "encoder" else _DECODER_LAYER
                for position, (part, module, matrices) in enumerate(parts):
                    layer = f"{half}.block.{theirs}.layer.{position}"
                    weights[f"{half}.{part}.{ours}.norm.weight"] = joined(layer, "layer_norm")
                    for matrix, names in matrices.items():
                        key = f"{half}.{part}.{ours}.{matrix}.weight"
                        weights[key] = joined(f"{layer}.{module}", *names)
                    if part == "cross_attention":
                        cross.append(joined(f"{layer}.{module}", "k", "v"))
        weights["encoder.cross.weight"] = torch.cat(cross)
        model = InsightT5(shape)
        model.load_state_dict(model.state_dict() | weights)
        return model.eval()


# Each part of a layer: our name, T5's name, and T5's matrices that each of ours joins.
_SELF = ("attention", "SelfAttention", {"qkv": ["q", "k", "v"], "out": ["o"]})
_CROSS = ("cross_attention", "EncDecAttention", {"query": ["q"], "out": ["o"]})
_FEED = ("feed_forward", "DenseReluDense", {"gate_and_value": ["wi_0", "wi_1"], "out": ["wo"]})
_ENCODER_LAYER = (_SELF, _FEED)
_DECODER_LAYER = (_SELF, _CROSS, _FEED)


@torch.no_grad()
def topic_directions(model: InsightT5, tokenizer: Tokenizer, taxonomy: Taxonomy) -> Tensor:
    """A first head for each topic: the encoding of its name and scope, which helps thin topics."""
    described = [
        Window(0, [tokenize(tokenizer, f"{topic.l3}: {topic.scope}")]) for topic in taxonomy.topics
    ]
    inputs = map(torch.from_numpy, encoder_input(described))
    encodings = model.encoder.read(*inputs)[1][:, 0]
    return torch.nn.functional.normalize(encodings - encodings.mean(dim=0), dim=-1) * 0.5


@torch.no_grad()
def prime_heads(model: InsightT5, tokenizer: Tokenizer, taxonomy: Taxonomy) -> None:
    """The traits start at no, and stay there if the labels never speak of them."""
    model.encoder.topic_head.weight.copy_(topic_directions(model, tokenizer, taxonomy))
    model.encoder.topic_head.bias.fill_(-6.0)
    model.encoder.trait_head.weight.zero_()
    model.encoder.trait_head.bias.fill_(-1.0)
    model.decoder.markers.weight[:FIRST_TOPIC_MARKER] *= 0.5
    model.decoder.markers.weight[FIRST_TOPIC_MARKER:] = 0
