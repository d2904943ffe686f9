"""Runners turn an operator and its flags, or an ONNX model, into a call of a framework.

    hu.audit("conv2d", x, w, padding=1, runner="torch")
    hu.audit("avg_pool2d", x, kernel=3, runner=hu.runners.OnnxRuntime(opset=18))
    y = hu.runners.get("tvm")("conv2d", x, w, padding=1)

What a framework has no call for is refused, and never put together from other calls.
"""

from halfulp.runners._call import MissingFrameworkError, RefusedError
from halfulp.runners._choice import NAMES, get
from halfulp.runners._runner import NumPy, OnnxRuntime, Runner, TensorFlow, Torch, Tvm

__all__ = [
    "NAMES",
    "MissingFrameworkError",
    "NumPy",
    "OnnxRuntime",
    "RefusedError",
    "Runner",
    "TensorFlow",
    "Torch",
    "Tvm",
    "get",
]
