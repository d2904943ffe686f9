"""Sources, .npy, .npz and raw files, against NumPy."""

import io
import pickle
import struct
import zipfile

import numpy as np
import pytest
from support.arrays import (
    TYPES,
    archive,
    assert_same,
    noise,
    put,
    refusal,
    saved,
    through_pipes,
    with_header,
    written,
)


@pytest.mark.parametrize("code", TYPES)
def test_every_type_is_read_in_any_order_and_written_as_numpy_does(halfulp, code):
    x = noise(code)
    assert written(halfulp, x, "y.npy") == saved(x)
    assert written(halfulp, x, "y.bin") == x.tobytes()
    swapped = x.byteswap().view(x.dtype.newbyteorder())
    assert_same(halfulp.read(np.asfortranarray(swapped)), x)
    name = "bfloat16" if code == "V2" else x.dtype.name
    assert_same(halfulp.read(f"y.bin:{name}:2x3x5"), x)


@pytest.mark.parametrize(
    "shape", [(), (0,), (7,), (3, 0, 2), (10**9, 0), *[(10,) + (1,) * n for n in range(11, 16)]]
)
def test_headers_of_any_shape_are_numpys(halfulp, shape):
    x = noise("f4", shape)
    assert written(halfulp, x, "no-ending") == saved(x)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_is_read(halfulp, version):
    assert_same(halfulp.read(put(halfulp, saved(noise("f8"), version))), noise("f8"))


@pytest.mark.parametrize(
    "header",
    [
        '{"shape":(2,3),"fortran_order":False,"descr":"<f8"}',
        "{u'descr': u'<f8', u'fortran_order': False, u'shape': (2L, 3L), } \n",
        " { 'fortran_order' : False ,\n 'descr' : '=f8' , 'shape' : ( 2 , 3 , ) }\n",
        "{'descr': 'float64', 'fortran_order': False, 'shape': [2, 3]}",
        "{'descr': '<d', 'fortran_order': False, 'shape': (2, 3)}",
    ],
)
def test_other_writers_headers_are_read(halfulp, header):
    x = noise("f8", (2, 3))
    assert_same(halfulp.read(put(halfulp, with_header(header, x.tobytes()))), x)


def test_words_are_read_as_the_type_that_is_named(halfulp):
    words = noise("u2", (4,))
    header = "{'descr': '<V2', 'fortran_order': False, 'shape': (4,)}"
    assert_same(halfulp.read(put(halfulp, with_header(header, words.tobytes()))), words.view("V2"))
    for code in ["V2", "u2", "i2"]:
        name = halfulp.save("w.npy", words.view(code))
        assert_same(halfulp.read(f"{name}:bfloat16"), words.view("V2"))
        assert_same(halfulp.read(f"{name}:float16"), words.view("f2"))
    assert_same(halfulp.read("w.npy:int16"), words.view("i2"))


@pytest.mark.parametrize(
    ("code", "name"), [("f2", "bfloat16"), ("f4", "float64"), ("i4", "float32"), ("u2", "int16")]
)
def test_a_type_never_converts(halfulp, code, name):
    line = refusal(halfulp, f"{halfulp.save('w.npy', noise(code))}:{name}")
    assert f"w.npy: holds {np.dtype(code).name}, not {name}" in line


def test_any_byte_but_zero_is_true(halfulp):
    x = halfulp.read(put(halfulp, bytes([0, 1, 2, 255])) + ":bool:4")
    assert x.tobytes() == bytes([0, 1, 1, 1])


def claiming(shape, descr="<f4"):
    return with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}")


GOOD = saved(np.arange(6, dtype=np.float32))
BAD_FILES = {
    "pickled Python objects": saved(np.array([{}], object)),
    "structured": saved(np.zeros(2, "f4,i4")),
    "complex": saved(np.zeros(2, np.complex64)),
    "strings": saved(np.array(["ab"])),
    "dates": saved(np.zeros(2, "M8[s]")),
    "long doubles": claiming((0,), "<f16"),
    "float8": saved(np.zeros(2, "V1")),
    "needs 24 bytes, but 23": GOOD[:-1],
    "needs 4000000000000 bytes, but 0": claiming((10**12,)),
    "ends inside the .npy header": GOOD[:20],
    "several arrays": GOOD + GOOD,
    "version 4.0": GOOD[:6] + b"\x04" + GOOD[7:],
    "'shape' is not": claiming((-1,)),
    "no 'shape'": with_header("{'descr': '<f4', 'fortran_order': False}"),
    "is empty": b"",
    "input:float32:1x64x56x56": bytes(100),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "Python pickle": pickle.dumps(np.zeros(3), 4),
    "torch.load": archive(("model/data.pkl", b"\x80\x02"), ("model/data/0", b"")),
    "holds no arrays": archive(),
    "two arrays are named 'x'": archive(("x.npy", GOOD), ("w.npy", GOOD), ("x", GOOD)),
    "member 'notes.txt': is not a .npy": archive(("x.npy", GOOD), ("notes.txt", b"hello")),
    "member 'x.npy': is damaged: its CRC": archive(("x.npy", GOOD)).replace(GOOD[-8:], bytes(8)),
    "zip directory is missing": archive(("x.npy", GOOD))[:-30],
    "only stored and deflated": archive(("x.npy", GOOD), method=zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(halfulp, cause):
    line = refusal(halfulp, put(halfulp, BAD_FILES[cause]))
    assert "input: " in line
    assert cause in line


def test_members_of_the_very_same_name_are_refused(halfulp):
    twice = archive(("x.npy", GOOD), ("w.npy", GOOD)).replace(b"w.npy", b"x.npy")
    assert "two arrays are named 'x'" in refusal(halfulp, put(halfulp, twice))


def test_a_member_cannot_claim_more_than_the_file_holds(halfulp):
    data = bytearray(archive(("x.npy", claiming((10**9,))), method=zipfile.ZIP_DEFLATED))
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 4 * 10**9)
    assert "more data than the file can hold" in refusal(halfulp, put(halfulp, data))


@pytest.mark.parametrize("shape", [(1,) * 17, (2**40, 2**40)])
def test_a_shape_over_the_limits_exits_with_3(halfulp, shape):
    assert "over the limit" in refusal(halfulp, put(halfulp, claiming(shape)), code=3)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_are_read(halfulp, save):
    x = np.asfortranarray(noise("f4", (300, 200)))
    save(halfulp.folder / "x.npz", x)
    assert_same(halfulp.read("x.npz"), x)
    assert through_pipes((halfulp.folder / "x.npz").read_bytes()).stdout == saved(x.copy("C"))


def test_archives_are_written_stored_and_undated(halfulp):
    x = noise("f4")
    with zipfile.ZipFile(io.BytesIO(written(halfulp, x, "y.npz"))) as zipped:
        (member,) = zipped.infolist()
        assert zipped.read("y.npy") == saved(x)
    assert (member.compress_type, member.date_time) == (zipfile.ZIP_STORED, (1980, 1, 1, 0, 0, 0))
    with np.load(halfulp.folder / "y.npz") as loaded:
        assert_same(loaded["y"], x)


def test_pipes_carry_arrays_in_and_out():
    x = noise("f4", (300, 200))
    assert through_pipes(saved(x)).stdout == saved(x)
    assert through_pipes(x.tobytes(), "/dev/stdin:float32:300x200").stdout == saved(x)
    assert b"truncated" in through_pipes(saved(x)[:-1]).stderr
    assert b"has 3 bytes after" in through_pipes(saved(x) + b"abc").stderr


@pytest.mark.parametrize(
    ("text", "shape"),
    [("scalar", ()), ("[]", ()), ("1,1", (1, 1)), ("(1,)", (1,)), ("0x3", (0, 3))],
)
def test_raw_shapes(halfulp, text, shape):
    x = noise("f4", shape)
    assert_same(halfulp.read(f"{put(halfulp, x.tobytes())}:f32:{text}"), x)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("y.bin:float32:2x4", "y.bin: has 24 bytes, but float32 [2,4] needs 32"),
        ("y.bin:float32:5", "y.bin: has 24 bytes, but float32 [5] needs 20"),
        ("y.bin:int8", "as in y.bin:int8:"),
        ("y.bin:2x3:float32", "as in y.bin:float32:2x3"),
        ("y.bin:real:2x3", "'real' is not a type"),
        ("y.bin:float32:2x", "'2x' is not a shape"),
        ("y.bin:float32:", "'' is not a shape"),
        ("x.npy:float32:6", "leave out the type and shape"),
        ("z.bin:float32:2x3", "z.bin: no such file"),
        ("z.npy", "z.npy: no such file"),
        ("./normal:2x3", "no such file"),
        ("gauss:2x3", "normal, uniform"),
        (".:float32:2", "is a folder"),
    ],
)
def test_a_bad_source_is_explained(halfulp, source, cause):
    put(halfulp, bytes(24), "y.bin")
    put(halfulp, GOOD, "x.npy")
    assert cause in refusal(halfulp, source)


@pytest.mark.parametrize(
    "name",
    ["photo.png", "12:30:00.npy", "lr=0.1", "é è.npy", "normal(1).npy", "a:int8", "./int(2):3"],
)
def test_an_existing_file_is_read_whatever_its_name(halfulp, name):
    x = noise("f4")
    halfulp.save(name, x)
    assert_same(halfulp.read(name), x)
    assert_same(halfulp.read(f"{name}:float32"), x)


def test_generated_data_wins_over_a_file_unless_a_path_is_forced(halfulp):
    halfulp.save("const(1):1", np.float32([2]))
    assert halfulp.read("const(1):1") == [1]
    assert halfulp.read("./const(1):1") == [2]
