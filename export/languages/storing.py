"""Moves the heads between torch and their ONNX graph, which holds the weights in fp16."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor
from torch.export import Dim

from export.graphs import trace
from export.languages.network import FEATURES, HeadsNetwork
from insightnet.taxonomy import Topic

_STORED = ".fp16"


def write_heads(network: HeadsNetwork, path: Path) -> None:
    segments, terms, free = 5, 7, Dim.DYNAMIC

    def ids(*sizes: int) -> Tensor:
        return torch.zeros(segments, *sizes, dtype=torch.int64)

    model = trace(
        network.eval(),
        (torch.zeros(segments, FEATURES), ids(), ids(terms), ids()),
        ({0: free}, {0: free}, {0: free, 1: free}, {0: free}),
    )
    learned = dict(network.named_parameters())
    for tensor in model.graph.initializer:
        if (name := tensor.name) in learned:
            narrow = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(narrow, name + _STORED))
            widen = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    path.write_bytes(model.SerializeToString())


def read_weights(path: Path) -> dict[str, Tensor]:
    return {
        tensor.name.removesuffix(_STORED): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load(path).graph.initializer
        if tensor.name.endswith(_STORED)
    }


def rearranged(
    sources: Sequence[tuple[dict[str, Tensor], int]], topics: Sequence[Topic]
) -> HeadsNetwork:
    """Heads in which each topic has the given row of the given weights. The rest is the first's."""
    first = sources[0][0]
    network = HeadsNetwork(topics, len(first["term.weight"]) - 1)
    network.load_state_dict(
        {
            name: torch.stack([weights[name][row] for weights, row in sources])
            if name.startswith("topic_")
            else tensor
            for name, tensor in first.items()
        }
    )
    return network
