"""T5's own objective on raw reviews (InsightNet, section 5.3): spell the spans that were hidden."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from torch import Tensor

from export.network import InsightT5
from export.training.examples import Example
from export.training.losses import ask_at_once, spelling_loss
from insightnet.model import prompts
from insightnet.model.windows import END, PAD, UNKNOWN, Window, encoder_input

HIDDEN_SHARE = 0.15


def corrupt(window: Window, random: np.random.Generator) -> tuple[Window, list[int]]:
    """Puts one UNKNOWN for each run of hidden pieces. The answer closes each run with another."""
    pieces = [piece for segment in window.segment_pieces for piece in segment]
    hidden = (random.random(len(pieces)) < HIDDEN_SHARE).tolist()
    shown, answer = [], []
    for is_hidden, run in groupby(zip(hidden, pieces, strict=True), key=lambda pair: pair[0]):
        span = [piece for _, piece in run]
        shown += [UNKNOWN] if is_hidden else span
        answer += [*span, UNKNOWN] if is_hidden else []
    return Window(0, [shown]), [*answer, END]


def corruption_loss(
    model: InsightT5, examples: Sequence[Example], random: np.random.Generator
) -> Tensor:
    windows, answers = zip(*(corrupt(example.window, random) for example in examples), strict=True)
    pieces, pooling = encoder_input(windows)
    _, _, *memory = model.encoder(model.tensor(pieces), model.tensor(pooling))
    unmarked = prompts.NO_MARKER, prompts.NO_MARKER
    rows = [
        [
            prompts.Step(prompts.TOPICS_CHAIN, depth, unmarked, (piece,))
            for depth, piece in enumerate([PAD, *answer])
        ]
        for answer in answers
    ]
    logits = ask_at_once(model, rows, memory)[0]
    labels = np.array([[*answer, *[PAD] * (logits.shape[1] - len(answer))] for answer in answers])
    return spelling_loss(model, logits, pieces, model.tensor(labels))
