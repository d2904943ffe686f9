"""An ONNX model as one call after another, for the frameworks that do not take one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from halfulp._binding import input_names
from halfulp.runners._arguments import by_onnx_name, default_flags
from halfulp.runners._call import Call, require
from halfulp.runners._to_onnx import EARLIEST


def _flag_text(name: str, value: Any, is_switch: bool) -> str:
    if name in ("to", "stash_type"):
        return str(helper.tensor_dtype_to_np_dtype(value))
    if is_switch:
        return "true" if value else "false"
    if isinstance(value, bytes):
        return value.decode()
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _call_of(node: onnx.NodeProto, opset: int, inputs: list[Any]) -> Call:
    operator = by_onnx_name().get(node.op_type) if node.domain in ("", "ai.onnx") else None
    require(operator, f"call that equals {node.op_type}")
    assert operator
    flags = default_flags(operator, "onnx")
    switches = {flag["name"].replace("-", "_") for flag in operator["flags"] if not flag["value"]}
    for attribute in node.attribute:
        name = attribute.name.lower()
        flags[name] = _flag_text(name, helper.get_attribute_value(attribute), name in switches)
    # An early softmax covers all axes from its own on, which is the same only for the last.
    is_last = "softmax" in operator["name"] and int(flags.get("axis", 1)) in (
        -1,
        inputs[0].ndim - 1,
    )
    is_same = opset >= EARLIEST.get(operator["name"], 7) or is_last
    require(is_same, f"call that equals {node.op_type} of opset {opset}")
    # These two only concern float8.
    flags = {name: text for name, text in flags.items() if name not in ("saturate", "round_mode")}
    outputs = max(i + 1 for i, name in enumerate(node.output) if name)
    return Call(operator["name"], inputs, input_names(operator["name"]), flags, outputs)


def _constant(node: onnx.NodeProto) -> Any:
    name, value = node.attribute[0].name, helper.get_attribute_value(node.attribute[0])
    if name == "value":
        return numpy_helper.to_array(value)
    require("int" in name or "float" in name, f"constant with {name}")
    return np.array(value, np.int64 if "int" in name else np.float32)


def _filled(node: onnx.NodeProto, shape: Any) -> Any:
    value = _constant(node) if node.attribute else np.float32(0)
    return np.full(shape.tolist(), value.reshape(()))


def run_nodes(path: str, inputs: Mapping[str, Any], run: Callable[[Call], list[Any]]) -> Any:
    """The model's outputs by name."""
    model = onnx.load(path)
    opset = max(each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    values.update(inputs)
    for node in model.graph.node:
        require(all(name in values for name in node.input if name), "way to run unsorted nodes")
        operands = [values[name] if name else None for name in node.input]
        if node.op_type in ("Constant", "ConstantOfShape"):
            values[node.output[0]] = _filled(node, *operands) if operands else _constant(node)
        else:
            values.update(zip(node.output, run(_call_of(node, opset, operands)), strict=False))
    return {output.name: values[output.name] for output in model.graph.output}
