"""Seeded uses of ONNX's window operators, and what they give in plain loops."""

import itertools
from fractions import Fraction

import numpy as np


def integers(random, *shape):
    return random.integers(-4, 5, shape).astype(np.float32)


def span(attributes, kernel, axis):
    return (kernel[axis] - 1) * attributes.get("dilations", [1] * 3)[axis] + 1


def draw_window(random, pool=False):
    """Lengths, a kernel that fits them, and attributes."""
    rank = int(random.integers(1, 4))
    kernel = random.integers(1, 5 - rank // 3, rank).tolist()
    attributes = {"strides": random.integers(1, 9 - 2 * rank, rank).tolist()}
    mode = str(random.choice(["NOTSET"] * 3 + ["VALID", "SAME_UPPER", "SAME_LOWER"]))
    if mode == "NOTSET":
        attributes["pads"] = [int(random.integers(0, k if pool else 3)) for k in kernel * 2]
    else:
        attributes["auto_pad"] = mode
    # ONNX Runtime refuses or ignores dilations under SAME.
    if not mode.startswith("SAME") and random.random() < 0.5:
        attributes["dilations"] = random.integers(1, 4, rank).tolist()
    spans = [span(attributes, kernel, axis) for axis in range(rank)]
    return [s + int(random.integers(0, 9 - 2 * rank)) for s in spans], kernel, attributes


def draw_conv(random, fill=integers):
    lengths, kernel, attributes = draw_window(random)
    groups, channels, filters = random.integers(1, 4, 3).tolist()
    x = fill(random, 2, groups * channels, *lengths)
    w = fill(random, groups * filters, channels, *kernel)
    bias = [fill(random, groups * filters)] if random.random() < 0.5 else []
    return [x, w, *bias], {**attributes, "group": groups}


def draw_pool(random, fill=integers):
    lengths, kernel, attributes = draw_window(random, pool=True)
    switches = {name: int(random.integers(2)) for name in ("ceil_mode", "count_include_pad")}
    return [fill(random, 2, 2, *lengths)], {**attributes, **switches, "kernel_shape": kernel}


def draw_transposed(random, fill=integers):
    lengths, kernel, attributes = draw_window(random)
    lengths = [int(random.integers(1, 5)) for _ in lengths]
    strides = attributes["strides"]
    extra = attributes["output_padding"] = [int(random.integers(0, s)) for s in strides]
    full = [
        (n - 1) * strides[i] + span(attributes, kernel, i) + extra[i] for i, n in enumerate(lengths)
    ]
    if "pads" in attributes:
        limits = [(n - 1) // 2 for n in full] * 2
        attributes["pads"] = list(map(min, attributes["pads"], limits))
    if random.random() < 0.3:
        # ONNX Runtime misreads the input where there is room for another stride.
        most = [stride - 1 - padding for stride, padding in zip(strides, extra, strict=True)]
        changes = random.integers(-3, np.add(most, 1))
        attributes["output_shape"] = np.maximum(1, full + changes).tolist()
    groups, channels, filters = random.integers(1, 3, 3).tolist()
    x = fill(random, 2, groups * channels, *lengths)
    w = fill(random, groups * channels, filters, *kernel)
    bias = [fill(random, groups * filters)] if random.random() < 0.5 else []
    return [x, w, *bias], {**attributes, "group": groups}


def transposed_extent(attributes, length, kernel, axis):
    """The pad before the axis and its outputs, by the specification's formulas."""
    stride, mode = attributes["strides"][axis], attributes.get("auto_pad", "NOTSET")
    full = (length - 1) * stride + span(attributes, kernel, axis)
    full += attributes["output_padding"][axis]
    if "output_shape" not in attributes and not mode.startswith("SAME"):
        before, after = attributes.get("pads", [0] * 2 * len(kernel))[axis :: len(kernel)]
        return before, full - before - after
    outputs = attributes["output_shape"][axis] if "output_shape" in attributes else length * stride
    total = max(0, full - outputs)
    return total // 2 if mode == "SAME_UPPER" else total - total // 2, outputs


def scatter(x, w, bias=None, **attributes):
    """ConvTranspose, in the arithmetic of the arrays' own type."""
    kernel, rank = w.shape[2:], x.ndim - 2
    extents = [transposed_extent(attributes, n, kernel, i) for i, n in enumerate(x.shape[2:])]
    before, outputs = np.transpose(extents)
    filters, depth = w.shape[1], x.shape[1] // attributes["group"]
    y = np.zeros((len(x), filters * attributes["group"], *outputs), x.dtype)
    for pixel, tap in itertools.product(np.ndindex(x.shape[2:]), np.ndindex(kernel)):
        at = np.multiply(pixel, attributes["strides"]) - before
        at += np.multiply(tap, attributes.get("dilations", 1))
        if (at < 0).any() or (at >= outputs).any():
            continue
        for channel in range(x.shape[1]):
            group = slice(channel // depth * filters, (channel // depth + 1) * filters)
            products = np.outer(x[(slice(None), channel, *pixel)], w[(channel, slice(None), *tap)])
            y[(slice(None), group, *at)] += products
    return y if bias is None else y + bias.reshape(-1, *[1] * rank)


def fractions(array):
    return np.frompyfunc(Fraction, 1, 1)(array.astype(np.float64))
