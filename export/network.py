"""The InsightNet model in torch: a T5 encoder with heads, and a shallow decoder for the prompts.

`insightnet.model.network` describes what goes in and comes out of each half.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from export import t5
from insightnet.model.bundle import Architecture
from insightnet.model.network import Trait
from insightnet.model.prompts import FIRST_TOPIC_MARKER, HIDDEN, NO_MARKER
from insightnet.model.windows import PAD
from insightnet.taxonomy import POLARITIES

POINTER_WIDTH = 128
MARKER_SCALE = 16.0
"""T5's embeddings are about this large. Markers are stored small, to learn at the usual rate."""


class Encoder(nn.Module):
    def __init__(self, shape: Architecture, embedding: nn.Module) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = embedding
        self.position_bias = t5.PositionBias(shape, bidirectional=True)
        layers = range(shape.encoder_layers)
        self.attention = nn.ModuleList(t5.SelfAttention(shape) for _ in layers)
        self.feed_forward = nn.ModuleList(t5.FeedForward(shape) for _ in layers)
        self.norm = t5.norm(shape)
        cross_width = 2 * shape.decoder_layers * shape.heads * shape.head_width
        self.cross = t5.Projection(shape.width, cross_width)
        self.piece_keys = t5.Projection(shape.width, POINTER_WIDTH)
        self.segment_keys = t5.Projection(shape.width, POINTER_WIDTH)
        self.topic_head = nn.Linear(shape.width, shape.topics)
        self.trait_head = nn.Linear(shape.width, len(Trait))

    def read(self, pieces: Tensor, pooling: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the states of tokens and of segments, and the bias that hides padding."""
        positions = torch.arange(pieces.shape[1], device=pieces.device)
        padding = torch.where(pieces == PAD, t5.MASKED, 0.0)[:, None, None, :]
        bias = self.position_bias((positions[None, :] - positions[:, None])[None]) + padding
        states = self.embedding(pieces.flatten())
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            states = feed_forward(attention(states, bias)[0])
        states = self.norm(states)
        pooled = pooling @ states.reshape(*pieces.shape, self.shape.width)
        segments = functional.rms_norm(pooled.float(), [self.shape.width], eps=1e-6)
        return states, segments, padding

    def forward(self, pieces: Tensor, pooling: Tensor) -> tuple[Tensor, ...]:
        """Returns the topic logits, the trait logits, and then the decoder's memory."""
        states, segments, padding = self.read(pieces, pooling)
        rows = pieces.shape[0]
        cross = self.cross.parts(states, self.shape.heads * self.shape.head_width)
        return (
            self.topic_head(segments),
            self.trait_head(segments),
            padding,
            self.piece_keys(states).reshape(rows, -1, POINTER_WIDTH),
            self.segment_keys(segments.flatten(0, 1)).reshape(rows, -1, POINTER_WIDTH),
            *(t5.split_heads(part, rows, self.shape) for part in cross),
        )


class Decoder(nn.Module):
    def __init__(self, shape: Architecture, embedding: nn.Module) -> None:
        super().__init__()
        self.embedding = embedding
        self.markers = nn.Embedding(FIRST_TOPIC_MARKER + shape.topics, shape.width, NO_MARKER)
        self.position_bias = t5.PositionBias(shape, bidirectional=False)
        layers = range(shape.decoder_layers)
        self.attention = nn.ModuleList(t5.SelfAttention(shape) for _ in layers)
        self.cross_attention = nn.ModuleList(t5.CrossAttention(shape) for _ in layers)
        self.feed_forward = nn.ModuleList(t5.FeedForward(shape) for _ in layers)
        self.norm = t5.norm(shape)
        self.piece_head = t5.Projection(shape.width, len(shape.output_pieces))
        self.pointers = t5.Projection(shape.width, 2 * POINTER_WIDTH)
        self.polarity_head = nn.Linear(shape.width, len(POLARITIES))

    def forward(
        self,
        pieces: Tensor,
        markers: Tensor,
        distances: Tensor,
        memory: list[Tensor],
        cache: list[Tensor],
    ) -> tuple[Tensor, ...]:
        """Returns the piece, polarity and segment logits, and then the longer cache."""
        padding, piece_keys, segment_keys, *cross = memory
        count = (pieces != PAD).sum(dim=-1, keepdim=True).float().clamp(min=1)
        states = self.embedding(pieces).sum(dim=2) / count.sqrt()
        states = (states + self.markers(markers).sum(dim=2) * MARKER_SCALE).flatten(0, 1)
        hidden = torch.where(distances == HIDDEN, t5.MASKED, 0.0)[:, None]
        bias = self.position_bias(-distances) + hidden
        # ONNX's Attention doesn't broadcast its bias over the queries.
        cross_bias = padding.expand(-1, -1, pieces.shape[1], -1)
        longer_cache = []
        layers = zip(self.attention, self.cross_attention, self.feed_forward, strict=True)
        for index, (attention, cross_attention, feed_forward) in enumerate(layers):
            keys_and_values = slice(2 * index, 2 * index + 2)
            states, *present = attention(states, bias, cache[keys_and_values])
            states = feed_forward(cross_attention(states, *cross[keys_and_values], cross_bias))
            longer_cache += present
        states = self.norm(states)
        outputs = (
            self.piece_head(states).float(),
            self.polarity_head(states),
            *self.pointers.parts(states, POINTER_WIDTH),
        )
        written, polarities, piece_query, segment_query = (
            output.reshape(*pieces.shape[:2], output.shape[1]) for output in outputs
        )
        copied = piece_query @ piece_keys.transpose(1, 2) + padding[:, 0]
        return (
            torch.cat([written, copied], dim=-1),
            polarities,
            segment_query @ segment_keys.transpose(1, 2) / POINTER_WIDTH**0.5,
            *longer_cache,
        )


class InsightT5(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        # Frozen, so that words which training never sees keep their place among those it does.
        embedding = nn.Embedding(shape.pieces, shape.width, PAD).requires_grad_(False)
        self.encoder = Encoder(shape, embedding)
        self.decoder = Decoder(shape, embedding)
