"""Arithmetic in any binary format, on fractions. Inf and NaN are floats."""

import math
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    largest: int | None = None  # of a format whose overflow is NaN

    def round(self, x):
        if x == 0 or (isinstance(x, float) and not math.isfinite(x)):
            return x
        x = Fraction(x)
        top = abs(x.numerator).bit_length() - x.denominator.bit_length()
        top -= abs(x) < Fraction(2) ** top
        bias = 2 ** (self.exponent_bits - 1) - 1
        step = Fraction(2) ** (max(top, 1 - bias) - self.fraction_bits)
        rounded = round(x / step) * step
        if self.largest:
            return rounded if abs(rounded) <= self.largest else math.nan
        return rounded if abs(rounded) < 2 ** (bias + 1) else math.inf if x > 0 else -math.inf

    def add(self, a, b):
        return self.round(a + b)

    def chain(self, terms):
        total = 0
        for term in terms:
            total = self.add(total, term)
        return total

    def read(self, text):
        """A value as a report writes it."""
        return float(text) if text[-1] in "Ny" else self.round(Fraction(text))


FORMATS = {
    "float64": Format(11, 52),
    "float32": Format(8, 23),
    "float16": Format(5, 10),
    "bfloat16": Format(8, 7),
    "e4m3": Format(4, 3, 448),
    "e4m3-ieee": Format(4, 3),
    "e5m2": Format(5, 2),
    "e3m2": Format(3, 2),
    "e9m30": Format(9, 30),
    "e6m52": Format(6, 52),
}
