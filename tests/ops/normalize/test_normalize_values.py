"""Both engines against fractions and mpmath, and on the special values of the manual."""

import numpy as np
import pytest
from support import normalizations as exact
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, STORED, widen
from support.library import Job, evaluate
from support.normalizations import assert_same

INF, NAN = np.inf, np.nan
KINDS = ["ordinary", "offset", "grid", "wide", "tiny", "huge"]


def check(operator, inputs, wanted, note="", **flags):
    for engine in ("fast", "mpfr"):
        assert_same(evaluate(operator, *inputs, engine=engine, **flags), wanted, (engine, note))


def draw(random, kind, shape, form):
    values = random.standard_normal(shape)
    values = {
        "ordinary": values * 4,
        "offset": 1000 + values,
        "grid": np.rint(values * 2) / 4,
        "wide": np.ldexp(values, random.integers(-form.max_exponent, form.max_exponent - 3, shape)),
        "tiny": np.rint(values * 8) * form.eta,
        "huge": np.tanh(values) * form.largest,
    }[kind]
    array = form.array(values)
    return array if random.integers(2) else np.asfortranarray(array[::-1])[::-1]


def cases():
    for seed, (kind, form) in enumerate((k, f) for k in KINDS for f in STORED):
        random = np.random.default_rng(seed)
        for out in (form, STORED[random.integers(4)]):
            yield random, kind, form, out


@pytest.mark.parametrize("operator", ["softmax", "log_softmax"])
def test_softmax_equals_mpmath(operator):
    for random, kind, form, out in cases():
        x, axis = draw(random, kind, (3, 5), form), int(random.integers(-2, 2))
        bits = 2400 if kind in ("wide", "tiny") else 300
        wanted = exact.softmax(x, out, operator == "log_softmax", axis, bits)
        check(operator, [x], wanted, (kind, form), axis=axis, out_dtype=out)


@pytest.mark.parametrize("operator", ["layer_norm", "rms_norm"])
def test_layer_norm_equals_fractions(operator):
    centres = operator == "layer_norm"
    for random, kind, form, out in cases():
        x, axis = draw(random, kind, (2, 2, 3), form), int(random.integers(3))
        scale = draw(random, kind, (2, 1, 3), form)
        bias = draw(random, kind, (2, 1), form) if centres else 0.0
        statistics = exact.statistics(x, tuple(range(axis, 3)), 1e-5, centres)
        wanted = exact.standardize(x, *statistics, scale, bias, out)
        inputs = [x, scale, bias][: 2 + centres]
        check(operator, inputs, wanted, (kind, form), axis=axis, out_dtype=out)


@pytest.mark.parametrize("groups", [1, 2, 4])
def test_group_and_instance_norm_equal_fractions(groups):
    for random, kind, form, out in list(cases())[1::3]:
        x, scale, bias = (draw(random, kind, shape, form) for shape in ((2, 4, 3), 4, 4))
        found = exact.statistics(x.reshape(2, groups, -1), (2,), 0.25)
        mean, spread = (np.repeat(each, 4 // groups, 1) for each in found)
        wanted = exact.standardize(x, mean, spread, scale[:, None], bias[:, None], out)
        flags = {"epsilon": 0.25, "out_dtype": out}
        check("group_norm", [x, scale, bias], wanted, (kind, form), num_groups=groups, **flags)
        if groups == 4:
            check("instance_norm", [x, scale, bias], wanted, (kind, form), **flags)


@pytest.mark.parametrize("shape", [(3, 2), (2, 2, 3), (1, 2, 33)])
def test_batch_norm_equals_fractions(shape):
    for random, kind, form, out in list(cases())[1 :: 2 * len(shape) - 3]:
        x = draw(random, kind, shape, form)
        scale, bias, mean, var = (draw(random, kind, 2, form) for _ in range(4))
        var = form.array(abs(widen(var)))
        s, b, m, v = (each.reshape(2, *[1] * (x.ndim - 2)) for each in (scale, bias, mean, var))
        spread = exact.deviation(exact.fractions(v), 1e-5)
        wanted = exact.standardize(x, exact.fractions(m), spread, s, b, out)
        check("batch_norm", [x, scale, bias, mean, var], wanted, (kind, form), out_dtype=out)


def test_reduce_l2_equals_fractions():
    for random, kind, form, out in cases():
        x = draw(random, kind, (3, 2, 4), form)
        axes = [(0,), (1,), (2,), (0, 2), (1, 2)][random.integers(5)]
        wanted = exact.round_all(exact.deviation((exact.fractions(x) ** 2).sum(axes), 0), out)
        check("reduce_l2", [x], wanted, (kind, form), axes=axes, out_dtype=out)


TIE = 1 + 2**-24


@pytest.mark.parametrize(
    "row",
    [
        [2**-11, -1e4],
        [32, -1e9],
        [32, -1e9, -1e4, -3.4e38, -1e300, -INF],
        [1.7e308, -1.7e308, 0],
        [0, -1024 * TIE],
        [2**-1074, -1024 * TIE, -1e6],
        [-(2**-1074), -1024 * TIE, -1e6],
        [-(2**-1074), -512 * TIE],
        [0, -(2**-1074), -1e9],
        [0, -3 * 2**-23],
        [0, -103.972077083991796, -103.97207708399181],
        [0, -745.1332191019411, -745.1332191019412],
        [5, 5, 5],
        [5, 5, -1e30],
        [-0.0, 0.0, -INF],
        [-INF, 7, -INF],
        [-3.4e38, -3.4e38],
        [0, NAN, 1],
        [0, INF],
        [-INF, -INF],
    ],
    ids=str,
)
def test_hard_softmax_rows(row):
    x = np.array(row, np.float64)
    for out in STORED:
        for operator in ("softmax", "log_softmax"):
            wanted = exact.softmax(x, out, operator == "log_softmax", bits=2400)
            check(operator, [x], wanted, (operator, out), out_dtype=out)


def test_a_negligible_term_breaks_a_tie():
    # Each difference is a tie that would round to even, toward zero.
    check("log_softmax", [np.float32([2**-11, -1e4])], [-0.0, -1e4 - 2**-10])
    check("log_softmax", [np.float32([32, -1e9])], [-0.0, -1e9 - 64])


@pytest.mark.parametrize("out", STORED, ids=str)
def test_rational_results_tie_to_even_and_cancel_to_plus_zero(out):
    # The deviation is 3, and z is -1 or 1.
    x = np.float64([7, 13, 7, 13, 7, 13, 7, 13])
    scale = np.float64([1, 1, 1, 1, 1, out.largest, out.eta, out.eta])
    half = out.u * 2.0**out.max_exponent
    bias = np.float64([1, -1, -out.u, 3 * out.u, -0.0, half, out.eta / 2, out.eta / 2])
    ends = [-out.eta, out.eta] if out is FLOAT64 else [-0.0, 2 * out.eta]
    wanted = [0, 0, -1, 1 + 4 * out.u, -1, INF, *ends]
    check("layer_norm", [x, scale, bias], wanted, epsilon=0, out_dtype=out)


def test_a_negligible_product_moves_a_bias_off_a_tie():
    x, scale, bias = np.float64([1, 2]), np.float64([2**-1074]), np.float64([TIE])
    check("layer_norm", [x, scale, bias], [1, 1 + 2**-23], out_dtype="float32")
    check("layer_norm", [x, scale * 0, bias], [1, 1], out_dtype="float32")


def test_a_bias_that_nearly_cancels():
    x = np.random.default_rng(1).standard_normal(20)
    statistics = exact.statistics(x, (0,), 1e-5)
    bias = -exact.standardize(x, *statistics, 1.0, 0.0, FLOAT64)
    for out in STORED:
        wanted = exact.standardize(x, *statistics, 1.0, bias, out)
        check("layer_norm", [x, np.ones(1), bias], wanted, out_dtype=out)


def test_a_norm_on_a_tie_and_beside_it():
    # 2049^2 = 2048^2 + 64^2 + 1, and 2049 lies between two float16 values.
    x = FLOAT16.array([[2048, 64, 1, 0], [2048, 64, 1, 2**-24], [2048, 64, 1 - 2**-11, 0]])
    check("reduce_l2", [x], [2048, 2050, 2048], axes=1)


def test_a_long_row_loses_nothing_between_its_blocks():
    # Any 128 elements together are lost beside the first, but all of them carry it past the tie.
    x = np.zeros(2**17)
    x[::128] = 2**-27
    x[0] = TIE - 2**-46
    check("reduce_l2", [x], 1 + 2**-23, out_dtype="float32")


@pytest.mark.parametrize("form", STORED, ids=str)
@pytest.mark.parametrize(
    ("operator", "inputs", "epsilon", "wanted"),
    [
        ("layer_norm", [[3.3, 3.3], [2, -2], [0.5, -0.0]], 1e-5, [0.5, 0]),
        ("layer_norm", [[3.3, 3.3]], 0, [NAN, NAN]),
        ("layer_norm", [[1, 3]], -1, [-INF, INF]),
        ("layer_norm", [[1, 3]], -2, [NAN, NAN]),
        ("layer_norm", [[1, INF]], 1e-5, [NAN, NAN]),
        ("layer_norm", [[1, NAN]], 1e-5, [NAN, NAN]),
        ("layer_norm", [[1, 2, 3], [INF]], 1e-5, [-INF, NAN, INF]),
        ("layer_norm", [[1, 2, 3], [1, 1, INF], [INF, NAN, -INF]], 1e-5, [INF, NAN, NAN]),
        ("rms_norm", [[-1, INF]], 1e-5, [0, NAN]),
        ("rms_norm", [[0, -0.0]], 1e-5, [0, 0]),
        ("batch_norm", [[INF, -INF, NAN, 3], [-2], [1], [1], [4]], 0, [-INF, INF, NAN, -1]),
        ("batch_norm", [[0, 1, 2], [1], [1], [1], [-0.0]], -0.0, [-INF, NAN, INF]),
        ("batch_norm", [[0, 1], [1], [1], [1], [-1]], 1e-5, [NAN, NAN]),
        ("batch_norm", [[0, INF], [1], [5], [1], [INF]], 1e-5, [5, NAN]),
        ("batch_norm", [[0, INF], [0], [-0.0], [1], [1]], 1e-5, [0, NAN]),
        ("reduce_l2", [[-0.0]], None, 0),
        ("reduce_l2", [[]], None, 0),
        ("reduce_l2", [[-INF, 1]], None, INF),
        ("reduce_l2", [[INF, NAN]], None, NAN),
        ("softmax", [[]], None, []),
        ("layer_norm", [[]], None, []),
    ],
)
def test_special_values(form, operator, inputs, epsilon, wanted):
    check(operator, [form.array(each) for each in inputs], wanted, epsilon=epsilon)


def tiers(operator, *inputs, **flags):
    with Job(operator, *inputs, **flags) as job:
        return job.run()["tiers"]


@pytest.mark.parametrize("operator", ["softmax", "log_softmax"])
@pytest.mark.parametrize("mask", [-1e4, -3.4e38, -INF])
@pytest.mark.parametrize("form", [FLOAT32, BFLOAT16], ids=str)
def test_masked_rows_need_no_fallback(operator, mask, form):
    scores = np.random.default_rng(2).standard_normal((64, 64)) * 30
    x = form.array(np.where(np.tri(64), scores, max(mask, -form.largest) if mask > -INF else mask))
    assert tiers(operator, x)["interval"] == x.size
    assert_same(evaluate(operator, x), widen(evaluate(operator, x, engine="mpfr")))


def test_large_means_and_constant_rows_need_no_fallback():
    x = np.float32(np.random.default_rng(3).normal([[0], [1e3], [1e6], [1e30]], 1, (4, 768)))
    assert tiers("layer_norm", x)["interval"] == x.size
    assert tiers("layer_norm", x, engine="mpfr")["mpfr"] == x.size


def neighbours(value):
    return value + np.spacing(value) * np.arange(-3, 4)


@pytest.mark.parametrize("out", [FLOAT32, FLOAT16, BFLOAT16], ids=str)
def test_results_within_a_float64_step_of_a_tie(out):
    """The first element is solved for, so that float64 arithmetic cannot tell the side."""
    random = np.random.default_rng(4)
    rest = random.standard_normal(11)
    tie = 0.75 + out.u / 2 * (1 + 2 * random.integers(16))

    def rows(first):
        return np.column_stack([neighbours(first), np.tile(rest, (7, 1))])

    def check_both_sides(operator, inputs, wanted, **flags):
        assert len(set(wanted.reshape(7, -1)[:, 0])) == 2, operator
        assert tiers(operator, *inputs, out_dtype=out, **flags)["interval"] == wanted.size - 7
        check(operator, inputs, wanted, out_dtype=out, **flags)

    for operator, share in (("softmax", tie), ("log_softmax", np.exp(-tie))):
        x = rows(np.log(share / (1 - share) * np.exp(rest).sum()))
        check_both_sides(operator, [x], exact.softmax(x, out, operator == "log_softmax"))

    x = rows(np.sqrt((16 * tie) ** 2 - (rest**2).sum()))
    norms = exact.deviation((exact.fractions(x) ** 2).sum(1), 0)
    check_both_sides("reduce_l2", [x], exact.round_all(norms, out), axes=1)

    x = np.tile(rest, (7, 1))
    statistics = exact.statistics(x, (1,), 1e-5)
    bias = neighbours(tie - exact.standardize(x, *statistics, 1.0, 0.0, FLOAT64)[0, 0])[:, None]
    wanted = exact.standardize(x, *statistics, 1.0, bias, out)
    check_both_sides("layer_norm", [x, np.ones(1), bias], wanted)
