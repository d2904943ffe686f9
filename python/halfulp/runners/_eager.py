"""What the tables of PyTorch, TensorFlow and NumPy share.

Such a table is a module with KERNELS, and with adopt() and release() to convert tensors. A kernel
takes the call and then the framework's own tensors. It may lay data out anew, but all arithmetic
is one call of the framework, with the addition of a bias where its own layers add that apart.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from halfulp.runners._call import Call, require
from halfulp.runners._shapes import RESHAPES

Kernel = Callable[..., Any]


def _of_tensors(function: Any, name: str) -> Kernel:
    def kernel(call: Call, *tensors: Any) -> Any:
        if name in ("min", "max", "sum"):
            require(len(tensors) == 2, f"{name} of {len(tensors)} tensors")
        if name == "pow":
            require(tensors[0].dtype == tensors[1].dtype, "power that keeps the type of its base")
        return function(*tensors)

    return kernel


def plain(module: Any, names: str) -> dict[str, Kernel]:
    """Kernels for operators that take tensors alone. Each name is OURS or OURS=THEIRS."""
    pairs = (name.partition("=")[::2] for name in names.split())
    return {ours: _of_tensors(attrgetter(theirs or ours)(module), ours) for ours, theirs in pairs}


def reshapes(reshape: Any) -> dict[str, Kernel]:
    def kernel(call: Call, x: Any, *_: Any) -> Any:
        return reshape(x, RESHAPES[call.operator](call))

    return dict.fromkeys(RESHAPES, kernel)
