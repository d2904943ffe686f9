"""The shipped limits, read by the NumPy of docs/golden-consumers.md, pass honest kernels and catch
faulty ones."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx.backend.test import BackendTest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors
from support import consumers, models
from support.consumers import make_model
from support.graphs import LACKS
from support.models import node, one_node
from support.naive import Runtime

FAULTS = {
    "count-include-pad": "AveragePool",
    "divisor-full-kernel": "AveragePool",
    "ceil-mode": "AveragePool",
    "ceil-keeps-last-window": "AveragePool",
    "same-upper": "Conv",
    "same-lower": "Conv",
    "symmetric-padding": "Conv",
    "kernel-flipped": "Conv",
    "layout": "Conv",
    "bias-missing": "Conv",
    "slice-step-ignored": "Slice",
    "slice-clamp": "Slice",
    "gelu-tanh": "Gelu",
    "tf32-inputs": "Conv MatMul",
    "bfloat16-inputs": "Conv MatMul",
    "float16-inputs": "Conv MatMul",
    "float16-accumulator": "Conv MatMul ReduceMean",
    "accumulator-truncates": "Conv MatMul ReduceSum",
    "output-truncated": "MatMul ReduceMean",
    "flush-to-zero": "Conv MatMul ReduceMean",
    "intermediate-overflow": "ReduceMean Softmax",
    "fast-convolution": "Conv",
}
# Each is caught on plain numbers too, and not only by a NaN or an overflow.
NEEDS_EXTREMES = {"flush-to-zero", "intermediate-overflow"}

# The last is for bfloat16, which ONNX Runtime cannot take from NumPy.
REFUSALS = (*LACKS, runtime_errors.InvalidArgument, runtime_errors.InvalidGraph, RuntimeError)

HONEST = [
    Runtime(),
    Runtime(fused=True),
    Runtime(order="reversed", division="reciprocal", skips_padding=True),
    Runtime(order="pairwise", division="first"),
    Runtime(order="descending"),
    Runtime(order="8 lanes"),
]


@pytest.fixture
def core(tmp_path_factory):
    return consumers.core(tmp_path_factory)


def failures(runtime, cases):
    for case in cases:
        results = runtime.run(case)
        if results is not None and not case.passes(results):
            yield case


def is_moderate(case):
    sizes = [abs(x[x != 0].astype(float)) for x in case.inputs.values()]
    return all(((size > 1e-6) & (size < 1e4)).all() for size in sizes)


def test_the_expected_outputs_pass_and_no_output_passes_for_another_shape(core):
    for case in core:
        assert case.passes(case.expected), case.name
        assert not case.passes([y.reshape(*y.shape, 1) for y in case.expected]), case.name


@pytest.mark.parametrize("runtime", HONEST, ids=str)
def test_honest_loops_pass(core, runtime):
    assert [case.name for case in failures(runtime, core)] == []


@pytest.mark.parametrize(
    ("fault", "operator"), [(fault, op) for fault, ops in FAULTS.items() for op in ops.split()]
)
def test_core_catches_a_planted_fault(core, fault, operator):
    cases = [case for case in core if case.operator == operator]
    if fault not in NEEDS_EXTREMES:
        cases = filter(is_moderate, cases)
    assert next(failures(Runtime(fault), cases), None) is not None


def test_check_agrees_with_the_limits_on_honest_loops(core, halfulp):
    runtime = HONEST[2]
    for case in core:
        case.hand_in(halfulp.folder / "results", runtime.run(case) or case.expected)
    report = halfulp.json("golden", "check", core[0].folder.parent, "--got", "results")
    assert [case for case in report["cases"] if case["status"] != "passed"] == []
    assert (report["exit"], report["verdict"], len(report["cases"])) == (0, "rounding", len(core))


def has_a_fault_of_onnxruntime(case):
    """It miscounts the padding of an average, pads a pool for SAME as if it were not dilated, and
    reverses a slice that ends at INT64_MAX."""
    if case.operator == "Slice" and len(case.operands) == 5:
        return ((case.operands[2] == 2**63 - 1) & (case.operands[4] < 0)).any()
    attributes = case.about["attributes"]
    if case.operator.endswith("Pool") and {"auto_pad", "dilations"} <= set(attributes):
        return True
    is_padded_unasked = attributes.get("ceil_mode") or "SAME" in attributes.get("auto_pad", "")
    return (
        case.operator == "AveragePool" and attributes.get("count_include_pad") and is_padded_unasked
    )


def test_onnxruntime_passes_apart_from_its_faults(core):
    passed, failed = 0, set()
    for case in core:
        try:
            got = models.run_onnxruntime(onnx.load(case.folder / "model.onnx"), case.inputs)
        except REFUSALS:
            continue
        if not case.passes(list(got.values())):
            assert has_a_fault_of_onnxruntime(case), case.name
            failed.add(case.operator)
        elif case.about.get("tolerances_suffice", True):
            tolerances = case.about["rtol"], case.about["atol"]
            BackendTest.assert_similar_outputs(case.expected, list(got.values()), *tolerances)
            passed += 1
    assert (passed > 0.8 * len(core), failed) == (True, {"AveragePool", "MaxPool", "Slice"})


def step(x, steps=1):
    return (x.view(f"i{x.itemsize}") + np.array(steps, f"i{x.itemsize}")).view(x.dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, ml_dtypes.bfloat16])
def test_the_limits_end_where_the_audit_does(halfulp, dtype):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape).astype(dtype) / 3 for shape in [(6, 40), (40, 5)])
    if dtype == ml_dtypes.bfloat16:
        a, b = a.astype(dtype), (b * 2.0 ** rng.integers(-9, 9, b.shape)).astype(dtype)
    for model, inputs in one_node("MatMul", a, b), one_node("Exp", a):
        case = make_model(halfulp, model, inputs, folder=model.graph.node[0].op_type)
        limits = case.load(case.output, "limits") if "limits" in case.output else case.expected * 2
        for edge, outward in zip(limits, (-1, 1), strict=True):
            y = edge.reshape(case.output["shape"])
            beyond = step(y, outward * np.sign(y.astype(float)))
            for got, outside in (y, 0), (beyond, y.size):
                (result,) = models.audit(halfulp, model, inputs, {"y": got})["results"]
                assert result["outside_bound"] == outside


def test_order_free_sums_match_to_the_bit_unless_they_divide(halfulp):
    x = np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)
    by_four, by_three = (
        make_model(halfulp, *one_node("ReduceMean", x, axes=[axis], opset=17), folder=f"by{axis}")
        for axis in (2, 1)
    )
    assert (by_four.output["rule"], by_four.about["rtol"], by_four.about["atol"]) == ("equal", 0, 0)
    assert not by_four.passes([step(by_four.expected[0])])
    assert by_three.passes([step(by_three.expected[0])])
    assert not by_three.passes([step(by_three.expected[0], 16)])


class Miscounting(Runtime):
    """Its fault is a change to the terms of each mean and their count."""

    def widen(self, array):
        return Runtime().widen(array)

    def add(self, a, b):
        return Runtime().add(a, b)

    def mean(self, terms, count, dtype):
        return super().mean(*self.fault(terms, np.asarray(count)), dtype)


@pytest.mark.parametrize(
    "runtime",
    [
        *map(Runtime, ["count-include-pad", "divisor-full-kernel", "ceil-mode"]),
        *map(Runtime, ["same-upper", "same-lower", "symmetric-padding", "layout"]),
        Miscounting(lambda terms, count: (terms, count + 1)),
        Miscounting(lambda terms, count: (terms, count - 1)),
        Miscounting(lambda terms, count: (terms[..., 1:], count)),
        Miscounting(lambda terms, count: (terms[..., :-1], count)),
    ],
)
def test_no_wrong_convention_hides_in_the_limits_of_an_order_free_mean(core, runtime):
    """Their divisors round, so the limits have a width. Whatever changes a result is outside it."""
    changed = 0
    for case in core:
        is_mean = case.operator in ("AveragePool", "ReduceMean") and "order_free" in case.name
        if not is_mean or case.output["rule"] != "range" or "or" in case.output:
            continue
        (y,) = runtime.run(case)
        is_known = np.isfinite(case.expected[0])
        if y.shape != is_known.shape or (y != case.expected[0])[is_known].any():
            assert not case.passes([y]), case.name
            changed += 1
    assert changed > 0


def test_special_values(halfulp):
    big, inf, nan = 3e38, np.inf, np.nan
    rows = [[1, nan, 0, 0], [inf, -inf, 0, 0], [inf, 1, 0, 0], [big, big, -big, 0]]
    rows += [[big, big, -big, -big], [inf, -big, -big, 0]]
    case = make_model(halfulp, *one_node("ReduceSum", np.float32(rows), np.array([1])))
    low, high = case.load(case.output, "limits")
    np.testing.assert_equal(high, [nan, nan, inf, inf, inf, inf])
    np.testing.assert_equal(low[[0, 1, 2, 4, 5]], [nan, nan, inf, -inf, -inf])
    assert 0.999 * big < low[3] < big
    assert case.about["tolerances_suffice"] is False


def test_the_rms_limit_sees_what_the_elements_hide(halfulp):
    rng = np.random.default_rng(1)
    a, b = (rng.standard_normal(shape, np.float32) for shape in [(4, 600), (600, 4)])
    case = make_model(halfulp, *one_node("MatMul", a, b))
    high = case.load(case.output, "limits")[1].reshape(4, 4)
    assert not case.passes([high])
    assert case.passes([a @ b])
    case.hand_in(halfulp.folder / "results", [high])
    assert halfulp("golden", "check", "cases", "--got", "results").returncode == 1


F = np.float32
LIBERTIES = {
    "reciprocal": (one_node("Div", F([5, 7]), F([3, 3])), F([5, 7]) * (1 / F(3)), F([1.6, 7 / 3])),
    "relu of NaN": (one_node("Relu", F([np.nan, 2])), F([0, 2]), F([1, 2])),
    "max of NaN": (one_node("Max", F([np.nan, 2]), F([3, 1])), F([3, 2]), F([4, 2])),
    "search": (one_node("ReduceMax", F([np.nan, 2]), keepdims=0), F(2), F([2])),
    "cast": (one_node("Cast", F([1e9, 2]), to=3), np.int8([-7, 2]), np.int8([-7, 3])),
    "first of equals": (
        one_node("ArgMax", F([1, 3, 3, 0]), opset=11),
        np.array([2]),
        np.array([3]),
    ),
    "skipped padding": (
        one_node("Conv", F([[[1, 2]]]), F([[[np.inf, 1]]]), pads=[1, 0]),
        F([[[1, np.inf]]]),
        F([[[2, np.inf]]]),
    ),
    "last window": (
        one_node("MaxPool", F([[[1, 2]]]), kernel_shape=[1], strides=[2], ceil_mode=1, opset=19),
        F([[[1, -np.inf]]]),
        F([[[2, -np.inf]]]),
    ),
}


@pytest.mark.parametrize("name", LIBERTIES)
def test_a_liberty_passes_and_excuses_nothing_else(halfulp, name):
    made, allowed, wrong = LIBERTIES[name]
    case = make_model(halfulp, *made)
    assert not np.array_equal(allowed, case.expected[0])
    assert case.passes([np.asarray(allowed)])
    assert not case.passes([wrong])


@pytest.mark.parametrize("seed", range(8))
def test_a_model_of_several_nodes_passes_onnxruntime_and_claims_no_proof(halfulp, seed):
    rng = np.random.default_rng(seed)
    dtype = [np.float32, np.float16][seed % 2]
    x, w, scale = (rng.standard_normal(shape).astype(dtype) for shape in [(4, 32), (32, 32), 32])
    last = ["Sigmoid", "Softmax", "Gelu", "Tanh"][seed // 2]
    nodes = [
        node("Transpose", ["w"], ["wt"]),
        node("MatMul", ["x", "wt"], ["product"]),
        node("LayerNormalization", ["product", "scale"], ["normal"]),
        node(last, ["normal"], ["y"]),
        node("ArgMax", ["y"], ["best"]),
    ]
    names = ["product", "y", "best", "wt"]
    model = models.build(nodes, {"x": x}, names, {"w": w, "scale": scale})
    case = make_model(halfulp, model, {"x": x})
    assert [one.get("proven", True) for one in case.about["outputs"]] == [True, False, False, True]
    got = list(models.run_onnxruntime(model, {"x": x}, optimise=True).values())
    assert case.passes(got)
    got[1] = got[1] * dtype(1.001 if dtype == np.float32 else 1.2)
    assert not case.passes(got)
