"""Fixes the int8 step of every projection's input, so that serving needn't measure it each time.

One step for all channels would be ruined by T5's few huge ones. So each channel is first scaled
towards the others, and the weights on both sides make up for it: the float model stays the same.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from export import t5
from export.network import InsightT5

_EVENNESS = 0.5
"""At 1 the inputs' channels become equal, and at 0 the weights' columns (SmoothQuant's alpha)."""
_SAMPLED_ROWS = 200
_LIMITS = torch.logspace(-1, 0.1, 23)
"""Shares of the largest value seen, at which inputs may be clipped."""
_FINER = 0.8
"""Rounding lowers confidence more than clipping does, so steps are under the least-squares ones."""


@torch.no_grad()
def fix_ranges(model: InsightT5, run_samples: Callable[[], object]) -> None:
    inputs = _sample_inputs(model, run_samples)
    for projection, producer in _producers(model):
        sizes = inputs[projection].pow(4).mean(dim=0).pow(0.25)
        sizes = sizes.clamp(min=1e-6 + 0.01 * sizes.median())
        weights = projection.weight.pow(2).mean(dim=0).sqrt().clamp(min=1e-6)
        scale = sizes**_EVENNESS / weights ** (1 - _EVENNESS)
        scale /= scale.median()
        producer /= scale[:, None]
        projection.weight *= scale
        inputs[projection] /= scale
    for projection, sample in inputs.items():
        steps = sample.abs().max().clamp(min=1e-6) * _LIMITS / 127
        errors = [((sample / s).round().clamp(-128, 127) * s - sample).pow(2).sum() for s in steps]
        projection.step.copy_(_FINER * steps[torch.stack(errors).argmin()])


def _sample_inputs(
    model: InsightT5, run_samples: Callable[[], object]
) -> dict[t5.Projection, Tensor]:
    rows: dict[t5.Projection, list[Tensor]] = defaultdict(list)

    def keep(module: t5.Projection, given: tuple[Tensor]) -> None:
        rows[module].append(given[0][torch.randperm(len(given[0]))[:_SAMPLED_ROWS]].float())

    projections = [module for module in model.modules() if isinstance(module, t5.Projection)]
    hooks = [projection.register_forward_pre_hook(keep) for projection in projections]
    run_samples()
    for hook in hooks:
        hook.remove()
    return {projection: torch.cat(parts) for projection, parts in rows.items()}


def _producers(model: InsightT5) -> Iterator[tuple[t5.Projection, Tensor]]:
    """Projections, each with the weights whose rows scale its input's channels and nothing else."""
    inner = model.shape.heads * model.shape.head_width
    cross_values = iter(model.encoder.cross.weight.view(-1, inner, model.shape.width)[1::2])
    for module in model.modules():
        if isinstance(module, t5.SelfAttention):
            yield module.out, module.qkv.weight[-inner:]
            yield module.qkv, module.norm.weight[:, None]
        elif isinstance(module, t5.CrossAttention):
            yield module.out, next(cross_values)
            yield module.query, module.norm.weight[:, None]
        elif isinstance(module, t5.FeedForward):
            yield module.out, module.gate_and_value.weight[module.inner :]
            yield module.gate_and_value, module.norm.weight[:, None]
