"""Inf, NaN, overflow, the ends of float64's range, and the liberties that pass by name."""

import numpy as np
import pytest
from numpy import inf, nan
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, STORED, widen
from support.library import audit
from support.loops import ORDERS, conv, conv_terms, sequential
from support.verdicts import gaussian, layer, outcome, passes

OVERFLOW = ("imprecise", "intermediate-overflow")


def judge(operator, terms, got, stored=FLOAT32, **flags):
    return outcome(audit(operator, stored.array(terms), got=stored.array(got), **flags))


@pytest.mark.parametrize("stored", STORED, ids=str)
@pytest.mark.parametrize(
    ("terms", "right"),
    [([1, 2], 3), ([1, inf], inf), ([-inf, 1], -inf), ([inf, -inf], nan), ([nan, 1], nan)],
)
def test_inf_and_nan_must_match(stored, terms, right):
    for got in (3, inf, -inf, nan):
        expected = "exact" if str(got) == str(right) else "wrong"
        assert judge("reduce_sum", terms, got, stored) == (expected,), got


def test_a_sum_may_give_any_nan_and_either_zero():
    x = FLOAT32.array([[nan, 1], [1, -1]])
    got = np.array([0xFFC12345, 0x80000000], np.uint32).view(np.float32)
    assert outcome(audit("reduce_sum", x, got=got, axes=1)) == ("exact",)


def test_a_right_nan_does_not_hide_its_neighbours():
    x, w, b = inputs = layer()
    x[0, 0, 0, 0] = nan
    assert outcome(audit("conv2d", *inputs, got=conv(x, w, b))) == ("rounding",)
    assert outcome(audit("conv2d", *inputs, got=conv(x, w))) == ("wrong", "bias-missing")


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64, BFLOAT16], ids=str)
def test_overflow_on_the_way(stored):
    big = 0.75 * stored.largest
    assert judge("reduce_mean", [big, big], big, stored) == ("exact",)
    assert judge("reduce_mean", [big, big], inf, stored) == OVERFLOW
    assert judge("reduce_mean", [big, big], -inf, stored) == ("wrong",)
    assert judge("reduce_mean", [big, big], big / 2, stored) in [("wrong",), ("wrong", "source")]
    assert judge("reduce_mean", [big / 2, big / 2], inf, stored) == ("wrong",)
    assert judge("reduce_sum", [big, big], inf, stored) == ("exact",)
    assert judge("reduce_sum", [big, big], stored.largest, stored) == ("wrong",)
    assert judge("reduce_sum", [big, -big], nan, stored) == ("wrong",)
    for got in (inf, -inf, nan):
        assert judge("reduce_sum", [big, big, -big, -big], got, stored) == OVERFLOW
    assert judge("reduce_sum", [big, big, -inf], nan, stored) == OVERFLOW
    assert judge("reduce_sum", [big, big, -inf], inf, stored) == ("wrong",)


@pytest.mark.parametrize("sign", [1, -1])
def test_float64_terms_of_one_sign_cannot_overflow_to_the_other(sign):
    """A float64 loop over these magnitudes rounds up each time, by more than float32 holds."""
    a = sign * 2.0**100 * np.array([[1, *[3 * 2.0**-54] * 3]])
    b = np.full((4, 1), 2.0**100)
    own, other = (
        audit("matmul", a, b, got=np.array([[side * inf]]), precision="float32")
        for side in (sign, -sign)
    )
    assert outcome(own) == OVERFLOW
    assert outcome(other) == ("wrong",)


def test_allowed_overflow_lets_no_other_fault_through():
    x = [[3e38, 3e38], [1, 2]]
    flags = {"axes": 1, "allow": "intermediate-overflow"}
    assert judge("reduce_mean", x, [inf, 1.5], **flags) == ("rounding", "intermediate-overflow")
    assert judge("reduce_mean", x, [inf, 1.5001], **flags)[0] == "imprecise"
    assert judge("reduce_mean", x, [inf, 2], **flags)[0] == "wrong"
    assert judge("reduce_mean", x, [inf, nan], **flags)[0] == "wrong"


def test_a_stray_nan_in_a_long_float16_sum_is_not_overflow():
    assert judge("reduce_sum", gaussian(0, 20_000)[0], nan, FLOAT16) == ("wrong",)


def test_an_honest_sum_may_round_up_to_float16_infinity():
    """The exact sum is just short of 65520, where float32 puts it and float16 overflows."""
    x = [65504, 16, -(2**-20)]
    assert sequential(FLOAT32.array(x)) == 65520
    assert judge("reduce_sum", x, 65504, FLOAT16) == ("exact",)
    assert judge("reduce_sum", x, inf, FLOAT16) == ("rounding",)
    assert judge("reduce_sum", [65504, 8], inf, FLOAT16)[0] != "rounding"


@pytest.mark.parametrize("stored", STORED, ids=str)
@pytest.mark.parametrize("tap", [(0, 0), (2, 1)])
def test_padding_may_be_multiplied_or_skipped(stored, tap):
    x, w, _ = map(widen, layer(channels=1, stored=stored))
    w[(0, 0, *tap)] = inf
    with np.errstate(invalid="ignore"):
        terms = conv_terms(x, w, 1)
    multiplied, skipped = terms.sum(-1), np.nansum(terms, -1)

    def verdict(got):
        inputs = stored.array(x), stored.array(w)
        return outcome(audit("conv2d", *inputs, got=stored.array(got), padding=1))

    assert verdict(multiplied) in [("exact",), ("rounding",)]
    assert verdict(skipped) == ("rounding", "padding-skipped")
    assert verdict(np.where(np.isnan(multiplied), 77, multiplied))[0] == "wrong"
    assert verdict(np.where(np.isinf(multiplied), nan, skipped))[0] == "wrong"


@pytest.mark.parametrize("stored", [FLOAT16, BFLOAT16], ids=str)
def test_rounding_before_the_bias_passes_by_name(stored):
    inputs = layer(stored=stored)
    x, w, b = (FLOAT32.array(widen(array)) for array in inputs)
    twice = stored.array(stored.round(conv(x, w)) + b[:, None, None])
    assert outcome(audit("conv2d", *inputs, got=twice)) == ("rounding", "rounded-before-bias")
    once = audit("conv2d", *inputs, got=stored.array(conv(x, w, b)))
    assert outcome(once) in [("exact",), ("rounding",)]
    truncated = stored.array(conv(x, w), np.trunc)
    assert audit("conv2d", *inputs[:2], got=truncated)["verdict"] == "imprecise"


@pytest.mark.parametrize("exponent", [-530, -520, -460, -440, -200, 200, 300, 440, 460, 505])
def test_float64_at_the_ends_of_its_range(exponent):
    a, b = (np.ldexp(array, exponent) for array in gaussian(0, (8, 50), 50, stored=FLOAT64))
    for name, order in ORDERS.items():
        assert passes(audit("matmul", a, b, got=order(a * b))), name
    dropped = audit("matmul", a, b, got=sequential((a * b)[:, 1:]))
    assert outcome(dropped) in [("wrong",), ("wrong", "source")]
    assert dropped["outside_bound"] == 8


def test_float64_products_beyond_its_range():
    def verdict(a, b, got):
        return outcome(audit("matmul", np.array(a), np.array(b), got=np.array(got)))

    assert verdict([1e300, -1e300], [1e300, 1e300], 0.0) == ("exact",)
    assert verdict([1e300, -1e300], [1e300, 1e300], nan) == OVERFLOW
    assert verdict([1e300], [1e300], 1e308) == ("wrong",)
    assert verdict([1e-300], [1e-300], 0.0) == ("exact",)
    assert verdict([1e-300], [1e-300], 1e-300) == ("wrong",)
    assert verdict([1e-150], [1e-150], 1e308) == ("wrong",)
