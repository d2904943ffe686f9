"""Models in ONNX Runtime."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime

from halfulp._arrays import BFLOAT16, array_of, view_of

_BFLOAT16 = 16  # in ONNX's TensorProto.DataType


def _value(array: Any) -> Any:
    array, code = view_of(array)
    array = np.asarray(array, order="C")
    if code == BFLOAT16:
        return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(array, _BFLOAT16)
    return onnxruntime.OrtValue.ortvalue_from_numpy(array)


def _array(value: Any) -> Any:
    if value.element_type() != _BFLOAT16:
        return value.numpy()
    words = ctypes.string_at(value.data_ptr(), 2 * math.prod(value.shape()))
    return array_of((np.frombuffer(words, np.uint16).reshape(value.shape()), BFLOAT16))


def run(
    model: Any, inputs: Mapping[str, Any], providers: Sequence[Any], optimize: bool
) -> dict[str, Any]:
    """`model` is a path or a ModelProto."""
    model = model if isinstance(model, str) else model.SerializeToString()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # Threads that spin would take the cores from the audit.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    available = onnxruntime.get_available_providers()
    for provider in providers:
        name = provider if isinstance(provider, str) else provider[0]
        if name not in available:
            raise RuntimeError(f"there is no {name}, only {', '.join(available)}")
    session = onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
    outputs = [output for output in session.get_outputs() if output.type.startswith("tensor")]
    names = [output.name for output in outputs]
    values = session.run_with_ort_values(names, {name: _value(a) for name, a in inputs.items()})
    return dict(zip(names, map(_array, values), strict=True))
