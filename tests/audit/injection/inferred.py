"""Kernels with faults that no catalogue lists."""

import itertools
import math
from functools import partial

import numpy as np
from audit.injection.faults import Faults, divided_by, solve
from audit.injection.others import Slice
from audit.injection.problems import (
    Conv,
    MaxPool,
    Pair,
    Pool,
    Product,
    Reduce,
)

FAULTS = Faults()
fault = FAULTS.add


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
