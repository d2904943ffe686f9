"""Both engines against mpmath, fractions and Python's integers."""

import math
import operator
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from support.floats import FLOAT32, FLOAT64, STORED, widen
from support.library import evaluate

INF, NAN = math.inf, math.nan
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
engines = pytest.mark.parametrize("engine", ["fast", "mpfr"])
formats = pytest.mark.parametrize("form", STORED, ids=str)


def nearest(exact, form):
    """A fraction rounded to the format."""
    size = abs(exact)
    top = size.numerator.bit_length() - size.denominator.bit_length()
    top -= size < Fraction(2) ** top
    step = Fraction(2) ** (max(top, 1 - form.max_exponent) - form.precision + 1)
    rounded = round(size / step) * step
    value = INF if rounded > form.largest else float(rounded)
    return -value if exact < 0 else value


def assert_same(got, wanted):
    """Equal with the signs of zeros, where every NaN is the canonical one."""
    got, wanted = widen(got), np.asarray(wanted, np.float64)
    np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(got.view(np.uint64), wanted.view(np.uint64))


def numbers(seed, form, count=120, low=-9, high=4):
    """Not zero; half of them are short, so that results are often ties."""
    random = np.random.default_rng(seed)
    bits = np.where(random.random(count) < 0.5, random.integers(1, 14, count), 52)
    significands = np.floor(np.ldexp(1 + random.random(count), bits))
    sizes = np.ldexp(significands, random.integers(low, high, count) - bits)
    return form.array(sizes * random.choice([-1, 1], count))


def extreme_numbers(seed, form):
    """Around the smallest and the largest numbers of the format, and of the narrower ones."""
    ends = {end for each in STORED for end in (math.log2(each.eta), each.max_exponent - 3)}
    lows = sorted(int(end) for end in ends if math.log2(form.eta) <= end < form.max_exponent)
    parts = [numbers(seed, form, 20, low, min(low + 6, form.max_exponent)) for low in [*lows, -3]]
    return np.random.default_rng(seed).choice(np.concatenate(parts), 60)


def between(low, x, high):
    return min(max(x, low), high)


def single(x):
    return Fraction(float(np.float32(x)))


RATIONAL = [
    ("add", 2, {}, operator.add),
    ("sub", 2, {}, operator.sub),
    ("mul", 2, {}, operator.mul),
    ("div", 2, {}, operator.truediv),
    ("mod", 2, {"fmod": True}, lambda a, b: a - int(a / b) * b),
    ("sum", 4, {}, lambda *terms: sum(terms)),
    ("min", 3, {}, min),
    ("max", 2, {}, max),
    ("clip", 3, {}, lambda x, low, high: between(low, x, high)),
    ("neg", 1, {}, operator.neg),
    ("abs", 1, {}, abs),
    ("sign", 1, {}, lambda x: x / abs(x)),
    ("floor", 1, {}, math.floor),
    ("ceil", 1, {}, math.ceil),
    ("round", 1, {}, round),
    ("reciprocal", 1, {}, lambda x: 1 / x),
    ("relu", 1, {}, lambda x: max(x, 0)),
    ("leaky_relu", 1, {}, lambda x: x if x > 0 else x * single(0.01)),
    ("prelu", 2, {}, lambda x, slope: x if x > 0 else x * slope),
    ("hard_sigmoid", 1, {}, lambda x: between(0, single(1 / 6) * x + single(0.5), 1)),
    ("hard_sigmoid", 1, {"like": "onnx"}, lambda x: between(0, single(0.2) * x + single(0.5), 1)),
    ("hard_swish", 1, {}, lambda x: x * between(0, x / 6 + Fraction(1, 2), 1)),
]


@formats
@pytest.mark.parametrize(
    ("name", "count", "flags", "formula"), RATIONAL, ids=[r[0] for r in RATIONAL]
)
@pytest.mark.parametrize("is_mixed", [False, True], ids=["plain", "mixed"])
def test_rational_formulas_round_once(name, count, flags, formula, form, is_mixed):
    """Mixed inputs differ in type and reach the ends of their ranges."""
    if is_mixed:
        forms = [STORED[(STORED.index(form) + k) % len(STORED)] for k in range(count)]
        inputs = [extreme_numbers(seed, each) for seed, each in enumerate(forms)]
    else:
        inputs = [numbers(seed, form) for seed in range(count)]
    rows = zip(*(map(Fraction, widen(x)) for x in inputs), strict=True)
    exact = [Fraction(formula(*row)) for row in rows]
    for output in STORED:
        wanted = [nearest(value, output) for value in exact]
        for engine in ("fast", "mpfr"):
            got = evaluate(name, *inputs, engine=engine, out_dtype=output, **flags)
            np.testing.assert_array_equal(widen(got), wanted)


def as_fraction(x):
    return Fraction(*map(int, mpmath.libmp.to_rational(x._mpf_)))


def gelu_tanh(x):
    inner = mpmath.sqrt(2 / mpmath.pi) * (x + mpmath.mpf("0.044715") * x**3)
    return x * (1 + mpmath.tanh(inner)) / 2


TRANSCENDENTAL = [
    ("sqrt", {}, mpmath.sqrt),
    ("log", {}, mpmath.log),
    ("exp", {}, mpmath.exp),
    ("sin", {}, mpmath.sin),
    ("cos", {}, mpmath.cos),
    ("erf", {}, mpmath.erf),
    ("tanh", {}, mpmath.tanh),
    ("sigmoid", {}, lambda x: 1 / (1 + mpmath.exp(-x))),
    ("gelu", {}, lambda x: x * (1 + mpmath.erf(x / mpmath.sqrt(2))) / 2),
    ("gelu", {"approximate": "tanh"}, gelu_tanh),
    ("pow", {}, mpmath.power),
]


@formats
@pytest.mark.parametrize(
    ("name", "flags", "function"), TRANSCENDENTAL, ids=[t[0] for t in TRANSCENDENTAL]
)
def test_functions_agree_with_mpmath(name, flags, function, form):
    inputs = [numbers(seed, form) for seed in range(2 if name == "pow" else 1)]
    if name in ("sqrt", "log", "pow"):
        inputs[0] = form.array(abs(widen(inputs[0])))
    # 1 + tanh cancels 460 bits at -16.
    with mpmath.workprec(700):
        values = [function(*map(mpmath.mpf, row)) for row in zip(*map(widen, inputs), strict=True)]
    wanted = [nearest(as_fraction(v), form) for v in values]
    for engine in ("fast", "mpfr"):
        assert_same(evaluate(name, *inputs, engine=engine, **flags), wanted)


@pytest.mark.parametrize(
    ("name", "flags", "function", "single_range", "double_range"),
    [
        ("exp", {}, mpmath.exp, (-105, -86), (-746, -707)),
        ("exp", {}, mpmath.exp, (88.7, 88.73), (709.7, 709.8)),
        ("sigmoid", {}, lambda x: 1 / (1 + mpmath.exp(-x)), (-105, -86), (-746, -707)),
        ("gelu", {}, lambda x: x * mpmath.ncdf(x), (-14.6, -13), (-38.8, -37.4)),
        ("gelu", {"approximate": "tanh"}, gelu_tanh, (-11, -10), (-21.7, -21)),
        ("erf", {}, mpmath.erf, (1e-45, 1e-38), (5e-324, 1e-308)),
        ("log", {}, mpmath.log, (1e-45, 1e-38), (5e-324, 1e-308)),
        ("sin", {}, mpmath.sin, (1e6, 1.1e6), (1e307, 1.1e307)),
    ],
)
def test_functions_at_the_ends_of_the_range(name, flags, function, single_range, double_range):
    for form, ends in ((FLOAT32, single_range), (FLOAT64, double_range)):
        x = form.array(np.linspace(*ends, 40))
        with mpmath.workprec(1500):
            wanted = [nearest(as_fraction(function(mpmath.mpf(v))), form) for v in widen(x)]
        for engine in ("fast", "mpfr"):
            assert_same(evaluate(name, x, engine=engine, **flags), wanted)


@engines
@pytest.mark.parametrize(
    ("x", "y", "exact"),
    [
        (2, -150, Fraction(1, 2**150)),
        (-2, -149, Fraction(-1, 2**149)),
        (3 * 2.0**-75, 2, Fraction(9, 2**150)),
        (3 * 2.0**-50, 3, Fraction(27, 2**150)),
        (259**2, 1.5, Fraction(259**3)),
        (29**4, 1.25, Fraction(29**5)),
        (2.0**100, -1.5, Fraction(1, 2**150)),
        (-2, 128, Fraction(2**128)),
    ],
)
def test_powers_on_ties_and_at_the_ends(x, y, exact, engine):
    got = evaluate("pow", np.float32([x]), np.float32([y]), engine=engine)
    assert_same(got, [nearest(exact, FLOAT32)])


@engines
@pytest.mark.parametrize("exponent", [2, 3, 4, 7, -1, -2])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_whole_powers(exponent, dtype, engine):
    x = numbers(0, FLOAT32, 400)
    wanted = [nearest(Fraction(value) ** exponent, FLOAT32) for value in widen(x)]
    assert_same(evaluate("pow", x, np.array(exponent, dtype), engine=engine), wanted)


@engines
def test_a_huge_integer_exponent_keeps_its_parity(engine):
    exponents = np.int64([2**62 + 1, 2**62 + 2, -(2**63)])
    assert_same(evaluate("pow", np.float32(-1), exponents, engine=engine), [-1, 1, 1])


EDGES = [0.0, -0.0, INF, -INF, -NAN]


@engines
@formats
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("neg", [-0.0, 0, -INF, INF]),
        ("abs", [0, 0, INF, INF]),
        ("sign", [0, 0, 1, -1]),
        ("floor", [0, -0.0, INF, -INF]),
        ("ceil", [0, -0.0, INF, -INF]),
        ("round", [0, -0.0, INF, -INF]),
        ("reciprocal", [INF, -INF, 0, -0.0]),
        ("sqrt", [0, -0.0, INF, NAN]),
        ("exp", [1, 1, INF, 0]),
        ("log", [-INF, -INF, INF, NAN]),
        ("sin", [0, -0.0, NAN, NAN]),
        ("cos", [1, 1, NAN, NAN]),
        ("erf", [0, -0.0, 1, -1]),
        ("tanh", [0, -0.0, 1, -1]),
        ("sigmoid", [0.5, 0.5, 1, 0]),
        ("gelu", [0, -0.0, INF, NAN]),
        ("relu", [0, 0, INF, 0]),
        ("leaky_relu", [0, -0.0, INF, -INF]),
        ("hard_sigmoid", [0.5, 0.5, 1, 0]),
        ("hard_swish", [0, -0.0, INF, NAN]),
    ],
)
def test_zeros_infinities_and_nan(name, wanted, form, engine):
    assert_same(evaluate(name, form.array(EDGES), engine=engine), [*wanted, NAN])


@engines
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "pow", "mod"])
def test_pairs_of_special_values_follow_ieee_754(name, engine):
    a = np.float64([*EDGES, 1, -1, 4, -4, 0.25, -0.25])[:, None]
    b = np.float64([*EDGES, 1, -1, 2, -2, 3, -3, 0.5])
    by_c = {
        "sub": "subtract",
        "mul": "multiply",
        "div": "divide",
        "pow": "float_power",
        "mod": "fmod",
    }
    with np.errstate(all="ignore"):
        wanted = getattr(np, by_c.get(name, name))(a, b).astype("f4")
    got = evaluate(name, a.astype("f4"), b.astype("f4"), engine=engine, fmod=name == "mod" or None)
    assert_same(got, np.where(np.isnan(wanted), NAN, wanted))


@engines
def test_signs_of_zero_in_extremes_and_sums(engine):
    a, b = np.float32([0, -0.0, -0.0, 1, NAN]), np.float32([-0.0, 0, -0.0, NAN, 1])
    assert_same(evaluate("min", a, b, engine=engine), [-0.0, -0.0, -0.0, NAN, NAN])
    assert_same(evaluate("max", a, b, engine=engine), [0, 0, -0.0, NAN, NAN])
    assert_same(evaluate("sum", a, b, a, engine=engine), [0, 0, -0.0, NAN, NAN])


@engines
def test_a_float64_product_is_not_rounded_twice(engine):
    """It is just below a tie of float32, and in float64 is that tie."""
    a, b = np.float64(1 + 3 * 2**-24 + 2**-52), np.float64(1 - 2**-52)
    assert np.float32(a * b) == 1 + 2**-22
    assert evaluate("mul", a, b, out_dtype="float32", engine=engine) == 1 + 2**-23


@engines
@pytest.mark.parametrize("beta", [2**-100, -(2**-100)])
@pytest.mark.parametrize("x", [1 + 2**-12, 1 + 3 * 2**-12])
def test_a_tiny_beta_moves_hard_sigmoid_off_a_tie(engine, beta, x):
    alpha = 0.5 + 2**-13
    got = evaluate("hard_sigmoid", np.float32(x), alpha=alpha, beta=beta, engine=engine)
    assert_same(got, nearest(Fraction(alpha) * Fraction(x) + Fraction(beta), FLOAT32))


@engines
def test_a_sum_rounds_once_however_wide_its_terms(engine):
    terms = np.float32([[1, 3e38, 1e30], [2**-24, 3e38, 1], [2**-140, -3e38, -1e30]])
    assert_same(evaluate("sum", *terms, engine=engine), np.float32([1 + 2**-23, 3e38, 1]))


@engines
@pytest.mark.parametrize("approximate", ["none", "tanh"])
@pytest.mark.parametrize("form", [FLOAT32, FLOAT64], ids=str)
def test_gelu_a_hair_from_a_tie_or_from_zero(form, approximate, engine):
    """It is just above x / 2 for a tiny x, and just below max(x, 0) for a huge one."""
    flags = {"approximate": approximate, "engine": engine}
    x = form.array([form.eta * k for k in (1, -1, 3, -3)] + [form.largest, -form.largest, -3e4])
    wanted = [form.eta, -0.0, 2 * form.eta, -form.eta, form.largest, -0.0, -0.0]
    assert_same(evaluate("gelu", x, **flags), wanted)
    ties = form.array([2051, 65520])
    assert_same(evaluate("gelu", ties, out_dtype="float16", **flags), [2050, 65504])


@engines
def test_sigmoid_of_tiny_and_huge_values(engine):
    x = np.float64([5e-324, -5e-324, 1e308, -1e308, -745, -746, -1e9])
    assert_same(evaluate("sigmoid", x, engine=engine), [0.5, 0.5, 1, 0, 5e-324, 0, 0])


def integers(seed, dtype):
    random, info = np.random.default_rng(seed), np.iinfo(dtype)
    ends = [info.min, info.max, 0, 1, 2, 7, -1, -3, -7]
    few = np.array([end for end in ends if end >= info.min], dtype)
    return np.concatenate([few, random.integers(info.min, info.max, 8, dtype)])


def quotient(a, b):
    return int(Fraction(a, b)) if b else 0


def power(a, b):
    return pow(a, b, 2**64) if b >= 0 else a ** (b % 2) * (abs(a) == 1)


OF_INTEGERS = [
    ("add", {}, operator.add),
    ("sub", {}, operator.sub),
    ("mul", {}, operator.mul),
    ("div", {}, quotient),
    ("mod", {}, lambda a, b: a % b if b else 0),
    ("mod", {"fmod": True}, lambda a, b: a - quotient(a, b) * b if b else 0),
    ("pow", {}, power),
    ("min", {}, min),
    ("max", {}, max),
    ("clip", {}, max),
    ("prelu", {}, lambda x, slope: x * slope if x < 0 else x),
    ("bitwise_and", {}, operator.and_),
    ("bitwise_or", {}, operator.or_),
    ("bitwise_xor", {}, operator.xor),
]


def wrapped(values, dtype):
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_wrap_and_never_trap(dtype):
    a, b = (x.ravel() for x in np.meshgrid(integers(0, dtype), integers(1, dtype)))
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    for name, flags, formula in OF_INTEGERS:
        wanted = wrapped([formula(*pair) for pair in pairs], dtype)
        np.testing.assert_array_equal(evaluate(name, a, b, **flags), wanted, name, strict=True)
    unary = {"neg": -a, "abs": abs(a), "sign": np.sign(a), "relu": a * (a > 0), "bitwise_not": ~a}
    for name, wanted in unary.items():
        np.testing.assert_array_equal(evaluate(name, a), wanted, name, strict=True)
    c = np.roll(a, 3)
    np.testing.assert_array_equal(evaluate("max", a, b, c), np.max([a, b, c], axis=0))
    np.testing.assert_array_equal(evaluate("clip", a, b, c), np.minimum(np.maximum(a, b), c))


@pytest.mark.parametrize("dtype", INTEGERS[4:], ids=str)
def test_shifts(dtype):
    a, b = (
        x.ravel()
        for x in np.meshgrid(integers(0, dtype), np.array([0, 1, 7, 8, 63, 64, 255], dtype))
    )
    for direction, shift in {"left": operator.lshift, "right": operator.rshift}.items():
        wanted = wrapped(map(shift, a.tolist(), b.tolist()), dtype)
        np.testing.assert_array_equal(evaluate("bit_shift", a, b, direction=direction), wanted)


def test_an_integer_to_a_real_power_is_truncated():
    base, exponent = np.int64([3, 10, 2, -2, -8, 2, 0]), np.float32([39, 0.5, -1, 63, 0.5, 63, -1])
    assert evaluate("pow", base, exponent).tolist() == [3**39, 3, 0, -(2**63), 0, *[2**63 - 1] * 2]


@pytest.mark.parametrize("dtype", [*INTEGERS, *map(np.dtype, ["f2", "f4", "f8"])], ids=str)
def test_comparisons(dtype):
    a = np.array([*EDGES, 1, -1], dtype) if dtype.kind == "f" else integers(0, dtype)
    for name in ("equal", "less", "less_or_equal", "greater", "greater_or_equal"):
        wanted = getattr(np, name.replace("_or", ""))(a[:, None], a)
        np.testing.assert_array_equal(evaluate(name, a[:, None], a), wanted, name, strict=True)


def test_logic_takes_any_byte_but_zero_for_true():
    a, b = np.uint8([0, 0, 1, 2]).view(bool), np.uint8([0, 255, 0, 4]).view(bool)
    table = {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "xor": [0, 1, 1, 0], "equal": [1, 0, 0, 1]}
    assert {name: evaluate(name, a, b).view(np.uint8).tolist() for name in table} == table
    assert evaluate("not", a).view(np.uint8).tolist() == [1, 1, 0, 0]


@formats
def test_is_nan_and_is_inf(form):
    x = form.array([*EDGES, form.largest])
    assert np.flatnonzero(evaluate("is_nan", x)).tolist() == [4]
    assert np.flatnonzero(evaluate("is_inf", x)).tolist() == [2, 3]
    assert np.flatnonzero(evaluate("is_inf", x, detect_negative=False)).tolist() == [2]
    assert np.flatnonzero(evaluate("is_inf", x, detect_positive=False)).tolist() == [3]


@engines
@formats
@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_are_cast_to_floats_with_one_rounding(dtype, form, engine):
    info = np.iinfo(dtype)
    ties = [
        2**top + odd * 2 ** (top - form.precision) for top in (53, 54, 62, 63) for odd in (1, 3)
    ]
    near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
    x = np.array(
        [*integers(0, dtype).tolist(), *(n for n in near if info.min <= n <= info.max)], dtype
    )
    wanted = [nearest(Fraction(value), form) for value in x.tolist()]
    assert_same(evaluate("cast", x, to=form, engine=engine), wanted)


@engines
@formats
def test_float64_is_cast_with_one_rounding(form, engine):
    x = np.float64([(1 + odd * form.u) * (1 + k * 2**-52) for odd in (1, 3) for k in (-1, 0, 1)])
    got = evaluate("cast_like", x, form.array([]), engine=engine)
    assert_same(got, [nearest(Fraction(value), form) for value in x])


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_casts_to_integers_truncate_and_saturate_or_wrap(dtype):
    info = np.iinfo(dtype)
    ends = [end + step for end in (info.min, info.max) for step in (-1.0, -0.5, 0.0, 0.5, 1.0)]
    x = [*ends, 2.9, -2.9, 1e19, 1e300, -1e300]
    wanted = [between(info.min, int(value), info.max) for value in x] + [info.max, info.min, 0]
    assert evaluate("cast", np.float64([*x, INF, -INF, NAN]), to=dtype).tolist() == wanted
    whole = integers(0, np.dtype("i8"))
    np.testing.assert_array_equal(evaluate("cast", whole, to=dtype), whole.astype(dtype))


def test_casts_to_and_from_bool():
    assert evaluate("cast", np.float64([*EDGES, 5e-324]), to="bool").tolist() == [0, 0, 1, 1, 1, 1]
    assert evaluate("cast", np.int64([0, 256, -1]), to="bool").tolist() == [0, 1, 1]
    assert evaluate("cast", np.uint8([0, 1, 2]).view(bool), to="float16").tolist() == [0, 1, 1]
