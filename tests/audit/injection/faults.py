"""For each failing cause, the kernels that have that fault.

Each function takes a problem and a sound float32 sum, and yields its variants: some words, and a
function that computes the output. Nothing here is shared with the audit's own hypotheses.
"""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from audit.injection import kernels
from audit.injection.problems import (
    Conv,
    Gelu,
    MaxPool,
    Pair,
    Pool,
    Product,
    Reduce,
    Slice,
    Transposed,
    pick,
)
from support.floats import BFLOAT16, FLOAT16, FLOAT32, TF32, ties_away

PRODUCTS = (Conv, Conv, Transposed, Product, Product)
SUMS = (*PRODUCTS, Pool, Reduce, Reduce)
ANY_TYPE = (FLOAT32, FLOAT32, FLOAT32, FLOAT32, FLOAT16, BFLOAT16)
ROUNDINGS = {"to even": np.rint, "ties away": ties_away, "truncated": np.trunc}


@dataclass(frozen=True)
class Fault:
    variants: object
    kinds: tuple
    types: tuple
    prepare: object  # makes a drawn problem one on which the fault can show


FAULTS = {}


def fault(cause, kinds, types=ANY_TYPE, prepare=lambda random, problem: problem):
    def register(variants):
        FAULTS[cause] = Fault(variants, kinds, types, prepare)
        return variants

    return register


def compute(terms, add):
    return terms.finish(add(terms.products()))


def solve(problem, add):
    return compute(problem.terms(), add)


# Conventions


@fault("count-include-pad", (Pool,))
def other_count(pool, add):
    other = replace(pool, counts_padding=not pool.counts_padding)
    yield f"counts padding: {other.counts_padding}", partial(solve, other, add)


def divided_by(problem, divisor, add):
    return compute(replace(problem.terms(), divisor=np.float32(divisor)), add)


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


@fault("bias-missing", PRODUCTS)
def no_bias(problem, add):
    yield "no bias", partial(solve, replace(problem, bias=None), add)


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


@fault("gelu-tanh", (Gelu,))
def tanh_form(gelu, _):
    yield "the tanh form", partial(kernels.gelu_by_tanh, gelu.x)


# Precision


def narrowed(problem, add, narrow, how, parts):
    terms = problem.terms()
    held = {name: getattr(terms, name) for name in ("x", "w", "bias") if name in parts}
    cut = {k: np.float32(narrow.round(v, how)) for k, v in held.items() if v is not None}
    y = compute(replace(terms, **cut), add)
    return narrow.round(y) if "y" in parts else y


@fault("tf32-inputs", PRODUCTS, (FLOAT32,))
def tf32(problem, add):
    for name, how in ROUNDINGS.items():
        yield name, partial(narrowed, problem, add, TF32, how, ("x", "w"))


def short_inputs(narrow, roundings):
    """As a matrix unit takes them, as autocast runs a layer, and with the weights alone cut."""

    def variants(problem, add):
        choices = [("x", "w"), ("x", "w", "bias"), ("x", "w", "bias", "y"), ("w",)]
        for name, parts in itertools.product(roundings, choices):
            run = partial(narrowed, problem, add, narrow, ROUNDINGS[name], parts)
            yield f"{', '.join(parts)}: {name}", run

    return variants


fault("float16-inputs", (*SUMS, Pair), (FLOAT32,))(short_inputs(FLOAT16, ["to even"]))
fault("bfloat16-inputs", (*SUMS, Pair), (FLOAT32,))(
    short_inputs(BFLOAT16, ["to even", "truncated"])
)


def accumulate(problem, accumulator, rounded, is_fused=True):
    terms = problem.terms()
    products = terms.products(np.float64)
    return terms.finish(accumulator(products if is_fused else rounded(products), rounded), rounded)


def short_sums(narrow):
    def variants(problem, _):
        for name, accumulator in kernels.ACCUMULATORS.items():
            yield name, partial(accumulate, problem, accumulator, narrow.round)
            if "step" not in name:
                run = partial(accumulate, problem, accumulator, narrow.round, is_fused=False)
                yield f"{name}, of rounded products", run

    return variants


fault("float16-accumulator", SUMS, (FLOAT16,))(short_sums(FLOAT16))
fault("bfloat16-accumulator", SUMS, (BFLOAT16,))(short_sums(BFLOAT16))


def of_one_sign(_, problem):
    """Truncation outgrows rounding only where the partial sums keep their sign."""
    names = [name for name in ("x", "w") if hasattr(problem, name)]
    return replace(problem, **{name: abs(getattr(problem, name)) for name in names})


@fault("accumulator-truncates", (Conv, Product, Reduce), (FLOAT32,), of_one_sign)
def truncating_sums(problem, _):
    rounded = partial(FLOAT32.round, how=np.trunc)
    for name in ("one chain", "2 lanes", "4 products a step"):
        yield name, partial(accumulate, problem, kernels.ACCUMULATORS[name], rounded)


@fault("output-truncated", (*SUMS, Pair), (FLOAT16, BFLOAT16))
def truncated_output(problem, add):
    yield "drops the low bits", lambda: problem.stored.round(solve(problem, add), np.trunc)


def scaled(problem, factor, names=("x", "bias")):
    arrays = {name: getattr(problem, name, None) for name in names}
    wide = {k: v.astype(np.float64) * factor for k, v in arrays.items() if v is not None}
    return replace(problem, **{k: np.float32(problem.stored.round(v)) for k, v in wide.items()})


def near_underflow(random, problem):
    factor = 2.0 ** (1 - problem.stored.max_exponent + random.uniform(-2, 8))
    return scaled(problem, factor, ("x", "w") if problem.operator == "add" else ("x", "bias"))


@fault("flush-to-zero", (*SUMS, Pair), (FLOAT32, FLOAT32, FLOAT16, BFLOAT16), near_underflow)
def flushing(problem, _):
    flush = partial(kernels.flushed, stored=problem.stored)

    def run(reads, writes):
        terms = problem.terms()
        if reads:
            terms = replace(terms, x=flush(terms.x), w=flush(terms.w), bias=flush(terms.bias))

        def rounded(values):
            return kernels.flushed(np.float32(values)) if writes else np.float32(values)

        y = terms.finish(kernels.chain(rounded(terms.products()), rounded), rounded)
        return flush(y) if writes else y

    yield "subnormal inputs", partial(run, True, False)
    yield "subnormal results", partial(run, False, True)
    yield "subnormal inputs and results", partial(run, True, True)


def near_overflow(random, problem):
    """The largest input, or output, just fits."""
    terms = problem.terms()
    largest = max(abs(problem.x).max(), abs(terms.finish(terms.products().sum(-1))).max(), 1e-3)
    return scaled(problem, problem.stored.largest * random.uniform(0.5, 0.95) / float(largest))


@fault("intermediate-overflow", SUMS, (FLOAT32, FLOAT16, BFLOAT16), near_overflow)
def overflowing(problem, add):
    def run():
        terms = problem.terms()
        sums = add(terms.products())
        # A float16 kernel that stores the sum, and divides it or adds the bias afterwards.
        return terms.finish(np.where(np.isinf(problem.stored.round(sums)), sums * np.inf, sums))

    yield "the sum overflows", run


def for_fast_kernels(random, conv):
    if conv.x.ndim != 4 or conv.groups > 1:
        return None
    taps = pick(random, 3, 3, 3, 5)
    if min(conv.x.shape[2:]) < taps:
        return None
    w = random.standard_normal((len(conv.w), min(conv.w.shape[1], 576 // taps**2), taps, taps))
    # Half have a blank background, like a mask or a digit.
    x = conv.x[:, : w.shape[1]] * (random.random(conv.x.shape[2:]) < pick(random, 1, 0.15))
    conv = replace(conv, x=x, w=np.float32(w / taps))
    padding = (pick(random, 0, taps // 2),) * 4
    return conv.with_window(kernel=(taps, taps), stride=(1, 1), dilation=(1, 1), padding=padding)


@fault("fast-convolution", (Conv,), (FLOAT32,), for_fast_kernels)
def fast(conv, _):
    def run(kernel):
        pads = conv.window.pads(conv.x.shape[2:]).T
        y = kernel(np.pad(conv.x, [(0, 0), (0, 0), *pads]), conv.w)
        return conv.lay_out(y if conv.bias is None else y + conv.bias[:, None, None])

    window = conv.window
    if conv.groups == 1 and window.stride == window.dilation == (1, 1):
        yield "FFT", partial(run, kernels.fft)
        for tile in {(3, 3): (2, 4, 6), (5, 5): (2,)}.get(window.kernel, ()):
            name = f"Winograd F({tile}, {window.kernel[0]})"
            yield name, partial(run, partial(kernels.winograd, tile=tile))


# Faults that no catalogue lists


@fault("divisor", (Pool, Pool, Reduce))
def other_divisor(problem, add):
    right = problem.terms().divisor
    if right is None:
        return
    divisors = {"one too many": right + 1, "one too few": np.maximum(1, right - 1), "none": 1}
    if isinstance(problem, Pool):
        window, size = problem.window, problem.x.shape[2:]
        divisors["the padding before alone"] = problem.lay_out(window.counts(size, True, False))
        divisors["the padding after alone"] = problem.lay_out(window.counts(size, False, True))
        divisors["the span"] = math.prod(window.span)
    else:
        divisors["a whole number of vectors"] = -(-right // 8) * 8
    for name, divisor in divisors.items():
        yield name, partial(divided_by, problem, divisor, add)


@fault("region", (Conv, Conv, Pool, MaxPool, Product, Pair))
def one_part(problem, add):
    right = solve(problem, add)
    random = np.random.default_rng(right.shape)

    def run(axis, index, contents):
        y, part = right.copy(), (*[slice(None)] * axis, index)
        y[part] = contents(y[part])
        return y

    damages = {
        "is never written": lambda part: 0,
        "holds stale memory": lambda part: random.standard_normal(part.shape),
        "is a little off": lambda part: part * random.uniform(0.9, 1.1, part.shape),
    }
    for axis, length in enumerate(right.shape):
        indices = {0, length - 1, int(random.integers(length))} if length > 1 else ()
        for index, (name, contents) in itertools.product(sorted(indices), damages.items()):
            yield f"index {index} of axis {axis} {name}", partial(run, axis, index, contents)


@fault("source", (Slice, Slice, Slice, Conv, Product, Reduce))
def other_source(problem, add):
    return other_places(problem) if isinstance(problem, Slice) else lost_terms(problem, add)


def lost_terms(problem, add):
    """A loop that starts late, stops early, or forgets what does not fill a vector."""
    terms = problem.terms()
    count = terms.x.shape[-1]

    def run(kept):
        return terms.finish(add(terms.products()[..., kept]))

    if count > 8 and not isinstance(problem, Conv):
        yield f"loses its first 1 of {count} terms", partial(run, slice(1, None))
        for lost in sorted({1, count % 8} - {0}):
            yield f"loses its last {lost} of {count} terms", partial(run, slice(-lost))
    if isinstance(problem, Conv) and (depth := problem.w.shape[1]) > 1:
        yield f"loses its last 1 of {depth} channels", partial(run, slice(-(count // depth)))


def other_places(cut):
    right = cut.places()
    for axis, places in enumerate(right if all(len(p) > 1 for p in right) else ()):
        step = places[1] - places[0]
        others = {
            "starts one late": places + 1,
            "starts one early": places - 1,
            "ignores the start": places - places.min(),
            "runs backwards": places[::-1],
            "steps one too far": places + np.sign(step) * np.arange(len(places)),
            "repeats the first": places[:1].repeat(len(places)),
        }
        for name, other in others.items():
            if other.min() >= 0 and other.max() < cut.x.shape[axis]:
                taken = [*right[:axis], other, *right[axis + 1 :]]
                yield f"axis {axis} {name}", partial(cut.take, taken)
