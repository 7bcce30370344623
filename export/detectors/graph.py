"""Writes a fine-tuned encoder as one ONNX file with int8 weights."""

import io
import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

from export.detectors.finetuning import Classifier
from export.int8 import Int8Embedding

_INT8_ACTIVATIONS = 4
"""ONNX Runtime's accuracy level. Each block of 64 values has a scale of its own, so that a few
large activations don't blur the rest."""


def write_graph(model: Classifier, path: Path) -> None:
    """`model` is left with int8 embeddings."""
    encoder = model.encoder
    encoder.set_input_embeddings(Int8Embedding(encoder.get_input_embeddings().weight))
    traced = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # They are about branches on shapes.
        torch.onnx.export(
            model,
            (torch.full((2, 8), encoder.config.vocab_size - 1),),
            traced,  # type: ignore[arg-type]
            input_names=["pieces"],
            output_names=["log_odds"],
            dynamic_axes={"pieces": {0: "texts", 1: "tokens"}, "log_odds": {0: "texts"}},
            dynamo=False,
        )
    logging.getLogger(MatMulNBitsQuantizer.__module__).setLevel(logging.ERROR)
    quantizer = MatMulNBitsQuantizer(
        onnx.load_from_string(traced.getvalue()),
        bits=8,
        block_size=64,
        is_symmetric=True,
        accuracy_level=_INT8_ACTIVATIONS,
    )
    quantizer.process()
    onnx.save(quantizer.model.model, path)
