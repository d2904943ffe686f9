"""`halfulp gpu` on a model, over the host shim. No GPU is involved."""

import numpy as np
from support import models, networks
from support.models import build
from support.networks import named


def test_nodes_with_kernels_are_checked_and_the_others_listed(sanitized_shim):
    model, inputs = networks.attention(tokens=4, width=8)
    command = ["gpu", *models.save(sanitized_shim, model, inputs), "--runs", 2]
    command += ["--variant", "sequential,exact,gather"]
    report = sanitized_shim.json(*command, "--save", "out")
    rows = {}
    for result in report["results"]:
        rows.setdefault(result["node"], {})[result["label"]] = result["counted"]
    ways = {"MatMul": {"sequential": True, "exact": True}, "Transpose": {"gather": True}}
    assert rows == {n.name: ways.get(n.op_type, {"gpu": False}) for n in model.graph.node}
    assert (report["exit"], report["verdict"]) == (0, "rounding")
    scores = models.evaluate(sanitized_shim, model, inputs, "--all")["scores"]
    assert np.array_equal(np.load(sanitized_shim.folder / "out" / "0-5-0" / "exact.npy"), scores)
    _, listed = sanitized_shim(*command).stdout.split("Not checked:\n")
    assert "n_weights: there is no GPU kernel for softmax" in listed


def test_a_model_without_kernels_is_refused(shim):
    x = np.float32([1])
    arguments = models.save(shim, build([named("Exp", ["x"], "y")], {"x": x}, ["y"]), {"x": x})
    assert "kernels for none of the model's nodes" in shim.error("gpu", *arguments, code=3)
    assert "no GPU kernel for exp" in shim.error("gpu", "exp", x, code=3)
