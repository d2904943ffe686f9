"""Hostile sources of tensors, through every command that reads one."""

import functools
import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import hostile
from support.hostile import npy_header, polygraphy, safetensors, tensor_proto, zip_of
from support.program import ROOT

COMMANDS = [
    "eval relu {} -o y.npy",
    "eval model.onnx {} -o y.npy",
    "audit relu {} --got one.npy",
    "audit relu one.npy --got {}",
    "shape model.onnx {}",
    "orders reduce_sum {}",
    "diff one.npy {}",
    "golden make model.onnx {} -o cases",
]
TERABYTE = (1 << 20, 1 << 18)
OVERFLOW = (1 << 32, 1 << 32)
MEMORY = "over the limit of 448.0 MiB (--max-memory)"
ELEMENTS = "over the limit of 2^48 elements"
zeros = functools.cache(hostile.zeros_deflated)


class Trap:
    """Leaves a file behind if it is unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def pickled():
    return npy_header((1,), "|O") + pickle.dumps(np.array([Trap()]))


def zipped(content, name="x.npy"):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


def entry(shape):
    return safetensors({"x": {"dtype": "F32", "shape": shape, "data_offsets": [0, 1 << 40]}})


def many_endings():
    archive = zipped(npy_header((0,)))
    return archive + archive[-22:] * 2000


FILES = {
    "terabyte.npy": (lambda: npy_header(TERABYTE), 2, "needs 1099511627776 bytes, but 0 follow"),
    "terabyte.npz": (lambda: zipped(npy_header(TERABYTE)), 2, "needs 1099511627776 bytes"),
    "terabyte.json": (lambda: polygraphy(npy_header(TERABYTE)), 2, "needs 1099511627776 bytes"),
    "terabyte.pb": (lambda: tensor_proto(TERABYTE), 2, "needs 1099511627776"),
    "terabyte.safetensors": (lambda: entry(TERABYTE), 2, "past the end of the file"),
    "terabyte.bin:float32:1048576x262144": (lambda: bytes(4), 2, "needs 1099511627776"),
    "overflow.npy": (lambda: npy_header(OVERFLOW), 3, ELEMENTS),
    "overflow.npz": (lambda: zipped(npy_header(OVERFLOW)), 3, ELEMENTS),
    "overflow.json": (lambda: polygraphy(npy_header(OVERFLOW)), 3, ELEMENTS),
    "overflow.pb": (lambda: tensor_proto(OVERFLOW), 3, ELEMENTS),
    "overflow.safetensors": (lambda: entry(OVERFLOW), 3, ELEMENTS),
    "overflow.bin:float32:4294967296x4294967296": (lambda: bytes(4), 3, ELEMENTS),
    "empty-overflow.npy": (lambda: npy_header((0, *OVERFLOW)), 3, ELEMENTS),
    "beyond-int64.npy": (lambda: npy_header((1 << 64,)), 2, "not a list of lengths"),
    "rank.npy": (lambda: npy_header((1,) * 17), 3, "over the limit of 16 axes"),
    "rank.pb": (lambda: tensor_proto((1,) * 17), 3, "more than 16 axes"),
    "rank.safetensors": (lambda: entry((1,) * 17), 3, "over the limit of 16 axes"),
    "header.npy": (lambda: b"\x93NUMPY\2\0\1\0\x10\0" + b" " * (2 << 20), 3, "limit of 1 MiB"),
    "bomb.npz": (lambda: zip_of(zeros(64), 65), 3, "over the limit of 4 GiB or 100 times"),
    "bomb.json": (lambda: polygraphy(zip_of(zeros(64), 65)), 3, "over the limit of 4 GiB"),
    "small-bombs.npz": (lambda: zip_of(zeros(64), 8), 3, MEMORY),
    "overlapping.npz": (lambda: zip_of(zeros(64), 6, overlapping=True), 2, "members overlap"),
    "members.npz": (
        lambda: b"PK\3\4" + hostile.zip_that_announces((1 << 20) + 1, 4),
        3,
        "over the limit of 1048576 members",
    ),
    "endings.npz": (many_endings, 2, "ends in many zip directories"),
    "pixels.png": (lambda: hostile.png(60000, 60000), 3, "60000x60000 pixels is over the limit"),
    "pixels.jpg": (lambda: hostile.jpeg(60000, 60000), 3, "60000x60000 pixels is over the limit"),
    "memory.png": (lambda: hostile.png(16384, 16384, 40000), 3, MEMORY),
    "memory.jpg": (lambda: hostile.jpeg(16384, 16384), 3, MEMORY),
    "side.jpg": (lambda: hostile.jpeg(65501, 1), 3, "65500"),
    "scans.jpg": (lambda: hostile.jpeg(8000, 8000, 501), 3, "over the limit of 500 scans"),
    "deep.json": (lambda: "[" * 10**6, 3, "nested more than 100 deep"),
    "deep.safetensors": (lambda: safetensors('{"x":' * 10**5), 3, "nested more than 100 deep"),
    "wide.json": (lambda: "[" + "{}," * (2 << 20) + "{}]", 3, MEMORY),
    "wide.safetensors": (lambda: safetensors('{"x":[' + "{}," * (2 << 20) + "0]}"), 3, MEMORY),
    "pickled.npy": (pickled, 2, "pickled Python objects"),
    "pickled.npz": (lambda: zipped(pickled()), 2, "pickled Python objects"),
    "pickled.json": (lambda: polygraphy(pickled()), 2, "pickled Python objects"),
    "pickled.pkl": (lambda: pickle.dumps(Trap(), 4), 2, "pickle"),
    "pickled.pt": (lambda: zipped(pickle.dumps(Trap(), 2), "x/data.pkl"), 2, "unpickle"),
}
GENERATED = {
    "normal:1048576x262144": (3, MEMORY),
    "normal:4294967296x4294967296": (3, ELEMENTS),
    "normal:" + "x".join("1" * 17): (3, "over the limit of 16 axes"),
}


def prepare(halfulp, source):
    if source in GENERATED:
        return GENERATED[source]
    make, code, cause = FILES[source]
    halfulp.write(source.split(":")[0], make())
    return code, cause


@pytest.mark.parametrize("source", [*FILES, *GENERATED])
def test_every_command_refuses(halfulp, source):
    code, cause = prepare(halfulp, source)
    halfulp.save("one.npy", np.ones(1, np.float32))
    relu = hostile.node_proto("Relu", "x", "y") + hostile.delimited(11, hostile.delimited(1, b"x"))
    halfulp.write("model.onnx", hostile.model_proto(relu))
    for command in COMMANDS:
        halfulp.refuses(command.format(source), code, cause)


def test_python_refuses(halfulp):
    expected = {source: prepare(halfulp, source) for source in [*FILES, *GENERATED]}
    script = """
import sys, halfulp
for source in sys.argv[1:]:
    try:
        print("read", halfulp.relu(source))
    except halfulp.Error as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, *expected],
        cwd=halfulp.folder,
        env={"PYTHONPATH": str(ROOT / "build/python"), "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=hostile.set_caps,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    for line, (_, cause) in zip(done.stdout.splitlines(), expected.values(), strict=True):
        assert cause in line
    assert not (halfulp.folder / "unpickled").exists()


def test_the_trap_works(halfulp, monkeypatch):
    monkeypatch.chdir(halfulp.folder)
    np.load(halfulp.write("x.npy", pickled()), allow_pickle=True)
    assert Path("unpickled").exists()


@pytest.mark.parametrize(
    ("source", "cause"),
    [("terabyte.npy", MEMORY), ("bomb.npz", "limit of 4 GiB"), ("members.npz", "1048576 members")],
)
def test_from_a_pipe(halfulp, source, cause):
    content = FILES[source][0]().decode("utf-8", "surrogateescape")
    halfulp.refuses("eval relu /dev/stdin -o y.npy", 3, cause, input=content)


@pytest.mark.parametrize(
    ("size", "cause"), [(1 << 28, f"{MEMORY}"), ((1 << 28) + 1, "over the limit of 256 MiB")]
)
def test_a_long_zip_directory(halfulp, size, cause):
    with open(halfulp.folder / "x.npz", "wb") as file:
        file.write(b"PK\3\4")
        file.seek(size)
        file.write(hostile.zip_that_announces(1, size))
    halfulp.refuses("eval relu x.npz -o y.npy", 3, cause)


def test_too_many_json_values(halfulp):
    halfulp.write("x.json", "[" + "0," * (1 << 24) + "0]")
    halfulp.refuses("eval relu x.json -o y.npy", 3, "over the limit of 16777216 JSON values")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval relu /dev/zero -o y.npy", "is not a .npy"),
        ("shape /dev/zero", "is not an ONNX model"),
        ("orders sum /dev/zero", "is not a .npy"),
        ("eval reduce_sum normal:4 --order /dev/zero -o y.npy", "is not JSON"),
        ("golden make /dev/zero -o cases", "is not JSON"),
    ],
)
def test_an_endless_device_is_not_read_to_its_end(halfulp, command, cause):
    halfulp.refuses(command, 2, cause)


def test_what_is_just_within_the_limits_is_read(halfulp):
    halfulp.write("zeros.npz", zip_of(zeros(64), 1))
    assert halfulp.eval("strided_slice", "zeros.npz", "--index=-1") == 0
    assert halfulp.read(halfulp.write("x.jpg", hostile.jpeg(8, 8, 500))).shape == (1, 1, 8, 8)
    notes = '{"__metadata__":' + "[" * 99 + '"[[\\\\", "\\"[["' + "]" * 99
    tensor = ',"x":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}'
    assert halfulp.read(halfulp.write("x.safetensors", safetensors(notes + tensor) + b"\7")) == 7


def test_an_array_may_hold_what_looks_like_the_end_of_a_zip(halfulp):
    x = np.frombuffer((b"PK\5\6" + b"\xff" * 18) * 100, np.uint8)
    np.savez(halfulp.folder / "x.npz", x=x)
    assert np.array_equal(halfulp.read("x.npz"), x)
