"""How a dump's names, types and samples are matched to the model's."""

import numpy as np
import pytest
from support import models
from support.models import audit, build
from support.networks import named, verdicts

X = np.float32([[1, -2, 3]])
INPUTS = {"x": X}
NODES = [
    named("Neg", ["x"], "/block/Neg:0"),
    named("Abs", ["/block/Neg:0"], "size"),
    named("ArgMax", ["size"], "where", axis=1),
]
MODEL = build(NODES, INPUTS, ["size", "where"])
WHERE = np.int64([[2]])


def test_names_that_match_nothing_are_listed(halfulp):
    report = audit(halfulp, MODEL, INPUTS, {"size": abs(X), "fused_7": -X, "x": X})
    assert (report["exit"], report["runners"][0]["unmatched"]) == (0, ["fused_7"])
    assert "'fused_7'" in halfulp("audit", "model.onnx", "inputs.npz", "--got", "got.npz").stdout


def test_a_dump_that_matches_nothing_does_not_pass(halfulp):
    report = audit(halfulp, MODEL, INPUTS, {"other": abs(X)})
    assert (report["exit"], report["verdict"], verdicts(report)) == (3, "unchecked", {})


@pytest.mark.parametrize("pair", ["a=b=/block/Neg:0", "/block/Neg:0=a=b"])
def test_map_pairs_names(halfulp, pair):
    report = audit(halfulp, MODEL, INPUTS, {"a=b": -X}, "--map", pair)
    assert verdicts(report) == {"/block/Neg:0": "exact"}


def test_nameless_arrays_go_by_position(halfulp):
    report = audit(halfulp, MODEL, INPUTS, {"arr_1": WHERE, "arr_0": abs(X)})
    assert verdicts(report) == {"size": "exact", "where": "exact"}


def test_a_lone_array_is_what_its_file_or_label_says_else_the_first_output(halfulp):
    command = ["audit", *models.save(halfulp, MODEL, INPUTS), "--got"]
    for got, array, tensor in [
        ("y.npy", abs(X), "size"),
        ("where.npy", WHERE, "where"),
        ("/block/Neg:0=y.npy", -X, "/block/Neg:0"),
    ]:
        halfulp.save(got.split("=")[-1], array)
        assert verdicts(halfulp.json(*command, got)) == {tensor: "exact"}


def test_raw_files_take_their_type_from_the_model_and_lose_punctuation(halfulp):
    (halfulp.folder / "dump").mkdir()
    (-X).tofile(halfulp.folder / "dump" / "_block_Neg_0.raw")
    command = ["audit", *models.save(halfulp, MODEL, INPUTS), "--got", "dump"]
    assert verdicts(halfulp.json(*command)) == {"/block/Neg:0": "exact"}
    X[:, :2].tofile(halfulp.folder / "dump" / "size.raw")
    assert "'size': is 8 raw bytes" in halfulp.error(*command)


def test_int32_stands_for_int64(halfulp):
    assert audit(halfulp, MODEL, INPUTS, {"where": np.int32([[2]])})["verdict"] == "exact"
    assert audit(halfulp, MODEL, INPUTS, {"where": np.int32([[1]])})["verdict"] == "wrong"


def test_a_float_stands_for_an_integer_only_if_it_is_whole(halfulp):
    assert audit(halfulp, MODEL, INPUTS, {"where": np.float32([[2]])})["verdict"] == "exact"
    np.savez(halfulp.folder / "got.npz", where=np.float32([[2.25]]))
    message = halfulp.error("audit", "model.onnx", "inputs.npz", "--got", "got.npz")
    assert "is float32, but the output is int64" in message


@pytest.mark.parametrize(
    ("dump", "flags", "message"),
    [
        ({"size": abs(X), "x": X + 1}, [], "'x': differs from the input of that name"),
        ({"size": abs(X), "s": X}, ["--map=s=size"], "both 'size' and 's' are the tensor 'size'"),
        ({"size": abs(X)}, ["--map=a=b"], "--map: neither side of 'a=b'"),
        ({"size": abs(X)}, ["--map=size"], "--map: 'size' is not NAME=TENSOR"),
        ({"size": np.float64(abs(X))}, [], "is float64, but the output is float32"),
        ({"size": abs(X)}, ["--sample=1"], "--sample: the inputs have 1"),
    ],
)
def test_what_cannot_be_matched_is_an_error(halfulp, dump, flags, message):
    got = models.save_arrays(halfulp, "got.npz", dump)
    arguments = models.save(halfulp, MODEL, INPUTS)
    assert message in halfulp.error("audit", *arguments, "--got", got, *flags)


def test_each_sample_is_judged_on_its_own_inputs(halfulp):
    models.save(halfulp, MODEL, INPUTS)
    for sample, (x, size) in enumerate([(X, abs(X)), (2 * X, abs(X)), (3 * X, abs(3 * X))]):
        for folder, name, array in [("in", "x", x), ("out", "size", size)]:
            (halfulp.folder / folder / f"test_data_set_{sample}").mkdir(parents=True)
            halfulp.save(f"{folder}/test_data_set_{sample}/{name}.npy", array)
    command = ["audit", "model.onnx", "in", "--got", "out"]

    def by_sample(*flags):
        results = halfulp.json(*command, *flags)["results"]
        return [(r["sample"], r["verdict"]) for r in results if r["counted"]]

    assert by_sample() == [(0, "exact"), (1, "wrong"), (2, "exact")]
    assert by_sample("--sample", 2) == [(2, "exact")]
    assert "on sample 1" in halfulp.json(*command)["summary"]
    error = halfulp.error("audit", "model.onnx", "inputs.npz", "--got", "out")
    assert "has 3 samples, but the inputs have 1" in error


def test_names_stay_text(halfulp):
    name = "é%s\x1b[2J\n"
    model = build([named("Neg", ["x"], name)], INPUTS, [name])
    report = audit(halfulp, model, INPUTS, {"arr_0": X, "\x1b": X})
    assert report["results"][0]["tensor"] == "é%s\ufffd[2J\ufffd"
    for command in (["audit", "--got", "got.npz"], ["shape"], ["eval", "-o", "y.npz"]):
        assert "\x1b" not in halfulp(*command, "model.onnx", "inputs.npz").stdout


def test_an_output_that_is_a_constant_must_be_the_models(halfulp):
    x, table = np.float32([1, 2]), np.float32([3, 4])
    model = build([named("Neg", ["x"], "y")], {"x": x}, ["y", "table"], {"table": table})
    assert audit(halfulp, model, {"x": x}, {"y": -x, "table": table})["exit"] == 0
    models.save_arrays(halfulp, "got.npz", {"y": -x, "table": x})
    message = halfulp.error("audit", "model.onnx", "inputs.npz", "--got", "got.npz")
    assert "'table': differs from the model's constant" in message
