"""The worked examples of docs/semantics.md, and the defaults of each dialect."""

import numpy as np
import pytest
from support.library import evaluate


def row(*values, dtype=np.float32):
    return np.array(values, dtype).reshape(1, 1, 1, -1)


def bits(array):
    return array.view(f"u{array.itemsize}").ravel().tolist()


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ({}, [1, 3, 2]),
        ({"count_include_pad": False}, [1.5, 3, 4]),
        ({"like": "onnx"}, [1.5, 3, 4]),
        ({"like": "onnx", "count_include_pad": True}, [1, 3, 2]),
        ({"divisor_override": -2}, [-1.5, -4.5, -2]),
    ],
)
def test_what_a_ceil_mode_divisor_counts(flags, wanted):
    window = {"kernel": (1, 3), "stride": (1, 2), "padding": (0, 1), "ceil_mode": True}
    assert evaluate("avg_pool2d", row(1, 2, 3, 4), **window, **flags).ravel().tolist() == wanted


@pytest.mark.parametrize(("padding", "wanted"), [("same", [321, 43]), ("same_lower", [210, 432])])
def test_where_same_padding_puts_the_odd_zero(padding, wanted):
    y = evaluate("conv2d", row(1, 2, 3, 4), row(1, 10, 100), stride=2, padding=padding)
    assert y.ravel().tolist() == wanted


def test_cases_where_float64_is_no_reference():
    assert bits(evaluate("reduce_sum", row(1, 2.0**-24, 2.0**-80))) == [0x3F800001]
    assert evaluate("reduce_mean", row(1e30, 1, -1e30)) == np.float32(1 / 3)
    assert evaluate("reduce_mean", row(3e38, 3e38)) == np.float32(3e38)


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
def test_zeros_and_nans(engine):
    def run(operator, *inputs, **flags):
        return bits(evaluate(operator, *inputs, engine=engine, **flags))

    assert run("reduce_sum", row(-0.0, -0.0)) == [0]
    assert run("reduce_mean", row(-1e-45, 0, 0)) == [0x80000000]
    assert run("avg_pool2d", row(1, -1), kernel=(1, 2), divisor_override=-2) == [0]
    assert run("reduce_sum", row()) == [0]
    assert run("reduce_mean", row()) == [0x7FC00000]
    assert run("reduce_sum", row(np.inf, -np.inf, dtype=np.float16)) == [0x7E00]
    assert run("reduce_sum", row(-np.nan, dtype=np.float64)) == [0x7FF8 << 48]
    assert run("conv2d", row(1), row(np.inf), padding=(0, 1, 0, 0)) == [0x7FC00000, 0x7F800000]
    assert run("conv2d", row(1, np.nan, 1), row(1, 1), dilation=2) == [0x40000000]
    no_real_element = {"kernel": 1, "padding": (0, 1, 0, 0), "count_include_pad": False}
    assert run("avg_pool2d", row(2), **no_real_element) == [0x7FC00000, 0x40000000]


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_mean_a_hair_from_a_tie_is_rounded_once(engine, sign):
    """Each tie alone would go to its even neighbour, away from 1 + 2^-23."""
    for tie, hair in (2.0**-24, 2.0**-100), (3 * 2.0**-24, -(2.0**-100)):
        x = sign * row(3, 3 * tie, hair)
        assert evaluate("reduce_mean", x, engine=engine) == sign * (1 + 2.0**-23)


def test_out_dtype_rounds_the_exact_value_not_a_float32():
    x = row(1, 2.0**-11, 2.0**-40)
    assert evaluate("reduce_sum", x, out_dtype="float16") == np.float16(1 + 2.0**-10)
    assert evaluate("reduce_sum", x, out_dtype="float64") == 1 + 2.0**-11 + 2.0**-40


@pytest.mark.parametrize(
    ("like", "conv", "pool", "mean"),
    [
        ("torch", (1, 5, 5, 7), (1, 3, 3, 4), (1, 6, 8)),
        ("onnx", (1, 5, 5, 7), (1, 3, 5, 7), (1, 1, 6, 8)),
        ("tf", (1, 2, 5, 5), (1, 1, 3, 8), (1, 6, 8)),
    ],
)
def test_like_changes_the_defaults(like, conv, pool, mean):
    x = np.ones((1, 3, 6, 8), np.float32)
    w = np.ones((2, 2, 8, 5) if like == "tf" else (5, 3, 2, 2), np.float32)
    assert evaluate("conv2d", x, w, like=like).shape == conv
    assert evaluate("avg_pool2d", x, kernel=2, like=like).shape == pool
    assert evaluate("reduce_mean", x, axes=1, like=like).shape == mean


def test_empty_batches_and_channels():
    w, b = np.ones((2, 0, 1, 1), np.float32), np.float32([3, 4])
    assert evaluate("conv2d", np.ones((1, 0, 1, 1), np.float32), w, b).ravel().tolist() == [3, 4]
    assert evaluate("conv2d", np.ones((0, 0, 5, 5), np.float32), w).shape == (0, 2, 5, 5)


@pytest.mark.parametrize("batches", [(0, 1), (1, 0)])
def test_an_empty_batch_broadcasts_with_a_batch_of_one(batches):
    a, b = (np.ones((length, 2, 2), np.float32) for length in batches)
    assert evaluate("matmul", a, b).shape == (a @ b).shape
