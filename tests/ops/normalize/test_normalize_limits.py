"""The audit's limits: ONNX Runtime passes them, and less precision and other formulas do not."""

import numpy as np
import pytest
from support import models
from support.floats import BFLOAT16, FLOAT16
from support.library import audit, evaluate
from support.normalization_cases import ONNX_NAMES, cases, is_true_of_honest
from support.verdicts import gaussian, outcome, passes

U = 2.0**-24


@pytest.mark.parametrize("operator", ONNX_NAMES)
def test_onnxruntime_passes(operator):
    for case in cases(operator, [1, 2, 5, 768, 50257]):
        got = case.run_onnxruntime()
        result = case.judge(got)
        assert is_true_of_honest(result, got), (str(case), result)


@pytest.mark.parametrize("operator", ONNX_NAMES)
@pytest.mark.parametrize("form", [FLOAT16, BFLOAT16], ids=str)
def test_16_bit_results_fail_unless_declared(operator, form):
    for case in cases(operator, [5, 768]):
        if case.kind in ("normal", "wide", "mask -inf"):
            got = np.float32(form.round(case.run_onnxruntime()))
            assert case.judge(got)["verdict"] == "imprecise", str(case)
            assert passes(case.judge(got, precision=form)), str(case)


def stated_limit(operator, y, x, scale=None, bias=0, mean=None, variance=None):
    """The table of docs/normalizations.md, for the last axis, or for channels on the first."""
    n = x.shape[-1]
    if operator == "softmax":
        return U * y * (n + 8 + 2 * (x.max(-1, keepdims=True) - x))
    if operator == "log_softmax":
        return U * (n + 8 + 3 * abs(y))
    if operator == "reduce_l2":
        return U * y * (n + 8) / 2
    if operator == "batch_norm":
        return 16 * U * (abs(scale) / np.sqrt(variance + 1e-5) * (abs(x) + abs(mean)) + abs(bias))
    shift = abs(x).mean(-1, keepdims=True) / x.std(-1, keepdims=True) * (operator == "layer_norm")
    return (n + 8) * U * (abs(y - bias) + abs(scale) * shift + abs(bias))


@pytest.mark.parametrize(
    ("operator", "operands"),
    {
        "softmax": 0,
        "log_softmax": 0,
        "reduce_l2": 0,
        "rms_norm": 1,
        "layer_norm": 2,
        "batch_norm": 4,
    }.items(),
)
def test_the_limits_are_as_stated(operator, operands):
    inputs = gaussian(0, (6, 100), *[100] * operands)
    inputs[4:] = [abs(each) + 1 for each in inputs[4:]]
    flags = {"axes": 1} if operator == "reduce_l2" else {}
    y = evaluate(operator, *inputs, out_dtype="float64", **flags)
    limit = stated_limit(operator, y, *map(np.float64, inputs))
    inside = audit(operator, *inputs, got=np.float32(y + 0.8 * limit), **flags)
    assert outcome(inside) == ("rounding",)
    outside = audit(operator, *inputs, got=np.float32(y - 1.2 * limit), **flags)
    assert outside["outside_bound"] == y.size


@pytest.mark.parametrize("operator", ["softmax", "log_softmax"])
def test_the_limit_grows_with_the_distance_from_the_maximum(operator):
    x = np.float32([0, -20, -40, -60])
    y = evaluate(operator, x, out_dtype="float64")
    limit = stated_limit(operator, y, np.float64(x))
    # Rounding the results to float32 takes up to a third of LogSoftmax's limit.
    assert outcome(audit(operator, x, got=np.float32(y + 0.7 * limit))) == ("rounding",)
    assert audit(operator, x, got=np.float32(y - 1.35 * limit))["outside_bound"] == y.size


@pytest.mark.parametrize("mask", [-1e4, -3.4e38, -np.inf])
def test_a_masked_element_has_no_room(mask):
    x = np.float32([0, 0, mask])
    assert not passes(audit("softmax", x, got=np.float32([0.5, 0.5, 1e-30])))
    assert not passes(audit("log_softmax", x, got=np.float32([-np.log(2), -np.log(2), -100])))


def test_a_one_pass_variance_is_named():
    x = gaussian(1, (8, 8))[0] + np.float32(100)
    mean = x.mean(1, keepdims=True)
    got = (x - mean) / np.sqrt((x * x).mean(1, keepdims=True) - mean * mean + np.float32(1e-5))
    assert outcome(audit("layer_norm", x, got=got)) == ("rounding", "one-pass-variance")
    constant = np.full((1, 768), 3.3, np.float32)
    result = audit("layer_norm", constant, got=constant * np.float32("nan"))
    assert outcome(result) == ("imprecise", "one-pass-variance")


@pytest.mark.parametrize("mean", [300, -1e3])
def test_a_one_pass_variance_excuses_only_a_positive_factor(mean):
    x, scale, bias = gaussian(4, (4, 768), 768, 768)
    x += np.float32(mean)
    part = evaluate("layer_norm", x, scale)

    def judge(factor):
        return audit("layer_norm", x, scale, bias, got=part * np.float32(factor) + bias)

    assert outcome(judge(0.5)) == outcome(judge(2)) == ("rounding", "one-pass-variance")
    assert outcome(judge(1e5)) == ("imprecise", "one-pass-variance")
    for factor in (-1, 0):
        assert outcome(judge(factor)) in [("imprecise",), ("wrong",)], factor


@pytest.mark.parametrize("length", [4, 64])
def test_a_variance_that_cancels_to_exactly_zero_is_named(length):
    x = gaussian(5, (40, length))[0] + np.float32(3000)
    model = models.one_node("LayerNormalization", x, np.ones(length, np.float32))
    got = models.run_onnxruntime(*model)["y"]
    # These rows were divided by the root of epsilon alone.
    blown = np.isfinite(got).all(1) & (abs(got).max(1) > 100)
    assert blown.any()
    result = audit("layer_norm", x[blown], got=got[blown])
    assert outcome(result) == ("imprecise", "one-pass-variance")
    assert passes(audit("layer_norm", x, got=got, allow="one-pass-variance"))


@pytest.mark.parametrize(("length", "ddof", "epsilon"), [(2048, 1, 1e-5), (4096, 0, 1e-3)])
def test_a_one_pass_variance_excuses_nothing_about_a_mean_of_zero(length, ddof, epsilon):
    (x,) = gaussian(6, (4, length))
    deviation = np.sqrt(x.var(1, ddof=ddof, keepdims=True) + np.float32(epsilon))
    got = (x - x.mean(1, keepdims=True)) / deviation
    cause = "unbiased-variance" if ddof else "epsilon"
    assert outcome(audit("layer_norm", x, got=got)) == ("wrong", cause)


@pytest.mark.parametrize("mean", [0, 3])
def test_float16_steps_need_their_precision_and_no_other_cause(mean):
    # ONNX's function body rounds z to the input's type, and then the product and the sum.
    x, scale, bias = gaussian(7, (16, 768), 768, 768, stored=FLOAT16)
    x += np.float16(mean)
    got = evaluate("layer_norm", x) * scale + bias
    assert outcome(audit("layer_norm", x, scale, bias, got=got)) == ("imprecise",)
    declared = audit("layer_norm", x, scale, bias, got=got, precision="float16")
    assert outcome(declared) == ("rounding",)


def test_other_formulas_fail():
    (x,) = gaussian(2, (4, 768))
    centred = x - x.mean(1, keepdims=True)
    unbiased = centred / np.sqrt(x.var(1, ddof=1, keepdims=True) + np.float32(1e-5))
    assert not passes(audit("layer_norm", x, got=unbiased))
    assert not passes(audit("layer_norm", x, got=evaluate("layer_norm", x, epsilon=1e-3)))
    assert audit("softmax", x, got=evaluate("softmax", x, axis=0))["verdict"] == "wrong"


def test_the_stash_type_allows_its_precision():
    # ONNX Runtime standardizes these in float32, as the specification says.
    case = next(cases("group_norm", [64], np.float64))
    got = case.run_onnxruntime()
    assert passes(case.judge(got, like="onnx"))
    assert case.judge(got)["verdict"] == "imprecise"


@pytest.mark.parametrize("mean", [0, 30])
def test_onnxruntime_s_statistics_pass(halfulp, mean):
    x, scale = gaussian(3, (16, 768), 768)
    model = models.one_node("LayerNormalization", x + np.float32(mean), scale, outputs=3)
    got = models.run_onnxruntime(*model)
    results = models.audit(halfulp, *model, got)["results"]
    assert [result["verdict"] for result in results] == ["rounding"] * 3
    got["y1"] += np.float32(1e-3 * (1 + mean))
    got["y2"] *= np.float32(1.2)
    assert [passes(each) for each in models.audit(halfulp, *model, got)["results"]] == [1, 0, 0]


def test_onnxruntime_s_float16_statistics_need_their_precision(halfulp):
    model = models.one_node(
        "LayerNormalization", *gaussian(8, (16, 64), 64, stored=FLOAT16), outputs=3
    )
    got = models.run_onnxruntime(*model)
    assert got["y2"].dtype == np.float32
    assert (np.float16(got["y2"]) == got["y2"]).all()
    assert models.audit(halfulp, *model, got)["results"][2]["verdict"] == "imprecise"
    results = models.audit(halfulp, *model, got, "--precision", "float16")["results"]
    assert [passes(each) for each in results] == [True] * 3


@pytest.mark.parametrize(
    ("size", "scale", "variance"), [(1e306, 1.1e-10, 1.3e-6), (1e-305, 1.1e30, 1.3e10)]
)
def test_a_batch_norm_passes_at_the_ends_of_float64(size, scale, variance):
    x = np.random.default_rng(0).uniform(1, 2, (2, 1, 8, 8)) * size
    got = x * (scale / np.sqrt(variance + float(np.float32(1e-5))))
    operands = np.array([[scale], [0], [0], [variance]])
    assert audit("batch_norm", x, *operands, got=got)["verdict"] == "rounding"
