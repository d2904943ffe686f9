"""Arrays of every kind and layout go in, in place where they can, and come back."""

import gc
import sys
import tracemalloc
import weakref

import halfulp as hu
import ml_dtypes
import numpy as np
import pytest
from halfulp import _arrays

X = np.random.default_rng(0).standard_normal((4, 5, 6), dtype=np.float32)


class Exported:
    """Offers DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Unversioned(Exported):
    def __dlpack__(self):
        return self.array.__dlpack__()


class OnDevice(Exported):
    def __dlpack__(self, *, dl_device=None, **options):
        assert dl_device == (1, 0), "the device's own memory was asked for"
        return self.array.copy().__dlpack__()

    def __dlpack_device__(self):
        return 2, 0


class OnOldDevice(Unversioned):
    def __dlpack_device__(self):
        return 2, 0

    def get(self):
        return self.array.copy()


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array):
    records = np.zeros(array.shape, [("value", array.dtype), ("flag", "u1")])
    records["value"] = array
    return records["value"]


IN_PLACE = {
    "transposed": lambda x: x.transpose(2, 0, 1),
    "reversed": lambda x: x[::-1, ::2, ::-3],
    "broadcast": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "read-only": read_only,
    "no axes": lambda x: x[1, 2, 3, ...],
}
COPIED = {
    "swapped": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned": unaligned,
    "records": in_records,
    "scalar": lambda x: x[1, 2, 3],
    "empty": lambda x: x[:, :0],
}


@pytest.mark.parametrize("layout", [*IN_PLACE, *COPIED])
@pytest.mark.parametrize("dtype", _arrays.TYPE_NAMES)
def test_every_type_in_every_layout(dtype, layout):
    dense = np.abs(X * 20).astype(ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype)
    x = {**IN_PLACE, **COPIED}[layout](dense)
    y = hu.transpose(x)
    assert (type(y), y.dtype, y.shape) == (np.ndarray, dense.dtype, x.shape[::-1])
    assert np.array_equal(y, x.T)
    assert y.flags.c_contiguous
    assert y.flags.writeable
    assert not np.shares_memory(x, y)


@pytest.mark.parametrize("layout", IN_PLACE)
@pytest.mark.parametrize("kind", [np.asarray, Exported, memoryview])
def test_memory_is_shared(kind, layout):
    x = IN_PLACE[layout](X)
    seen = hu.to_numpy(kind(x))
    assert np.shares_memory(seen, x)
    assert np.array_equal(seen, x)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_a_strided_input_is_copied_by_neither_side(dtype):
    x = np.ones((2048, 2048), dtype)[::-1].T
    tracemalloc.start()
    total = hu.reduce_sum(x, out_dtype="float32", threads=1, max_memory="4M")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 2048**2
    assert peak < 2**20


@pytest.mark.parametrize(
    "kind", [Exported, Unversioned, OnDevice, OnOldDevice, lambda x: x.__dlpack__()]
)
def test_dlpack(kind):
    x = X[::-1, 1:].transpose(1, 0, 2).copy().transpose(2, 0, 1)[1:]
    assert np.array_equal(hu.neg(kind(x)), -x)
    assert hu.neg(kind(x[:0])).shape == x[:0].shape


def test_bfloat16_without_ml_dtypes(monkeypatch):
    expected = X.astype(ml_dtypes.bfloat16)
    monkeypatch.setattr(_arrays, "_numpy_bfloat16", lambda: None)
    y = hu.cast(X, to="bfloat16")
    assert isinstance(y, hu.BFloat16Array)
    assert np.array_equal(y.bits, expected.view(np.uint16))
    assert np.array_equal(np.asarray(y[1]), expected[1].astype(np.float32))
    assert np.array_equal(hu.mul(y, 0.3).bits, (expected * expected.dtype.type(0.3)).view("u2"))
    assert repr(hu.cast([1.5], to="bfloat16")) == "BFloat16Array([1.5])"
    with pytest.raises(TypeError, match="uint16"):
        hu.BFloat16Array(X)


@pytest.mark.parametrize(
    ("value", "kind", "message"),
    [
        (X.astype(np.complex64), hu.UnsupportedError, "complex64"),
        (Exported(X.astype(np.complex64)), hu.UnsupportedError, "DLPack"),
        (X.astype(ml_dtypes.float8_e4m3fn), hu.UnsupportedError, "float8_e4m3fn"),
        (X.astype(np.longdouble), hu.UnsupportedError, "float128"),
        (np.ma.masked_less(X, 0), hu.InvalidError, "masked"),
        ([[1.0], [1.0, 2.0]], ValueError, "inhomogeneous"),
        (["1"], TypeError, "numbers"),
        (10**30, hu.InvalidError, "fits 64 bits"),
    ],
)
def test_what_is_no_tensor_is_refused(value, kind, message):
    with pytest.raises(kind, match=message):
        hu.neg(value)


@pytest.mark.parametrize("kind", [lambda x: x, Exported])
def test_a_job_holds_its_inputs_and_an_output_holds_neither(kind):
    x = X.copy()
    alive = weakref.ref(x)
    job = hu.Job("identity")
    job.add_input(kind(x))
    del x
    job.compute()
    assert alive() is not None
    y = job.output()
    del job
    assert alive() is None
    assert np.array_equal(y, X)


def test_calls_leak_nothing():
    def calls():
        hu.split(Exported(X), [1, 3])
        hu.diff({"a": X}, {"a": X, "b": X})
        with pytest.raises(hu.InvalidError):
            hu.matmul(X, X)

    def blocks_in_use():
        gc.collect()
        getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
        return sys.getallocatedblocks()

    calls()
    blocks, references = blocks_in_use(), sys.getrefcount(X)
    for _ in range(300):
        calls()
    assert blocks_in_use() - blocks < 150
    assert sys.getrefcount(X) == references
