"""The replay kernel's real source, on the host shim. Nothing here runs on a GPU."""

import json

import halfulp as hu
import numpy as np
import pytest
from support import models
from support.models import node
from support.order_files import conv_factors, random_order, replay, save_order
from support.program import ROOT
from support.verdicts import gaussian

ONLY = ["--variant", "replay", "--runs", 2]


def replayed(shim, *command):
    report = shim.json("gpu", *command, *ONLY, "--save", "out")
    (row,) = report["results"]
    assert (report["exit"], row["label"], row["required_order"]["different"]) == (0, "replay", 0)
    return np.load(shim.folder / "out" / "replay.npy").tobytes()


@pytest.mark.parametrize("length", [7, 768])
def test_numpys_mean(shim, length):
    (x,) = gaussian(0, (64, length))
    assert replayed(shim, "reduce_mean", x, "--axes", 1, "--order", "numpy") == x.mean(1).tobytes()


@pytest.mark.parametrize("seed", range(5))
def test_random_files_equal_their_replay_in_numpy(shim, seed):
    x, w, b = gaussian(seed, (2, 3, 5, 9), (4, 3, 3, 3), (4,))
    order = random_order(seed, 27, has_bias=True)
    got = replayed(shim, "conv2d", x, w, b, "--padding", 1, "--order", save_order(shim, order))
    assert got == replay(order, *conv_factors(x, w, 1), b[:, None, None]).tobytes()
    order = random_order(seed, 9, has_bias=False)
    got = replayed(shim, "reduce_mean", x, "--axes", 3, "--order", save_order(shim, order))
    assert got == replay(order, x, divisor=9).tobytes()


def test_trees_that_leave_out_padding(shim):
    path = ROOT / "tests" / "io" / "order-version-1.json"
    x, w, b = gaussian(0, (2, 2, 5, 6), (3, 2, 3, 3), (3,))
    wanted = replay(json.loads(path.read_text()), *conv_factors(x, w, 1), b[:, None, None])
    assert replayed(shim, "conv2d", x, w, b, "--padding", 1, "--order", path) == wanted.tobytes()


def test_the_row_is_there_exactly_with_an_order(shim):
    command = ["gpu", "matmul", "normal:9x70", "normal:70x9", "--runs", 2]
    assert "no row matches 'replay'" in shim.error(*command, "--variant", "replay")
    report = shim.json(*command, "--variant", "warp-tree", "--order", "warp-tree", "--save", "out")
    assert [row["label"] for row in report["results"]] == ["warp-tree", "replay"]
    assert "'replay' has the bits of the order 'warp-tree' on all 81" in report["summary"]
    saved = shim.folder / "out"
    assert (saved / "replay.npy").read_bytes() == (saved / "warp-tree.npy").read_bytes()


def test_one_other_bit_makes_the_row_wrong(shim):
    command = ["gpu", "reduce_mean", "normal:64x100", "--axes", 1, "--order", "numpy", *ONLY]
    report = shim.json(*command, env={"SHIM_NUDGE": "all"})
    assert (report["exit"], report["results"][0]["required_order"]["different"]) == (1, 1)


@pytest.mark.parametrize(
    ("order", "code", "message"),
    [
        ("kahan", 3, "cannot replay a compensated sum"),
        ("float16", 3, "in float32 or float64, not in float16"),
        ("exact", 2, "--variant exact"),
        (ROOT / "golden" / "examples" / "order.json", 2, "for 7 terms, but the sum has 8"),
    ],
)
def test_what_it_cannot_replay_is_refused_before_a_gpu_is_sought(halfulp, order, code, message):
    assert message in halfulp.error("gpu", "reduce_sum", "normal:8", "--order", order, code=code)


def test_a_model_replays_the_nodes_that_have_an_order(shim):
    x, w = gaussian(0, (8, 40), (40, 40))
    nodes = [
        node("MatMul", ["x", "w"], ["h"], "product"),
        node("ReduceMean", ["h"], ["m"], "mean", axes=[1]),
        node("CumSum", ["m", "axis"], ["y"], "running"),
    ]
    model = models.build(nodes, {"x": x}, ["y"], {"w": w, "axis": 0}, opset=17)
    command = ["gpu", *models.save(shim, model, {"x": x}), "--variant", "fma", "--runs", 2]
    report = shim.json(*command, "--order", "ReduceMean=onnxruntime")
    rows = [(row["node"], row["label"]) for row in report["results"] if row["counted"]]
    assert (report["exit"], rows) == (0, [("product", "fma"), ("mean", "fma"), ("mean", "replay")])
    assert "node 'running'" in shim.error(*command, "--order", "numpy", code=3)


def test_onnxruntimes_mean_is_uncovered_on_the_cpu_and_replayed_by_the_kernel(shim):
    def theirs(x):
        x = np.array(x)  # A fresh array starts at a 16-byte boundary.
        model, inputs = models.one_node("ReduceMean", x, axes=[1], keepdims=0, opset=17)
        return models.run_onnxruntime(model, inputs)["y"]

    found = hu.reveal(theirs, 7)
    found.save(shim.folder / "found.json")
    (x,) = gaussian(0, (4096, 7))
    wanted = theirs(x).tobytes()
    assert hu.reduce_mean(x, axes=1, order=found).tobytes() == wanted
    assert replayed(shim, "reduce_mean", x, "--axes", 1, "--order", "found.json") == wanted
