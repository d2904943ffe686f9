"""Models in TVM: through its ONNX importer, compiled by its default pipeline for the CPU."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import tvm
from tvm.relax.frontend.onnx import from_onnx

from halfulp.runners._call import require


def _array(result: Any) -> Any:
    """A shape comes as a tuple of numbers."""
    return result.numpy() if hasattr(result, "numpy") else np.array(list(result), np.int64)


def run(source: str | onnx.ModelProto, inputs: Mapping[str, Any], target: str) -> dict[str, Any]:
    model = onnx.load(source) if isinstance(source, str) else source
    constants = {tensor.name for tensor in model.graph.initializer}
    require(not constants & set(inputs), "way to give an input that has an initializer")
    arrays = {each.name: inputs[each.name] for each in model.graph.input if each.name in inputs}
    module = from_onnx(model, {name: list(array.shape) for name, array in arrays.items()})
    machine = tvm.relax.VirtualMachine(tvm.compile(module, target=target), tvm.cpu())
    results = machine["main"](*map(tvm.runtime.tensor, arrays.values()))
    names = [output.name for output in model.graph.output]
    results = [results] if len(names) == 1 else results
    return dict(zip(names, map(_array, results), strict=True))
