"""A runtime keeps float32 between float16 nodes, and its dump loses what float16 cannot hold."""

import numpy as np
import pytest
from support.models import audit, build, run_onnxruntime
from support.networks import failing, named, with_fault

SQUARE = named("Mul", ["x", "x"], "copy")
ROOT = [named("Sqrt", ["copy"], "next"), named("Div", ["x", "next"], "y")]
NEGATION = named("Neg", ["next"], "y")
# The size of x, and the nodes.
CASES = {
    "overflow": (200, [SQUARE, *ROOT]),
    "underflow": (2e-4, [SQUARE, *ROOT]),
    "logarithm": (8, [named("Softmax", ["x"], "copy"), named("Log", ["copy"], "next"), NEGATION]),
    "floor": (9, [SQUARE, named("Floor", ["copy"], "next"), NEGATION]),
    "mask": (
        3,
        [named("Add", ["x", "mask"], "copy"), named("Softmax", ["copy"], "next"), NEGATION],
    ),
    "cast": (1, [SQUARE, named("Cast", ["copy"], "next", to=1), named("Tanh", ["next"], "y")]),
    "place": (
        0.01,
        [named("Cos", ["x"], "copy"), named("ArgMax", ["copy"], "next", axis=1), NEGATION],
    ),
    "lookup": (
        0.01,
        [
            named("Cos", ["x"], "copy"),
            named("ArgMax", ["copy"], "next", axis=1, keepdims=0),
            named("Gather", ["x", "next"], "y", axis=1),
        ],
    ),
}


def case(name):
    size, nodes = CASES[name]
    inputs = {"x": (np.random.default_rng(0).standard_normal((8, 32)) * size).astype(np.float16)}
    return build(nodes, inputs, ["y"], {"mask": np.float16(-1e4)}), inputs


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("kept", [("copy", "next", "y"), ("copy", "y")])
def test_what_follows_from_the_unrounded_tensors_passes(halfulp, name, kept):
    model, inputs = case(name)
    dump = run_onnxruntime(model, inputs, every_layer=True)
    assert failing(audit(halfulp, model, inputs, {k: dump[k] for k in kept})) == {}


@pytest.mark.parametrize("name", ["overflow", "logarithm", "floor", "mask"])
def test_a_fault_after_such_a_copy_still_fails(halfulp, name):
    model, inputs = case(name)
    dump = run_onnxruntime(with_fault(model, "next", "Mul", np.float16(1.5)), inputs, True)
    assert list(failing(audit(halfulp, model, inputs, dump))) == ["next"]


def test_a_mask_excuses_no_fault_in_the_scores(halfulp):
    x = np.random.default_rng(0).standard_normal((8, 8)).astype(np.float16)
    mask = np.triu(np.full((8, 8), -60000, np.float16), 1)
    nodes = [named("Tanh", ["x"], "copy"), named("Add", ["copy", "mask"], "y")]
    model = build(nodes, {"x": x}, ["y"], {"mask": mask})
    dump = run_onnxruntime(model, {"x": x}, every_layer=True)
    dump["y"][mask == 0] += np.float16(0.02)
    assert list(failing(audit(halfulp, model, {"x": x}, dump))) == ["y"]


def test_a_faulty_move_leaves_a_copy_too(halfulp):
    x = np.random.default_rng(0).standard_normal(64).astype(np.float16)
    model = build(
        [named("Identity", ["x"], "same"), named("Sub", ["same", "x"], "y")], {"x": x}, ["y"]
    )
    dump = run_onnxruntime(with_fault(model, "same", "Mul", np.float16(1.05)), {"x": x}, True)
    assert list(failing(audit(halfulp, model, {"x": x}, dump))) == ["same"]


def test_a_move_may_round_the_weights_to_the_declared_precision(halfulp):
    table, inputs = np.random.default_rng(0).random((5, 8), np.float32), {"x": np.int64([3, 1])}
    model = build([named("Gather", ["table", "x"], "y")], inputs, ["y"], {"table": table})
    for rows, verdict in (([3, 1], "rounding"), ([3, 2], "wrong")):
        got = {"y": table[rows].astype(np.float16)}
        assert audit(halfulp, model, inputs, got, "--precision", "float16")["verdict"] == verdict
