"""Operators as calls of TensorFlow, in eager mode."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from halfulp.runners import _shapes
from halfulp.runners._call import Call, require
from halfulp.runners._eager import Kernel, plain, reshapes
from halfulp.runners._slices import MASKS, index_of, index_of_onnx_slice, masked_bounds
from halfulp.runners._windows import Window, window_of


def _channels_last(x: Any) -> Any:
    return tf.transpose(x, [0, *range(2, x.ndim), 1])


def _channels_first(y: Any) -> Any:
    return tf.transpose(y, [0, y.ndim - 1, *range(1, y.ndim - 1)])


def _padding(window: Window, takes_numbers: bool) -> Any:
    require(not window.overhangs, "ceil mode")
    if window.auto_pad == "same_upper":
        return "SAME"
    if not window.is_padded:
        return "VALID"
    require(takes_numbers, "padding but SAME and VALID for this")
    return [[0, 0], *map(list, zip(window.before, window.after, strict=True)), [0, 0]]


def _conv(call: Call, x: Any, w: Any, b: Any = None) -> Any:
    window, groups = window_of(call), call.number("group", 1)
    padding = _padding(window, window.rank == 2)
    x, w = _channels_last(x), tf.transpose(w, [*range(2, w.ndim), 1, 0])
    strides, dilations = [1, *window.strides, 1], [1, *window.dilations, 1]
    # The depthwise kernel takes one stride for both axes, and no dilation of its own.
    is_depthwise = 1 < groups == x.shape[-1] and len(set(window.strides)) == 1
    if window.rank == 2 and is_depthwise and not window.is_dilated:
        y = tf.nn.depthwise_conv2d(x, tf.reshape(w, [*window.kernel, groups, -1]), strides, padding)
    else:
        y = getattr(tf.nn, f"conv{window.rank}d")(x, w, strides, padding, dilations=dilations)
    return _channels_first(y if b is None else tf.nn.bias_add(y, b))


def _pool(call: Call, x: Any) -> Any:
    window, is_mean = window_of(call), call.operator == "avg_pool"
    require(not window.is_dilated, "kernel for a dilated pool")
    require(not (call.on("count_include_pad") and window.is_padded), "pool that counts padding")
    padding = _padding(window, not is_mean and window.rank == 2)
    function = tf.nn.avg_pool if is_mean else tf.nn.max_pool
    return _channels_first(function(_channels_last(x), window.kernel, window.strides, padding))


def _reduction(function: Any) -> Kernel:
    def kernel(call: Call, x: Any, *_: Any) -> Any:
        return function(x, tf.constant(call.reduced_axes(), tf.int32), call.on("keepdims"))

    return kernel


def _matmul(call: Call, a: Any, b: Any) -> Any:
    require(a.ndim > 1, "batched product with a vector on the left")
    return tf.linalg.matvec(a, b) if b.ndim == 1 else tf.matmul(a, b)


def _gemm(call: Call, a: Any, b: Any, c: Any = None) -> Any:
    require(call.real("alpha") == call.real("beta") == 1, "product with factors")
    y = tf.matmul(a, b, call.on("transa"), call.on("transb"))
    return y if c is None else y + c


def _strided_slice(call: Call, x: Any) -> Any:
    if call.text("index") is not None:
        return _indexed(x, index_of(call))
    *bounds, masks = masked_bounds(call)
    lists = (tf.constant(numbers, tf.int64) for numbers in bounds)
    return tf.strided_slice(x, *lists, **dict(zip(MASKS, masks, strict=True)))


def _indexed(x: Any, index: Any) -> Any:
    """Bounds are made int64 here, since plain numbers would be taken for int32."""

    def wide(entry: Any) -> Any:
        if isinstance(entry, slice):
            return slice(wide(entry.start), wide(entry.stop), wide(entry.step))
        return tf.constant(entry, tf.int64) if isinstance(entry, int) else entry

    return x[tuple(map(wide, index))]


def _clip(call: Call, x: Any, *_: Any) -> Any:
    low, high = call.scalar("min", "min"), call.scalar("max", "max")
    require(None not in (low, high) and low <= high, "clip without two bounds in order")
    return tf.clip_by_value(x, tf.constant(low, x.dtype), tf.constant(high, x.dtype))


def _pad(call: Call, x: Any, *_: Any) -> Any:
    mode, value = call.word("mode"), call.scalar("constant_value", "value")
    require(mode in ("constant", "reflect"), f"pad with the mode {mode}")
    fill = tf.zeros((), x.dtype) if value is None else tf.constant(value, x.dtype)
    return tf.pad(x, _shapes.pad_widths(call), mode, fill)


def _is_inf(call: Call, x: Any) -> Any:
    require(call.on("detect_negative") and call.on("detect_positive"), "test for one infinity")
    return tf.math.is_inf(x)


def _search(function: Any) -> Kernel:
    def kernel(call: Call, x: Any) -> Any:
        y = function(x, call.axis())
        return tf.expand_dims(y, call.axis()) if call.on("keepdims") else y

    return kernel


def _blocks(call: Call, x: Any) -> Any:
    require(call.word("mode") != "crd", "blocks in the order CRD")
    function = getattr(tf.nn, call.operator)
    return _channels_first(function(_channels_last(x), call.number("blocksize")))


def adopt(array: Any) -> Any:
    return tf.constant(array)


def release(result: Any) -> Any:
    return np.asarray(result.numpy())


KERNELS: dict[str, Kernel] = {
    **plain(
        tf,
        "add sub=subtract mul=multiply pow min=minimum max=maximum neg=negative abs sign floor "
        "ceil=math.ceil round reciprocal=math.reciprocal sqrt exp log=math.log sin cos "
        "erf=math.erf tanh sigmoid relu=nn.relu equal less less_or_equal=less_equal greater "
        "greater_or_equal=greater_equal is_nan=math.is_nan and=logical_and or=logical_or "
        "xor=math.logical_xor not=logical_not bitwise_and=bitwise.bitwise_and "
        "bitwise_or=bitwise.bitwise_or bitwise_xor=bitwise.bitwise_xor bitwise_not=bitwise.invert "
        "where identity",
    ),
    **reshapes(lambda x, shape: tf.reshape(x, tf.constant(shape, tf.int64))),
    "conv": _conv,
    "avg_pool": _pool,
    "max_pool": _pool,
    "global_avg_pool": lambda call, x: tf.reduce_mean(x, list(range(2, x.ndim)), True),
    "global_max_pool": lambda call, x: tf.reduce_max(x, list(range(2, x.ndim)), True),
    "reduce_sum": _reduction(tf.reduce_sum),
    "reduce_mean": _reduction(tf.reduce_mean),
    "reduce_max": _reduction(tf.reduce_max),
    "reduce_min": _reduction(tf.reduce_min),
    "reduce_l2": _reduction(tf.math.reduce_euclidean_norm),
    "cumsum": lambda call, x, *_: tf.cumsum(
        x, call.axis(), call.on("exclusive"), call.on("reverse")
    ),
    "matmul": _matmul,
    "gemm": _gemm,
    "softmax": lambda call, x: tf.nn.softmax(x, call.axis(-1)),
    "log_softmax": lambda call, x: tf.nn.log_softmax(x, call.axis(-1)),
    "sum": lambda call, *terms: tf.add_n(terms),
    "div": lambda call, a, b: tf.realdiv(a, b) if call.is_float else tf.truncatediv(a, b),
    "mod": lambda call, a, b: tf.truncatemod(a, b) if call.on("fmod") else tf.math.floormod(a, b),
    "clip": _clip,
    "gelu": lambda call, x: tf.nn.gelu(x, call.word("approximate") == "tanh"),
    "leaky_relu": lambda call, x: tf.nn.leaky_relu(x, call.real("alpha")),
    "cast": lambda call, x: tf.cast(x, call.word("to")),
    "cast_like": lambda call, x, like: tf.cast(x, like.dtype),
    "is_inf": _is_inf,
    "bit_shift": lambda call, a, b: getattr(tf.bitwise, f"{call.word('direction')}_shift")(a, b),
    "strided_slice": _strided_slice,
    "slice": lambda call, x, *_: _indexed(x, index_of_onnx_slice(call)),
    "split": lambda call, x, *_: tf.split(x, _shapes.split_lengths(call), call.axis()),
    "concat": lambda call, *parts: tf.concat(parts, call.axis()),
    "pad": _pad,
    "transpose": lambda call, x: tf.transpose(x, _shapes.permutation(call)),
    "gather": lambda call, x, indices: tf.gather(x, indices, axis=call.axis()),
    "gather_nd": lambda call, x, indices: tf.gather_nd(x, indices, call.number("batch_dims")),
    "expand": lambda call, x, *_: tf.broadcast_to(x, tf.constant(_shapes.expanded(call), tf.int64)),
    "tile": lambda call, x, *_: tf.tile(x, tf.constant(call.numbers("repeats"), tf.int64)),
    "depth_to_space": _blocks,
    "space_to_depth": _blocks,
    "arg_max": _search(tf.argmax),
    "arg_min": _search(tf.argmin),
}
