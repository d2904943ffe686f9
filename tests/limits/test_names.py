"""Names never become paths, and many of them take no more than their share of time."""

import base64
import json

import numpy as np
import pytest
from support.hostile import model_proto, node_proto, npy_header, safetensors

ONE = np.float32(1)


def files_beside(halfulp):
    return sorted(path.name for path in halfulp.folder.parent.iterdir())


def scalars(names, value=ONE):
    places = {name: [4 * i, 4 * i + 4] for i, name in enumerate(names)}
    header = {
        name: {"dtype": "F32", "shape": [], "data_offsets": at} for name, at in places.items()
    }
    return safetensors(header) + value.tobytes() * len(names)


@pytest.mark.parametrize("pattern", ["../../{}", "../{}", "{root}/{}", "a/../../../{}"])
def test_nothing_is_written_by_a_tensors_name(halfulp, pattern):
    x, y, label = (pattern.format(name, root=halfulp.folder.parent) for name in ("x", "y", "z"))
    halfulp.write("model.onnx", model_proto(node_proto("Sqrt", [x], [y]), [x], [y]))
    halfulp.write("in.safetensors", scalars([x]))
    halfulp.write("got.safetensors", scalars([y], 2 * ONE))
    made = {"model.onnx", "in.safetensors", "got.safetensors"}
    model = "model.onnx in.safetensors"
    forms = ["onnx", "npy", "raw", "c"]
    for command, code in [
        (f"eval {model} -o out/ --all --save-inputs saved/", 0),
        (f"eval {model} -o out.npz", 0),
        (f"audit {model} --got got.safetensors --extract case --html page.html", 1),
        *((f"golden make {model} --format {form} -o as-{form}", 0) for form in forms),
    ]:
        done = halfulp(*command.split())
        assert done.returncode == code, done.stderr
    made |= {"out", "saved", "out.npz", "case", "page.html", *(f"as-{form}" for form in forms)}
    assert files_beside(halfulp) == ["work"]
    assert {path.name for path in halfulp.folder.iterdir()} == made
    assert not [path for path in halfulp.folder.rglob("*") if path.stem in ("x", "y")]
    assert list(np.load(halfulp.folder / "out.npz")) == [y]
    halfulp("audit", *model.split(), f"--got={label}=got.safetensors", "--extract", "labelled")
    assert files_beside(halfulp) == ["work"]


def test_nothing_is_read_by_a_tensors_name(halfulp):
    halfulp.write("model.onnx", model_proto(node_proto("Sqrt", ["x"], ["../y"]), "x", ["../y"]))
    (halfulp.folder / "got").mkdir()
    halfulp.save("got/other.npy", ONE)
    halfulp.save("got/another.npy", ONE)
    halfulp.save("y.npy", ONE)
    done = halfulp("audit", "model.onnx", ONE, "--got", "got")
    assert done.returncode != 0
    assert "other" in done.stdout + done.stderr


@pytest.mark.parametrize("name", ["../../case", "/case", "..", "a/b"])
def test_a_suite_cannot_name_a_case_as_a_path(halfulp, name):
    name = str(halfulp.folder.parent) + name if name[0] == "/" else name
    suite = {"suite": 1, "cases": [{"operator": "Relu", "x": "4", "name": name}]}
    halfulp.write("suite.json", json.dumps(suite))
    assert halfulp("golden", "make", "suite.json", "-o", "cases").returncode == 0
    assert len(list(halfulp.folder.glob("cases/test_relu_*/model.onnx"))) == 1
    assert sorted(path.name for path in halfulp.folder.iterdir()) == ["cases", "suite.json"]
    assert files_beside(halfulp) == ["work"]


def test_many_names_are_matched_exactly_loosely_and_by_place(halfulp):
    count = 2000
    inputs, outputs = ([f"/layer/{stem}.{i}" for i in range(count)] for stem in "xy")
    nodes = (node_proto("Sqrt", [x], [y]) for x, y in zip(inputs, outputs, strict=True))
    halfulp.write("model.onnx", model_proto(b"".join(nodes), inputs, outputs))
    halfulp.write("in.safetensors", scalars([x.replace("/", "_") for x in inputs]))
    for names in (
        [y[1:].replace(".", "_") for y in outputs],
        [f"output_{i}" for i in range(count)],
    ):
        halfulp.write("got.safetensors", scalars(names))
        report = halfulp.json("audit", "model.onnx", "in.safetensors", "--got", "got.safetensors")
        assert [result["verdict"] for result in report["results"]] == ["exact"] * count
    command = "audit model.onnx in.safetensors --got got.safetensors --max-memory 32M"
    halfulp.refuses(command, 3, "(--max-memory)")


def test_too_many_runners(halfulp):
    array = {"array": base64.b64encode(npy_header(()) + ONE.tobytes()).decode()}
    runner = ["r", [{"outputs": {"y": array}}]]
    halfulp.write("got.json", json.dumps({"lst": [runner] * 256}))
    assert len(halfulp.json("audit", "sqrt", ONE, "--got", "got.json")["results"]) == 256
    halfulp.write("got.json", json.dumps({"lst": [runner] * 257}))
    halfulp.refuses("audit sqrt const(1):1 --got got.json", 3, "limit of 256 runners")


def test_too_many_names_without_a_middle(halfulp):
    count = 2**14
    nodes = b"".join(node_proto("Sqrt", [f"t{i}"], [f"t{i + 1}"]) for i in range(count))
    halfulp.write("model.onnx", model_proto(nodes, ["t0"], [f"t{count}"]))
    halfulp.write("cut.safetensors", scalars([f"t...{i}" for i in range(count)]))
    for given in ["cut.safetensors", "const(1):scalar"]:
        command = f"audit model.onnx {given} --got cut.safetensors"
        halfulp.refuses(command, 3, "over the limit of 268435456 comparisons")
