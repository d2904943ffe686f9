"""Range against fractions, and the usual ways to compute it under audit."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from support.floats import STORED, widen
from support.library import audit, evaluate
from support.moves import Node, assert_same_bits
from support.verdicts import outcome, passes


def rounded(value, stored):
    size = max(math.frexp(float(value))[1], 2 - stored.max_exponent)
    unit = Fraction(2) ** (size - stored.precision)
    return float(round(value / unit) * unit)


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_range_rounds_each_element_once(stored):
    for seed in range(120):
        rng = random.Random(seed)
        delta = rng.choice([0.1, 1, 0.75, rng.random()]) * rng.choice([1, -1, stored.eta * 64])
        start = rng.choice([0, -0.0, 1, -3 * delta, rng.gauss(0, 9), 2.0**-90, -(2.0**-70)])
        inputs = [stored.array(x) for x in (start, start + delta * rng.randint(-2, 30), delta)]
        start, limit, delta = (Fraction(float(widen(x))) for x in inputs)
        if delta == 0:
            continue
        count = math.ceil((limit - start) / delta)
        wanted = stored.array([rounded(start + i * delta, stored) for i in range(count)])
        for engine in ("fast", "mpfr"):
            assert_same_bits(evaluate("range", *inputs, engine=engine), wanted, (seed, engine))


def test_a_tiny_start_breaks_a_tie():
    inputs = np.float32([-(2.0**-100), 4, 1 + 2.0**-23])
    assert evaluate("range", *inputs)[3] == np.float32(3 + 2.0**-22)


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_integers_to_the_ends_of_their_type(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    cases = [
        (0, 10, 3),
        (5, 5, 1),
        (7, 2, 1),
        (low, high, high),
        (high - 3, high, 2),
        (low, high, high // 3),
    ]
    if low < 0:
        cases += [(high, low, low), (10, 4, -2), (1, 5, -1), (low + 2, low, -1)]
    for case in cases:
        assert_same_bits(
            evaluate("range", *np.array(case, dtype)), np.array(list(range(*case)), dtype), case
        )


def test_repeated_addition_passes_and_a_slip_does_not():
    for case in [(0, 1000, 0.1), (-50, 50, 0.3), (1e4, 0, -0.7), (2**24 - 4, 2**24 + 64, 1)]:
        inputs = np.float32(case)
        (added,) = Node("Range", *inputs).run_onnxruntime()
        multiplied = inputs[0] + np.arange(added.size, dtype=np.float32) * inputs[2]
        assert audit("range", *inputs, got=added)["verdict"] == "rounding"
        assert passes(audit("range", *inputs, got=multiplied))
        assert not passes(audit("range", *inputs, got=multiplied + 8 * inputs[2]))


@pytest.mark.parametrize("case", [(0, 50000, 1), (9000, -9000, -0.25)])
def test_no_drift_is_allowed_where_no_addition_rounds(case):
    inputs = np.float32(case)
    got = np.arange(*case, dtype=np.float32)
    assert audit("range", *inputs, got=got)["verdict"] == "exact"
    got[20000:] += inputs[2]
    assert not passes(audit("range", *inputs, got=got))


def test_whole_numbers_may_round_in_a_declared_float16():
    inputs = np.float32([0, 5000, 1])
    got = np.arange(5000).astype(np.float16).astype(np.float32)
    assert not passes(audit("range", *inputs, got=got))
    assert passes(audit("range", *inputs, got=got, precision="float16"))


def test_a_count_from_a_rounded_quotient_passes():
    inputs = np.float64([0, 0.9, 0.3])
    assert evaluate("range", *inputs).size == 4
    assert outcome(audit("range", *inputs, got=np.arange(*inputs))) == (
        "rounding",
        "rounded-length",
    )
    assert outcome(audit("range", *inputs, got=np.float64([0, 0.3]))) == ("wrong",)
