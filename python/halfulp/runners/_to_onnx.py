"""A call as an ONNX model, for the frameworks that take one."""

from __future__ import annotations

from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from halfulp.runners._call import Call, RefusedError, require
from halfulp.runners._slices import index_of, require_common_clamp
from halfulp.runners._windows import window_of

_INT64 = np.iinfo(np.int64)
_OPSET = 22
_OTHER_OPSETS = {"rms_norm": 23, "upsample": 9}
# Before these opsets the same node means something else.
EARLIEST = {"softmax": 13, "log_softmax": 13, "group_norm": 21, "resize": 11}
# These decide a shape, so compilers need them as constants.
_CONSTANTS = {"axes", "axis", "starts", "ends", "steps", "split", "pads", "shape", "repeats", "k"}
_CONSTANTS |= {"sizes", "scales", "roi", "constant_value", "start", "limit", "delta"}
_CAPITALS = {"auto_pad", "direction"}


def element_type(dtype: Any) -> int:
    if str(dtype) == "bfloat16":
        return int(onnx.TensorProto.BFLOAT16)
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.feeds: dict[str, Any] = {}
        self.constants: list[onnx.TensorProto] = []

    def tensor(self, array: Any, is_constant: bool) -> str:
        name = f"input_{len(self.feeds) + len(self.constants)}"
        if is_constant:
            self.constants.append(numpy_helper.from_array(array, name))
        else:
            self.feeds[name] = array
        return name

    def step(self, operator: str, source: str, *lists: list[int]) -> str:
        constants = [self.tensor(np.array(numbers, np.int64), True) for numbers in lists]
        self.nodes.append(helper.make_node(operator, [source, *constants], [operator.lower()]))
        return operator.lower()

    def model(self, outputs: list[str], opset: int) -> onnx.ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, element_type(array.dtype), array.shape)
            for name, array in self.feeds.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "call", inputs, results, self.constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
        try:
            model = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
            for node in self.nodes:
                context = onnx.checker.C.CheckerContext()
                context.ir_version, context.opset_imports = model.ir_version, {"": opset}
                onnx.checker.check_node(node, context)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            raise RefusedError(f"ONNX has no such node at opset {opset}: {error}") from error
        return model


def _strided_slice(graph: _Graph, call: Call) -> str:
    """Slice, then Squeeze for single indices and Unsqueeze for new axes."""
    index = list(index_of(call))
    if ... in index:
        at, named = index.index(...), sum(isinstance(entry, int | slice) for entry in index)
        index[at : at + 1] = [slice(None)] * (call.rank - named)
    cuts, dropped = [], []
    for axis, entry in enumerate(entry for entry in index if entry is not None):
        if isinstance(entry, int):
            cuts.append([entry, entry + 1 or call.shape[axis], axis, 1])
            dropped.append(axis)
        elif isinstance(entry, slice) and entry != slice(None):
            require_common_clamp(entry, call.shape[axis])
            step = entry.step or 1
            first, last = (0, _INT64.max) if step > 0 else (-1, _INT64.min)
            start = first if entry.start is None else entry.start
            bounds = start, last if entry.stop is None else entry.stop, axis, step
            cuts.append([min(max(bound, _INT64.min), _INT64.max) for bound in bounds])
    kept = [entry for entry in index if not isinstance(entry, int)]
    added = [axis for axis, entry in enumerate(kept) if entry is None]
    y = graph.tensor(call.inputs[0], False)
    y = graph.step("Slice", y, *map(list, zip(*cuts, strict=True))) if cuts else y
    y = graph.step("Squeeze", y, dropped) if dropped else y
    y = graph.step("Unsqueeze", y, added) if added else y
    return y if graph.nodes else graph.step("Identity", y)


def _window_attributes(call: Call) -> dict[str, Any]:
    window = window_of(call)
    attributes: dict[str, Any] = {"kernel_shape": window.kernel, "strides": window.strides}
    if window.is_dilated:
        attributes["dilations"] = window.dilations
    if window.ceil_mode:
        attributes["ceil_mode"] = 1
    is_transposed = call.operator == "conv_transpose"
    if is_transposed:
        attributes["output_padding"] = call.each("output_padding", window.rank)
    # ONNX leaves a negative SAME total open, and runtimes refuse a dilated SAME convolution.
    is_in_doubt = window.falls_short or (call.operator == "conv" and window.is_dilated)
    if window.is_same and (is_transposed or not is_in_doubt):
        attributes["auto_pad"] = window.auto_pad.upper()
    elif "output_shape" not in call.flags:
        attributes["pads"] = window.before + window.after
    return attributes


def _attribute(call: Call, name: str, kind: Any) -> Any:
    if name in ("to", "stash_type"):
        return element_type(call.word(name))
    if kind == AttributeProto.INT:
        return int(call.on(name)) if call.word(name).isalpha() else call.number(name)
    if kind == AttributeProto.INTS:
        return call.numbers(name) or None
    if kind == AttributeProto.FLOAT:
        return call.real(name)
    require(kind == AttributeProto.STRING, f"way to pass {name}")
    is_upper = name in _CAPITALS or call.operator == "depth_to_space"
    return call.word(name).upper() if is_upper else call.word(name)


def _input(call: Call, position: int, name: str) -> Any:
    """The tensor, or what a flag says in its place."""
    tensor = call.inputs[position] if position < len(call.inputs) else None
    flag = "value" if name == "constant_value" else name
    if name in ("min", "max", "constant_value"):
        value = call.scalar(name, flag)
        dtype = call.inputs[0].dtype
        return tensor if tensor is not None or value is None else np.array(value, dtype)
    if name == "scales" and tensor is None and flag in call.flags:
        return np.array(str(call.text(flag)).split(","), np.float32)
    if name not in _CONSTANTS or name in ("scales", "roi") or call.operator == "range":
        return tensor
    numbers = call.numbers(name)
    if numbers is None:
        return None
    return np.array(numbers[0] if name in ("axis", "k") else numbers, np.int64)


def _node(graph: _Graph, call: Call, schema: Any) -> list[str]:
    attributes = _window_attributes(call) if "kernel_shape" in schema.attributes else {}
    if schema.inputs and schema.inputs[0].option == schema.FormalParameterOption.Variadic:
        inputs = [graph.tensor(tensor, False) for tensor in call.inputs]
    else:
        inputs = []
        for position, name in enumerate(call.input_names):
            is_attribute = position >= len(schema.inputs)
            tensor = None if is_attribute else _input(call, position, name)
            if is_attribute and call.tensor(name) is not None:
                require(name in schema.attributes, f"{name} for {schema.name} at that opset")
                attributes[name] = call.numbers(name)
            inputs.append("" if tensor is None else graph.tensor(tensor, name in _CONSTANTS))
    for name, described in schema.attributes.items():
        if name.lower() in call.flags and name.lower() not in call.read:
            attributes[name] = _attribute(call, name.lower(), described.type)
    while inputs and not inputs[-1]:
        inputs.pop()
    if "num_outputs" in schema.attributes and len(inputs) == 1:
        attributes.setdefault("num_outputs", call.outputs)
    is_split = call.operator == "split"
    parts = len(call.numbers("split") or []) or attributes.get("num_outputs", 0) if is_split else 0
    outputs = [f"output_{i}" for i in range(max(parts, call.outputs))]
    graph.nodes.append(helper.make_node(schema.name, inputs, outputs, **attributes))
    return outputs


def as_model(
    call: Call, onnx_name: str | None, opset: int | None
) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The model, and its inputs by name."""
    opset = opset or _OTHER_OPSETS.get(call.operator, _OPSET)
    graph = _Graph()
    if onnx_name is None:
        require(opset >= 13, f"{call.operator} before opset 13")
        outputs = [_strided_slice(graph, call)]
    else:
        is_there = opset >= EARLIEST.get(call.operator, 7) and onnx.defs.has(onnx_name, opset)
        require(is_there, f"such {onnx_name} at opset {opset}")
        outputs = _node(graph, call, onnx.defs.get_schema(onnx_name, opset))
    call.refuse_unread()
    return graph.model(outputs, opset), graph.feeds
