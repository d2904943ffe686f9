"""The backend test data of the installed onnx package: each case passes, or is refused for a reason
that is true of it."""

import functools
import json
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.models import read_arrays
from support.program import PROGRAM, ROOT

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
SUITES = ["node", "pytorch-converted", "pytorch-operator"]
TYPES = {"float", "double", "float16", "bfloat16", "bool"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def has(case, name, value):
    attributes = [a for node in load(case).graph.node for a in node.attribute if a.name == name]
    return value in map(helper.get_attribute_value, attributes)


def drops_at_random(case):
    ratio, training = (read(case / "test_data_set_0" / f"input_{i}.pb") for i in (1, 2))
    return ratio > 0 and training


# The only cases that may be refused though halfulp has their operators and types: what the refusal
# says, how their names start, and what makes it true of one.
EXCUSES = {
    "Resize with mode linear": ("test_resize_", lambda case: has(case, "mode", b"linear")),
    "Resize with mode cubic": ("test_resize_", lambda case: has(case, "mode", b"cubic")),
    "BatchNormalization with training mode": (
        "test_batchnorm_",
        lambda case: has(case, "training_mode", 1),
    ),
    "training mode drops elements at random": ("test_training_dropout", drops_at_random),
    "opset 1 (halfulp has 6 to 26)": ("test_not_", lambda case: opset(case) == 1),
}


@functools.lru_cache(1)
def load(case):
    return onnx.load(case / "model.onnx")


def opset(case):
    return next((entry.version for entry in load(case).opset_import if entry.domain == ""), None)


@functools.cache
def claimed_operators():
    listing = subprocess.run([PROGRAM, "ops", "--json"], capture_output=True, check=True).stdout
    return {op["onnx"] for op in json.loads(listing)["operators"] if op.get("onnx")}


def type_codes(graph):
    yield from (value.type.tensor_type.elem_type for value in declared(graph))
    yield from (tensor.data_type for tensor in graph.initializer)
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        yield attribute.i if attribute.name == "to" else attribute.t.data_type


def declared(graph):
    return [*graph.input, *graph.output, *graph.value_info]


def unclaimed(model):
    """What the model has and halfulp does not claim, in the words of a refusal."""
    graph = model.graph
    operators = {f"{node.domain}.{node.op_type}".lstrip(".") for node in graph.node}
    types = {TensorProto.DataType.Name(code).lower() for code in type_codes(graph) if code}
    types |= {value.type.WhichOneof("value").removesuffix("_type") for value in declared(graph)}
    lacks = operators - claimed_operators()
    for name in types - TYPES - {"tensor"}:
        lacks |= {f"the type {name}", *(f"{op} with the type {name}" for op in operators)}
    return lacks


def excuse(case):
    for reason, (prefix, is_true) in EXCUSES.items():
        if case.name.startswith(prefix) and is_true(case):
            return reason
    return None


def tolerance(case):
    given = json.loads((case / "data.json").read_text()) if (case / "data.json").exists() else {}
    return {"rtol": given.get("rtol", 1e-3), "atol": given.get("atol", 1e-7)}


def read(path):
    return numpy_helper.to_array(onnx.load_tensor(path))


def assert_passes(case, output):
    (data_set,) = case.glob("test_data_set_*")
    arrays = read_arrays(output)
    assert list(arrays) == [value.name for value in load(case).graph.output]
    for number, found in enumerate(arrays.values()):
        wanted = read(data_set / f"output_{number}.pb")
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "iub":
            np.testing.assert_array_equal(found, wanted)
        else:
            np.testing.assert_allclose(found.astype("f8"), wanted.astype("f8"), **tolerance(case))


def judge(case, done, output):
    """The column of the manual's table that the case counts in."""
    if lacks := unclaimed(load(case)):
        assert done.returncode == 3, done.stderr
        listed = done.stderr.strip().partition(" needs what halfulp lacks: ")[2].split("; ")
        assert {item.rpartition(" (")[0] for item in listed} <= lacks
        return "unclaimed"
    if reason := excuse(case):
        assert done.returncode == 3, done.stderr
        assert reason in done.stderr
        return reason
    assert done.returncode == 0, done.stderr
    assert_passes(case, output)
    return "passes"


@pytest.mark.parametrize("suite", SUITES)
def test_every_case_and_the_counts_in_the_manual(halfulp, suite):
    cases = sorted((DATA / suite).iterdir())
    counts, failures = Counter(), []
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda case: halfulp("eval", case, "-o", f"{case.name}.npz"), cases)
        for case, done in zip(cases, runs, strict=True):
            try:
                counts[judge(case, done, halfulp.folder / f"{case.name}.npz")] += 1
            except AssertionError as error:
                failures.append(f"{case.name}: {error}")
    assert not failures, "\n".join(failures)

    manual = (ROOT / "docs" / "onnx.md").read_text()
    passes, others = counts.pop("passes"), counts.pop("unclaimed", 0)
    assert f"| {suite} | {len(cases):,} | {passes:,} | {others:,} | {counts.total()} |" in manual
    for reason, count in counts.items():
        assert f"| `{reason}` | {count} |" in manual
    assert suite != "node" or counts.keys() == EXCUSES.keys()
