"""A naive runtime for cases in the npy format, in which one fault at a time can be planted."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from support.loops import ORDERS, winograd


def is_float(array):
    return array.dtype.kind not in "iub"


def cut(values, dtype):
    """Rounded toward zero."""
    nearest = values.astype(dtype)
    bits = nearest.view(f"u{nearest.itemsize}")
    return (bits - (abs(nearest.astype(float)) > abs(values))).view(dtype)


def tf32(values):
    return ((values.view(np.uint32) + np.uint32(0x1000)) & np.uint32(0xFFFFE000)).view(np.float32)


def flushed(values):
    return np.where(abs(values) < np.finfo(values.dtype).tiny, 0, values)


@dataclass
class Runtime:
    fault: str = ""
    order: str = "sequential"
    fused: bool = False
    division: str = "last"  # or "reciprocal", or "first"
    skips_padding: bool = False

    def widen(self, array):
        values = array.astype(np.float64 if array.dtype == np.float64 else np.float32)
        if array.dtype == np.float32 and self.fault.endswith("-inputs"):
            narrow = self.fault.removesuffix("-inputs")
            rounded = tf32(values) if narrow == "tf32" else values.astype(narrow)
            return rounded.astype(np.float32)
        return flushed(values) if self.fault == "flush-to-zero" else values

    def narrow(self, values, dtype):
        values = np.asarray(values)
        if self.fault == "output-truncated" and dtype.itemsize == 2:
            return np.asarray(cut(values, dtype))
        return np.asarray(flushed(values) if self.fault == "flush-to-zero" else values, dtype)

    def add(self, a, b):
        """The sum of a * b along the last axis."""
        a, b = np.broadcast_arrays(a, b)
        kept = a.dtype
        total = np.zeros(a.shape[:-1], kept)
        if total.size == 0 or a.shape[-1] == 0:
            return total
        if self.fault.endswith("-accumulator"):
            short = np.dtype(self.fault.removesuffix("-accumulator"))
            return ORDERS["sequential"]((a * b).astype(short)).astype(kept)
        truncates = self.fault == "accumulator-truncates"
        if kept == np.float64 or not (self.fused or truncates):
            return ORDERS[self.order](a * b)
        for term in np.moveaxis(a.astype(float) * b, -1, 0):
            total = cut(total + term, kept) if truncates else (total + term).astype(kept)
        return total

    def mean(self, terms, count, dtype):
        count = np.asarray(count, terms.dtype)
        if self.division == "first" and terms.shape[-1] > 0:
            return self.add(terms, (1 / count)[..., None])
        total = self.add(terms, terms.dtype.type(1))
        if self.fault == "intermediate-overflow":
            total = np.where(np.isinf(total.astype(dtype)), total.astype(dtype), total)
        return total * (1 / count) if self.division == "reciprocal" else total / count

    def padding(self, length, span, stride, given, auto_pad):
        if not auto_pad.startswith("SAME"):
            return given
        total = max(0, (-(-length // stride) - 1) * stride + span - length)
        if self.fault == "symmetric-padding":
            return -(-total // 2), -(-total // 2)
        lower = {"same-upper": False, "same-lower": True}.get(self.fault, auto_pad == "SAME_LOWER")
        return (total - total // 2, total // 2) if lower else (total // 2, total - total // 2)

    def taps(self, x, kernel, attributes):
        """[N, C, *outputs, taps], and which of those are real, and real or declared padding."""
        rank = len(kernel)
        if self.fault == "layout":
            x = np.moveaxis(x.reshape(len(x), *x.shape[2:], x.shape[1]), -1, 1)
        ceil = attributes.get("ceil_mode", 0) and self.fault != "ceil-mode"
        pads = attributes.get("pads", [0] * 2 * rank)
        real, declared, places = True, True, []
        for axis, (length, size) in enumerate(zip(x.shape[2:], kernel, strict=True)):
            stride = attributes.get("strides", [1] * rank)[axis]
            dilation = attributes.get("dilations", [1] * rank)[axis]
            span = dilation * (size - 1) + 1
            before, after = self.padding(
                length, span, stride, pads[axis::rank], attributes.get("auto_pad", "NOTSET")
            )
            room = length + before + after - span
            count = (-(-room // stride) if ceil else room // stride) + 1
            if ceil and self.fault != "ceil-keeps-last-window":
                count -= (count - 1) * stride >= length + before
            shape = [1] * 2 * rank
            shape[axis], shape[rank + axis] = count, size
            place = np.arange(count)[:, None] * stride + np.arange(size) * dilation - before
            place = place.reshape(shape)
            real = real & (place >= 0) & (place < length)
            declared = declared & (place < length + after)
            places.append(np.clip(place, 0, length))
        x = np.pad(x, [(0, 0)] * 2 + [(0, 1)] * rank)
        found = np.where(real, x[(..., *places)], 0), real, declared
        return [one.reshape(*one.shape[:-rank], math.prod(kernel)) for one in found]

    def conv(self, attributes, x, w, bias=None):
        x, w = self.widen(x), self.widen(w)
        groups = attributes.get("group", 1)
        if self.fault == "kernel-flipped":
            w = np.flip(w, range(2, w.ndim))
        taps, real, _ = self.taps(x, w.shape[2:], attributes)
        outputs, channels = taps.shape[2:-1], w.shape[1]
        terms = channels * taps.shape[-1]
        taps = np.moveaxis(taps.reshape(len(x), groups, 1, channels, *taps.shape[2:]), 3, -2)
        taps = taps.reshape(*taps.shape[:-2], terms)
        weights = w.reshape(groups, len(w) // groups, *[1] * len(outputs), terms)
        if self.skips_padding:
            weights = np.where(np.tile(real, channels), weights, 0)
        y = self.add(taps, weights).reshape(len(x), len(w), *outputs)
        is_plain = w.shape[2:] == (3, 3) and set(attributes) == {"kernel_shape"} and x.size
        if self.fault == "fast-convolution" and is_plain:
            tiled = np.pad(x, [(0, 0)] * 2 + [(0, -length % 4) for length in x.shape[2:]])
            y = winograd(tiled, w)[..., 1 : 1 + outputs[0], 1 : 1 + outputs[1]]
        if bias is None or self.fault == "bias-missing":
            return y
        return y + self.widen(bias).reshape(-1, *[1] * len(outputs))

    def average_pool(self, attributes, x):
        taps, real, declared = self.taps(self.widen(x), attributes["kernel_shape"], attributes)
        includes = attributes.get("count_include_pad", 0) != (self.fault == "count-include-pad")
        count = (declared if includes else real).sum(-1)
        if includes and self.fault == "divisor-full-kernel":
            count = taps.shape[-1]
        return self.mean(taps, count, x.dtype)

    def reduce(self, attributes, x, axes=None, divides=False):
        axes = list(attributes.get("axes", []) if axes is None else axes)
        if not axes and not attributes.get("noop_with_empty_axes"):
            axes = range(x.ndim)
        axes = sorted(axis % x.ndim for axis in axes)
        count = math.prod(x.shape[axis] for axis in axes)
        terms = np.moveaxis(self.widen(x), axes, range(-len(axes), 0))
        terms = terms.reshape(*terms.shape[: x.ndim - len(axes)], count)
        y = self.mean(terms, count if divides else 1, x.dtype)
        return np.expand_dims(y, axes) if attributes.get("keepdims", 1) else y

    def matmul(self, _, a, b):
        rows = self.widen(a[None] if a.ndim == 1 else a)
        columns = self.widen(b[:, None] if b.ndim == 1 else b).swapaxes(-1, -2)
        y = self.add(rows[..., None, :], columns[..., None, :, :])
        return y.squeeze(tuple(axis for axis, x in ((-2, a), (-1, b)) if x.ndim == 1))

    def gemm(self, attributes, a, b, c=None):
        a, b = (x.T if attributes.get(key) else x for x, key in ((a, "transA"), (b, "transB")))
        y = self.matmul({}, a, b) * np.float32(attributes.get("alpha", 1))
        return y if c is None else y + self.widen(c) * np.float32(attributes.get("beta", 1))

    def gelu(self, attributes, x):
        x = self.widen(x)
        if attributes.get("approximate") == "tanh" or self.fault == "gelu-tanh":
            return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
        return x / 2 * (1 + np.vectorize(math.erf, [x.dtype])(x / math.sqrt(2)))

    def softmax(self, attributes, x):
        axis = attributes.get("axis", -1)
        x = np.moveaxis(self.widen(x), axis, -1)
        top = 0 if self.fault == "intermediate-overflow" else x.max(-1, initial=-np.inf)[..., None]
        powers = np.exp(x - top)
        return np.moveaxis(powers / self.add(powers, x.dtype.type(1))[..., None], -1, axis)

    def slice(self, x, starts, ends, axes=None, steps=None):
        for i, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            axis = i if axes is None else int(axes[i])
            step = 1 if steps is None else int(steps[i])
            if self.fault == "slice-step-ignored":
                step = 1 if step > 0 else -1
            if self.fault != "slice-clamp":  # ONNX stops a start at 0, where NumPy goes on to -1
                start = max(start, -x.shape[axis])
            x = x.take(np.array(range(x.shape[axis])[start:end:step], int), axis)
        return x

    def run(self, case):
        """The outputs, or None for a case that it has no kernel for."""
        kernels = {
            "Conv": self.conv,
            "AveragePool": self.average_pool,
            "ReduceSum": self.reduce,
            "ReduceMean": functools.partial(self.reduce, divides=True),
            "MatMul": self.matmul,
            "Gemm": self.gemm,
            "Gelu": self.gelu,
            "Softmax": self.softmax,
        }
        if case.operator == "Slice":
            return [self.slice(*case.operands)]
        if case.operator == "Softmax" and case.about["opset"] < 13:
            return None
        if case.operator not in kernels or not is_float(case.operands[0]):
            return None
        with np.errstate(all="ignore"):
            y = kernels[case.operator](case.about["attributes"], *case.operands)
            return [self.narrow(y, case.operands[0].dtype)]
