"""Operators as calls of PyTorch, on the device and with the strides that the inputs have."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from halfulp._arrays import array_of, view_of
from halfulp.runners import _shapes
from halfulp.runners._call import Call, require
from halfulp.runners._eager import Kernel, plain, reshapes
from halfulp.runners._slices import index_of, index_of_onnx_slice
from halfulp.runners._windows import Window, window_of


def _padding(window: Window) -> list[int]:
    require(
        window.before == window.after,
        f"padding that differs between the ends, as {window.before} and {window.after} do",
    )
    return window.before


def _conv(call: Call, x: Any, w: Any, b: Any = None) -> Any:
    window = window_of(call)
    is_own_same = window.auto_pad == "same_upper" and max(window.strides) == 1
    padding = "same" if is_own_same else _padding(window)
    function = getattr(functional, f"conv{window.rank}d")
    return function(x, w, b, window.strides, padding, window.dilations, call.number("group", 1))


def _conv_transpose(call: Call, x: Any, w: Any, b: Any = None) -> Any:
    window = window_of(call)
    require(not window.is_same, "transposed convolution with SAME padding")
    further = call.each("output_padding", window.rank)
    function = getattr(functional, f"conv_transpose{window.rank}d")
    groups = call.number("group", 1)
    return function(x, w, b, window.strides, _padding(window), further, groups, window.dilations)


def _avg_pool(call: Call, x: Any) -> Any:
    window = window_of(call)
    require(not window.is_dilated, "dilated average pool")
    divisor = call.numbers("divisor_override") or []
    function = getattr(functional, f"avg_pool{window.rank}d")
    geometry = window.kernel, window.strides, _padding(window), window.ceil_mode
    return function(x, *geometry, call.on("count_include_pad"), *divisor)


def _max_pool(call: Call, x: Any) -> Any:
    window = window_of(call)
    function = getattr(functional, f"max_pool{window.rank}d")
    geometry = window.kernel, window.strides, _padding(window), window.dilations
    return function(x, *geometry, ceil_mode=window.ceil_mode)


def _reduction(function: Any) -> Kernel:
    def kernel(call: Call, x: Any, *_: Any) -> Any:
        axes = call.reduced_axes()
        require(axes or not x.ndim, "reduction over no axis")
        return function(x, dim=axes, keepdim=call.on("keepdims"))

    return kernel


def _gemm(call: Call, a: Any, b: Any, c: Any = None) -> Any:
    a, b = a.T if call.on("transa") else a, b.T if call.on("transb") else b
    alpha, beta = call.real("alpha"), call.real("beta")
    if c is None and alpha == 1:
        return a @ b
    if c is None:
        c, beta = a.new_zeros(()), 0
    return torch.addmm(c, a, b, alpha=alpha, beta=beta)


def _layer_norm(call: Call, x: Any, scale: Any = None, bias: Any = None) -> Any:
    return functional.layer_norm(x, x.shape[call.axis() :], scale, bias, call.real("epsilon"))


def _batch_norm(call: Call, x: Any, scale: Any, bias: Any, mean: Any, var: Any) -> Any:
    return functional.batch_norm(x, mean, var, scale, bias, eps=call.real("epsilon"))


def _hard_sigmoid(call: Call, x: Any) -> Any:
    """PyTorch divides by 6, which float64 tells from a product with the float32 alpha."""
    is_own = (call.real("alpha"), call.real("beta")) == (float(np.float32(1 / 6)), 0.5)
    require(is_own and call.dtype != "float64", "hard sigmoid but x / 6 + 1 / 2")
    return functional.hardsigmoid(x)


def _prelu(call: Call, x: Any, slope: Any) -> Any:
    is_by_channel = slope.ndim >= x.ndim - 1 > 0 and slope.shape[1 - x.ndim] == slope.numel()
    require(slope.numel() == 1 or is_by_channel, "slope that varies other than by channel")
    return functional.prelu(x, slope.reshape(-1))


def _is_inf(call: Call, x: Any) -> Any:
    signs = call.on("detect_negative"), call.on("detect_positive")
    require(any(signs), "test for no infinity")
    return x.isinf() if all(signs) else x.isneginf() if signs[0] else x.isposinf()


def _pad(call: Call, x: Any, *_: Any) -> Any:
    mode = {"edge": "replicate", "wrap": "circular"}.get(call.word("mode"), call.word("mode"))
    widths, value = _shapes.pad_widths(call), call.scalar("constant_value", "value")
    require(
        call.is_float or value is None or float(value) == value, "constant beyond float64's 53 bits"
    )
    while len(widths) > 1 and widths[0] == (0, 0):
        del widths[0]
    pads = [width for pair in reversed(widths) for width in pair]
    if mode == "constant":
        return functional.pad(x, pads, mode, value)
    # The other modes want an axis of channels before those that they pad.
    if len(widths) == x.ndim:
        return functional.pad(x[None], pads, mode)[0]
    return functional.pad(x, pads, mode)


def _indexed(x: Any, index: Any) -> Any:
    steps = [entry.step or 1 for entry in index if isinstance(entry, slice)]
    require(min(steps, default=1) > 0, "slice with a negative step")
    return x[index]


def _search(function: Any) -> Kernel:
    return lambda call, x: function(x, call.axis(), keepdim=call.on("keepdims"))


def _depth_to_space(call: Call, x: Any) -> Any:
    require(call.word("mode") == "crd", "pixel shuffle in the order DCR")
    return functional.pixel_shuffle(x, call.number("blocksize"))


def _range(call: Call, *bounds: Any) -> Any:
    return torch.arange(*(bound.item() for bound in bounds), dtype=bounds[0].dtype)


def _shape(call: Call, x: Any) -> Any:
    lengths = x.shape[call.number("start") : call.number("end", x.ndim)]
    return torch.tensor(lengths, dtype=torch.int64)


def adopt(array: Any) -> Any:
    if isinstance(array, torch.Tensor):
        return array.detach()
    array, code = view_of(array)
    if not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    return array_of((array, code), like=torch.empty(0, device="cpu"))


def release(result: Any) -> Any:
    return result


KERNELS: dict[str, Kernel] = {
    **plain(
        torch,
        "matmul add sub mul pow min=minimum max=maximum sum=add neg abs sign floor ceil round "
        "reciprocal sqrt exp log sin cos erf tanh sigmoid relu hard_swish=nn.functional.hardswish "
        "equal=eq less=lt less_or_equal=le greater=gt greater_or_equal=ge is_nan=isnan "
        "and=logical_and or=logical_or xor=logical_xor not=logical_not bitwise_and bitwise_or "
        "bitwise_xor bitwise_not where identity=clone",
    ),
    **reshapes(torch.reshape),
    "conv": _conv,
    "conv_transpose": _conv_transpose,
    "avg_pool": _avg_pool,
    "max_pool": _max_pool,
    "global_avg_pool": lambda call, x: getattr(functional, f"adaptive_avg_pool{x.ndim - 2}d")(x, 1),
    "global_max_pool": lambda call, x: getattr(functional, f"adaptive_max_pool{x.ndim - 2}d")(x, 1),
    "reduce_sum": _reduction(lambda x, **where: x.sum(dtype=x.dtype, **where)),
    "reduce_mean": _reduction(torch.mean),
    "reduce_max": _reduction(torch.amax),
    "reduce_min": _reduction(torch.amin),
    "reduce_l2": _reduction(torch.linalg.vector_norm),
    "cumsum": lambda call, x, *_: x.cumsum(call.axis(), dtype=x.dtype),
    "gemm": _gemm,
    "softmax": lambda call, x: x.softmax(call.axis(-1)),
    "log_softmax": lambda call, x: x.log_softmax(call.axis(-1)),
    "layer_norm": _layer_norm,
    "rms_norm": lambda call, x, scale=None: functional.rms_norm(
        x, x.shape[call.axis() :], scale, call.real("epsilon")
    ),
    "instance_norm": lambda call, x, scale=None, bias=None: functional.instance_norm(
        x, weight=scale, bias=bias, eps=call.real("epsilon")
    ),
    "group_norm": lambda call, x, scale=None, bias=None: functional.group_norm(
        x, call.number("num_groups"), scale, bias, call.real("epsilon")
    ),
    "batch_norm": _batch_norm,
    "div": lambda call, a, b: torch.div(a, b, rounding_mode=None if call.is_float else "trunc"),
    "mod": lambda call, a, b: a.fmod(b) if call.on("fmod") else a.remainder(b),
    "clip": lambda call, x, *_: x.clamp(call.scalar("min", "min"), call.scalar("max", "max")),
    "gelu": lambda call, x: functional.gelu(x, approximate=call.word("approximate")),
    "leaky_relu": lambda call, x: functional.leaky_relu(x, call.real("alpha")),
    "prelu": _prelu,
    "hard_sigmoid": _hard_sigmoid,
    "cast": lambda call, x: x.to(getattr(torch, call.word("to"))),
    "cast_like": lambda call, x, like: x.to(like.dtype),
    "is_inf": _is_inf,
    "bit_shift": lambda call, a, b: a << b if call.word("direction") == "left" else a >> b,
    "strided_slice": lambda call, x: _indexed(x, index_of(call)),
    "slice": lambda call, x, *_: _indexed(x, index_of_onnx_slice(call)),
    "split": lambda call, x, *_: x.split(_shapes.split_lengths(call), call.axis()),
    "concat": lambda call, *parts: torch.cat(parts, call.axis()),
    "pad": _pad,
    "transpose": lambda call, x: x.permute(_shapes.permutation(call)),
    "gather": lambda call, x, indices: x[(slice(None),) * call.axis() + (indices.long(),)],
    "gather_elements": lambda call, x, indices: x.gather(call.axis(), indices.long()),
    "expand": lambda call, x, *_: x.expand(_shapes.expanded(call)),
    "tile": lambda call, x, *_: x.repeat(call.numbers("repeats")),
    "trilu": lambda call, x, *_: (x.triu if call.on("upper") else x.tril)(call.number("k")),
    "depth_to_space": _depth_to_space,
    "range": _range,
    "shape": _shape,
    "arg_max": _search(torch.argmax),
    "arg_min": _search(torch.argmin),
}
