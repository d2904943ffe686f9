"""The built-in suite `full`, and what ONNX and ONNX Runtime make of it."""

import json
import math

import onnx
import pytest
from support.program import ROOT, Program
from support.suites import (
    assert_data_are_what_they_say,
    assert_loads_or_is_marked,
    cases_in,
    expand,
)

FLOATS_ONLY = ("Erf", "ReduceL2")  # in halfulp


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("full"))
    assert program("golden", "make", "full", "-o", "cases").returncode == 0
    return program, cases_in(program.folder / "cases")


def test_full_holds_core_and_verifies(full):
    program, cases = full
    core = json.loads((ROOT / "golden/core/manifest.json").read_text())["cases"]
    by_name = {case["name"]: case for case in cases}
    assert len(cases) > 10 * len(core)
    assert all(by_name[entry["name"]] == entry for entry in core)
    assert program.json("golden", "verify", "cases")["problems"] == []


def test_full_is_valid_onnx_and_its_marks_are_true(full):
    assert_loads_or_is_marked(full[1])


def test_data_of_full_are_what_they_say(full):
    drawn = [case for case in full[1] if case["data"] != "given"]
    assert_data_are_what_they_say(case for case in drawn if math.prod(case.shape()) < 2000)


def test_suites_take_what_onnx_does(halfulp):
    (types,) = [
        group
        for group in json.loads((ROOT / "golden/suites/full.json").read_text())["cases"]
        if group["name"] == "types"
    ]
    cases = expand(halfulp, {**types, "opset": [11, 12, 13, 14, 16, 20, 21, 26]})
    assert_loads_or_is_marked(cases)
    made = {}
    for case in cases:
        made.setdefault((case["operator"], case["opset"]), set()).add(case["dtype"])
    names = {"float": "float32", "double": "float64"}
    known = {case["dtype"] for case in cases}
    for (operator, opset), found in made.items():
        schema = onnx.defs.get_schema(operator, opset)
        by_output = operator in ("Constant", "ConstantOfShape", "Where")
        allowed = [t[7:-1] for t in (schema.outputs if by_output else schema.inputs)[0].types]
        missed = {names.get(name, name) for name in allowed} & known - found
        if operator == "Pow" and opset < 15:  # its exponent cannot be bfloat16 yet
            missed.discard("bfloat16")
        assert not missed or operator in FLOATS_ONLY, (operator, opset, missed)
