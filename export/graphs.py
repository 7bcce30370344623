"""Writes the encoder and the cached decoder as ONNX graphs that refer to the weights file."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from onnxscript import ir
from torch.export import Dim

from export.network import POINTER_WIDTH, InsightT5
from export.precisions import OPSET, in_precision
from export.weights import EMBEDDING, SHARED_EMBEDDING
from insightnet.model.bundle import HALVES, PRECISIONS, PROBE, WEIGHTS, graph_name

_PROBE = f"""
<ir_version: 10, opset_import: ["": {OPSET}]>
probe (int64 largest) => (int32[8, 64] error)
<int64[2] rows = {{8, 64}}, int64[2] square = {{64, 64}}, int32 exact = {{{255 * 127 * 64}}}>
{{
    activation = Cast <to = 2> (largest)
    activations = Expand (activation, rows)
    weights = ConstantOfShape <value = int8[1] {{127}}> (square)
    product = MatMulInteger (activations, weights)
    error = Sub (product, exact)
}}
"""


def write_graphs(model: InsightT5, folder: Path) -> None:
    """`model` is in int8, and its weights are already saved in `folder`."""
    shape = model.shape
    # Distinct sizes above 1, or tracing would take them for constants or for one another.
    rows, tokens, segments, steps, past, lines, bag = 3, 11, 5, 7, 4, 9, 8
    free = Dim.DYNAMIC

    def ids(*sizes: int) -> torch.Tensor:
        return torch.ones(rows, *sizes, dtype=torch.int64)

    def keys_and_values(positions: int) -> list[torch.Tensor]:
        size = (rows, shape.heads, positions, shape.head_width)
        return [torch.zeros(size) for _ in range(2 * shape.decoder_layers)]

    encoder = trace(
        model.encoder,
        (ids(tokens), torch.zeros(rows, segments, tokens)),
        ({0: free, 1: free}, {0: free, 1: free, 2: free}),
    )
    memory = [
        ids(2, tokens),
        torch.zeros(rows, tokens, POINTER_WIDTH),
        torch.zeros(rows, segments, POINTER_WIDTH),
        *keys_and_values(tokens),
    ]
    cache = keys_and_values(past)
    by_position = [{0: free, 2: free}] * len(cache)
    decoder = trace(
        model.decoder,
        (
            ids(steps),
            torch.ones(lines, bag, dtype=torch.int64),
            ids(steps, past + steps),
            memory,
            cache,
        ),
        (
            {0: free, 1: free},
            {0: free, 1: free},
            {0: free, 1: free, 2: free},
            [{0: free, 2: free}, {0: free, 1: free}, {0: free, 1: free}, *by_position],
            by_position,
        ),
    )
    for half, graph in zip(HALVES, (encoder, decoder), strict=True):
        _refer_to_weights(graph, half, folder / WEIGHTS)
        for precision in PRECISIONS:
            written = in_precision(graph, precision).SerializeToString()
            (folder / graph_name(half, precision)).write_bytes(written)
    (folder / PROBE).write_bytes(onnx.parser.parse_model(_PROBE).SerializeToString())


def trace(
    module: torch.nn.Module, inputs: tuple[Any, ...], dynamic: tuple[Any, ...]
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            inputs,
            dynamic_shapes=dynamic,
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # Folding nothing that reads a weight keeps each weight under its own name.
    onnxscript.optimizer.fold_constants(program.model, should_fold=_unless_it_reads_weights)
    onnxscript.optimizer.remove_unused_nodes(program.model)
    graph: onnx.ModelProto = program.model_proto
    # Tracing notes stack traces, with the paths of this machine.
    body = graph.graph
    parts: list[Any] = [graph, body, *body.node, *body.input, *body.output, *body.initializer]
    for part in parts:
        del part.metadata_props[:]
    del body.value_info[:]
    return graph


def _unless_it_reads_weights(node: ir.Node) -> bool | None:
    return False if any(value and value.is_initializer() for value in node.inputs) else None


def _refer_to_weights(graph: onnx.ModelProto, half: str, weights: Path) -> None:
    """Points the graph's weights at their bytes in the safetensors file."""
    with weights.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    for tensor in graph.graph.initializer:
        name = f"{half}.{tensor.name}".replace(SHARED_EMBEDDING, EMBEDDING)
        if name in header and tensor.dims:
            start, end = header[name]["data_offsets"]
            tensor.ClearField("raw_data")
            tensor.data_location = onnx.TensorProto.EXTERNAL
            place = {"location": weights.name, "offset": data_start + start, "length": end - start}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
