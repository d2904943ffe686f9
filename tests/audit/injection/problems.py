"""Seeded uses of the sums, each written out as the terms of its outputs."""

import math
from dataclasses import dataclass, replace

import numpy as np
from support.floats import Format

MOST_TERMS = 576


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def between(random, low, high, count=None):
    """From low to high inclusive."""
    drawn = random.integers(low, np.add(high, 1), count)
    return tuple(drawn.tolist()) if np.ndim(drawn) else int(drawn)


def picture(random, shape):
    """Bytes over 255 that change slowly along the last axis."""
    walk = random.uniform(0, 255, (*shape[:-1], 1)) + random.normal(0, 9, shape).cumsum(-1)
    return np.rint(walk).clip(0, 255) / 255


DATA = {
    "gaussian": lambda random, shape: random.standard_normal(shape),
    "positive": lambda random, shape: random.uniform(0, 1, shape),
    "rectified": lambda random, shape: random.standard_normal(shape).clip(0) * 3,
    "sparse": lambda random, shape: random.standard_normal(shape) * (random.random(shape) < 0.1),
    "wide": lambda random, shape: random.standard_normal(shape) * 2 ** random.uniform(-8, 4, shape),
    "image": picture,
}


def activations(random, stored, shape):
    return stored.round(pick(random, *DATA.values())(random, shape)).astype(np.float32)


def weights(random, stored, shape):
    values = DATA[pick(random, "gaussian", "gaussian", "positive")](random, shape)
    return stored.round(values * pick(random, 1, 0.3, 0.05)).astype(np.float32)


@dataclass(frozen=True)
class Terms:
    """Each output is (the sum of x * w along the last axis + bias) / divisor, all float32."""

    x: np.ndarray
    w: np.ndarray = None
    bias: np.ndarray = None
    divisor: np.ndarray = None

    def products(self, dtype=np.float32):
        x = self.x.astype(dtype, copy=False)
        return x if self.w is None else x * self.w

    def finish(self, sums, rounded=lambda values: values):
        sums = sums if self.bias is None else rounded(sums + self.bias)
        return sums if self.divisor is None else rounded(sums / self.divisor)

    def channels_last(self):
        """The outputs' second axis becomes their last."""
        x, w = (None if a is None else np.moveaxis(a, 1, -2) for a in (self.x, self.w))
        rest = (None if a is None else np.moveaxis(a, 1, -1) for a in (self.bias, self.divisor))
        return Terms(x, w, *rest)


@dataclass(frozen=True)
class Window:
    kernel: tuple
    stride: tuple
    dilation: tuple
    padding: object  # "same_upper", "same_lower", or the pads before each axis and then after
    ceil: bool = False
    keeps_last: bool = False

    @classmethod
    def draw(cls, random, rank, pool):
        kernel = between(random, 1 + pool, (9, 5, 3)[rank - 1], rank)
        kernel = pick(random, kernel, (3,) * rank)
        stride = pick(random, (1,) * rank, (2,) * rank, between(random, 1, 3, rank))
        dilation = pick(random, *[(1,) * rank] * 3, between(random, 1, 2, rank))
        even = between(random, 0, np.array(kernel) // 2) * 2
        uneven = between(random, 0, np.array(kernel * 2) - 1)
        padding = pick(random, even, even, uneven, "same_upper", "same_lower")
        ceil = pool and not isinstance(padding, str) and pick(random, False, True)
        return cls(kernel, stride, dilation, padding, ceil)

    @property
    def span(self):
        return np.multiply(self.dilation, np.subtract(self.kernel, 1)) + 1

    def pads(self, size):
        if not isinstance(self.padding, str):
            return np.reshape(self.padding, (2, -1))
        outputs = -(-np.array(size) // self.stride)
        total = np.maximum(0, (outputs - 1) * self.stride + self.span - size)
        before = (total + (self.padding == "same_lower")) // 2
        return np.array([before, total - before])

    def places(self, size):
        """For each axis, where each output's taps lie."""
        before, after = self.pads(size)
        for axis, stride in enumerate(self.stride):
            room = size[axis] + before[axis] + after[axis] - self.span[axis]
            count = (math.ceil if self.ceil else math.floor)(room / stride) + 1
            starts = np.arange(count) * stride - before[axis]
            if self.ceil and not self.keeps_last and count > 0 and starts[-1] >= size[axis]:
                starts = starts[:-1]
            yield starts[:, None] + np.arange(self.kernel[axis]) * self.dilation[axis]

    def taps(self, x, fill=0):
        """[N, C, lengths...] as [N, C, outputs..., taps]."""
        size, rank = x.shape[2:], x.ndim - 2
        x = np.pad(x, [(0, 0)] * 2 + [(0, 1)] * rank, constant_values=fill)
        for axis, at in enumerate(self.places(size)):
            x = x.take(np.where((at >= 0) & (at < size[axis]), at, -1), 2 + 2 * axis)
        x = x.transpose(0, 1, *range(2, x.ndim, 2), *range(3, x.ndim, 2))
        return x.reshape(*x.shape[: 2 + rank], math.prod(self.kernel))

    def counts(self, size, before, after):
        """Each output's taps on the input, and on the padding before it and after it if asked."""
        pads, counts = self.pads(size), np.ones((1, 1), np.float32)
        for axis, at in enumerate(self.places(size)):
            low, high = -pads[0, axis] * before, size[axis] + pads[1, axis] * after
            counts = np.multiply.outer(counts, ((at >= low) & (at < high)).sum(1, np.float32))
        return counts

    def flags(self, is_onnx):
        is_same = isinstance(self.padding, str)
        if is_onnx:
            padding = {"auto_pad" if is_same else "pads": self.padding}
            return {"strides": self.stride, "dilations": self.dilation, **padding}
        padding = "same" if self.padding == "same_upper" else self.padding
        return {"stride": self.stride, "dilation": self.dilation, "padding": padding}


@dataclass(frozen=True)
class Problem:
    """Sums hold `x` and the rest as float32 arrays of values that `stored` can hold."""

    operator: str
    stored: Format
    x: np.ndarray

    def flags(self):
        return {}

    def arrays(self):
        return [self.x]

    def inputs(self):
        return [self.stored.array(array) for array in self.arrays() if array is not None]


@dataclass(frozen=True)
class Windowed(Problem):
    """`x` has its channels first, whatever the layout."""

    window: Window
    layout: str

    @staticmethod
    def geometry(random, operator, pool):
        is_flag = operator.endswith("2d")
        rank = 2 if is_flag else pick(random, 1, 2, 2, 3)
        window = Window.draw(random, rank, pool)
        longest = (40, pick(random, 8, 8, 8, 8, 30), 3)[rank - 1]
        size = between(random, window.span, window.span + longest)
        return size, window, pick(random, "nchw", "nhwc") if is_flag else "nchw"

    def lay_out(self, array):
        return np.moveaxis(array, 1, -1) if self.layout == "nhwc" else array

    def arrays(self):
        return [self.lay_out(self.x)]

    def terms(self):
        terms = self.terms_by_channel()
        return terms.channels_last() if self.layout == "nhwc" else terms

    def with_window(self, **changes):
        return replace(self, window=replace(self.window, **changes))

    def flags(self):
        is_flag = self.operator.endswith("2d")
        return self.window.flags(not is_flag) | ({"layout": self.layout} if is_flag else {})


@dataclass(frozen=True)
class Conv(Windowed):
    w: np.ndarray
    bias: np.ndarray
    groups: int
    weight_layout: str

    @classmethod
    def draw(cls, random, stored):
        operator = pick(random, "conv2d", "conv")
        size, window, layout = cls.geometry(random, operator, pool=False)
        groups = pick(random, 1, 1, 1, 2, 3)
        deepest = MOST_TERMS // math.prod(window.kernel) if groups == 1 else 3
        depth = between(random, 1, pick(random, 3, deepest))
        filters = groups * between(random, 1, 5)
        x = activations(random, stored, (between(random, 1, 2), groups * depth, *size))
        w = weights(random, stored, (filters, depth, *window.kernel))
        bias = pick(random, None, weights(random, stored, filters))
        order = pick(random, "oihw", "hwio", "ohwi") if operator == "conv2d" else "oihw"
        return cls(operator, stored, x, window, layout, w, bias, groups, order)

    def arrays(self):
        w = np.einsum(f"oihw->{self.weight_layout}", self.w) if self.w.ndim == 4 else self.w
        return [self.lay_out(self.x), w, self.bias]

    def flags(self):
        if self.operator == "conv2d":
            return super().flags() | {"groups": self.groups, "weight_layout": self.weight_layout}
        return super().flags() | {"group": self.groups}

    def terms_by_channel(self):
        taps, ones = self.window.taps(self.x), (1,) * (self.x.ndim - 2)
        taps = taps.reshape(len(taps), self.groups, self.w.shape[1], *taps.shape[2:])
        taps = np.moveaxis(taps, 2, -2).reshape(*taps.shape[:2], *taps.shape[3:-1], self.w[0].size)
        if self.groups > 1:
            taps = taps.repeat(len(self.w) // self.groups, 1)
        bias = None if self.bias is None else self.bias.reshape(1, -1, *ones)
        return Terms(taps, self.w.reshape(1, len(self.w), *ones, -1), bias)


@dataclass(frozen=True)
class Transposed(Problem):
    w: np.ndarray
    bias: np.ndarray
    stride: int
    pad: int

    @classmethod
    def draw(cls, random, stored):
        rank, depth, filters = between(random, 1, (2, 16, 4))
        kernel = between(random, 2, 4, rank)
        x = activations(random, stored, (1, depth, *between(random, 3, (30, 7)[rank - 1], rank)))
        w = weights(random, stored, (depth, filters, *kernel))
        bias = pick(random, None, weights(random, stored, filters))
        return cls("conv_transpose", stored, x, w, bias, *between(random, (1, 0), (2, 1)))

    def arrays(self):
        return [self.x, self.w, self.bias]

    def flags(self):
        return {"strides": self.stride, "pads": self.pad}

    def terms(self):
        """A convolution of the input spread out, by the flipped kernel."""
        kernel, ones = self.w.shape[2:], (1,) * (self.x.ndim - 2)
        size = [(length - 1) * self.stride + 1 for length in self.x.shape[2:]]
        spread = np.zeros((*self.x.shape[:2], *size), np.float32)
        spread[(..., *[slice(None, None, self.stride)] * len(size))] = self.x
        window = Window(kernel, ones, ones, tuple(k - 1 - self.pad for k in kernel) * 2)
        w = np.flip(self.w.swapaxes(0, 1), range(2, self.w.ndim))
        return Conv("conv", self.stored, spread, window, "nchw", w, self.bias, 1, "oihw").terms()


@dataclass(frozen=True)
class Pool(Windowed):
    counts_padding: bool

    @classmethod
    def draw(cls, random, stored):
        operator = pick(random, "avg_pool2d", "avg_pool")
        size, window, layout = cls.geometry(random, operator, pool=True)
        x = activations(random, stored, (*between(random, 1, (2, 8)), *size))
        return cls(operator, stored, x, window, layout, pick(random, False, True))

    def flags(self):
        kernel = "kernel" if self.operator == "avg_pool2d" else "kernel_shape"
        flags = {kernel: self.window.kernel, "ceil_mode": int(self.window.ceil)}
        if self.operator != "max_pool":
            flags["count_include_pad"] = int(self.counts_padding)
        return super().flags() | flags

    def terms_by_channel(self):
        counts = self.window.counts(self.x.shape[2:], self.counts_padding, self.counts_padding)
        return Terms(self.window.taps(self.x), divisor=counts)


class MaxPool(Pool):
    @classmethod
    def draw(cls, random, stored):
        return replace(super().draw(random, stored), operator="max_pool", layout="nchw")

    def terms_by_channel(self):
        return Terms(self.window.taps(self.x, -np.inf).max(-1, keepdims=True))


@dataclass(frozen=True)
class Product(Problem):
    w: np.ndarray
    bias: np.ndarray
    is_transposed: bool
    alpha: float = 1  # both are powers of two, so that the terms stay exact
    beta: float = 1

    @classmethod
    def draw(cls, random, stored):
        rows, columns = between(random, 1, pick(random, 24, 24, 24, 100), 2)
        inner = between(random, 1, pick(random, 32, MOST_TERMS, MOST_TERMS))
        w = weights(random, stored, (inner, columns))
        if pick(random, False, True):
            x = activations(random, stored, (*pick(random, (), (2,)), rows, inner))
            return cls("matmul", stored, x, w, None, False)
        bias = weights(random, stored, pick(random, (columns,), (columns,), (rows, columns)))
        x = activations(random, stored, (rows, inner))
        return cls("gemm", stored, x, w, bias, pick(random, False, True))

    def arrays(self):
        return [self.x, self.w.T if self.is_transposed else self.w, self.bias]

    def flags(self):
        if self.operator == "matmul":
            return {}
        return {
            "transb": int(self.is_transposed),
            "alpha": float(self.alpha),
            "beta": float(self.beta),
        }

    def terms(self):
        bias = None if self.bias is None else self.bias * self.beta
        return Terms(self.x[..., None, :], np.ascontiguousarray(self.w.T) * self.alpha, bias)


@dataclass(frozen=True)
class Reduce(Problem):
    axes: tuple
    keepdims: bool = False

    @classmethod
    def draw(cls, random, stored):
        operator = pick(random, "reduce_sum", "reduce_mean", "reduce_mean", "global_avg_pool")
        shape = [*between(random, 2, 24, 2)]
        if operator == "global_avg_pool":
            shape, axes = [*shape, *between(random, 2, 24, 2)], (2, 3)
        else:
            axes = (between(random, 0, 2),)
            shape.insert(axes[0], between(random, 2, pick(random, 32, MOST_TERMS)))
        return cls(operator, stored, activations(random, stored, shape), axes)

    def flags(self):
        is_global = self.operator == "global_avg_pool"
        return {} if is_global else {"axes": self.axes, "keepdims": int(self.keepdims)}

    def terms(self):
        if self.operator == "global_avg_pool":
            x = self.x.reshape(*self.x.shape[:2], 1, 1, -1)
        else:
            x = np.moveaxis(self.x, self.axes[0], -1)
            x = np.expand_dims(x, self.axes) if self.keepdims else x
        return Terms(x, divisor=None if self.operator == "reduce_sum" else np.float32(x.shape[-1]))


@dataclass(frozen=True)
class Pair(Problem):
    """Add and Mul, as sums of two terms and of one."""

    w: np.ndarray

    @classmethod
    def draw(cls, random, stored):
        shape = between(random, 2, 16, 3)
        x, w = activations(random, stored, shape), weights(random, stored, shape)
        return cls(pick(random, "add", "mul"), stored, x, w)

    def arrays(self):
        return [self.x, self.w]

    def terms(self):
        if self.operator == "add":
            return Terms(np.stack([self.x, self.w], -1))
        return Terms(self.x[..., None], self.w[..., None])


@dataclass(frozen=True)
class Running(Problem):
    exclusive: int
    reverse: int

    @classmethod
    def draw(cls, random, stored):
        x = activations(random, stored, between(random, 2, (8, 120)))
        return cls("cumsum", stored, x, *between(random, 0, 1, 2))

    def flags(self):
        return {"axis": 1, "exclusive": self.exclusive, "reverse": self.reverse}

    def terms(self):
        taken = np.tri(self.x.shape[1], k=-self.exclusive, dtype=np.float32)
        return Terms(self.x[:, None] * (taken.T if self.reverse else taken))
