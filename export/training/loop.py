"""The optimisation loop. It can be stopped at any moment, and goes on from its last checkpoint."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from export.network import InsightT5
from export.training.examples import Example
from export.training.losses import WEIGHTS, batch_losses
from insightnet.errors import InsightNetError
from insightnet.model.prompts import TopicNames
from insightnet.model.windows import batch_by_tokens

WARM_UP_SHARE = 0.03
VARIED_SHARE = 0.7
DROPPED_SEGMENT_SHARE = 0.3


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    batch_tokens: int
    seed: int


@dataclass(frozen=True)
class Checkpoints:
    path: Path
    run_id: str
    """A digest of data and settings. A checkpoint of another run is refused, not mixed in."""
    every_seconds: float


def fit(
    model: InsightT5,
    examples: Sequence[Example],
    names: TopicNames,
    schedule: Schedule,
    checkpoints: Checkpoints,
) -> None:
    """Trains in place. A resumed run takes the same steps as one that was never stopped."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device).train()
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    batches = _plan_batches(examples, schedule)
    done = _resume(model, optimizer, checkpoints)
    saved_at = time.monotonic()
    progress = tqdm(
        range(done, len(batches)),
        f"training on {device.type}",
        total=len(batches),
        initial=done,
        unit="step",
        mininterval=1,
        smoothing=0.02,
    )
    for step in progress:
        batch = batches[step]
        torch.manual_seed(schedule.seed * len(batches) + step)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            losses = batch_losses(model, batch, names, np.random.default_rng([schedule.seed, step]))
        loss = torch.stack([WEIGHTS[name] * part for name, part in losses.items()]).sum()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.param_groups[0]["lr"] = schedule.learning_rate * _rate_share(step, len(batches))
        optimizer.step()
        optimizer.zero_grad()
        progress.set_postfix(loss=f"{loss.item() / len(batch):.2f}", refresh=False)
        if step + 1 == len(batches) or time.monotonic() - saved_at >= checkpoints.every_seconds:
            _save(model, optimizer, step + 1, checkpoints)
            saved_at = time.monotonic()
    model.to("cpu")


def _plan_batches(examples: Sequence[Example], schedule: Schedule) -> list[list[Example]]:
    random = np.random.default_rng(schedule.seed)
    batches: list[list[Example]] = []
    for _ in range(schedule.epochs):
        varied = [_vary(examples[index], random) for index in random.permutation(len(examples))]
        epoch = list(batch_by_tokens([e.window.tokens for e in varied], schedule.batch_tokens))
        batches += [[varied[i] for i in epoch[index]] for index in random.permutation(len(epoch))]
    return batches


def _vary(example: Example, random: np.random.Generator) -> Example:
    """Drops segments at random, so that a review can't be learnt by heart as a whole."""
    if not example.located or random.random() >= VARIED_SHARE:
        return example
    kept = np.flatnonzero(random.random(len(example.traits)) >= DROPPED_SEGMENT_SHARE).tolist()
    return example.with_segments(kept) if 0 < len(kept) < len(example.traits) else example


def _rate_share(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP_SHARE * steps), 1 - step / steps)


def _has_bfloat16(device: torch.device) -> bool:
    """Without hardware support, bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _save(
    model: InsightT5, optimizer: torch.optim.Optimizer, steps: int, checkpoints: Checkpoints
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


def _resume(model: InsightT5, optimizer: torch.optim.Optimizer, checkpoints: Checkpoints) -> int:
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
