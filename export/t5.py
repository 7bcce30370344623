"""T5's layers, with Q, K and V in one matrix and both feed-forward inputs in another.

States are [row * position, width] throughout, which spares the exported graph most reshapes.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from insightnet.model.bundle import Architecture

DROPOUT = 0.1
BUCKETS = 32
MAX_DISTANCE = 128
MASKED = -1e4
"""Added to an attention score to hide its key. Finite, so that half precision can hold it."""


class Projection(nn.Linear):
    """A large matrix with no bias: the kind that an export turns into int8."""

    step: Tensor
    """What one int8 unit of its input is worth. Training ends by measuring it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)
        self.register_buffer("step", torch.ones(()))

    def parts(self, states: Tensor, width: int) -> Sequence[Tensor]:
        """The output, cut into the results of the matrices that this one joins."""
        output: Tensor = self(states)
        return torch.split(output, width, dim=-1)


class Dropout(nn.Module):
    """Draws a number for each row and column, and keeps a value by the fraction of their product.

    Drawing one for each value would take a third of a training step on a CPU.
    """

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        rows, columns = (torch.rand(size, device=states.device) + 1 for size in states.shape)
        kept = ((rows[:, None] * columns * 512).frac() + (1 - DROPOUT)).floor()
        return states * kept / (1 - DROPOUT)


def norm(shape: Architecture) -> nn.RMSNorm:
    return nn.RMSNorm(shape.width, eps=1e-6)


def split_heads(states: Tensor, rows: int, shape: Architecture) -> Tensor:
    """To [row, head, position, head width]."""
    return states.reshape(rows, -1, shape.heads, shape.head_width).transpose(1, 2)


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """T5's unscaled attention, from split heads back to states."""
    if query.requires_grad:
        # On a CPU, the fused kernel's backward pass takes several times as long as this one's.
        mixed = torch.softmax((query @ keys.mT).float() + bias, dim=-1).to(values.dtype) @ values
    else:
        mixed = functional.scaled_dot_product_attention(query, keys, values, bias, scale=1.0)
    return mixed.transpose(1, 2).reshape(-1, query.shape[1] * query.shape[3])


class PositionBias(nn.Module):
    """T5's attention bias by relative position: exact when near, and logarithmic when far."""

    buckets: Tensor

    def __init__(self, shape: Architecture, *, bidirectional: bool) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(BUCKETS, shape.heads), requires_grad=False)
        ahead = range(-MAX_DISTANCE, MAX_DISTANCE + 1)
        buckets = torch.tensor([_bucket(offset, bidirectional) for offset in ahead])
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, ahead: Tensor) -> Tensor:
        """Maps [row, query, key] offsets of the key to a [row, head, query, key] bias."""
        by_offset = functional.embedding(self.buckets, self.table)
        offsets = ahead.clamp(-MAX_DISTANCE, MAX_DISTANCE) + MAX_DISTANCE
        return functional.embedding(offsets, by_offset).permute(0, 3, 1, 2)


def _bucket(ahead: int, bidirectional: bool) -> int:
    count = BUCKETS // 2 if bidirectional else BUCKETS
    first = count if bidirectional and ahead > 0 else 0
    distance = abs(ahead) if bidirectional else max(-ahead, 0)
    exact = count // 2
    if distance < exact:
        return first + distance
    scaled = math.log(distance / exact) / math.log(MAX_DISTANCE / exact) * (count - exact)
    return first + min(exact + int(scaled), count - 1)


class SelfAttention(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        self.inner = shape.heads * shape.head_width
        self.norm = norm(shape)
        self.qkv = Projection(shape.width, 3 * self.inner)
        self.out = Projection(self.inner, shape.width)
        self.dropout = Dropout()

    def forward(
        self, states: Tensor, bias: Tensor, past: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the new states, and the keys and values with those of `past` in front."""
        parts = self.qkv.parts(self.norm(states), self.inner)
        query, keys, values = (split_heads(part, bias.shape[0], self.shape) for part in parts)
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        change = self.dropout(self.out(attend(query, keys, values, bias)))
        return states + change, keys, values


class CrossAttention(nn.Module):
    """Its keys and values come from the encoder, once for all of a review's prompts."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        inner = shape.heads * shape.head_width
        self.norm = norm(shape)
        self.query = Projection(shape.width, inner)
        self.out = Projection(inner, shape.width)
        self.dropout = Dropout()

    def forward(self, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        query = split_heads(self.query(self.norm(states)), bias.shape[0], self.shape)
        change: Tensor = self.dropout(self.out(attend(query, keys, values, bias)))
        return states + change


class FeedForward(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.inner = shape.feed_forward_width
        self.norm = norm(shape)
        self.gate_and_value = Projection(shape.width, 2 * self.inner)
        self.out = Projection(self.inner, shape.width)
        self.dropout = Dropout()

    def forward(self, states: Tensor) -> Tensor:
        gate, value = self.gate_and_value.parts(self.norm(states), self.inner)
        change: Tensor = self.dropout(self.out(functional.gelu(gate, approximate="tanh") * value))
        return states + change
