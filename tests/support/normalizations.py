"""The operators over fractions and mpmath, sharing nothing with the code under test."""

import math
from fractions import Fraction

import mpmath
import numpy as np
from support.floats import widen

# Below any difference of doubles and its square, so no rounding tells it from a smaller number.
NEGLIGIBLE_EXPONENT = -5000


def rounded(value, form):
    """A fraction to nearest even in the format, as a float."""
    size = abs(Fraction(value))
    if size == 0:
        return 0.0
    top = size.numerator.bit_length() - size.denominator.bit_length()
    top -= Fraction(2) ** top > size
    step = Fraction(2) ** (max(top, 1 - form.max_exponent) + 1 - form.precision)
    nearest = round(size / step) * step
    result = math.inf if nearest > form.largest else float(nearest)
    return -result if value < 0 else result


def positive_fraction(number):
    _, digits, exponent, length = number._mpf_
    if exponent + length < NEGLIGIBLE_EXPONENT:
        return Fraction(2) ** NEGLIGIBLE_EXPONENT
    return int(digits) * Fraction(2) ** int(exponent)


def softmax_row(row, form, logarithm, bits):
    top = np.max(row)
    if not np.isfinite(top):
        return [math.nan] * len(row)
    with mpmath.workprec(bits):
        terms = {x: mpmath.exp(max(mpmath.fsub(x, top, exact=True), -1e6)) for x in set(row)}
        others = [terms[x] for x in row if -math.inf < x < top]
        tops = sum(x == top for x in row)
        rest = mpmath.fsum(others)
        total = int(tops) + positive_fraction(rest)
        log_total = positive_fraction(mpmath.log1p(int(tops) - 1 + rest))

    def result(x):
        if x == -math.inf:
            return x if logarithm else 0.0
        if logarithm:
            return rounded(Fraction(x) - Fraction(top) - log_total, form)
        return rounded(positive_fraction(terms[x]) / total, form)

    return [result(x) for x in row]


def softmax(x, form, logarithm=False, axis=-1, bits=300):
    return np.apply_along_axis(softmax_row, axis, widen(x), form, logarithm, bits)


def root(square):
    """Exact if it is rational, else good to 6000 bits."""
    product = square.numerator * square.denominator
    return Fraction(math.isqrt(product << 12000), square.denominator << 6000)


def fractions(array):
    return np.vectorize(Fraction, otypes=[object])(widen(np.asarray(array)))


def round_all(values, form):
    return np.vectorize(lambda value: rounded(value, form), otypes=[float])(values)


def statistics(x, axes, epsilon, centres=True):
    """The mean and the deviation. Needs finite values."""
    x = fractions(x)
    count = math.prod(x.shape[axis] for axis in axes)
    mean = x.sum(axes, keepdims=True) / count * centres
    return mean, deviation(((x - mean) ** 2).sum(axes, keepdims=True) / count, epsilon)


def deviation(variance, epsilon):
    return np.vectorize(root, otypes=[object])(variance + Fraction(float(np.float32(epsilon))))


def standardize(x, mean, spread, scale, bias, form):
    return round_all((fractions(x) - mean) / spread * fractions(scale) + fractions(bias), form)


def assert_same(got, wanted, note=""):
    """`got` is a stored array and `wanted` its values. Zeros' signs and NaN's bits count."""
    wanted = np.asarray(wanted, np.float64)
    assert got.shape == wanted.shape, note
    wanted = np.where(np.isnan(wanted), np.nan, wanted)
    values = widen(got)
    assert values.tobytes() == wanted.tobytes(), (note, values, wanted)
