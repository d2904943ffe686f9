"""Number formats in NumPy alone, sharing nothing with the code under test."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    max_exponent: int
    dtype: np.dtype

    def __str__(self):
        return self.name

    @property
    def u(self):
        return 2.0**-self.precision

    @property
    def eta(self):
        return math.ldexp(1, 2 - self.max_exponent - self.precision)

    @property
    def largest(self):
        return math.ldexp(2 - 2 * self.u, self.max_exponent)

    def round(self, values, how=np.rint):
        """The values in this format, as float64. `how` takes each to an integer of last places."""
        values = np.asarray(values, np.float64)
        last = np.maximum(np.frexp(values)[1], 2 - self.max_exponent) - self.precision
        rounded = np.ldexp(how(np.ldexp(values, -last)), last)
        return np.where(abs(rounded) > self.largest, np.copysign(np.inf, values), rounded)

    def array(self, values, how=np.rint):
        """The rounded values in the type that stores this format."""
        rounded = self.round(values, how)
        if self.name == "bfloat16":
            words = rounded.astype(np.float32).view(np.uint32) >> 16
            return np.asarray(words, np.uint16).view(self.dtype)
        return rounded.astype(self.dtype)


FLOAT64 = Format("float64", 53, 1023, np.dtype("f8"))
FLOAT32 = Format("float32", 24, 127, np.dtype("f4"))
TF32 = Format("tf32", 11, 127, np.dtype("f4"))
FLOAT16 = Format("float16", 11, 15, np.dtype("f2"))
BFLOAT16 = Format("bfloat16", 8, 127, np.dtype("V2"))
STORED = [FLOAT32, FLOAT64, FLOAT16, BFLOAT16]


def ties_away(values):
    return np.trunc(values + np.copysign(0.5, values))


def widen(array):
    """Any stored array as float64."""
    if array.dtype == BFLOAT16.dtype:
        array = (array.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float64)


def any_order_bound(terms, accumulator, divisor=1):
    """The element bound of docs/verdicts.md, as a fraction, for terms that are fractions."""
    roundings = sum(term != 0 for term in terms) + (1 if divisor == 1 else 3)
    growth = (1 + Fraction(accumulator.u)) ** roundings
    magnitude = sum(map(abs, terms)) / abs(divisor)
    return (growth - 1) * magnitude + roundings * growth * Fraction(accumulator.eta)


def wide_ranging(seed, count, dtype):
    """Ordinary values, values of any size and multiples of pi / 2, with a few special ones."""
    random, info = np.random.default_rng(seed), np.finfo(dtype)
    sizes = 2.0 ** random.uniform(info.minexp - info.nmant, info.maxexp - 0.01, count)
    parts = [random.normal(0, 3, count), random.uniform(-110, 110, count)]
    parts += [sizes * random.choice([-1, 1], count), np.arange(count) * np.pi / 2]
    specials = [0, -0.0, np.inf, -np.inf, np.nan] * 8
    return random.permutation(np.concatenate([*parts, specials])).astype(dtype)
