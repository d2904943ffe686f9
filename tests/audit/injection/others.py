"""Seeded uses of moves and of functions."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from audit.injection import kernels
from audit.injection.problems import Problem, activations, between, pick, weights
from support.floats import FLOAT32

INT64_MAX = 2**63 - 1


def any_elements(random, shape):
    dtype = np.dtype(pick(random, "f4", "f4", "f2", "i8", "u1", "?"))
    if dtype.kind == "f":
        return random.standard_normal(shape).astype(dtype)
    return random.integers(0, 2 if dtype.kind == "b" else 256, shape).astype(dtype)


class Move(Problem):
    """`right` gives the output, in the type of `x`."""

    def inputs(self):
        return [self.x]


@dataclass(frozen=True)
class Slice(Move):
    ranges: tuple  # a start, an end and a step for each axis
    is_indexed: bool

    @classmethod
    def draw(cls, random, _):
        shape = between(random, 4, 24, between(random, 2, 3))
        x = any_elements(random, shape)
        ranges = tuple(cls.draw_range(random, length) for length in shape)
        operator = pick(random, "slice", "strided_slice")
        return cls(operator, FLOAT32, x, ranges, pick(random, False, True))

    @staticmethod
    def draw_range(random, length):
        step = pick(random, 1, 1, 1, 2, 2, 3, -1, -2)
        low, high = between(random, (0, length // 2), (length // 3, length - 1))
        if step > 0:
            return pick(random, low, low - length), pick(random, high, INT64_MAX), step
        start = pick(random, high, high, high - length, -1, -length - 1 - low)
        return start, pick(random, low, low, -INT64_MAX - 1, -INT64_MAX - 1, INT64_MAX), step

    def flags(self):
        if self.operator == "strided_slice" and self.is_indexed:
            return {"index": ["{}:{}:{}".format(*each) for each in self.ranges]}
        is_onnx = self.operator == "slice"
        names = ("starts", "ends", "steps") if is_onnx else ("begin", "end", "strides")
        return dict(zip(names, zip(*self.ranges, strict=True), strict=True))

    def places(self, like=None):
        """The indices of each axis, by the rules of "numpy", "onnx" or "onnxruntime"."""
        like = like or ("onnx" if self.operator == "slice" else "numpy")
        places = []
        for length, (start, end, step) in zip(self.x.shape, self.ranges, strict=True):
            if like != "numpy":
                start = max(start, -length)
            if like == "onnxruntime" and step < 0 and end == INT64_MAX:
                end = None
            places.append(np.array(range(length)[start:end:step], np.int64))
        return places

    def take(self, places):
        return self.x[np.ix_(*places)]

    def right(self):
        return self.take(self.places())


@dataclass(frozen=True)
class Shrunk(Move):
    """One index of the first axis, with an end that should be ignored."""

    begin: int
    end: int

    @classmethod
    def draw(cls, random, _):
        x = any_elements(random, between(random, 3, 16, 3))
        begin = pick(random, -1, between(random, -len(x), len(x) - 1))
        return cls("strided_slice", FLOAT32, x, begin, pick(random, begin + 1, 0, len(x)))

    def flags(self):
        return {"begin": self.begin, "end": self.end, "shrink_axis_mask": 1}

    def right(self):
        return self.x[self.begin]


@dataclass(frozen=True)
class Mode(Move):
    """Moves that one word or switch changes."""

    MODES: ClassVar = {
        "pad": ("constant", "reflect", "edge", "wrap"),
        "depth_to_space": ("DCR", "CRD"),
        "trilu": (0, 1),
        "resize": ("floor", "ceil", "round_prefer_floor"),
    }
    mode: object
    size: int

    @classmethod
    def draw(cls, random, _):
        operator, size = pick(random, *cls.MODES), between(random, 2, 3)
        x = any_elements(random, (1, size**2 * between(random, 1, 2), *between(random, 4, 9, 2)))
        return cls(operator, FLOAT32, x, pick(random, *cls.MODES[operator]), size)

    def flags(self):
        return {
            "pad": {"mode": self.mode, "pads": (0, 0, self.size, 1, 0, 0, 2, self.size)},
            "depth_to_space": {"mode": self.mode, "blocksize": self.size},
            "trilu": {"upper": self.mode},
            "resize": {
                "coordinate_transformation_mode": "half_pixel",
                "nearest_mode": self.mode,
                "scales": (1, 1, 1, 2 ** (self.size - 1)),
            },
        }[self.operator]

    def right(self):
        x, size = self.x, self.size
        if self.operator == "pad":
            return np.pad(x, [(0, 0), (0, 0), (size, 2), (1, size)], self.mode)
        if self.operator == "trilu":
            return np.triu(x) if self.mode else np.tril(x)
        height, width = x.shape[2:]
        if self.operator == "resize":
            scale = 2 ** (size - 1)
            at = (np.arange(width * scale) + 0.5) / scale - 0.5
            at = {"floor": np.floor(at), "ceil": np.ceil(at)}.get(self.mode, np.ceil(at - 0.5))
            return x[..., at.astype(int).clip(0, width - 1)]
        if self.mode == "DCR":
            x = x.reshape(size, size, -1, height, width).transpose(2, 3, 0, 4, 1)
        else:
            x = x.reshape(-1, size, size, height, width).transpose(0, 3, 1, 4, 2)
        return x.reshape(1, -1, height * size, width * size)


class Function(Problem):
    """In float32. `plainly` computes it in a type; `limit` is what rounding may cost an element."""


@dataclass(frozen=True)
class Gelu(Function):
    is_tanh: bool

    @classmethod
    def draw(cls, random, _):
        x = activations(random, FLOAT32, between(random, 2, 16, 3))
        return cls("gelu", FLOAT32, x, pick(random, False, False, True))

    def flags(self):
        return {"approximate": "tanh" if self.is_tanh else "none"}

    def plainly(self, dtype=np.float32):
        return (kernels.gelu_by_tanh if self.is_tanh else kernels.gelu_by_erf)(self.x.astype(dtype))

    def limit(self):
        return 16 * FLOAT32.u * abs(self.x)


@dataclass(frozen=True)
class Softmax(Function):
    axes: tuple

    @classmethod
    def draw(cls, random, _):
        x = activations(random, FLOAT32, between(random, 2, 12, between(random, 2, 4)))
        operator = pick(random, "softmax", "log_softmax")
        return cls(operator, FLOAT32, x, (between(random, 0, x.ndim - 1),))

    def flags(self):
        return {"axis": self.axes}

    def plainly(self, dtype=np.float32):
        x = self.x.astype(dtype) - self.x.max(self.axes, keepdims=True)
        total = np.exp(x).sum(self.axes, keepdims=True)
        return np.exp(x) / total if self.operator == "softmax" else x - np.log(total)

    def limit(self):
        y, roundings = abs(self.plainly(np.float64)), self.x.shape[self.axes[0]] + 8
        if self.operator == "log_softmax":
            return FLOAT32.u * (roundings + 3 * y)
        return FLOAT32.u * y * (roundings + 2 * (self.x.max(self.axes, keepdims=True) - self.x))


@dataclass(frozen=True)
class Norm(Function):
    scale: np.ndarray
    bias: np.ndarray
    epsilon: float

    @classmethod
    def draw(cls, random, _):
        operator = pick(random, "layer_norm", "layer_norm", "instance_norm", "group_norm")
        shape = (between(random, 1, 3), 2 * between(random, 1, 4), between(random, 4, 144))
        x = activations(random, FLOAT32, shape) * np.float32(pick(random, 1, 1, 0.05))
        count = shape[2 if operator == "layer_norm" else 1]
        scale, bias = (weights(random, FLOAT32, count) for _ in range(2))
        return cls(operator, FLOAT32, x, scale, bias, pick(random, 1e-5, 1e-5, 1e-6, 1e-3, 1e-12))

    def arrays(self):
        return [self.x, self.scale, self.bias]

    def flags(self):
        return {"epsilon": self.epsilon, "num_groups": 2 if self.operator == "group_norm" else None}

    def rows(self, dtype):
        groups = 2 if self.operator == "group_norm" else self.x.shape[1]
        return self.x.astype(dtype).reshape(len(self.x), groups, -1)

    def affine(self, z, scale, bias):
        z, shape = z.reshape(self.x.shape), (-1,) if self.operator == "layer_norm" else (-1, 1)
        return z * scale.reshape(shape) + (0 if bias is None else bias.reshape(shape))

    def plainly(self, dtype=np.float32, correction=0):
        x = self.rows(dtype)
        deviation = np.sqrt(x.var(-1, ddof=correction, keepdims=True) + np.float32(self.epsilon))
        return self.affine((x - x.mean(-1, keepdims=True)) / deviation, self.scale, self.bias)

    def limit(self):
        """With room for a variance that is taken in one pass."""
        x = self.rows(np.float64)
        variance = x.var(-1, keepdims=True) + self.epsilon
        z = abs(x - x.mean(-1, keepdims=True)) / np.sqrt(variance)
        size = z * (1 + np.square(x).mean(-1, keepdims=True) / variance)
        size += abs(x).mean(-1, keepdims=True) / np.sqrt(variance)
        return (x.shape[-1] + 8) * FLOAT32.u * self.affine(size, abs(self.scale), abs(self.bias))
