"""Writes the multilingual encoder as an ONNX graph that names its weights and holds none.

Run `python -m export.languages.encoder_graph` after a change here.
"""

import onnx

from export.precisions import DOMAIN, OPSET, in_precision
from insightnet.languages.encoder import GRAPH, POOLED_LAYERS, WIDTH

_LAYERS, _HEADS, _INNER_WIDTH = 12, 12, 1536


class _Writer:
    """Collects operators in ONNX's text form. A value is named after the module that makes it."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.weights: list[onnx.TensorProto] = []

    def add(self, name: str, operator: str, *inputs: str) -> str:
        arguments = ", ".join(f'"{value}"' for value in inputs)
        self.lines.append(f'"{name}" = {operator} ({arguments})')
        return name

    def weight(self, name: str, *shape: int, kind: int = onnx.TensorProto.FLOAT) -> str:
        tensor = onnx.TensorProto(name=name, dims=shape, data_type=kind)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="given-on-loading")
        self.weights.append(tensor)
        return name

    def linear(self, module: str, states: str, rows: int = WIDTH, columns: int = WIDTH) -> str:
        values = self.weight(f"{module}.int8", rows, columns, kind=onnx.TensorProto.INT8)
        scale, bias = (self.weight(f"{module}.{part}", columns) for part in ("scale", "bias"))
        # Each token gets its own step, so the operator's fixed one is left out.
        product = self.add(f"{module}.raw", f"{DOMAIN}.MultiplyUneven", states, "", values, scale)
        return self.add(module, "Add", product, bias)

    def normalized(self, module: str, states: str) -> str:
        weights = (self.weight(f"{module}.{part}", WIDTH) for part in ("weight", "bias"))
        return self.add(module, "LayerNormalization <epsilon = 1e-12>", states, *weights)

    def residual(self, module: str, states: str, update: str, rows: int) -> str:
        total = self.add(module, "Add", states, self.linear(f"{module}.dense", update, rows))
        return self.normalized(f"{module}.LayerNorm", total)

    def layer(self, module: str, states: str) -> str:
        by_text = [
            self.add(f"{name}.texts", "Reshape", self.linear(name, states), "by_text")
            for name in (f"{module}.attention.self.{part}" for part in ("query", "key", "value"))
        ]
        attention = f"Attention <q_num_heads = {_HEADS}, kv_num_heads = {_HEADS}>"
        mixed = self.add(f"{module}.mixed", attention, *by_text)
        mixed = self.add(f"{mixed}.tokens", "Reshape", mixed, "by_token")
        states = self.residual(f"{module}.attention.output", states, mixed, WIDTH)
        inner = self.linear(f"{module}.intermediate.dense", states, columns=_INNER_WIDTH)
        active = self.add(f"{inner}.active", "Gelu", inner)
        return self.residual(f"{module}.output", states, active, _INNER_WIDTH)


def encoder_graph() -> onnx.ModelProto:
    """BERT on the embeddings of texts of one length, which so need neither padding nor a mask."""
    writer = _Writer()
    writer.add("by_text", "Shape", "embedded")
    states = writer.add("tokens", "Reshape", "embedded", "by_token")
    states = writer.normalized("embeddings.LayerNorm", states)
    pooled = []
    for layer in range(_LAYERS):
        states = writer.layer(f"encoder.layer.{layer}", states)
        if layer + 1 in POOLED_LAYERS:
            pooled.append(writer.add(f"{states}.texts", "Reshape", states, "by_text"))
    writer.add("states", "Concat <axis = 2>", *pooled)
    body = "\n".join(writer.lines)
    model = onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["": {OPSET}, "{DOMAIN}": 1]>
        encoder (float[text, token, {WIDTH}] embedded) => (float[text, token, width] states)
        <int64[2] by_token = {{-1, {WIDTH}}}>
        {{ {body} }}""")
    model.graph.initializer.extend(writer.weights)
    return in_precision(model, "int8")


if __name__ == "__main__":
    GRAPH.write_bytes(encoder_graph().SerializeToString())
