"""The mistakes that people make get a message that says what to do."""

import bz2
import gzip
import io
import lzma
import pickle
import shlex

import numpy as np
import onnx
import pytest
from onnx import helper
from PIL import Image
from support.arrays import archive, put, saved
from support.models import build

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(1, 3, 8, 6)).astype(np.float32)
W = RANDOM.normal(size=(4, 3, 3, 3)).astype(np.float32)
Y = np.zeros((1, 4, 6, 4), np.float32)
ARRAYS = {
    "x": X,
    "w": W,
    "y": Y,
    "nhwc": X.transpose(0, 2, 3, 1),
    "chw": X[0],
    "hwc": X[0].transpose(1, 2, 0),
    "twice": X[None],
    "x64": X.astype(np.float64),
    "w64": W.astype(np.float64),
    "y64": Y.astype(np.float64),
}


def declaring(model, shape):
    given = model.graph.input[0]
    given.CopyFrom(
        helper.make_tensor_value_info(given.name, given.type.tensor_type.elem_type, shape)
    )
    return model.SerializeToString()


def conv(shape):
    node = helper.make_node("Conv", ["images", "w"], ["logits"])
    return declaring(build([node], {"images": X}, ["logits"], {"w": W}), shape)


def identity(dtype, shape):
    node = helper.make_node("Identity", ["x"], ["y"])
    return declaring(build([node], {"x": np.zeros(1, dtype)}, ["y"]), shape)


FILES = {
    **{f"{name}.npy": saved(array) for name, array in ARRAYS.items()},
    **{f"{name}.bin": ARRAYS[name].tobytes() for name in ("x64", "y64")},
    "nchw.onnx": conv(["N", 3, 8, 6]),
    "open.onnx": conv(["N", "C", "H", "W"]),
    "nhwc.onnx": identity(np.float32, ["N", 8, 6, 3]),
    "feed.npz": archive(("image.npy", saved(X)), ("mask.npy", saved(X))),
}

TO_NCHW = "if it is NHWC, make it NCHW, as in x.transpose(0, 3, 1, 2)"
BATCH = "add a batch axis, as in x[None]"
SLIPS = [
    ("eval conv2d nhwc.npy w.npy", "try --layout nhwc"),
    ("eval conv2d x.npy w.npy --layout nhwc", "try --layout nchw"),
    ("eval conv nhwc.npy w.npy", TO_NCHW),
    ("eval instance_norm nhwc.npy normal:3 normal:3", TO_NCHW),
    ("eval nchw.onnx nhwc.npy", TO_NCHW),
    ("eval open.onnx nhwc.npy", TO_NCHW),
    ("audit open.onnx nhwc.npy --got y.npy", TO_NCHW),
    ("shape nchw.onnx nhwc.npy", TO_NCHW),
    ("orders nchw.onnx nhwc.npy", TO_NCHW),
    ("eval nhwc.onnx x.npy", "make it NHWC, as in x.transpose(0, 2, 3, 1)"),
    ("eval nchw.onnx hwc.npy", "x.transpose(2, 0, 1)[None]"),
    ("eval nhwc.onnx chw.npy", "x.transpose(1, 2, 0)[None]"),
    ("eval conv2d chw.npy w.npy", BATCH),
    ("eval conv chw.npy w.npy", BATCH),
    ("eval max_pool chw.npy --kernel-shape 2,2", BATCH),
    ("eval nchw.onnx chw.npy", BATCH),
    ("eval conv2d twice.npy w.npy", "drop the first axis, as in x[0]"),
    ("eval nchw.onnx twice.npy", "drop the first axis, as in x[0]"),
    ("eval conv2d x64.npy w.npy", "x is float64 but w is float32: save them with one type"),
    ("eval nchw.onnx x64.npy", "convert it with astype('float32')"),
    ("eval nchw.onnx x64.bin", "looks like float64, not float32"),
    ("eval relu x64.bin:float32:1x3x8x6", "if it was saved as float64"),
    ("audit conv2d x.npy w.npy --got y64.npy", "save it and the inputs with the type"),
    ("audit conv2d x64.npy w64.npy --got y.npy", "save it and the inputs with the type"),
    ("audit nchw.onnx x.npy --got y64.npy", "pass --out-dtype float64"),
    ("audit nchw.onnx x.npy --got y64.bin", "if it was saved as float64"),
    ("eval nchw.onnx image=x.npy", "'image' is not an input: the model takes images"),
    ("eval nchw.onnx feed.npz", "'image' is not an input: the model takes images"),
    ("eval conv2d x.npy w.npy stride=2", "did you mean the flag --stride?"),
    ("eval conv2d x.npy w.npy --ouput z.npy", "did you mean --output?"),
    ("audit conv2d x.npy w.npy --gto y.npy", "did you mean --got?"),
    ("eval --strid 2 conv2d x.npy w.npy", "did you mean --stride?"),
    ("eval conv2d x.npy w.npy \u2013stride 2", "type its two dashes again"),
    ("eval leaky_relu x.npy --alpha 0,5", "with a decimal point"),
    ("eval cnov2d x.npy w.npy", "did you mean conv2d?"),
    ("conv2d x.npy w.npy", "start with one of eval, audit,"),
    ("eval x.npy w.npy", "name an operator or a model first"),
    ("eval relu nchw.onnx", "name it before its inputs"),
    ("eval conv2d x w", "x: no such file; did you mean x.npy?"),
    ("eval relu X.NPY", "did you mean x.npy?"),
    ("eval open x.npy", "did you mean open.onnx?"),
    ("eval relu x=~/x.npy", "write the path in full"),
    ("eval . x.npy", "is a folder without model.onnx: give the model's file"),
    ("eval reshape x.npy --shape 1,9223372036854775808", "the most is 9223372036854775807"),
    ("eval relu x.npy --seed 18446744073709551615", "18446744073709551615 is too large"),
    ("eval relu x.npy --seed -99999999999999999999", "is too small: the least is 0"),
    ("eval constant --value 9223372036854775808", "that int64 holds"),
]


def run_with_output(command):
    words = shlex.split(command)
    return [*words, *(["-o", "out.npy"] if words[0] == "eval" else [])]


@pytest.fixture
def prepared(halfulp):
    for name, data in FILES.items():
        put(halfulp, data, name)
    return halfulp


@pytest.mark.parametrize(("command", "advice"), SLIPS)
def test_a_slip_gets_its_remedy(prepared, command, advice):
    assert advice in prepared.error(*run_with_output(command))


@pytest.mark.parametrize(
    "command",
    ["eval matmul nhwc.npy normal:8x2", "eval nchw.onnx w.npy", "eval conv y.npy w64.npy"],
)
def test_no_remedy_is_made_up(prepared, command):
    assert "as in x" not in prepared.error(*run_with_output(command))


def test_a_result_in_the_other_layout_is_named_as_that(prepared):
    y = prepared.eval("nchw.onnx", "x.npy")
    for subject in (["nchw.onnx", "x.npy"], ["conv2d", "x.npy", "w.npy"]):
        for got, cause in [(y.transpose(0, 2, 3, 1), "layout"), (y[0], "reshaped")]:
            assert prepared.audit(*subject, got=got)["causes"][0]["id"] == cause


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (RANDOM.normal(size=3000), "f4"),
        (RANDOM.normal(size=64).astype("f4"), "f4"),
        (np.maximum(RANDOM.normal(size=64), 0), "f4"),
        (RANDOM.integers(0, 256, 64), "f4"),
        (RANDOM.integers(-9, 50257, 64), "i4"),
        (np.ones(64), "i4"),
    ],
)
def test_an_open_length_does_not_take_wide_elements_for_twice_as_many(halfulp, values, dtype):
    model = put(halfulp, identity(dtype, ["N"]), "model.onnx")
    narrow = values.astype(dtype)
    assert (
        halfulp.eval(model, put(halfulp, narrow.tobytes(), "x.bin")).tobytes() == narrow.tobytes()
    )
    wide = values.astype(dtype.replace("4", "8")).tobytes()
    line = halfulp.error("eval", model, put(halfulp, wide, "x.bin"), "-o", "y.npy")
    assert f"astype('{narrow.dtype}')" in line
    assert halfulp.eval(model, "x.bin" + line.split()[-1]).tobytes() == wide


def image(kind):
    file = io.BytesIO()
    Image.new("RGB", (2, 2)).save(file, kind)
    return file.getvalue()


def old_torch(protocol):
    """What torch.save writes first, unless it writes a zip archive."""
    return pickle.dumps(0x1950A86A20F9469CFC6C, protocol) + pickle.dumps(1001, protocol)


LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
PAGE = b"\n<!DOCTYPE html>\n<title>404</title>"
STRANGERS = {
    "lfs": (LFS, "git lfs pull", "git lfs pull"),
    "html": (PAGE, "raw or download link", "raw or download link"),
    "text": (b"Entry not found", "numpy.loadtxt", "fetch it again"),
    "checkpoint": (archive(("m/data.pkl", b"\x80\x02}")), "torch.load", "torch.onnx.export"),
    "old torch": (old_torch(2), "torch.load", "torch.onnx.export"),
    "old torch, framed": (old_torch(4), "torch.load", "torch.onnx.export"),
    **{f"pickle {n}": (pickle.dumps(X, n), "numpy.save", "export the model") for n in (2, 3, 5)},
    "hdf5": (b"\x89HDF\r\n\x1a\n" + bytes(99), "numpy.save", "export the model"),
    **{
        packer.__name__: (packer.compress(saved(X)), "unpack it", "unpack it")
        for packer in (gzip, bz2, lzma)
    },
    **{kind: (image(kind), "convert it to PNG", "a model first") for kind in ("BMP", "GIF")},
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_another_kind_of_file_gets_advice_for_its_place(prepared, kind):
    data, as_tensor, as_model = STRANGERS[kind]
    name = put(prepared, data, "stranger")
    assert as_tensor in prepared.error("eval", "relu", name, "-o", "out.npy")
    assert as_tensor in prepared.error("audit", "nchw.onnx", "x.npy", "--got", name)
    assert as_model in prepared.error("shape", name)


@pytest.mark.parametrize(("data", "advice"), [(LFS, "git lfs pull"), (PAGE, "download link")])
@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.bin", "eval nchw.onnx a.bin"),
        ("a.bin", "eval relu a.bin:float32:3"),
        ("a.pb", "diff a.pb x.npy"),
        ("a.json", "eval relu a.json"),
        ("a.json", "eval reduce_sum x.npy --order a.json"),
        ("a.json", "golden make a.json -o cases"),
        ("manifest.json", "golden verify ."),
    ],
)
def test_a_download_that_failed_is_known_under_any_name(prepared, data, advice, name, command):
    put(prepared, data, name)
    assert advice in prepared.error(*run_with_output(command))


def test_archives_of_other_things(halfulp):
    for name, advice in [("a.xlsx", "save it as CSV"), ("a.zip", "unpack it")]:
        assert advice in halfulp.error("orders", put(halfulp, archive(("a.xml", b"<a/>")), name))


def test_external_data_that_was_left_behind(halfulp):
    model = onnx.load_from_string(FILES["nchw.onnx"])
    path = halfulp.folder / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.data", size_threshold=0)
    (halfulp.folder / "w.data").unlink()
    assert "'w.data': no such file in the model's folder: copy it" in halfulp.error("shape", path)
