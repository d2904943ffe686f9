"""Names never become paths, and many of them take no more than their share of time."""

import json

import numpy as np
import pytest
from support.hostile import model_proto, node_proto, safetensors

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
    forms = ["onnx", "npz", "raw", "c"]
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
    halfulp.refuses("golden make suite.json -o cases", 2, "name")
    assert files_beside(halfulp) == ["work"]
