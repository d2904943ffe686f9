"""Two results that both pass are compared with each other."""

import numpy as np
import pytest
from support import loops, models
from support.verdicts import gaussian

(X,) = gaussian(0, (400, 1000))
TRUTH = X.astype(np.float64).sum(axis=1).astype(np.float32)
SEQUENTIAL, PAIRWISE = loops.sequential(X), loops.pairwise(X)


def arguments(halfulp, **results):
    np.save(halfulp.folder / "x.npy", X)
    for label, got in results.items():
        np.save(halfulp.folder / f"{label}.npy", got)
    gots = [f"--got={label}={label}.npy" for label in results]
    return ["audit", "reduce_sum", "x.npy", "--axes=1", "--keepdims=false", *gots]


def steps(values):
    bits = values.view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def test_the_distances_and_the_nearer_one(halfulp):
    command = arguments(halfulp, loop=SEQUENTIAL, tree=PAIRWISE)
    (pair,) = halfulp.json(*command)["pairs"]
    errors = [abs(got.astype(np.float64) - TRUTH) for got in (SEQUENTIAL, PAIRWISE)]
    assert (pair["labels"], pair["nearer"]) == (["loop", "tree"], "tree")
    assert pair["different"] == np.sum(SEQUENTIAL != PAIRWISE)
    assert pair["ulp"]["max"] == abs(steps(SEQUENTIAL) - steps(PAIRWISE)).max()
    assert pair["largest_difference"] == pytest.approx(abs(SEQUENTIAL - PAIRWISE).max(), rel=1e-5)
    assert pair["rms_error"] == pytest.approx([np.mean(e**2) ** 0.5 for e in errors], rel=1e-5)
    assert pair["nearer_on"] == [np.sum(errors[0] < errors[1]), np.sum(errors[1] < errors[0])]
    text = halfulp(*command).stdout
    assert f"loop against tree: both pass, and {pair['different']} of 400 elements differ" in text
    assert "nearer the truth   tree:" in text
    assert "orders             sequential against pairwise" in text


def test_orders_of_one_quality_have_no_nearer_one(halfulp):
    command = arguments(halfulp, up=SEQUENTIAL, down=loops.sequential(X[:, ::-1]))
    assert halfulp.json(*command)["pairs"][0]["nearer"] is None
    assert "neither clearly is" in halfulp(*command).stdout


def test_only_results_that_pass_are_paired(halfulp):
    command = arguments(halfulp, a=PAIRWISE, bad=PAIRWISE + 1, b=PAIRWISE, short=PAIRWISE[1:])
    (pair,) = halfulp.json(*command)["pairs"]
    assert (pair["labels"], pair["different"], pair["first_differing"]) == (["a", "b"], 0, None)
    assert "a against b: both pass, with the same bits" in halfulp(*command).stdout


def test_many_results_are_compared_with_the_first(halfulp):
    command = arguments(halfulp, **{f"r{i}": PAIRWISE for i in range(12)})
    labels = [pair["labels"] for pair in halfulp.json(*command)["pairs"]]
    assert labels == [["r0", f"r{i}"] for i in range(1, 12)]


def test_a_model_names_the_layer_where_the_bits_part(halfulp):
    nodes = [
        models.node("Neg", ["x"], ["negated"], name="first"),
        models.node("ReduceSum", ["negated"], ["sum"], name="second", axes=[1], keepdims=0),
        models.node("Relu", ["sum"], ["y"], name="third"),
    ]
    model = models.build(nodes, {"x": X}, ["y"], opset=11)
    command = ["audit", *models.save(halfulp, model, {"x": X})]
    for label, total in {"loop": -SEQUENTIAL, "tree": -PAIRWISE}.items():
        layers = {"negated": -X, "sum": total, "y": np.maximum(total, 0)}
        command.append(f"--got={label}={models.save_arrays(halfulp, f'{label}.npz', layers)}")
    (pair,) = halfulp.json(*command)["pairs"]
    assert (pair["tensor"], pair["first_differing"], pair["nearer"]) == ("y", "second", "tree")
    assert pair["different"] == np.sum(np.minimum(SEQUENTIAL, 0) != np.minimum(PAIRWISE, 0))
    text = halfulp(*command).stdout
    assert "first to differ    sum, from the node 'second'" in text
    assert "orders there       sequential against pairwise" in text
    assert "Passed with the cause order: 1\n    pairwise: 1\n" in text
