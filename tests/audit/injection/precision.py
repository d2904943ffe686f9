"""Kernels with fewer bits or less range."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np
from audit.injection import kernels
from audit.injection.faults import PRODUCTS, SUMS, Faults, compute, solve
from audit.injection.problems import (
    Conv,
    Pair,
    Product,
    Reduce,
    pick,
)
from support.floats import BFLOAT16, FLOAT16, FLOAT32, TF32, ties_away

FAULTS = Faults()
fault = FAULTS.add

ROUNDINGS = {"to even": np.rint, "ties away": ties_away, "truncated": np.trunc}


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
