"""Every format, however its file is named, saved or handed over."""

import io
import json
import os
import shlex
import shutil
import socket
import subprocess

import numpy as np
import pytest
from onnx import helper, load_tensor, numpy_helper
from PIL import Image
from support.arrays import archive, assert_same, put, saved
from support.models import build
from support.order_files import order_file
from support.program import PROGRAM

PIXELS = np.random.default_rng(0).integers(0, 256, (90, 80, 3), np.uint8)
X = PIXELS.transpose(2, 0, 1)[None] / np.float32(255)  # more than a pipe holds at once
MODEL = build([helper.make_node("ReduceSum", ["x"], ["y"])], {"x": X}, ["y"]).SerializeToString()
ORDER = order_file(4, "0:2+2:4")
SUITE = {"suite": 1, "cases": [{"operator": "Relu", "x": "3", "data": "ordinary"}]}
FOLDER = "données d'été lr=0.1 12:30"
WRITTEN = ["npy", "npz", "safetensors", "pb", "json"]


def shell(halfulp, script):
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script.replace("halfulp", shlex.quote(str(PROGRAM)))],
        cwd=halfulp.folder,
        capture_output=True,
        check=False,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def make(halfulp, name):
    """X, or what a JPEG leaves of it, in the format that the name's ending says."""
    path = halfulp.folder / name
    if path.suffix.lower() not in (".png", ".jpg"):
        assert halfulp("eval", "identity", X, "-o", name).returncode == 0
        return X
    Image.fromarray(PIXELS).save(path)
    return np.asarray(Image.open(path)).transpose(2, 0, 1)[None] / np.float32(255)


@pytest.mark.parametrize("ending", [*WRITTEN, "png", "jpg"])
def test_a_file_is_known_by_its_content_under_any_name(halfulp, ending):
    (halfulp.folder / FOLDER).mkdir()
    first = f"{FOLDER}/a.{ending.upper()}"
    wanted = make(halfulp, first)
    assert ending == "npy" or not (halfulp.folder / first).read_bytes().startswith(b"\x93NUMPY")
    for name in (f"{FOLDER}/é=1:2", "wrong.npy", "plain"):
        shutil.copy(halfulp.folder / first, halfulp.folder / name)
        assert_same(halfulp.read(name), wanted)
    assert_same(halfulp.read(f"x={first}"), wanted)
    report = halfulp.json("audit", "identity", wanted, "--got", first, "--got", f"b={first}")
    assert [result["verdict"] for result in report["results"]] == ["exact"] * 2


def test_a_file_that_is_missing_keeps_its_whole_name(halfulp):
    (halfulp.folder / FOLDER).mkdir()
    assert f"{FOLDER}/x.npy: no such file" in halfulp.error("shape", "relu", f"{FOLDER}/x.npy")


@pytest.mark.parametrize("ending", [*WRITTEN, "png", "jpg", "bin"])
def test_every_format_comes_through_every_kind_of_pipe(halfulp, ending):
    put(halfulp, saved(make(halfulp, f"a.{ending}")), "x.npy")
    raw = ":float32:1x3x90x80" if ending == "bin" else ""
    shell(
        halfulp,
        f"""cat a.{ending} | halfulp diff /dev/stdin{raw} x.npy
        cat a.{ending} | halfulp audit identity x.npy --got=-{raw}
        halfulp audit identity <(cat a.{ending}){raw} --got <(cat a.{ending}){raw}
        mkfifo fifo; cat a.{ending} > fifo & halfulp diff fifo{raw} x.npy
        list=$(halfulp orders <(cat a.{ending}){raw} --shuffles 1)
        test "$list" = "$(halfulp orders x.npy --shuffles 1)" """,
    )


def test_standard_input_may_be_a_socket(halfulp):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(saved(X[0, 0, 0]))
        ours.shutdown(socket.SHUT_WR)
        assert_same(halfulp.eval("identity", "-", stdin=theirs), X[0, 0, 0])


@pytest.mark.parametrize("ending", [*WRITTEN, "bin"])
def test_every_format_goes_into_a_pipe(halfulp, ending):
    make(halfulp, f"a.{ending}")
    os.mkfifo(halfulp.folder / f"fifo.{ending}")
    put(halfulp, saved(X), "x.npy")
    shell(halfulp, f"halfulp eval identity x.npy -o fifo.{ending} & cmp fifo.{ending} a.{ending}")


def test_several_tensors_with_no_ending_make_an_archive(halfulp):
    split = "halfulp eval split '[1,2]' --num-outputs 2 --outputs 2"
    data = shell(halfulp, f"{split} -o - | cat")
    assert {k: v.tolist() for k, v in np.load(io.BytesIO(data)).items()} == {"y": [1], "y1": [2]}
    assert shell(halfulp, f"{split} -o plain >/dev/null; cat plain") == data


@pytest.mark.parametrize("model", ["M.ONNX", "plain", f'"{FOLDER}/m"', "<(cat plain)", "- <plain"])
def test_every_command_takes_a_model_under_any_name(halfulp, model):
    (halfulp.folder / FOLDER).mkdir()
    for name in ("M.ONNX", "plain", f"{FOLDER}/m", "model.onnx"):
        put(halfulp, MODEL, name)
    put(halfulp, saved(X), "x.npy")
    script = """halfulp eval {0} x.npy -o y.npy; halfulp audit {0} x.npy --got y.npy
        halfulp shape {0} | tail -n +2; halfulp mark {0} -o marked; cat marked y.npy
        halfulp orders {0} x=x.npy --shuffles 1 --at 0,0,0,0
        halfulp golden make {0} x.npy -o {1} >/dev/null; cat {1}/*/*/output_0.pb"""
    assert shell(halfulp, script.format(model, "a")) == shell(
        halfulp, script.format("model.onnx", "b")
    )


@pytest.mark.parametrize(("model", "ending"), [("MODEL.ONNX", "PB"), ("resnet-v1.onnx", "pb")])
def test_a_case_folder_under_any_name(halfulp, model, ending):
    (halfulp.folder / FOLDER / "test_data_set_0").mkdir(parents=True)
    put(halfulp, MODEL, f"{FOLDER}/{model}")
    y = halfulp.eval(f"{FOLDER}/{model}", X)
    for name, array in (("input_0", X), ("output_0", y)):
        data = numpy_helper.from_array(array).SerializeToString()
        put(halfulp, data, f"{FOLDER}/test_data_set_0/{name}.{ending}")
    assert halfulp.json("audit", FOLDER)["verdict"] == "exact"


def as_windows_saves(text):
    return json.dumps(json.loads(text), indent=1).replace("\n", "\r\n").encode("utf-8-sig")


@pytest.mark.parametrize("given", [f'"{FOLDER}/A.JSON"', "plain", "<(cat plain)"])
@pytest.mark.parametrize("kind", ["dump", "order", "suite"])
def test_json_may_have_a_byte_order_mark_and_crlf(halfulp, kind, given):
    (halfulp.folder / FOLDER).mkdir()
    make(halfulp, "dump.json")
    put(halfulp, json.dumps(ORDER).encode(), "order.json")
    put(halfulp, json.dumps(SUITE).encode(), "suite.json")
    for name in (f"{FOLDER}/A.JSON", "plain"):
        put(halfulp, as_windows_saves((halfulp.folder / f"{kind}.json").read_text()), name)
    script = {
        "dump": "halfulp eval identity {0} -o -",
        "order": "halfulp eval reduce_sum '[1,1e8,-1e8,1]' --order {0} -o -",
        "suite": "halfulp golden make {0} -o {1} >/dev/null; cat {1}/manifest.json",
    }[kind]
    assert shell(halfulp, script.format(given, "a")) == shell(
        halfulp, script.format(f"{kind}.json", "b")
    )


def test_a_golden_folder_under_any_name_with_a_manifest_that_windows_saved(halfulp):
    put(halfulp, json.dumps(SUITE).encode(), "suite.json")
    assert halfulp("golden", "make", "suite.json", "-o", FOLDER).returncode == 0
    manifest = halfulp.folder / FOLDER / "manifest.json"
    manifest.write_bytes(as_windows_saves(manifest.read_text()))
    assert halfulp("golden", "verify", FOLDER).returncode == 0
    results = halfulp.folder / f"{FOLDER} got"
    results.mkdir()
    for output in manifest.parent.glob("*/*/output_0.pb"):
        y = numpy_helper.to_array(load_tensor(output))
        (results / f"{output.parts[-3]}.NPZ").write_bytes(archive(("y.npy", saved(y))))
    assert halfulp.json("golden", "check", FOLDER, "--got", results.name)["exit"] == 0
