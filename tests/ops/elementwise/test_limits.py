"""What the audit lets an elementwise operator do, and what it does not."""

import numpy as np
import pytest
from support import models
from support.floats import BFLOAT16, FLOAT16, wide_ranging
from support.library import audit, evaluate

NAN, INF = np.nan, np.inf
U = 2.0**-24
FUNCTIONS = (
    "Reciprocal Sqrt Exp Log Erf Tanh Sigmoid Sin Cos Gelu Relu LeakyRelu HardSigmoid HardSwish "
    "Sign Round Clip"
)
USES = [
    *((kind, 1, {}) for kind in FUNCTIONS.split()),
    *((kind, 2, {}) for kind in ("Add", "Sub", "Mul", "Div", "Pow", "Min")),
    ("Gelu", 1, {"approximate": "tanh"}),
    ("Mod", 2, {"fmod": 1}),
    ("Sum", 4, {}),
    ("Max", 3, {}),
]
uses = pytest.mark.parametrize(("kind", "count", "flags"), USES, ids=[use[0] for use in USES])


def outcome(name, *inputs, got, **flags):
    result = audit(name, *inputs, got=got, **flags)
    return result["verdict"], *(cause["id"] for cause in result["causes"])


@uses
@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_onnx_runtime_passes(kind, count, flags, dtype):
    inputs = [wide_ranging(seed, 2000, dtype) for seed in range(count)]
    got = models.run_onnxruntime(*models.one_node(kind, *inputs, **flags))["y"]
    assert outcome(kind, *inputs, got=got, like="onnx", **flags)[0] in ("exact", "rounding")


@uses
@pytest.mark.parametrize("form", [FLOAT16, BFLOAT16], ids=str)
def test_16_bit_results_fail(kind, count, flags, form):
    inputs = np.random.default_rng(0).uniform(0.1, 2, (count, 500)).astype("f4")
    right = evaluate(kind, *inputs, **flags)
    got = form.round(right).astype("f4")
    fails = not np.array_equal(got, right)
    assert fails == (kind not in ("Sign", "Round"))
    assert outcome(kind, *inputs, got=got, **flags)[0] == ("imprecise" if fails else "exact")


@pytest.mark.parametrize(("asked", "given"), [("none", "tanh"), ("tanh", "none")])
def test_one_gelu_fails_for_the_other(asked, given):
    x = np.random.default_rng(0).normal(size=500).astype("f4")
    got = evaluate("gelu", x, approximate=given)
    assert outcome("gelu", x, got=got, approximate=asked)[0] in ("imprecise", "wrong")


@pytest.mark.parametrize(
    ("name", "inputs", "limit"),
    [
        ("add", [0.5, 0.25], 0),
        ("reciprocal", [1.5], 0),
        ("leaky_relu", [-60], 0),
        ("sqrt", [0.5], U),
        ("exp", [-0.5], 16 * U),
        ("log", [2], 16 * U),
        ("erf", [1], 16 * U),
        ("tanh", [1], 16 * U),
        ("pow", [0.9, 3], 16 * U),
        ("sin", [2], 16 * U),
        ("cos", [0.5], 16 * U),
        ("sigmoid", [1], 16 * U),
        ("gelu", [1], 16 * U),
        ("hard_swish", [1], 4 * U),
        ("hard_sigmoid", [1.5], 3 * U),
        ("sum", [1, -0.75, 0.5], 6 * U),
    ],
)
def test_each_limit_is_where_the_docs_put_it(name, inputs, limit):
    """Every result here is between 1/2 and 1 in size, where a step is U."""
    inputs = np.float32(inputs)[:, None]
    right = evaluate(name, *inputs)
    assert outcome(name, *inputs, got=right + np.float32(limit))[0] in ("exact", "rounding")
    assert outcome(name, *inputs, got=right + np.float32(limit + U))[0] in ("imprecise", "wrong")


def test_only_a_float64_sine_may_miss_its_first_zeros():
    x = np.concatenate([np.linspace(-20, 20, 2000), np.pi * np.arange(100)])
    got = models.run_onnxruntime(*models.one_node("Sin", x))["y"]
    assert outcome("sin", x, got=got)[0] in ("exact", "rounding")
    assert outcome("sin", np.float64([np.pi]), got=np.float64([0])) == ("rounding",)
    for x in (np.float64([6 * np.pi]), np.float32([np.pi])):
        assert outcome("sin", x, got=0 * x)[0] in ("imprecise", "wrong")


@pytest.mark.parametrize(("error", "passes"), [(8 * U, True), (9 * U, False)])
def test_a_16_bit_erf_has_a_small_absolute_limit(error, passes):
    found = outcome("erf", np.float16([0]), got=np.float16([error]))
    assert (found[0] == "rounding") == passes


def test_hard_swish_may_not_leak_far_below_zero():
    assert outcome("hard_swish", np.float32([-1e6]), got=np.float32([-0.1])) == ("wrong",)


def test_a_quotient_may_come_from_the_reciprocal():
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 100)).astype("f4")
    assert outcome("div", a, b, got=a * (1 / b)) == ("rounding", "reciprocal")
    assert outcome("div", a, b, got=np.nextafter(a / b, np.float32(9)))[0] != "rounding"
    wide = a.astype("f8"), b.astype("f8")
    assert outcome("div", *wide, got=(a * (1 / b)).astype("f8"))[0] != "rounding"


def test_a_reciprocal_that_overflows_fails():
    tiny = np.float32([1e-40, 1e-40])
    found = outcome("div", np.float32([1e-40, 0]), tiny, got=np.float32([INF, NAN]))
    assert found == ("imprecise", "intermediate-overflow")
    found = outcome("div", np.float16([0]), np.float16([1e-5]), got=np.float16([NAN]))
    assert found == ("imprecise", "flush-to-zero")  # 0 / 0; a float32 reciprocal is finite


def test_only_a_16_bit_quotient_may_have_a_16_bit_reciprocal():
    a, b = np.float16([5]), np.float16([3])
    got = a * (1 / b)
    assert outcome("div", a, b, got=got) == ("rounding", "reciprocal")
    assert outcome("div", a, b, got=got.astype("f4"), out_dtype="float32")[0] == "imprecise"


@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_an_integer_to_a_float_power_may_go_through_float64(dtype):
    """The exponent is a hair below 1/3, so the exact powers truncate to 1 and 2."""
    base, third = np.array([8, 27], dtype), np.float64([1 / 3])
    assert evaluate("pow", base, third).tolist() == [1, 2]
    got = models.run_onnxruntime(*models.one_node("Pow", base, third))["y"]
    assert outcome("pow", base, third, got=got) == ("rounding", "unspecified")
    assert outcome("pow", base, third, got=got + 1) == ("wrong",)


def test_float64_may_reach_float16_through_float32():
    x = np.float64([1 + 2**-11 + 2**-40])
    assert outcome("cast", x, got=x.astype("f4").astype("f2"), to="float16")[0] == "rounding"


@pytest.mark.parametrize(
    ("name", "dtype", "inputs", "flags", "got", "cause"),
    [
        ("max", "f4", [NAN, 2], {}, 2, "nan-ignored"),
        ("max", "f4", [NAN, 2], {}, 3, None),
        ("max", "f4", [1, 2], {}, 1, None),
        ("min", "f2", [3, NAN, 2], {}, 2, "nan-ignored"),
        ("relu", "f4", [NAN], {}, 0, "nan-ignored"),
        ("relu", "f4", [1], {}, 0, None),
        ("hard_sigmoid", "f4", [NAN], {}, 1, "nan-ignored"),
        ("erf", "f4", [NAN], {}, 1, "nan-ignored"),
        ("clip", "f4", [NAN], {"min": 0, "max": 6}, 6, "nan-ignored"),
        ("clip", "f4", [INF], {"min": 0}, INF, "unspecified"),
        ("clip", "f4", [INF], {"max": 6}, INF, None),
        ("sign", "f4", [NAN], {}, 0, "unspecified"),
        ("gelu", "f4", [-INF], {}, 0, "unspecified"),
        ("div", "i4", [7, 0], {}, -1, "unspecified"),
        ("div", "i4", [-7, 2], {}, -4, None),
        ("mod", "i4", [7, 0], {}, 7, "unspecified"),
        ("pow", "i4", [3, 40], {}, -(2**31), "unspecified"),
        ("pow", "i4", [3, 4], {}, 80, None),
        ("bit_shift", "u1", [1, 8], {"direction": "left"}, 1, "unspecified"),
        ("bit_shift", "u1", [1, 7], {"direction": "left"}, 1, None),
    ],
)
def test_liberties(name, dtype, inputs, flags, got, cause):
    found = outcome(name, *np.array(inputs, dtype)[:, None], got=np.array([got], dtype), **flags)
    assert found == (("rounding", cause) if cause else ("wrong",))


@pytest.mark.parametrize(
    ("x", "is_open"), [(NAN, True), (128, True), (-129, True), (-128.5, False)]
)
def test_a_cast_out_of_range_may_give_anything(x, is_open):
    found = outcome("cast", np.float32([x]), got=np.int8([5]), to="int8")
    assert (found == ("rounding", "unspecified")) == is_open
