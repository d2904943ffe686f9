"""The rules that all functions share. Each family's tests cover its own limits."""

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, STORED, TF32, ties_away, widen
from support.library import audit, evaluate
from support.verdicts import gaussian, outcome, passes

(X,) = gaussian(0, 500)
LARGEST = np.finfo(np.float32).max


def stepped(array, steps):
    """Each value moved away from zero by so many last places."""
    word = f"i{array.itemsize}"
    return (array.view(word) + np.asarray(steps, word)).view(array.dtype)


def through(narrow, values, how=np.rint):
    return narrow.round(values, how).astype(np.float32)


def exp32(x):
    return np.exp(widen(x)).astype(np.float32)


@pytest.mark.parametrize("stored", STORED, ids=str)
def test_without_a_limit_one_step_fails_and_is_proven(stored):
    a, b = gaussian(1, 300, 300, stored=stored)
    right = stored.array(widen(a) + widen(b))
    assert outcome(audit("add", a, b, got=right)) == ("exact",)
    result = audit("add", a, b, got=stepped(right, np.arange(300) == 7))
    assert not passes(result)
    assert (result["proven"], result["outside_bound"], result["limit_used"]) == (True, 1, None)
    assert result["worst"]["index"] == [7]


def test_a_zeros_sign_and_a_nans_payload_are_ignored():
    x = np.float32([-1, np.nan])
    assert outcome(audit("relu", x, got=np.float32([-0.0, -np.nan]))) == ("exact",)


def test_integers_and_bool_must_be_equal():
    a = np.int64([2**62, 5])
    result = audit("add", a, a[::-1], got=np.int64([2**62 + 5, 2**62 + 4]))
    assert (*outcome(result), result["proven"], result["precision"]) == ("wrong", True, None)
    assert result["worst"]["index"] == [1]
    assert outcome(audit("less", X, -X, got=X > 0)) == ("wrong",)


@pytest.mark.parametrize("stored", [FLOAT32, FLOAT64], ids=str)
def test_both_sides_of_a_limit(stored):
    x = stored.array(np.linspace(0.1, 0.6, 70000))
    right = evaluate("exp", x)
    result = audit("exp", x, got=stepped(right, -16), threads=3)
    assert (*outcome(result), result["proven"], result["limit_used"]) == ("rounding", False, 1)
    result = audit("exp", x, got=stepped(right, np.where(np.arange(70000) == 69000, 17, 16)))
    assert (*outcome(result), result["proven"], result["outside_bound"]) == ("imprecise", False, 1)
    assert result["worst"]["index"] == [69000]
    assert result["worst"]["bound"] == pytest.approx(32 * stored.u, rel=1e-5)


def test_subnormal_results_may_be_flushed_but_no_others():
    assert passes(audit("exp", np.float32([-88, -100]), got=np.float32([0, 0])))
    assert not passes(audit("exp", np.float32([-87]), got=np.float32([0])))


@pytest.mark.parametrize("stored", [FLOAT16, BFLOAT16], ids=str)
def test_a_16_bit_result_passes_only_if_something_within_the_limit_rounds_to_it(stored):
    x = np.unique(stored.round(np.linspace(-6, 6, 40000)))
    x = stored.array(x)
    wide = exp32(x)
    ends = [stored.round(stepped(wide, steps)) for steps in (-16, 16)]
    for end in ends:
        assert passes(audit("exp", x, got=stored.array(end)))
    right = stored.array(np.exp(widen(x)))
    got = stepped(right, 1)
    result = audit("exp", x, got=got)
    assert result["outside_bound"] == np.sum(widen(got) > ends[1])
    assert outcome(result) == ("imprecise",)


def test_a_cast_may_round_to_float32_on_its_way_to_16_bits():
    x = np.float64([1 + 2.0**-11 + 2.0**-40, 1.1])
    twice = x.astype(np.float32).astype(np.float16)
    assert outcome(audit("cast", x, got=twice, to="float16")) == ("rounding",)
    assert not passes(audit("cast", x, got=stepped(twice, [0, 1]), to="float16"))


def test_results_near_overflow():
    def verdict(power, got):
        return audit("pow", np.float32([power]), np.float32([2]), got=np.float32([got]))["verdict"]

    edge = np.float32([2.0**64])
    assert verdict(edge[0], LARGEST) == "rounding"
    assert verdict(stepped(edge, 20)[0], LARGEST) == "imprecise"
    assert verdict(2.0**65, LARGEST) == "wrong"
    assert verdict(stepped(edge, -2)[0], np.inf) == "rounding"
    assert verdict(stepped(edge, -20)[0], np.inf) != "rounding"
    assert verdict(stepped(edge, -2)[0], -np.inf) == "wrong"
    assert verdict(np.inf, LARGEST) == "wrong"


@pytest.mark.parametrize(
    ("x", "got"), [(2, np.nan), (2, np.inf), (-1, 0), (0, -LARGEST), (0, np.nan), (0, np.inf)]
)
def test_other_mismatches_of_inf_and_nan_are_wrong(x, got):
    for precision in (None, "bfloat16"):
        result = audit("log", np.float32([1, x]), got=np.float32([0, got]), precision=precision)
        assert outcome(result) == ("wrong",)
        assert "Inf or NaN" in result["reason"]
        assert result["worst"]["index"] == [1]


@pytest.mark.parametrize("how", [np.rint, np.trunc, ties_away])
@pytest.mark.parametrize("narrow", [TF32, FLOAT16, BFLOAT16], ids=str)
def test_rounded_inputs_are_named_and_can_be_allowed(narrow, how):
    got = exp32(through(narrow, X, how))
    cause = f"{narrow}-inputs"
    for output in [got] if narrow is TF32 else [got, through(narrow, got)]:
        verdict, *causes = outcome(audit("exp", X, got=output))
        assert (verdict, cause in causes) == ("imprecise", True)
        assert ("bfloat16-inputs" in causes) == (narrow is BFLOAT16)
        assert passes(audit("exp", X, got=output, allow=cause))
        assert not passes(audit("exp", X, got=output, allow="fast-convolution"))


def test_one_fault_spoils_a_cause():
    got = exp32(through(FLOAT16, X))
    got[3] *= 2
    assert outcome(audit("exp", X, got=got, allow="float16-inputs")) == ("wrong",)


def test_the_tanh_form_of_gelu_fails():
    x = widen(X)
    got = FLOAT32.array(x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))))
    assert not passes(audit("gelu", X, got=got))
    assert not passes(audit("gelu", X, got=got, precision="tf32"))
    assert passes(audit("gelu", X, got=got, approximate="tanh"))


def test_a_declared_precision_admits_itself_and_higher_ones():
    a, b = gaussian(2, 2000, 2000)
    for declared, admitted in [("tf32", 1), ("float16", 2), ("bfloat16", 3)]:
        for place, used in enumerate([FLOAT32, FLOAT16, BFLOAT16]):
            got = through(used, through(used, a) + through(used, b))
            assert passes(audit("add", a, b, got=got, precision=declared)) == (place < admitted)
            got = through(used, exp32(through(used, a)))
            if place < admitted or declared == "tf32":
                assert passes(audit("exp", a, got=got, precision=declared)) == (place < admitted)
        assert outcome(audit("add", a, b, got=a - b, precision=declared)) == ("wrong",)


def test_a_comparison_may_see_rounded_inputs_only_if_that_is_declared():
    a = X * np.float32(1.0001)
    got = through(BFLOAT16, a) == through(BFLOAT16, X)
    assert outcome(audit("equal", a, X, got=got)) == ("imprecise", "bfloat16-inputs")
    assert passes(audit("equal", a, X, got=got, precision="bfloat16"))


def test_overflow_in_a_lower_precision_is_imprecise_even_if_declared():
    x = np.append(X, np.float32(12))
    got = through(FLOAT16, exp32(through(FLOAT16, x)))
    expected = ("imprecise", "float16-inputs", "intermediate-overflow")
    assert outcome(audit("exp", x, got=got)) == expected
    assert outcome(audit("exp", x, got=got, precision="float16")) == expected[::2]
    assert passes(audit("exp", x, got=got, precision="float16", allow="intermediate-overflow"))


@pytest.mark.parametrize(("operator", "lost"), [("sub", np.nan), ("max", np.inf)])
def test_a_result_with_no_numbers_matches_no_precision(operator, lost):
    x = 1e100 * (1 + abs(widen(X)))
    assert outcome(audit(operator, x, x / 2, got=np.full(500, lost))) == ("wrong",)


@pytest.mark.parametrize(("size", "lost"), [(1e6, np.inf), (1e-20, 0), (1e-42, 0)])
def test_values_that_are_lost_make_no_cause_certain(size, lost):
    x = np.float32(size) * (1 + abs(X))
    x[0] = 1 if lost else 0
    result = audit("abs", x, got=np.where(x == x[0], x, np.float32(lost)))
    assert "float16-inputs" in outcome(result)
    assert {c["id"] for c in result["causes"] if c["certain"]} <= {"intermediate-overflow"}


@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 1e19), (np.float64, 1e154)])
@pytest.mark.parametrize("operator", ["layer_norm", "rms_norm"])
def test_a_variance_that_overflows(operator, dtype, size):
    x, *operands = (array.astype(dtype) for array in gaussian(2, (6, 50), 50, 50))
    x[:3] *= dtype(size)
    centres = operator == "layer_norm"
    with np.errstate(over="ignore"):
        centred = x - centres * x.mean(1, keepdims=True)
        z = centred / np.sqrt((centred**2).mean(1, keepdims=True) + np.float32(1e-5))
    got = z * operands[0] + centres * operands[1]
    inputs = (x, *operands[: 1 + centres])
    result = audit(operator, *inputs, got=got)
    assert outcome(result) == ("imprecise", "intermediate-overflow")
    assert (result["outside_bound"], result["causes"][0]["explains"]) == (150, 1)
    assert passes(audit(operator, *inputs, got=got, allow="intermediate-overflow"))
    # The same numbers in a row that cannot overflow, and others in one that does.
    for row, values in (5, got[0]), (0, got[0] + 1):
        faulty = got.copy()
        faulty[row] = values
        result = audit(operator, *inputs, got=faulty, allow="intermediate-overflow")
        assert result["verdict"] == "wrong"


def test_a_float64_row_may_overflow_in_its_stash_type():
    x, scale, got = widen(X).reshape(10, 50) * 1e100, np.ones(50), np.full((10, 50), np.nan)
    stashed = audit("layer_norm", x, scale, got=got, stash_type="float32")
    assert outcome(stashed) == ("imprecise", "intermediate-overflow")
    assert outcome(audit("layer_norm", x, scale, got=got, stash_type="float64")) == ("wrong",)


def test_liberties_pass_and_are_named_but_hide_no_fault():
    got = X * (1 / X[::-1])
    result = audit("div", X, X[::-1], got=got)
    assert (*outcome(result), result["outside_bound"]) == ("rounding", "reciprocal", 0)
    got[9] += 1
    result = audit("div", X, X[::-1], got=got)
    assert (result["verdict"], result["outside_bound"]) == ("wrong", 1)
    assert result["worst"]["index"] == [9]

    x = np.float32([[1, np.nan], [3, 2]])
    flags = {"axes": 1, "keepdims": False}
    ignoring = audit("reduce_max", x, got=np.float32([1, 3]), **flags)
    assert outcome(ignoring) == ("rounding", "nan-ignored")
    assert not passes(audit("reduce_max", x, got=np.float32([1, 2]), **flags))


def test_a_one_pass_variance_passes_but_its_nan_is_imprecise():
    def one_pass(x):
        mean = x.mean(1, keepdims=True)
        return (x - mean) / np.sqrt((x * x).mean(1, keepdims=True) - mean**2 + np.float32(1e-5))

    scale = np.ones(50, np.float32)
    x = X.reshape(10, 50) + np.float32(300)
    named = ("rounding", "one-pass-variance")
    assert outcome(audit("layer_norm", x, scale, got=one_pass(x))) == named

    x = np.float32(np.linspace(100, 200, 40)[:, None] * scale)
    with np.errstate(invalid="ignore"):
        got = one_pass(x)
    assert np.isnan(got).any()
    assert outcome(audit("layer_norm", x, scale, got=got)) == ("imprecise", "one-pass-variance")
    assert passes(audit("layer_norm", x, scale, got=got, allow="one-pass-variance"))
    x = X.reshape(10, 50)
    assert outcome(audit("layer_norm", x, scale, got=x * np.nan)) == ("wrong",)


def test_16_bit_limits_keep_float32_sums():
    x, bias = gaussian(3, (4, 768), 768)
    scale = np.ones(768, np.float32)
    unbiased = evaluate("layer_norm", x, scale)
    for precision in (None, "bfloat16"):
        result = audit("layer_norm", x, scale, bias, got=unbiased, precision=precision)
        assert outcome(result) == ("wrong", "bias-missing")


def test_the_text_report(halfulp):
    x = np.float32([0.25, 0.5])
    np.save(halfulp.folder / "y.npy", stepped(exp32(x), [0, 32]))
    done = halfulp("audit", "exp", x, "--got", "y.npy")
    assert done.returncode == 1
    assert "has 1 of 2 elements beyond the limit for float32 arithmetic" in done.stdout
    assert "correctly rounded  1 of 2" in done.stdout
    assert "outside the limit  1; the largest error is 2 times the float32 limit" in done.stdout
    assert "[1] is 1.648725, and should be 1.6487212 to within 1.9e-06" in done.stdout


@pytest.mark.parametrize("pool", ["max_pool", "avg_pool"])
def test_another_reading_passes_with_its_own_shape_but_hides_no_fault(pool):
    x = np.float32([[[1, 2, 3, 4, 5]]])
    floored = np.float32([[[2, 4]]] if pool == "max_pool" else [[[1.5, 3.5]]])

    def judged(y):
        return audit(pool, x, got=y, kernel_shape=2, strides=2, ceil_mode=1, auto_pad="VALID")

    assert outcome(judged(np.append(floored, np.float32([[[5]]]), 2))) == ("exact",)
    result = judged(floored)
    assert (*outcome(result), result["shape"]) == ("rounding", "valid-floors", [1, 1, 2])
    assert outcome(judged(floored + 1))[0] == "wrong"
