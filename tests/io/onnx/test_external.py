"""Weights in other files: found in the model's folder, and nowhere else."""

import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from support.models import build, node

W = np.float32([[1, 2], [3, 4]])


@pytest.fixture
def folder(halfulp):
    """It holds the weights, and so do a neighbour whose name starts alike and the folder above."""
    for name in ("model", "model/deep", "model2", "."):
        (halfulp.folder / name).mkdir(exist_ok=True)
        W.tofile(halfulp.folder / name / "w.bin")
    return halfulp.folder / "model"


def write(path, location, **entries):
    nodes = [node("MatMul", ["w", "w"], ["h"]), node("MatMul", ["h", "w"], ["y"])]
    model = build(nodes, {}, ["y"])
    w = model.graph.initializer.add(name="w", data_type=1, dims=[2, 2])
    w.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        w.external_data.add(key=key, value=str(value))
    path.write_bytes(model.SerializeToString())
    return path


def assert_cubes(halfulp, path):
    assert (halfulp.eval(path) == W @ W @ W).all()


@pytest.mark.parametrize("one_file", [True, False])
def test_as_the_onnx_package_saves_it(halfulp, folder, one_file):
    nodes = [
        node("Constant", [], ["c"], value=onnx.numpy_helper.from_array(W, "c")),
        node("Gemm", ["a", "c", "b"], ["y"]),
    ]
    onnx.save(
        build(nodes, {}, ["y"], {"a": 2 * W, "b": W[0], "empty": W[:0]}),
        folder / "m.onnx",
        save_as_external_data=True,
        all_tensors_to_one_file=one_file,
        size_threshold=0,
        convert_attribute=True,
    )
    assert (halfulp.eval("model/m.onnx") == 2 * W @ W + W[0]).all()


@pytest.mark.parametrize("location", ["w.bin", "./w.bin", "deep/w.bin", "link", "..w"])
def test_inside_the_folder(halfulp, folder, location):
    (folder / "link").symlink_to("../model/deep/w.bin")
    W.tofile(folder / "..w")
    write(folder / "m.onnx", location, length=16, checksum="unused")
    (halfulp.folder / "alias").symlink_to("model")
    assert_cubes(halfulp, "alias/m.onnx")


def test_a_model_in_the_working_folder(halfulp, folder):
    write(halfulp.folder / "m.onnx", "w.bin")
    assert_cubes(halfulp, "m.onnx")


def test_a_hugging_face_cache(halfulp, folder):
    write(halfulp.folder / "model2" / "hash", "m.onnx_data")
    (folder / "m.onnx").symlink_to("../model2/hash")
    (folder / "m.onnx_data").symlink_to("../model2/w.bin")
    assert_cubes(halfulp, "model/m.onnx")
    (folder / "m.onnx_data").unlink()
    (folder / "m.onnx_data").symlink_to("../w.bin")
    assert "leads out" in halfulp.error("eval", "model/m.onnx")


@pytest.mark.parametrize(
    ("location", "entries", "fault"),
    [
        ("../w.bin", {}, "inside the model's folder"),
        ("deep/../../w.bin", {}, "inside the model's folder"),
        ("deep/..", {}, "inside the model's folder"),
        ("{folder}/w.bin", {}, "inside the model's folder"),
        ("up/w.bin", {}, "leads out of the model's folder: copy"),
        ("next door", {}, "leads out of the model's folder: copy"),
        ("loop", {}, "cannot be read"),
        ("", {}, "is not a file's name"),
        ("w.bin\0x", {}, "is not a file's name"),
        ("deep", {}, "is not a regular file"),
        ("pipe", {}, "is not a regular file"),
        ("gone.bin", {}, "external data 'gone.bin': no such file"),
        ("pointer", {}, "Git LFS pointer"),
        ("w.bin", {"offset": 1}, "it has 16 bytes, but 16 are needed from byte 1"),
        ("w.bin", {"offset": 10**19 - 1}, "is cut short"),
        ("w.bin", {"offset": 2**64}, "is not a number of bytes"),
        ("w.bin", {"offset": -1}, "is not a number of bytes"),
        ("w.bin", {"length": 12}, "the length is 12 bytes, but the type and shape need 16"),
    ],
)
def test_refused(halfulp, folder, location, entries, fault):
    (folder / "up").symlink_to("..")
    (folder / "next door").symlink_to("../model2/w.bin")
    (folder / "loop").symlink_to("loop")
    (folder / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    os.mkfifo(folder / "pipe")
    write(folder / "m.onnx", location.format(folder=folder), **entries)
    line = halfulp.error("eval", "model/m.onnx", timeout=60)
    assert "model/m.onnx: initializer 'w': external data" in line
    assert fault in line


def test_a_marked_model_keeps_its_weights(halfulp, folder):
    write(folder / "m.onnx", "w.bin")
    assert halfulp("mark", "model/m.onnx", "-o", "model/marked.onnx").returncode == 0
    marked = onnx.load(folder / "marked.onnx")
    assert [output.name for output in marked.graph.output] == ["y", "h"]
    assert (onnx.numpy_helper.to_array(marked.graph.initializer[0]) == W).all()


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("model2/marked.onnx", "write it beside model/m.onnx"),
        ("empty/marked.onnx", "write it beside model/m.onnx"),
        ("model/w.bin", "holds the model's weights"),
    ],
)
def test_a_marked_model_is_not_parted_from_its_weights(halfulp, folder, target, fault):
    write(folder / "m.onnx", "w.bin")
    (halfulp.folder / "empty").mkdir()
    assert fault in halfulp.error("mark", "model/m.onnx", "-o", target)
    assert not list(halfulp.folder.glob("*/marked.onnx"))
    assert_cubes(halfulp, "model/m.onnx")
