"""Sums of every size on data of every kind, and what libraries and plain loops make of them."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from audit.injection.problems import (
    Conv,
    Pool,
    Problem,
    Product,
    Reduce,
    Window,
    between,
    pick,
    picture,
)
from support import models
from support.configurations import to_numpy, to_torch
from support.floats import BFLOAT16, FLOAT16, FLOAT32
from support.loops import ORDERS
from torch.nn import functional

TYPES = [FLOAT32, FLOAT16, BFLOAT16]
TERMS = [1, 2, 3, 9, 27, 64, 200, 576, 2000, 4608, 20_000, 100_000]
MOST_PRODUCTS = 2**18


def wide(random, shape, stored):
    reach = stored.max_exponent / 3
    return random.standard_normal(shape) * 2 ** random.uniform(-reach, reach - 4, shape)


DATA = {
    "gaussian": lambda random, shape, _: random.standard_normal(shape),
    "positive": lambda random, shape, _: random.uniform(0, 1, shape),
    "constant": lambda random, shape, _: np.full(shape, random.uniform(0, 1)),
    "sorted": lambda random, shape, _: np.sort(random.standard_normal(shape), None).reshape(shape),
    "sparse": lambda random, shape, _: random.standard_normal(shape)
    * (random.random(shape) < 0.05),
    "wide": wide,
    "image": lambda random, shape, _: picture(random, shape),
}


@dataclass
class Source:
    """Draws problems of about so many terms and outputs."""

    random: np.random.Generator
    stored: object
    data: str
    terms: int
    outputs: int
    has_large_bias: bool

    def fill(self, *shape, data=None):
        values = DATA[data or self.data](self.random, shape, self.stored)
        return np.float32(self.stored.round(values))

    def weights(self, *shape):
        return self.fill(*shape, data=pick(self.random, self.data, "gaussian"))

    def bias(self, count):
        scale = 10_000.3 if self.has_large_bias else 1
        return np.float32(self.stored.round(scale * self.random.uniform(-1, 1, count)))

    def split(self):
        """The outputs as so many channels of so many each."""
        channels = between(self.random, 1, min(self.outputs, 32))
        return channels, -(-self.outputs // channels)

    def window(self, kernel, outputs):
        stride, pad = between(self.random, (1, 0), (2, min(min(kernel) // 2, outputs > 9)))
        side = math.ceil(math.sqrt(outputs))
        size = [max(1, (side - 1) * stride + k - 2 * pad) for k in kernel]
        return size, Window(kernel, (stride,) * 2, (1, 1), (pad,) * 4)

    def rectangle(self):
        height = max(k for k in range(1, math.isqrt(self.terms) + 1) if self.terms % k == 0)
        return height, self.terms // height

    def conv(self):
        side = next(k for k in (3, 5, 2, 1) if self.terms % k**2 == 0)
        (filters, pixels), depth = self.split(), self.terms // side**2
        size, window = self.window((side, side), pixels)
        groups = filters if depth == 1 and pick(self.random, False, True) else 1
        x, w = self.fill(1, depth * groups, *size), self.weights(filters, depth, side, side)
        return Conv("conv", self.stored, x, window, "nchw", w, self.bias(filters), groups, "oihw")

    def avg_pool(self):
        channels, pixels = self.split()
        size, window = self.window(self.rectangle(), pixels)
        x, counts_padding = self.fill(1, channels, *size), pick(self.random, False, True)
        return Pool("avg_pool", self.stored, x, window, "nchw", counts_padding)

    def global_avg_pool(self):
        x = self.fill(1, self.outputs, *self.rectangle())
        return Reduce("global_avg_pool", self.stored, x, (2, 3))

    def product(self, operator):
        rows, columns = self.split()
        a, b = self.fill(rows, self.terms), self.weights(self.terms, columns)
        if operator == "matmul":
            return Product(operator, self.stored, a, b, None, False)
        return Product(operator, self.stored, a, b, self.bias(columns), pick(self.random, 0, 1))

    def reduction(self, operator):
        shape, axis = [1, *self.split()], between(self.random, 1, 3)
        shape.insert(axis, self.terms)
        return Reduce(operator, self.stored, self.fill(*shape), (axis,))

    def problem(self, operator):
        if operator in ("gemm", "matmul"):
            return self.product(operator)
        if operator.startswith("reduce"):
            return self.reduction(operator)
        return getattr(self, operator)()


ONNX_NAMES = {
    "conv": "Conv",
    "gemm": "Gemm",
    "matmul": "MatMul",
    "avg_pool": "AveragePool",
    "global_avg_pool": "GlobalAveragePool",
    "reduce_sum": "ReduceSum",
    "reduce_mean": "ReduceMean",
}


def by_pytorch(problem: Problem, memory_format):
    tensors = [
        tensor.contiguous(memory_format=memory_format) if tensor.ndim == 4 else tensor
        for tensor in map(to_torch, problem.inputs())
    ]
    x, window = tensors[0], getattr(problem, "window", None)
    match problem.operator:
        case "conv":
            y = functional.conv2d(*tensors, window.stride, window.padding[:2], 1, problem.groups)
        case "avg_pool":
            geometry = (window.kernel, window.stride, window.padding[:2])
            y = functional.avg_pool2d(x, *geometry, count_include_pad=problem.counts_padding)
        case "global_avg_pool":
            y = functional.adaptive_avg_pool2d(x, 1)
        case "gemm" if problem.is_transposed:
            y = functional.linear(*tensors)
        case "gemm":
            y = torch.addmm(tensors[2], x, tensors[1])
        case "matmul":
            y = x @ tensors[1]
        case reduction:
            y = getattr(x, reduction.removeprefix("reduce_"))(problem.axes)
    return to_numpy(y)


def by_onnxruntime(problem):
    attributes = {{"transb": "transB"}.get(k, k): v for k, v in problem.flags().items()}
    inputs = [np.ascontiguousarray(x) for x in problem.inputs()]
    if "axes" in attributes:
        inputs.append(np.array(attributes.pop("axes")))
    model = models.one_node(ONNX_NAMES[problem.operator], *inputs, **attributes)
    return models.run_onnxruntime(*model)["y"]


def by_numpy(problem):
    """NumPy's own routine in the tensors' type where it has one, else its float32 sum."""
    if problem.stored is not BFLOAT16:
        if problem.operator == "matmul":
            return np.matmul(*problem.inputs())
        if problem.operator.startswith("reduce"):
            reduce = getattr(np, problem.operator.removeprefix("reduce_"))
            return reduce(problem.inputs()[0], problem.axes)
    terms = problem.terms()
    sums = terms.x.sum(-1) if terms.w is None else np.einsum("...i,...i", terms.x, terms.w)
    return problem.stored.array(terms.finish(sums))


def results(problem, orders):
    """By who made them."""
    made = {
        "PyTorch": by_pytorch(problem, torch.contiguous_format),
        "NumPy": by_numpy(problem),
    }
    if problem.x.ndim == 4:
        made["PyTorch, channels last"] = by_pytorch(problem, torch.channels_last)
    # Its CPU provider has no bfloat16 sums.
    if problem.stored is not BFLOAT16:
        made["ONNX Runtime"] = by_onnxruntime(problem)
    terms = problem.terms()
    for order in orders:
        made[order] = problem.stored.array(terms.finish(ORDERS[order](terms.products())))
    return made
