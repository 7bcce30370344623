"""The InsightNet model in torch: a T5 encoder with heads, and a shallow decoder for the prompts.

`insightnet.model.network` describes what goes in and comes out of each half.
"""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from export import t5
from insightnet.model.bundle import Architecture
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
        self.trait_head = nn.Linear(shape.width, shape.traits)

    def read(self, pieces: Tensor, pooling: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the states of tokens and of segments."""
        positions = torch.arange(pieces.shape[1], device=pieces.device)
        bias = self.position_bias((positions[None, :] - positions[:, None])[None])
        bias = bias + _padding(pieces)[:, None]
        states = self.embedding(pieces.flatten())
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            states = feed_forward(attention(states, bias)[0])
        states = self.norm(states)
        pooled = pooling @ states.reshape(*pieces.shape, self.shape.width)
        return states, functional.rms_norm(pooled.float(), [self.shape.width], eps=1e-6)

    def forward(self, pieces: Tensor, pooling: Tensor) -> tuple[Tensor, ...]:
        """Returns the topic logits, the trait logits, and then the decoder's memory."""
        states, segments = self.read(pieces, pooling)
        rows = pieces.shape[0]
        cross = self.cross.parts(states, self.shape.heads * self.shape.head_width)
        first_places = (pieces[:, :, None] == pieces[:, None, :]).float().argmax(dim=2)
        return (
            self.topic_head(segments),
            self.trait_head(segments),
            torch.stack([pieces, first_places], dim=1),
            self.piece_keys(states).reshape(rows, -1, POINTER_WIDTH),
            self.segment_keys(segments.flatten(0, 1)).reshape(rows, -1, POINTER_WIDTH),
            *(t5.split_heads(part, rows, self.shape) for part in cross),
        )


class Decoder(nn.Module):
    output_pieces: Tensor
    output_columns: Tensor
    """Each piece's place among the output pieces, or -1."""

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
        output_pieces = torch.tensor(shape.output_pieces)
        columns = torch.full([shape.pieces], -1, dtype=torch.int16)
        columns[output_pieces] = torch.arange(len(output_pieces), dtype=torch.int16)
        self.register_buffer("output_pieces", output_pieces, persistent=False)
        self.register_buffer("output_columns", columns, persistent=False)

    def forward(
        self,
        inputs: Tensor,
        bags: Tensor,
        distances: Tensor,
        memory: list[Tensor],
        cache: list[Tensor],
    ) -> tuple[Tensor, ...]:
        """One call of serving: `Network.decode`."""
        states, longer_cache = self.read(inputs, bags, distances, memory, cache)
        piece_query, polarities, segments = self.answers(states, memory)
        piece_logits = self.piece_logits(states[:, -1:], piece_query[:, -1:], memory)
        return *self._likeliest_piece(piece_logits, memory), polarities, segments, *longer_cache

    def read(
        self,
        inputs: Tensor,
        bags: Tensor,
        distances: Tensor,
        memory: list[Tensor],
        cache: list[Tensor],
    ) -> tuple[Tensor, list[Tensor]]:
        """Returns [row, step] states, and the longer cache."""
        tokens, _, _, *cross = memory
        markers, pieces = bags[:, :2], bags[:, 2:]
        count = (pieces != PAD).sum(dim=-1, keepdim=True).float().clamp(min=1)
        summed = self.embedding(pieces).sum(dim=1) / count.sqrt()
        summed = summed + self.markers(markers).sum(dim=1) * MARKER_SCALE
        states = functional.embedding(inputs.flatten(), summed)
        hidden = torch.where(distances == HIDDEN, t5.MASKED, 0.0)[:, None]
        bias = self.position_bias(-distances) + hidden
        # ONNX's Attention doesn't broadcast its bias over the queries.
        cross_bias = _padding(tokens[:, 0])[:, None].expand(-1, -1, inputs.shape[1], -1)
        longer_cache = []
        layers = zip(self.attention, self.cross_attention, self.feed_forward, strict=True)
        for index, (attention, cross_attention, feed_forward) in enumerate(layers):
            keys_and_values = slice(2 * index, 2 * index + 2)
            states, *present = attention(states, bias, cache[keys_and_values])
            states = feed_forward(cross_attention(states, *cross[keys_and_values], cross_bias))
            longer_cache += present
        return self.norm(states).reshape(*inputs.shape, states.shape[1]), longer_cache

    def answers(self, states: Tensor, memory: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the queries for copying a piece, and the polarity and segment logits."""
        piece_query, segment_query = (
            part.reshape(*states.shape[:2], POINTER_WIDTH)
            for part in self.pointers.parts(states.flatten(0, 1), POINTER_WIDTH)
        )
        segments = segment_query @ memory[2].transpose(1, 2) / POINTER_WIDTH**0.5
        return piece_query, self.polarity_head(states), segments

    def piece_logits(self, states: Tensor, piece_query: Tensor, memory: list[Tensor]) -> Tensor:
        """Scores writing each output piece, and then copying each token of the window."""
        tokens, piece_keys, *_ = memory
        written = self.piece_head(states.flatten(0, 1)).float()
        copied = piece_query @ piece_keys.transpose(1, 2) + _padding(tokens[:, 0])
        return torch.cat([written.reshape(*states.shape[:2], written.shape[1]), copied], dim=-1)

    def _likeliest_piece(self, logits: Tensor, memory: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Each step's best piece and its probability, summed over all ways to write or copy it."""
        pieces, first_places = memory[0][:, 0], memory[0][:, 1]
        ways = logits.softmax(dim=-1)
        written, copied = ways[..., : len(self.output_pieces)], ways[..., len(self.output_pieces) :]
        columns = functional.embedding(pieces, self.output_columns[:, None]).long().mT
        also_written = written.gather(2, columns.clamp(min=0).expand_as(copied)) * (columns >= 0)
        either = also_written.scatter_add(2, first_places[:, None].expand_as(copied), copied)
        place, column = either.argmax(dim=2), written.argmax(dim=2)
        best_either, best_written = either.amax(dim=2), written.amax(dim=2)
        piece = torch.where(
            best_either >= best_written, pieces.gather(1, place), self.output_pieces[column]
        )
        return piece, torch.maximum(best_either, best_written)


def _padding(pieces: Tensor) -> Tensor:
    """The [row, 1, token] bias that hides padding."""
    return torch.where(pieces == PAD, t5.MASKED, 0.0)[:, None]


class InsightT5(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        # Frozen, so that words which training never sees keep their place among those it does.
        embedding = nn.Embedding(shape.pieces, shape.width, PAD).requires_grad_(False)
        self.encoder = Encoder(shape, embedding)
        self.decoder = Decoder(shape, embedding)

    def tensor(self, array: NDArray[Any]) -> Tensor:
        """`array` on the model's device."""
        return torch.from_numpy(array).to(self.encoder.topic_head.weight.device)
