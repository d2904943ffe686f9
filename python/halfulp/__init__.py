"""Correctly rounded neural-network operators, and verdicts on results made elsewhere.

    import halfulp as hu
    y = hu.conv2d(x, w, b, stride=2, padding="same")
    report = hu.audit("conv2d", x, w, b, stride=2, padding="same", got=theirs)
    hu.testing.assert_correct("reduce_mean", x, axes=-1, got=x.mean(-1))

Every operator is a function whose keywords are its flags: see help(hu.ops).
"""

import importlib
from typing import TYPE_CHECKING

from halfulp import _native

__version__: str = _native.version()

# Each name is imported on first use, so that the command starts without NumPy and no framework is
# loaded unasked. A new one goes in both lists.
_MODULES = ("golden", "ops", "runners", "survey", "testing", "torch")
_HOMES = {
    "_arrays": ("BFloat16Array", "to_numpy"),
    "_audit_onnx": ("audit_onnx",),
    "_commands": ("audit", "describe", "diff", "evaluate", "gpu", "load", "mark", "shape"),
    "_descriptors": ("operators",),
    "_errors": (
        *("CancelledError", "DeviceError", "Error", "FileError", "InvalidError", "LimitError"),
        *("OutOfMemoryError", "UnsupportedError"),
    ),
    "_job": ("Job",),
    "_orders": ("orders",),
    "_report": ("Record", "Report"),
    "_reveal": ("Order", "reveal"),
}

if TYPE_CHECKING:
    from halfulp import golden as golden
    from halfulp import ops as ops
    from halfulp import runners as runners
    from halfulp import survey as survey
    from halfulp import testing as testing
    from halfulp import torch as torch
    from halfulp._arrays import BFloat16Array as BFloat16Array
    from halfulp._arrays import to_numpy as to_numpy
    from halfulp._audit_onnx import audit_onnx as audit_onnx
    from halfulp._commands import audit as audit
    from halfulp._commands import describe as describe
    from halfulp._commands import diff as diff
    from halfulp._commands import evaluate as evaluate
    from halfulp._commands import gpu as gpu
    from halfulp._commands import load as load
    from halfulp._commands import mark as mark
    from halfulp._commands import shape as shape
    from halfulp._descriptors import operators as operators
    from halfulp._errors import CancelledError as CancelledError
    from halfulp._errors import DeviceError as DeviceError
    from halfulp._errors import Error as Error
    from halfulp._errors import FileError as FileError
    from halfulp._errors import InvalidError as InvalidError
    from halfulp._errors import LimitError as LimitError
    from halfulp._errors import OutOfMemoryError as OutOfMemoryError
    from halfulp._errors import UnsupportedError as UnsupportedError
    from halfulp._job import Job as Job
    from halfulp._orders import orders as orders
    from halfulp._report import Record as Record
    from halfulp._report import Report as Report
    from halfulp._reveal import Order as Order
    from halfulp._reveal import reveal as reveal
    from halfulp.ops import *  # noqa: F403
else:
    # Operators named max, range and so on become globals here, so these use no builtin of the kind.

    def _import(name):
        return importlib.import_module(f"{__name__}.{name}")

    def _find(name):
        if name in _MODULES:
            return _import(name)
        for home, names in _HOMES.items():
            if name in names:
                return getattr(_import(home), name)
        if name == "__all__":
            own = [name for names in _HOMES.values() for name in names]
            return sorted({*own, *_import("ops").__all__})
        if not name.startswith("_") and name in _import("ops")._functions:
            return _import("ops")._functions[name]
        raise AttributeError(f"module 'halfulp' has no attribute '{name}'", name=name)

    def __getattr__(name):
        globals()[name] = found = _find(name)
        return found

    def __dir__():
        return sorted({*__getattr__("__all__"), *_import("ops")._functions, *_MODULES})
