"""Kernels that read an operator in another way."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from audit.injection.faults import PRODUCTS, Faults, divided_by, solve
from audit.injection.others import Gelu, Mode, Norm, Shrunk, Slice, Softmax
from audit.injection.problems import (
    Conv,
    MaxPool,
    Pool,
    Product,
    Reduce,
    Running,
    Transposed,
    between,
    pick,
)

FAULTS = Faults()
fault = FAULTS.add


@fault("count-include-pad", (Pool,))
def other_count(pool, add):
    other = replace(pool, counts_padding=not pool.counts_padding)
    yield f"counts padding: {other.counts_padding}", partial(solve, other, add)


def in_ceil_mode(_, pool):
    return pool if isinstance(pool.window.padding, str) else pool.with_window(ceil=True)


@fault("divisor-full-kernel", (Pool,), prepare=in_ceil_mode)
def full_kernel(pool, add):
    yield "divides by every tap", partial(divided_by, pool, math.prod(pool.window.kernel), add)


@fault("ceil-mode", (Pool, Pool, MaxPool))
def other_rounding_of_the_length(pool, add):
    if not isinstance(pool.window.padding, str):
        other = pool.with_window(ceil=not pool.window.ceil)
        yield f"ceil mode: {other.window.ceil}", partial(solve, other, add)


@fault("ceil-keeps-last-window", (Pool,), prepare=in_ceil_mode)
def last_window(pool, add):
    yield "keeps the last window", partial(solve, pool.with_window(keeps_last=True), add)


def same_padding(mode):
    def variants(problem, add):
        yield mode, partial(solve, problem.with_window(padding=mode, ceil=False), add)

    return variants


def declaring(*modes):
    return lambda random, problem: problem.with_window(padding=pick(random, *modes), ceil=False)


def other_than(mode):
    """The other SAME, or half the span on each side as a port from PyTorch has it."""

    def prepare(random, problem):
        halves = tuple((problem.window.span // 2).tolist()) * 2
        return declaring(mode, mode, halves)(random, problem)

    return prepare


WINDOWED = (Conv, Conv, Pool, MaxPool)
fault("same-upper", WINDOWED, prepare=other_than("same_lower"))(same_padding("same_upper"))
fault("same-lower", WINDOWED, prepare=other_than("same_upper"))(same_padding("same_lower"))


@fault("symmetric-padding", WINDOWED, prepare=declaring("same_upper", "same_lower"))
def half_the_span(problem, add):
    other = problem.with_window(padding=tuple(problem.window.span // 2) * 2)
    yield "half the span on each side", partial(solve, other, add)


def beyond_the_kernel(random, problem):
    """Only a stride that is longer than the span leaves input over."""
    stride = between(random, problem.window.span + 1, problem.window.span + 3)
    x = np.concatenate([problem.x, np.flip(problem.x)], 2)
    problem = replace(problem, x=np.concatenate([x, -x], -1))
    return problem.with_window(stride=stride, padding="same_upper", ceil=False)


@fault("same-crops", (Conv, Pool), prepare=beyond_the_kernel)
def negative_total(problem, add):
    size, window = np.array(problem.x.shape[2:]), problem.window
    # ONNX's own operators pass under this reading.
    if problem.operator.endswith("2d"):
        total = (-(-size // window.stride) - 1) * window.stride + window.span - size
        before = np.trunc(total / 2).astype(int)
        other = problem.with_window(padding=(*before, *(total - before)))
        yield "halves a negative total", partial(solve, other, add)


def with_pads(problem, add, pads):
    return solve(problem.with_window(padding=tuple(np.ravel(pads))), add)


@fault("padding-ignored", WINDOWED)
def no_padding(problem, add):
    yield "does not pad", partial(with_pads, problem, add, [0, 0] * len(problem.window.kernel))


@fault("pads-misordered", WINDOWED)
def other_order_of_pads(problem, add):
    if not isinstance(pads := problem.window.padding, str):
        yield "reads pairs", partial(with_pads, problem, add, np.reshape(pads, (-1, 2)).T)
        yield "swaps the ends", partial(with_pads, problem, add, np.reshape(pads, (2, -1))[::-1])


@fault("padded-with-zeros", (MaxPool,))
def zeros_take_part(pool, _):
    yield "pads with zeros", lambda: pool.window.taps(pool.x).max(-1)


def with_a_default_stride(random, pool):
    return pool.with_window(stride=pick(random, pool.window.kernel, (1,) * (pool.x.ndim - 2)))


@fault("stride-default", (Pool, Pool, MaxPool), prepare=with_a_default_stride)
def other_default(pool, add):
    kernel, ones = pool.window.kernel, (1,) * (pool.x.ndim - 2)
    for stride in {kernel: [ones], ones: [kernel]}.get(pool.window.stride, []):
        yield f"strides by {stride}", partial(solve, pool.with_window(stride=stride), add)


@fault("dilation-ignored", WINDOWED)
def no_dilation(problem, add):
    other = problem.with_window(dilation=(1,) * len(problem.window.kernel))
    yield "takes neighbouring taps", partial(solve, other, add)


@fault("kernel-flipped", (Conv, Conv, Conv, Transposed))
def flipped(conv, add):
    other = replace(conv, w=np.flip(conv.w, range(2, conv.w.ndim)))
    yield "flips every axis", partial(solve, other, add)


@fault("layout", (Conv, Conv, Pool, MaxPool))
def other_layout(problem, add):
    other = replace(problem, layout="nchw" if problem.layout == "nhwc" else "nhwc")

    def in_the_right_shape(changed):
        return solve(changed, add).reshape(solve(problem, add).shape)

    def misread(array, shape, order):
        """Its memory as an array whose axes lie in that order, with them put back."""
        return array.reshape(np.take(shape, order)).transpose(np.argsort(order))

    yield "gives the output in the other layout", partial(solve, other, add)
    yield "writes the output's memory in the other layout", partial(in_the_right_shape, other)
    rank = problem.x.ndim
    order = (0, *range(2, rank), 1) if other.layout == "nhwc" else range(rank)
    x = misread(problem.arrays()[0], problem.x.shape, order)
    yield "reads and writes the other layout", partial(in_the_right_shape, replace(other, x=x))
    yield "reads the input's memory in the other layout", partial(solve, replace(problem, x=x), add)
    if isinstance(problem, Conv) and rank == 4:
        name = "hwio" if problem.weight_layout == "oihw" else "oihw"
        w = misread(problem.arrays()[1], problem.w.shape, ["oihw".index(axis) for axis in name])
        yield f"reads the weights' memory as {name}", partial(solve, replace(problem, w=w), add)


@fault("bias-missing", (*PRODUCTS, Norm))
def no_bias(problem, add):
    other = replace(problem, bias=None)
    yield "no bias", other.plainly if isinstance(problem, Norm) else partial(solve, other, add)


@fault("reshaped", (Conv, Pool, Product, Reduce))
def other_shape(problem, add):
    yield "flat", lambda: solve(problem, add).ravel()
    yield "with a leading 1", lambda: solve(problem, add)[None]
    yield "as rows", lambda: (y := solve(problem, add)).reshape(len(y), -1)


def often_square(random, product):
    side = min(product.x.shape[-2:] + product.w.shape)
    cut = replace(product, x=product.x[..., :side, :side], w=product.w[:side, :side])
    cut = cut if cut.bias is None else replace(cut, bias=cut.bias.flat[:side])
    return pick(random, product, cut)


@fault("transposed-operand", (Product,), prepare=often_square)
def transposed(product, add):
    a, b = product.x, product.arrays()[1]
    others = {"reads a by columns": {"x": a.reshape(a.swapaxes(-1, -2).shape).swapaxes(-1, -2)}}
    b = b.reshape(b.shape[::-1]).T
    others["reads b by columns"] = {"w": b.T if product.is_transposed else b}
    for name, change in others.items():
        yield name, partial(solve, replace(product, **change), add)


def with_factors(random, product):
    factors = {name: pick(random, 1, 0.5, 2, -1, 0.125) for name in ("alpha", "beta")}
    return replace(product, **factors) if product.operator == "gemm" else None


@fault("factor-ignored", (Product,), prepare=with_factors)
def no_factor(product, add):
    for name in ("alpha", "beta"):
        yield f"takes {name} to be 1", partial(solve, replace(product, **{name: 1}), add)


def keeping_or_not(random, reduce):
    if isinstance(reduce, Shrunk):
        return reduce
    is_global = reduce.operator == "global_avg_pool"
    return None if is_global else replace(reduce, keepdims=pick(random, False, True))


@fault("keepdims", (Reduce, Reduce, Shrunk), prepare=keeping_or_not)
def other_keepdims(problem, add):
    if isinstance(problem, Shrunk):
        yield "keeps the axis of one index", lambda: problem.right()[None]
        return
    other = replace(problem, keepdims=not problem.keepdims)
    yield f"keepdims: {other.keepdims}", partial(solve, other, add)


@fault("axis", (Reduce, Softmax))
def other_axis(problem, add):
    for axis in range(problem.x.ndim if problem.operator != "global_avg_pool" else 0):
        other = replace(problem, axes=(axis,))
        run = other.plainly if isinstance(problem, Softmax) else partial(solve, other, add)
        yield f"along axis {axis}", run


@fault("softmax-flattened", (Softmax,))
def flattened(softmax, _):
    axes = tuple(range(softmax.axes[0], softmax.x.ndim))
    yield "takes the later axes too", replace(softmax, axes=axes).plainly


@fault("unbiased-variance", (Norm,))
def unbiased(norm, _):
    yield "divides by n - 1", partial(norm.plainly, correction=1)


@fault("epsilon", (Norm,))
def other_epsilon(norm, _):
    for epsilon in (1e-3, 1e-5, 1e-6, 1e-12):
        yield f"adds {epsilon}", replace(norm, epsilon=epsilon).plainly


@fault("mode", (Mode, Mode, Mode, Running))
def other_mode(problem, add):
    if isinstance(problem, Running):
        for name in ("exclusive", "reverse"):
            other = replace(problem, **{name: 1 - getattr(problem, name)})
            yield f"the other {name}", partial(solve, other, add)
    else:
        for mode in Mode.MODES[problem.operator]:
            yield str(mode), replace(problem, mode=mode).right


@fault("slice-step-ignored", (Slice,))
def step_ignored(cut, _):
    def take(direction):
        steps = [direction(step) for *_, step in cut.ranges]
        places = [p[:1] + np.arange(len(p)) * s for p, s in zip(cut.places(), steps, strict=True)]
        return cut.take(places)

    if all(len(p) for p in cut.places()):
        yield "takes as many neighbours", partial(take, np.sign)
    whole = replace(cut, ranges=[(*ends, int(np.sign(step))) for *ends, step in cut.ranges])
    yield "takes the whole range", partial(cut.take, whole.places())


@fault("slice-clamp", (Slice,))
def other_clamp(cut, _):
    for like in ("numpy", "onnx", "onnxruntime"):
        yield f"clamps like {like}", partial(cut.take, cut.places(like))


def with_ends_in_order(_, cut):
    """As the reports of this fault have it, so that the faulty result is not empty."""
    ranges = [(*(ends if step > 0 else ends[::-1]), step) for *ends, step in cut.ranges]
    return replace(cut, ranges=ranges)


@fault("slice-reversed", (Slice,), prepare=with_ends_in_order)
def forwards_then_reversed(cut, _):
    """x[start:end][::step], which is another range where the step is negative."""
    ranges = zip(cut.x.shape, cut.ranges, strict=True)
    places = [np.arange(length)[start:end][::step] for length, (start, end, step) in ranges]
    if all(len(p) for p in places):
        yield "cuts forwards, then steps", partial(cut.take, places)


@fault("slice-shrink", (Shrunk,))
def range_for_an_index(cut, _):
    yield "cuts from begin to end", lambda: cut.x[cut.begin : cut.end]


@fault("gelu-tanh", (Gelu,))
def other_form(gelu, _):
    yield "the other form", replace(gelu, is_tanh=not gelu.is_tanh).plainly
