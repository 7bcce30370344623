"""The optimisation loop. It can be stopped at any moment, and goes on from its last checkpoint."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from tqdm import tqdm

from export import t5
from export.network import InsightT5
from export.training.batches import Schedule
from insightnet.errors import InsightNetError

WARM_UP_SHARE = 0.03

Model = TypeVar("Model", bound=torch.nn.Module)
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Checkpoints:
    path: Path
    run_id: str
    """A digest of data and settings. A checkpoint of another run is refused, not mixed in."""
    every_seconds: float


def fit(
    model: Model,
    batches: Sequence[Batch],
    objective: Callable[[Model, Batch, np.random.Generator], torch.Tensor],
    schedule: Schedule,
    checkpoints: Checkpoints,
) -> None:
    """Trains in place. A resumed run takes the same steps as one that was never stopped."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = _resume(model, optimizer, checkpoints)
    saved_at = time.monotonic()
    progress = tqdm(
        range(done, len(batches)),
        f"{checkpoints.path.stem} on {device.type}",
        total=len(batches),
        initial=done,
        unit="step",
        mininterval=1,
        smoothing=0.02,
    )
    for step in progress:
        torch.manual_seed(schedule.seed * len(batches) + step)
        with mixed_precision(device):
            loss = objective(model, batches[step], np.random.default_rng([schedule.seed, step]))
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * _rate_share(step, len(batches))
        optimizer.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=f"{loss.item():.3g}", refresh=False)
        if step + 1 == len(batches) or time.monotonic() - saved_at >= checkpoints.every_seconds:
            _save(model, optimizer, step + 1, checkpoints)
            saved_at = time.monotonic()
    model.to("cpu")


def compile_layers(model: InsightT5) -> None:
    """Layers of one kind share their compiled code, so this takes seconds and not minutes."""
    torch._dynamo.config.recompile_limit = 32
    for module in model.modules():
        if isinstance(module, t5.SelfAttention | t5.CrossAttention | t5.FeedForward):
            module.compile(dynamic=True)


def mixed_precision(device: torch.device) -> torch.autocast:
    """Without hardware support, bfloat16 is far slower than float32."""
    if device.type == "cuda":
        supported = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        supported = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=supported)


def _rate_share(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)


def _save(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, steps: int, checkpoints: Checkpoints
) -> None:
    state = {
        "run_id": checkpoints.run_id,
        "steps": steps,
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
    }
    partial = checkpoints.path.with_suffix(".partial")
    torch.save(state, partial)
    partial.replace(checkpoints.path)


def _resume(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, checkpoints: Checkpoints
) -> int:
    if not checkpoints.path.exists():
        return 0
    state = torch.load(checkpoints.path, map_location="cpu", weights_only=True)
    if state["run_id"] != checkpoints.run_id:
        raise InsightNetError(
            f"{checkpoints.path} is from a run with other data or settings: "
            "choose another --out, or delete that file to start again"
        )
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    return int(state["steps"])
