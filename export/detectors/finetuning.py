"""Fine-tunes a pretrained encoder to give a text the log-odds of its class.

Only low-rank adapters in the upper layers are trained (LoRA). That spares the weights' gradients
and most of the optimizer's work, so a base-sized encoder takes minutes on one core.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, logging

from export.training.batches import Schedule
from export.training.loop import Checkpoints, fit, mixed_precision
from insightnet.detectors.texts import windowed
from insightnet.errors import InsightNetError
from insightnet.events import digest
from insightnet.hub import model_files
from insightnet.model.windows import batch_by_tokens

RANK = 16
BATCH_TOKENS = 640
FROZEN_SHARE = 1 / 3
"""Of the layers, from the bottom. No gradient has to pass through them."""
PARTS_IN_A_STEP = 2
"""Length tells much about the class, so a step takes texts of more than one length."""
MAX_CLASS_RATIO = 1.5
"""An epoch draws at most this many of the commoner class for each of the rarer."""
MIN_STEPS = 100
"""A small file gets more epochs, as the adapters learn nothing in a few steps."""
CHECKPOINT_SECONDS = 60

Pieces = Sequence[int]
Step = list[list[int]]


class Classifier(nn.Module):
    """The encoder with its adapters merged in. It takes texts of one length, with no padding."""

    def __init__(self, encoder: Any, head: nn.Linear) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def forward(self, pieces: Tensor) -> Tensor:
        states = self.encoder(input_ids=pieces).last_hidden_state
        log_odds: Tensor = self.head(states.mean(dim=1))[:, 0]
        return log_odds


class _Adapters(nn.Module):
    """All that is trained, and so all that a checkpoint holds."""

    def __init__(self, adapted: Sequence[nn.Linear], width: int) -> None:
        super().__init__()
        self.down = nn.ParameterList(
            torch.randn(RANK, linear.in_features) / linear.in_features**0.5 for linear in adapted
        )
        self.up = nn.ParameterList(torch.zeros(linear.out_features, RANK) for linear in adapted)
        self.head = nn.Linear(width, 1)

    def add_to_output(self, index: int, _: nn.Module, inputs: tuple[Tensor], out: Tensor) -> Tensor:
        return out + functional.linear(functional.linear(*inputs, self.down[index]), self.up[index])


def load_tokenizer(base: str) -> Tokenizer:
    return windowed(Tokenizer.from_file(str(model_files(base, "tokenizer.json")[0])))


def fine_tune(
    base: str, rows: Sequence[Pieces], labels: Sequence[bool], schedule: Schedule, folder: Path
) -> Classifier:
    """A run goes on from the checkpoint that the same data and settings left in `folder`."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    encoder = _load(base).to(device)
    with mixed_precision(device):
        if torch.is_autocast_enabled(device.type):  # Or they would be cast at every step.
            for linear in _linears(encoder):
                linear.to(torch.bfloat16)
    torch.manual_seed(schedule.seed)
    adapters = _Adapters(_adapted(encoder), encoder.config.hidden_size)
    for index, linear in enumerate(_adapted(encoder)):
        linear.register_forward_hook(partial(adapters.add_to_output, index))
    steps = plan_steps([len(row) for row in rows], labels, schedule)
    texts_in_a_step = sum(len(part) for step in steps for part in step) / len(steps)

    def objective(model: _Adapters, step: Step, _: np.random.Generator) -> Tensor:
        means = [_mean_states(encoder, [rows[i] for i in part], device) for part in step]
        targets = torch.tensor([float(labels[i]) for part in step for i in part], device=device)
        log_odds = model.head(torch.cat(means))[:, 0].float()
        loss = functional.binary_cross_entropy_with_logits(log_odds, targets, reduction="sum")
        return loss / texts_in_a_step

    run_id = digest([base, rows, labels, schedule])
    checkpoints = Checkpoints(folder / f"detector-{run_id[:8]}.pt", run_id, CHECKPOINT_SECONDS)
    fit(adapters, steps, objective, schedule, checkpoints)

    merged = _load(base)
    for linear, down, up in zip(_adapted(merged), adapters.down, adapters.up, strict=True):
        linear.weight.data += (up @ down).detach()
    return Classifier(merged, adapters.head).eval().requires_grad_(False)


def plan_steps(lengths: Sequence[int], labels: Sequence[bool], schedule: Schedule) -> list[Step]:
    """Each step's parts, as indexes of texts. The epochs take turns through the commoner class."""
    random = np.random.default_rng(schedule.seed)
    classes = (np.flatnonzero(np.array(labels) == label) for label in (False, True))
    rarer, commoner = sorted(map(random.permutation, classes), key=len)
    drawn = min(len(commoner), int(MAX_CLASS_RATIO * len(rarer)))
    steps: list[Step] = []
    epoch = 0
    while epoch < schedule.epochs or len(steps) < MIN_STEPS:
        turn = commoner.take(range(epoch * drawn, (epoch + 1) * drawn), mode="wrap")
        chosen = random.permutation(np.concatenate([rarer, turn]))
        budget = schedule.batch_tokens // PARTS_IN_A_STEP
        parts = [chosen[p].tolist() for p in batch_by_tokens([lengths[i] for i in chosen], budget)]
        parts = [parts[index] for index in random.permutation(len(parts))]
        steps += [parts[at : at + PARTS_IN_A_STEP] for at in range(0, len(parts), PARTS_IN_A_STEP)]
        epoch += 1
    return steps


def _mean_states(encoder: Any, rows: list[Pieces], device: torch.device) -> Tensor:
    width, pad = max(map(len, rows)), encoder.config.pad_token_id
    pieces = torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows], device=device)
    mask = torch.tensor([[at < len(row) for at in range(width)] for row in rows], device=device)
    states: Tensor = encoder(input_ids=pieces, attention_mask=mask).last_hidden_state
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _load(base: str) -> Any:
    """It stays in evaluation mode: dropout is slow on a CPU, and adapters hardly overfit."""
    logging.set_verbosity_error()  # It warns of the pooler, which is not used.
    try:
        encoder = AutoModel.from_pretrained(base, use_safetensors=True)
    except (OSError, ValueError) as error:
        raise InsightNetError(f"can't load the encoder {base}: {error}") from error
    if encoder.config.is_encoder_decoder or encoder.config.pad_token_id is None:
        raise InsightNetError(f"{base} is no encoder of BERT's kind, such as roberta-base")
    encoder.pooler = None
    return encoder.eval().requires_grad_(False)


def _adapted(encoder: Any) -> list[nn.Linear]:
    layers = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    return _linears(layers[int(FROZEN_SHARE * len(layers)) :])


def _linears(module: nn.Module) -> list[nn.Linear]:
    return [part for part in module.modules() if isinstance(part, nn.Linear)]
