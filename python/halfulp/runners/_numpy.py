"""Operators as calls of NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from halfulp.runners import _shapes
from halfulp.runners._call import Call, require
from halfulp.runners._eager import Kernel, plain, reshapes
from halfulp.runners._slices import index_of, index_of_onnx_slice
from halfulp.runners._windows import window_of


def _windows(call: Call, x: Any) -> tuple[Any, tuple[int, ...]]:
    """A view with the taps on further axes at the end, and those axes."""
    window = window_of(call)
    require(not window.is_padded and not window.overhangs, "padded or overhanging windows")
    spans = [d * (k - 1) + 1 for d, k in zip(window.dilations, window.kernel, strict=True)]
    view: Any = sliding_window_view(x, spans, tuple(range(2, x.ndim)))
    steps = [slice(None, None, step) for step in window.strides + window.dilations]
    return view[(..., *steps)], tuple(range(x.ndim, view.ndim))


def _conv(call: Call, x: Any, w: Any, b: Any = None) -> Any:
    require(call.number("group", 1) == 1, "convolution in groups")
    view, taps = _windows(call, x)
    y = np.tensordot(view, w, ((1, *taps), tuple(range(1, w.ndim))))
    return np.moveaxis(y if b is None else y + b, -1, 1)


def _avg_pool(call: Call, x: Any) -> Any:
    call.on("count_include_pad")  # There is no padding to count.
    view, taps = _windows(call, x)
    return view.mean(taps)


def _max_pool(call: Call, x: Any) -> Any:
    view, taps = _windows(call, x)
    return view.max(taps)


def _reduction(function: Any) -> Kernel:
    return lambda call, x, *_: function(x, tuple(call.reduced_axes()), keepdims=call.on("keepdims"))


def _mean(call: Call, x: Any, *_: Any) -> Any:
    require(call.is_float, "mean that gives an integer")
    return _reduction(np.mean)(call, x)


def _gemm(call: Call, a: Any, b: Any, c: Any = None) -> Any:
    require(call.real("alpha") == call.real("beta") == 1, "product with factors")
    y = (a.T if call.on("transa") else a) @ (b.T if call.on("transb") else b)
    return y if c is None else y + c


def _div(call: Call, a: Any, b: Any) -> Any:
    require(call.is_float, "division that truncates")
    return a / b


def _pad(call: Call, x: Any, *_: Any) -> Any:
    mode: Any = call.word("mode")
    value = call.scalar("constant_value", "value")
    fill = {"constant_values": value} if mode == "constant" and value is not None else {}
    return np.pad(x, _shapes.pad_widths(call), mode, **fill)


def _gather_elements(call: Call, x: Any, indices: Any) -> Any:
    others = [i for i in range(x.ndim) if i != call.axis()]
    require(all(x.shape[i] == indices.shape[i] for i in others), "gather from a part of x")
    return np.take_along_axis(x, indices, call.axis())


def _search(function: Any) -> Kernel:
    return lambda call, x: function(x, call.axis(), keepdims=call.on("keepdims"))


def _is_inf(call: Call, x: Any) -> Any:
    require(call.on("detect_negative") and call.on("detect_positive"), "test for one infinity")
    return np.isinf(x)


def adopt(array: Any) -> Any:
    require(str(array.dtype) != "bfloat16", "bfloat16")
    return array


def release(result: Any) -> Any:
    return np.asarray(result)


KERNELS: dict[str, Kernel] = {
    **plain(
        np,
        "matmul add sub=subtract mul=multiply pow=power min=minimum max=maximum sum=add "
        "neg=negative abs sign floor ceil round=rint reciprocal sqrt exp log sin cos tanh equal "
        "less less_or_equal=less_equal greater greater_or_equal=greater_equal is_nan=isnan "
        "and=logical_and or=logical_or xor=logical_xor not=logical_not bitwise_and bitwise_or "
        "bitwise_xor bitwise_not=invert where identity=copy",
    ),
    **reshapes(np.reshape),
    "conv": _conv,
    "avg_pool": _avg_pool,
    "max_pool": _max_pool,
    "global_avg_pool": lambda call, x: x.mean(tuple(range(2, x.ndim)), keepdims=True),
    "global_max_pool": lambda call, x: x.max(tuple(range(2, x.ndim)), keepdims=True),
    "reduce_sum": _reduction(lambda x, axes, keepdims: x.sum(axes, x.dtype, keepdims=keepdims)),
    "reduce_mean": _mean,
    "reduce_max": _reduction(np.max),
    "reduce_min": _reduction(np.min),
    "cumsum": lambda call, x, *_: x.cumsum(call.axis(), x.dtype),
    "gemm": _gemm,
    "div": _div,
    "mod": lambda call, a, b: np.fmod(a, b) if call.on("fmod") else np.mod(a, b),
    "relu": lambda call, x: np.maximum(x, np.zeros((), x.dtype)),
    "clip": lambda call, x, *_: x.clip(call.scalar("min", "min"), call.scalar("max", "max")),
    "cast": lambda call, x: adopt(x.astype(call.word("to"))),
    "cast_like": lambda call, x, like: x.astype(like.dtype),
    "is_inf": _is_inf,
    "strided_slice": lambda call, x: x[index_of(call)],
    "slice": lambda call, x, *_: x[index_of_onnx_slice(call)],
    "split": lambda call, x, *_: np.split(
        x, np.cumsum(_shapes.split_lengths(call))[:-1], call.axis()
    ),
    "concat": lambda call, *parts: np.concatenate(parts, call.axis()),
    "pad": _pad,
    "transpose": lambda call, x: x.transpose(_shapes.permutation(call)),
    "gather": lambda call, x, indices: np.take(x, indices, call.axis()),
    "gather_elements": _gather_elements,
    "expand": lambda call, x, *_: np.broadcast_to(x, _shapes.expanded(call)),
    "tile": lambda call, x, *_: np.tile(x, call.numbers("repeats") or []),
    "trilu": lambda call, x, *_: (np.triu if call.on("upper") else np.tril)(x, call.number("k")),
    "arg_max": _search(np.argmax),
    "arg_min": _search(np.argmin),
}
