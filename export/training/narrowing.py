"""Narrows a trained model's attention heads and feed-forward layers, keeping what its loss needs.

Depth is kept. Each cut is the one that least disturbs the layer's output on sample batches,
weighted by how much the loss depends on that output.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import torch
from msgspec.structs import replace
from torch import Tensor

from export import t5
from export.network import InsightT5
from export.training.examples import Example
from insightnet.errors import InsightNetError
from insightnet.model.bundle import Architecture
from insightnet.model.prompts import TopicNames
from insightnet.model.windows import END, UNKNOWN

_DROPPED_AT_ONCE = 16
_RIDGE = 1e-4


class _Moments:
    """Second moments of every projection's input, output and output gradient."""

    def __init__(self, model: InsightT5, losses: Iterable[Tensor]) -> None:
        self._sums: dict[tuple[str, str], Tensor] = defaultdict(lambda: torch.zeros(()))
        self._head_width = model.shape.head_width
        hooks = [
            module.register_forward_hook(self._watch(name))
            for name, module in model.named_modules()
            if isinstance(module, t5.Projection) and name.endswith(("out", "qkv", "query", "cross"))
        ]
        for loss in losses:
            torch.autograd.backward(loss)
        model.zero_grad()
        for hook in hooks:
            hook.remove()

    def __getitem__(self, key: tuple[str, str]) -> Tensor:
        return self._sums[key].double()

    def _watch(self, name: str) -> Callable[[torch.nn.Module, tuple[Tensor], Tensor], None]:
        def add(kind: str, rows: Tensor) -> None:
            self._sums[name, kind] = self._sums[name, kind] + (rows.mT @ rows).float()

        def on_forward(_: torch.nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
            def on_backward(gradient: Tensor) -> None:
                # Tokens count by their gradient, so padding counts for nothing.
                weight = gradient.float().norm(dim=1, keepdim=True).sqrt().to(output.dtype)
                if name.endswith("out"):
                    add("input", inputs[0].detach().to(output.dtype) * weight)
                    add("gradient", gradient)
                else:
                    by_head = (output.detach() * weight).unflatten(1, (-1, self._head_width))
                    add("heads", by_head.transpose(0, 1))

            if output.requires_grad:
                output.register_hook(on_backward)  # type: ignore[no-untyped-call]

        return on_forward


def narrow(model: InsightT5, losses: Iterable[Tensor], shape: Architecture) -> InsightT5:
    """A copy of the narrower `shape`. `losses` lazily runs `model` on sample batches."""
    old, head_width, feed_forward_width = model.shape, shape.head_width, shape.feed_forward_width
    if head_width > old.head_width or feed_forward_width > old.feed_forward_width:
        raise InsightNetError(
            f"the base model can only be narrowed: its head width is {old.head_width}, "
            f"and its feed-forward width {old.feed_forward_width}"
        )
    moments = _Moments(model, losses)
    weights: dict[str, Tensor] = {
        name: tensor.double() for name, tensor in model.state_dict().items()
    }

    def by_head(matrix: str) -> Tensor:
        return weights[f"{matrix}.weight"].reshape(-1, old.heads, old.head_width, old.width)

    def head_moments(matrix: str) -> Tensor:
        return moments[matrix, "heads"].reshape(-1, old.heads, old.head_width, old.head_width)

    def attention(name: str, qkv: list[Tensor], queries: Tensor, keys: Tensor) -> list[Tensor]:
        """Narrows the output matrix in place, and returns the narrow query, key and value ones."""
        out = weights[f"{name}.out.weight"].T.reshape(old.heads, old.head_width, old.width)
        mixed = moments[f"{name}.out", "input"].reshape(old.heads, old.head_width, old.heads, -1)
        mixed = mixed.diagonal(dim1=0, dim2=2).permute(2, 0, 1)
        needs = out @ moments[f"{name}.out", "gradient"] @ out.mT
        to_query, to_key = _shared_subspace(queries, keys, head_width)
        to_out, to_value = _shared_subspace(needs, mixed, head_width)
        weights[f"{name}.out.weight"] = (to_out @ out).flatten(0, 1).T
        maps = (to_query, to_key, to_value)
        return [(to @ matrix).flatten(0, 1) for to, matrix in zip(maps, qkv, strict=True)]

    cross_matrices, cross_moments = by_head("encoder.cross"), head_moments("encoder.cross")
    cross: list[Tensor] = []
    for name, module in model.named_modules():
        if isinstance(module, t5.SelfAttention):
            queries, keys, _ = head_moments(f"{name}.qkv")
            qkv = attention(name, list(by_head(f"{name}.qkv")), queries, keys)
            weights[f"{name}.qkv.weight"] = torch.cat(qkv)
        elif isinstance(module, t5.CrossAttention):
            qkv = [*by_head(f"{name}.query"), *cross_matrices[len(cross) :][:2]]
            qkv = attention(name, qkv, head_moments(f"{name}.query")[0], cross_moments[len(cross)])
            weights[f"{name}.query.weight"] = qkv[0]
            cross += qkv[1:]
        elif isinstance(module, t5.FeedForward):
            kept, weights[f"{name}.out.weight"] = _needed_neurons(
                weights[f"{name}.out.weight"],
                moments[f"{name}.out", "input"],
                moments[f"{name}.out", "gradient"],
                feed_forward_width,
            )
            both = weights[f"{name}.gate_and_value.weight"].reshape(2, -1, old.width)
            weights[f"{name}.gate_and_value.weight"] = both[:, kept].flatten(0, 1)
    weights["encoder.cross.weight"] = torch.cat(cross)
    narrowed = InsightT5(shape)
    narrowed.load_state_dict(weights)
    return narrowed


def without_unused_outputs(
    model: InsightT5, examples: Sequence[Example], names: TopicNames
) -> InsightT5:
    """Keeps the output pieces of the taxonomy's names, and those that answers could not copy.

    The decoder has been taught never to write the others, and each of its steps would score them.
    """
    used = {END, UNKNOWN, names.separator, names.subtopic_mark}
    used.update(piece for candidate in names.known for piece in candidate.pieces)
    for example in examples:
        used |= set(example.topics_answer(names.separator)).difference(
            *example.window.segment_pieces
        )
    pieces = model.shape.output_pieces
    kept = [column for column, piece in enumerate(pieces) if piece in used]
    pruned = InsightT5(replace(model.shape, output_pieces=tuple(pieces[column] for column in kept)))
    head = {"decoder.piece_head.weight": model.decoder.piece_head.weight[kept]}
    pruned.load_state_dict(model.state_dict() | head)
    return pruned


def _shared_subspace(left: Tensor, right: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """For each head, maps of two vectors to `width` that best keep their dot product.

    `left` and `right` are the vectors' second moments. The right map is orthonormal, which leaves
    the weights at the size that the learning rate suits.
    """
    root = torch.linalg.cholesky(_damped(right))
    directions = torch.linalg.eigh(root.mT @ left @ root).eigenvectors[..., -width:]
    projector = root @ directions @ directions.mT @ root.inverse()
    basis = torch.linalg.qr(root.inverse().mT @ directions).Q
    return (projector @ basis).mT, basis.mT


def _needed_neurons(
    out: Tensor, activity: Tensor, needs: Tensor, width: int
) -> tuple[Tensor, Tensor]:
    """The neurons to keep, and an output matrix in which they stand in for the others."""
    kept = torch.arange(out.shape[1])
    inverse = _damped(activity).inverse()
    while len(kept) > width:
        harm = ((needs @ out) * out).sum(dim=0) / inverse.diagonal()
        order = harm.argsort()
        count = min(_DROPPED_AT_ONCE, len(kept) - width)
        gone, stay = order[:count], order[count:].sort().values
        standing_in = torch.linalg.solve(inverse[gone][:, gone], inverse[gone][:, stay])
        out = out[:, stay] - out[:, gone] @ standing_in
        inverse = inverse[stay][:, stay] - inverse[stay][:, gone] @ standing_in
        kept = kept[stay]
    return kept, out


def _damped(moments: Tensor) -> Tensor:
    diagonal = moments.diagonal(dim1=-2, dim2=-1)
    ridge = _RIDGE * (diagonal + diagonal.median(dim=-1, keepdim=True).values) + 1e-12
    return moments + torch.diag_embed(ridge)
