"""How a projection is computed in each precision, as ONNX functions over the same int8 weights."""

import onnx
import onnx.inliner

from insightnet.model.bundle import Precision

OPSET = 23
DOMAIN = "insightnet"

_PREPARE: dict[Precision, str] = {
    "int8": """
        zero = Constant <value = uint8 {128}> ()
        prepared = QuantizeLinear (states, step, zero)""",
    # T5's states overflow fp16. Here both factors are about 1 at most, and sums stay small.
    "fp16": """
        units = Constant <value = float {127.0}> ()
        limit = Mul (step, units)
        scaled = Div (states, limit)
        prepared = Cast <to = 10> (scaled)""",
    "fp32": "prepared = Identity (states)",
}
_MULTIPLY: dict[Precision, str] = {
    "int8": """
        zero = Constant <value = uint8 {128}> ()
        product = com.microsoft.MatMulIntegerToFloat (prepared, values, step, scale, zero)""",
    "fp16": """
        units = Constant <value = float {127.0}> ()
        whole = Cast <to = 1> (values)
        scaled = Div (whole, units)
        weights = Cast <to = 10> (scaled)
        narrow = MatMul (prepared, weights)
        wide = Cast <to = 1> (narrow)
        input_limit = Mul (step, units)
        weight_limit = Mul (scale, units)
        limits = Mul (input_limit, weight_limit)
        product = Mul (wide, limits)""",
    "fp32": """
        whole = Cast <to = 1> (values)
        weights = Mul (whole, scale)
        product = MatMul (prepared, weights)""",
}
# A feed-forward layer's activity is a hundred times larger for some tokens than for others, so in
# int8 each token gets its own step there. A row of zeros quantises to anything, and gives zero.
_BY_TOKEN = """
    last = Constant <value = int64[1] {1}> ()
    units = Constant <value = float {127.0}> ()
    one = Constant <value = float {1.0}> ()
    zero = Constant <value = uint8 {128}> ()
    sizes = Abs (states)
    peaks = ReduceMax <keepdims = 0> (sizes, last)
    steps = Div (peaks, units)
    rows = Shape (steps)
    zeros = Expand (zero, rows)
    prepared = QuantizeLinear <axis = 0> (states, steps, zeros)
    unscaled = com.microsoft.MatMulIntegerToFloat (prepared, values, one, scale, zero)
    column = Unsqueeze (steps, last)
    product = Mul (unscaled, column)"""
_AS_OTHERS = f"""
    prepared = {DOMAIN}.Prepare (states, step)
    product = {DOMAIN}.Multiply (prepared, step, values, scale)"""


def in_precision(traced: onnx.ModelProto, precision: Precision) -> onnx.ModelProto:
    """A copy of `traced` with standard and ONNX Runtime operators alone."""
    header = f'<domain: "{DOMAIN}", opset_import: ["": {OPSET}, "com.microsoft": 1, "{DOMAIN}": 1]>'
    uneven = _BY_TOKEN if precision == "int8" else _AS_OTHERS
    definitions = (
        f"Prepare (states, step) => (prepared) {{ {_PREPARE[precision]} }}",
        f"Multiply (prepared, step, values, scale) => (product) {{ {_MULTIPLY[precision]} }}",
        f"MultiplyUneven (states, step, values, scale) => (product) {{ {uneven} }}",
    )
    model = onnx.ModelProto()
    model.CopyFrom(traced)
    model.opset_import.add(domain="com.microsoft", version=1)
    model.functions.extend(onnx.parser.parse_function(f"{header} {text}") for text in definitions)
    return onnx.inliner.inline_local_functions(model)
