"""Arrays as bytes, and through the program unchanged, for the tests of file formats."""

import io
import struct
import subprocess
import zipfile

import numpy as np
from support.program import PROGRAM

TYPES = ["f4", "f8", "f2", "V2", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]
COPY = ("eval", "strided_slice", "--index", "...")


def noise(code, shape=(2, 3, 5)):
    """Arbitrary bits, so NaN payloads and subnormals too."""
    dtype = np.dtype(code)
    count = int(np.prod(shape)) * dtype.itemsize
    data = np.random.default_rng(0).integers(0, 2 if code == "?" else 256, count, np.uint8)
    return data.view(dtype).reshape(shape)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + data


def archive(*members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as zipped:
        for name, data in members:
            zipped.writestr(name, data)
    return file.getvalue()


def put(halfulp, data, name="input"):
    (halfulp.folder / name).write_bytes(data)
    return name


def assert_same(got, want):
    assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())


def refusal(halfulp, source, code=2):
    return halfulp.error(*COPY, source, "-o", "y.npy", code=code)


def written(halfulp, array, name):
    done = halfulp(*COPY, array, "-o", name)
    assert done.returncode == 0, done.stderr
    return (halfulp.folder / name).read_bytes()


def through_pipes(data, source="/dev/stdin"):
    command = [PROGRAM, *COPY, source, "-o", "/dev/stdout"]
    return subprocess.run(command, input=data, capture_output=True, check=False)
