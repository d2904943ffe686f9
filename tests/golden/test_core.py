"""The built-in suite `core`, as golden/core holds it."""

import itertools
import json

import halfulp as hu
import numpy as np
import pytest
from support.program import ROOT
from support.suites import (
    SUMS,
    assert_data_are_what_they_say,
    assert_loads_or_is_marked,
    axes_of,
    cases_in,
    expand,
    session_of,
)

FOLDER = ROOT / "golden/core"
KINDS = ["ordinary", "images", "cancelling", "ties", "subnormal", "near-overflow", "inf-nan"]
OPSETS = (18, 19, 22)


@pytest.fixture(scope="module")
def core():
    return cases_in(FOLDER)


def of(core, operator, data="order-free"):
    return [case for case in core if case["operator"] == operator and case["data"] == data]


@pytest.mark.parametrize(
    ("flags", "level"), [([], None), (["--engine", "mpfr", "--threads", "1"], "portable")]
)
def test_core_is_made_again_with_the_same_hashes(halfulp, flags, level):
    done = halfulp(
        "golden", "make", "core", "-o", "again", *flags, env=level and {"HALFULP_CPU": level}
    )
    assert done.returncode == 0, done.stderr
    again, kept = ((f / "manifest.json").read_text() for f in (halfulp.folder / "again", FOLDER))
    differing = [line[:90] for line in set(again.splitlines()) ^ set(kept.splitlines())]
    assert not differing, "if that is meant, run: halfulp golden make core -o golden/core"


def test_core_verifies_and_is_small(halfulp, core):
    report = halfulp.json("golden", "verify", FOLDER)
    assert (report["problems"], report["cases"]) == ([], len(core))
    assert len(core) >= 500
    assert sum(path.stat().st_size for path in FOLDER.parent.rglob("*") if path.is_file()) < 1.9e6


def test_core_is_valid_onnx_and_its_marks_are_true(core):
    assert_loads_or_is_marked(core)


def test_order_free_sums_are_exact_in_any_order(halfulp, core):
    long = {"operator": "MatMul", "a": "2x{100,700}", "b": "{100,700}x2", "skip_invalid": True}
    cases = expand(halfulp, long, data="order-free", dtype=["bfloat16", "float16", "float32"])
    assert len(cases) == 6
    assert all(case.y.any() for case in cases)
    assert_data_are_what_they_say(cases + [case for case in core if case["data"] == "order-free"])


def test_data_are_what_they_say(core):
    assert_data_are_what_they_say(case for case in core if case["data"] in KINDS)
    for operator in ("Conv", "AveragePool"):
        assert all(of(core, operator, kind) for kind in KINDS)


def test_every_operator_is_there(halfulp, core):
    known = {operator["onnx"] for operator in halfulp.json("ops")["operators"]} - {None}
    assert {case["operator"] for case in core} == known


def test_pools_have_each_pairing_with_and_without_overhang(core):
    found = {
        (
            case["opset"],
            case.flags["ceil_mode"],
            case.flags["count_include_pad"],
            axis.left_over > 0,
        )
        for case in of(core, "AveragePool")
        if {"ceil_mode", "count_include_pad"} <= set(case.flags) and "open" not in case
        for axis in axes_of(case)
        if axis.after > 0
    }
    assert found == set(itertools.product(OPSETS, (0, 1), (0, 1), (False, True)))


@pytest.mark.parametrize("operator", ["Conv", "AveragePool", "MaxPool"])
def test_windows_have_their_corners(core, operator):
    axes = [(case, axis) for case in of(core, operator) for axis in axes_of(case)]
    same = {
        (case.flags["auto_pad"], axis.total % 2) for case, axis in axes if (axis.total or 0) > 0
    }
    assert same == set(itertools.product(("SAME_UPPER", "SAME_LOWER"), (0, 1)))
    assert any(axis.stride > axis.span for _, axis in axes)
    assert any(axis.dilation > 1 for _, axis in axes)
    assert {case["opset"] for case, _ in axes} >= set(OPSETS)
    assert all("open" in case for case, axis in axes if (axis.total or 0) < -1)


def test_convolutions_have_groups(core):
    depths = {case.shape(1)[1] for case in of(core, "Conv") if case.flags.get("group", 1) > 1}
    assert depths >= {1, 2}


def test_slices_have_every_clamp(core):
    def place(index, length):
        return "below" if index < -length else "above" if index >= length else index < 0

    slices = [case for case in of(core, "Slice") if len(case.shape()) == 1]
    found = {
        (*(place(case.flags[end][0], case.shape()[0]) for end in ("starts", "ends")), step > 0)
        for case in slices
        for step in case.flags["steps"]
    }
    places = ("below", True, False, "above")
    assert found == set(itertools.product(places, places, (False, True)))
    for flag in ("starts", "ends", "steps"):
        assert {case.flags[flag][0] for case in slices} >= {-(2**63), 2**63 - 1}


def test_core_has_bool_empty_tensors_and_lengths_around_simd_widths(core):
    assert {case["operator"] for case in core if case["dtype"] == "bool"} >= {
        "Slice",
        "Concat",
        "And",
    }
    empty = {case["operator"] for case in core if case["inputs"] and 0 in case.shape()}
    assert empty >= {"Conv", "AveragePool", "ReduceMean", "MatMul", "Slice", "Add"}
    around = {width + step for width in (8, 16, 32) for step in (-1, 0, 1)}
    for operator in ("ReduceMean", "MatMul"):
        assert {case.shape()[-1] for case in of(core, operator)} >= around


def test_order_free_data_show_the_conventions(core):
    """The same data under another flag give another result, wherever any data do."""
    others = {"count_include_pad": lambda on: 1 - on, "transA": lambda on: 1 - on}
    others["auto_pad"] = {"SAME_UPPER": "SAME_LOWER", "SAME_LOWER": "SAME_UPPER"}.get
    others["pads"] = lambda pads: pads[::-1]
    names = {operator["onnx"]: name for name, operator in hu.operators().items()}
    random, tried = np.random.default_rng(0), 0
    for case in core:
        if case["data"] != "order-free" or case["operator"] not in SUMS or case.y.size == 0:
            continue
        generic = [random.uniform(1, 2, array.shape) for array in case.inputs]
        flags = {name.lower(): value for name, value in case.flags.items()}
        variants = [
            ({**flags, f.lower(): others[f](case.flags[f])}, None)
            for f in others
            if f in case.flags
        ]
        if case["operator"].startswith("Conv"):
            variants += [(flags, axis) for axis in range(2, case.x.ndim)]
        for changed, flip in variants:

            def differs(inputs, changed=changed, flip=flip, case=case, flags=flags):
                other = [np.flip(a, flip) if flip and i == 1 else a for i, a in enumerate(inputs)]
                run = getattr(hu, names[case["operator"]])
                right, wrong = (
                    run(*inputs, like="onnx", **flags),
                    run(*other, like="onnx", **changed),
                )
                return not np.array_equal(right, wrong, equal_nan=True)

            shows = differs(generic)
            assert differs(case.inputs) == shows, (case["name"], changed, flip)
            tried += shows
    assert tried > 150


def test_core_shows_the_faults_of_onnx_runtime(core):
    wrong = []
    for case in of(core, "AveragePool") + of(core, "Slice"):
        if "onnxruntime" not in case and "open" not in case and case["dtype"] == "float32":
            feed = dict(zip(case["inputs"], case.tensors("input"), strict=True))
            (y,) = session_of(case).run(None, feed)
            if y.shape != case.y.shape or not np.allclose(y, case.y):
                wrong.append((case["opset"], json.dumps(case.flags)))
    assert any(opset == 18 and '"ceil_mode": 1' in flags for opset, flags in wrong)
    assert any(opset == 19 and "SAME_LOWER" in flags for opset, flags in wrong)
    assert any(f'"ends": [{2**63 - 1}]' in flags and "[-1]" in flags for _, flags in wrong)
