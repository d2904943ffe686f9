"""Sums of integers against Python's own, which do not overflow."""

import numpy as np
import pytest
from support import models
from support.library import LibraryError, audit, evaluate
from support.verdicts import outcome

TYPES = [np.int32, np.int64, np.uint32, np.uint64]


def draw(dtype, *shapes):
    """Any values of the type, in reversed axes so that none is row-major."""
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    return [random.integers(limits.min, limits.max, s[::-1], dtype).T for s in shapes]


def assert_wrapped(got, exact, dtype):
    wanted = np.asarray(exact % 2**64, object).astype(np.uint64).astype(dtype)
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("dtype", TYPES)
def test_products_wrap(dtype):
    a, b, c = arrays = draw(dtype, (2, 3, 5), (5, 4), (4,))
    big_a, big_b, big_c = (x.astype(object) for x in arrays)
    assert_wrapped(evaluate("matmul", a, b), big_a @ big_b, dtype)
    y = evaluate("gemm", a[1].T, b, c, alpha=-3, beta=2.0**40 + 2**20, transA=1)
    assert_wrapped(y, -3 * (big_a[1] @ big_b) + (2**40 + 2**20) * big_c, dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("axes", [(0, 2), (1,), (0, 1, 2)])
def test_sums_wrap_and_means_truncate(dtype, axes):
    (x,) = draw(dtype, (3, 4, 5))
    total = x.astype(object).sum(axes, keepdims=True)
    assert_wrapped(evaluate("reduce_sum", x, axes=axes, keepdims=1), total, dtype)
    mean = np.sign(total) * (abs(total) // (x.size // total.size))
    assert_wrapped(evaluate("reduce_mean", x, axes=axes, keepdims=1), mean, dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_running_sums_wrap(dtype):
    (x,) = draw(dtype, (3, 6, 2))
    big = x.astype(object)
    assert_wrapped(evaluate("cumsum", x, axis=1), big.cumsum(1), dtype)
    after = big.sum(1, keepdims=True) - big.cumsum(1)
    assert_wrapped(evaluate("cumsum", x, axis=1, exclusive=1, reverse=1), after, dtype)


def test_long_empty_and_scalar_sums():
    assert evaluate("reduce_sum", np.arange(200_000).reshape(2, -1)) == 199_999 * 100_000
    assert evaluate("reduce_sum", np.int32(-7)) == -7
    assert evaluate("reduce_mean", np.zeros((2, 0), np.int32), axes=1).tolist() == [0, 0]


@pytest.mark.parametrize("dtype", TYPES[:2])
def test_onnxruntime_s_mean_of_a_wrapped_sum_passes(dtype):
    (x,) = draw(dtype, (8, 9))
    for kind, verdict in (("ReduceSum", ("exact",)), ("ReduceMean", ("rounding", "unspecified"))):
        inputs = x, np.int64([1])
        got = models.run_onnxruntime(*models.one_node(kind, *inputs))["y"]
        assert outcome(audit(kind, *inputs, got=got, like="onnx")) == verdict
        got[3] += 1
        assert audit(kind, *inputs, got=got, like="onnx")["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("operator", "types", "flags", "cause"),
    [
        ("matmul", ["i4", "i8"], {}, "a is int32 but b is int64"),
        ("matmul", ["i1", "i1"], {}, "astype"),
        ("global_avg_pool", ["i4"], {}, "astype"),
        ("gemm", ["i4", "i4"], {"alpha": 0.5}, "must be whole numbers"),
        ("gemm", ["i4", "i4"], {"alpha": "inf"}, "must be whole numbers"),
    ],
)
def test_errors(operator, types, flags, cause):
    with pytest.raises(LibraryError, match=cause):
        evaluate(operator, *(np.ones((2, 2), name) for name in types), **flags)
