"""The element bound is where docs/verdicts.md says, and the worst orders all but reach it."""

import math
from fractions import Fraction

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, TF32, any_order_bound, widen
from support.library import audit
from support.loops import sequential
from support.verdicts import gaussian, outcome, passes


def fractions(array):
    return [Fraction(value) for value in widen(array).ravel()]


def last_inside(exact, bound, side, dtype):
    """The furthest value on that side of `exact` within `bound`, and the one after it."""
    value, outward = dtype.type(exact + side * bound), dtype.type(side * math.inf)
    if abs(Fraction(float(value)) - exact) > bound:
        value = np.nextafter(value, -outward)
    return value, np.nextafter(value, outward)


def assert_edge(operator, inputs, exact, bound, dtype, **flags):
    for side in (1, -1):
        inside, beyond = (
            audit(operator, *inputs, got=np.array(value), **flags)
            for value in last_inside(exact, bound, side, dtype)
        )
        assert inside["outside_bound"] == 0
        assert (beyond["outside_bound"], passes(beyond), beyond["proven"]) == (1, False, True)


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("length", [2, 10, 1000])
@pytest.mark.parametrize("upward", [False, True])
def test_the_worst_order_passes_within_a_hair_of_the_bound(stored, length, upward):
    """Each small term is a tie that is lost, or just more than one and so counted twice."""
    x = stored.array([1] + [stored.u * (1 + 2 * stored.u * upward)] * (length - 1))
    got = sequential(x)
    exact, bound = sum(fractions(x)), any_order_bound(fractions(x), stored)
    assert abs(Fraction(float(got)) - exact) / bound > 0.999 * (length - 1) / (length + 1)
    assert outcome(audit("reduce_sum", x, got=np.array(got)))[0] in ("exact", "rounding")
    assert_edge("reduce_sum", [x], exact, bound, stored.dtype)


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64], ids=str)
@pytest.mark.parametrize("length", [1, 2, 7, 100])
@pytest.mark.parametrize("subnormal", [False, True])
def test_the_edge_for_products_and_means(stored, length, subnormal):
    a, b = gaussian(length, length, length, stored=stored)
    a = stored.array(widen(a) * 50 * stored.eta) if subnormal else a
    products = [p * q for p, q in zip(fractions(a), fractions(b), strict=True)]
    assert_edge("matmul", [a, b], sum(products), any_order_bound(products, stored), stored.dtype)
    bound = any_order_bound(fractions(a), stored, length)
    assert_edge("reduce_mean", [a], sum(fractions(a)) / length, bound, stored.dtype)


def test_the_edge_where_the_bound_is_many_steps_wide():
    """Cancellation shows the bound to six digits. The zeros must not widen it."""
    x = FLOAT32.array([1, 0, -1, 0] * 50)
    bound = float(any_order_bound(fractions(x), FLOAT32))
    for share, outside in ((1 - 1e-6, 0), (1 + 1e-6, 1)):
        result = audit("reduce_sum", x, got=FLOAT32.array(bound * share))
        assert result["outside_bound"] == outside
        assert result["worst"]["bound"] == pytest.approx(bound, rel=1e-3)


def test_the_edge_of_a_float16_output():
    x = FLOAT16.array([1, 2**-11, 2**-20])
    exact, error = sum(fractions(x)), any_order_bound(fractions(x), FLOAT32)
    bound = error + Fraction(FLOAT16.u) * (exact + error) + Fraction(FLOAT16.eta) / 2
    assert_edge("reduce_sum", [x], exact, bound, FLOAT16.dtype)


@pytest.mark.parametrize("steps", [1.25, 1.75])
def test_a_subnormal_float16_output_must_be_the_nearest(steps):
    a, b = FLOAT16.array([FLOAT16.eta]), FLOAT16.array([steps])
    exact = Fraction(FLOAT16.eta * steps)
    assert_edge("matmul", [a, b], exact, Fraction(FLOAT16.eta) / 2, FLOAT16.dtype)


def test_products_that_each_underflow_by_half_a_step_pass():
    a, b = FLOAT32.array([FLOAT32.eta] * 100), FLOAT32.array([0.5] * 100)
    assert sequential(a * b) == 0
    assert outcome(audit("matmul", a, b, got=FLOAT32.array(0))) == ("rounding",)


@pytest.mark.parametrize("lower", [TF32, FLOAT16, BFLOAT16], ids=str)
def test_the_worst_truncation_of_declared_inputs_passes(lower):
    a = FLOAT32.array([1 + 2 * lower.u - 2 * FLOAT32.u] * 4)
    assert sequential(lower.round(widen(a), np.trunc) ** 2) == 4
    assert passes(audit("matmul", a, a, got=FLOAT32.array(4), precision=lower))
    beyond = audit("matmul", a, a, got=FLOAT32.array(4 - 8 * lower.u), precision=lower)
    assert (beyond["outside_bound"], beyond["proven"]) == (1, True)


def test_a_single_product_is_held_to_two_steps():
    """Here the tensor test is no stricter than the bound, which has to do the work alone."""
    a, b = gaussian(0, (64, 1), (1, 8))
    assert outcome(audit("matmul", a, b, got=a * b)) == ("exact",)
    three_steps = ((a * b).view(np.int32) + 3).view(np.float32)
    assert audit("matmul", a, b, got=three_steps)["outside_bound"] == 512


def test_an_output_with_no_terms_must_be_zero():
    x = np.zeros((4, 100), np.float32)
    result = audit("reduce_sum", x, got=FLOAT32.array([0, -0.0, 0, 1e-40]), axes=1)
    assert (result["outside_bound"], result["worst"]["index"]) == (1, [3])


def test_the_first_of_errors_too_many_bounds_wide_for_a_double_is_the_worst():
    """The audit comes to the second row's first column before the first row's last."""
    got = np.full((2, 70), 2.0)
    got[0, 69] = got[1, 0] = 1e308
    result = audit("matmul", np.ones((2, 2)), np.ones((2, 70)), got=got, threads=1)
    assert result["worst"]["index"] == [0, 69]
