"""Faults that no catalogue lists: the divisor, the source and the region are worked out."""

import numpy as np
import pytest
from support.library import audit, evaluate
from support.loops import windows
from support.verdicts import gaussian


def cause(result, name):
    """The share that it explains and its text, or None."""
    found = [(c["explains"], c["text"]) for c in result["causes"] if c["id"] == name]
    assert len(found) <= 1
    return found[0] if found else None


def count(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def normal(seed, *shape, dtype=np.float32):
    return gaussian(seed, shape)[0].astype(dtype)


def test_the_end_padding_left_uncounted():
    x = count(1, 1, 6, 2)
    flags = {"kernel": (5, 1), "stride": 1, "padding": "same_lower"}
    seen = evaluate("avg_pool2d", x, **flags)
    seen[0, 0, 4:] = [[7, 8], [8, 9]]
    result = audit("avg_pool2d", x, got=seen, **flags)
    assert result["verdict"] == "wrong"
    assert cause(result, "divisor") == (
        1,
        "the outputs in row 4 were divided by 4, and those in the last row by 3, not by 5: "
        "that counts only their real elements, and no padding",
    )


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_ceil_mode_pool_that_divides_by_10_everywhere(dtype):
    x = normal(0, 1, 16, 32, 24, dtype=dtype)
    taps = windows(x.transpose(0, 3, 1, 2), (3, 3), (2, 2), padding=(0, 0, 1, 1))
    got = (taps.astype(float).sum((4, 5)) / 10).astype(dtype).transpose(0, 2, 3, 1)
    result = audit("avg_pool2d", x, got=got, kernel=3, stride=2, ceil_mode=True, layout="nhwc")
    assert cause(result, "divisor") == (1, "every output was divided by 10, not by 9, 6 or 4")
    got[:, :-1, :-1] = evaluate("avg_pool2d", x, kernel=3, stride=2, layout="nhwc")
    result = audit("avg_pool2d", x, got=got, kernel=3, stride=2, ceil_mode=True, layout="nhwc")
    assert cause(result, "divisor") == (
        1,
        "the outputs in the last row or the last column were divided by 10, not by 6 or 4",
    )


@pytest.mark.parametrize(
    ("rows", "n", "dtype"),
    [
        (1, 100, "f4"),
        (64, 2, "f4"),
        (64, 768, "f4"),
        (64, 1500, "f4"),
        (64, 99, "f2"),
        (3, 99, "f8"),
    ],
)
@pytest.mark.parametrize("shift", [0, 3])
def test_a_mean_over_n_minus_1(rows, n, dtype, shift):
    x = (normal(n, rows, n) + shift).astype(dtype)
    got = (x.sum(1, dtype=dtype if dtype != "f2" else "f4") / (n - 1)).astype(dtype)
    result = audit("reduce_mean", x, got=got, axes=1, keepdims=False)
    assert result["verdict"] == "wrong"
    explains, text = cause(result, "divisor")
    assert explains == 1
    assert text.endswith(f"divided by {n - 1}, not by {n}: that is n - 1 for n")


def test_a_divisor_of_one_channel_and_one_that_explains_only_some():
    x = normal(1, 2, 5, 8, 8)
    got = evaluate("avg_pool2d", x, kernel=2)
    got[:, 3] = windows(x, (2, 2), (2, 2)).sum((4, 5))[:, 3] / np.float32(7)
    text = "the outputs in channel 3 were divided by 7, not by 4"
    assert cause(audit("avg_pool2d", x, got=got, kernel=2), "divisor") == (1, text)
    got[0, 0, :2] += np.float32(0.37)
    assert cause(audit("avg_pool2d", x, got=got, kernel=2), "divisor") == (
        0.8,
        text + ". That accounts for only 32 of the 40 that fail",
    )


@pytest.mark.parametrize("kind", ["normal", "positive", "whole", "constant", "float16"])
def test_other_faults_get_no_divisor(kind):
    rng = np.random.default_rng(2)
    for _ in range(40):
        shape = (rng.integers(1, 20), rng.choice([4, 10, 60, 300]))
        x = {
            "normal": rng.normal(size=shape),
            "whole": rng.integers(0, 4, shape),
            "constant": np.full(shape, rng.random()),
        }.get(kind, rng.random(shape))
        x = x.astype("f2" if kind == "float16" else "f4")
        kept = rng.choice([shape[1] // 2, shape[1] - 1])
        got = (x[:, :kept].sum(1, dtype="f4") / np.float32(shape[1])).astype(x.dtype)
        assert not cause(audit("reduce_mean", x, got=got, axes=1, keepdims=False), "divisor")


@pytest.mark.parametrize(
    ("lost", "text"),
    [
        (np.s_[:, 5:], "the last of 6 input channels"),
        (np.s_[:, 4:], "the last 2 of 6 input channels"),
        (np.s_[:, 2], "input channel 2 of 6, counted from 0"),
        (np.s_[:, :, 0], "the first of 3 kernel rows"),
        (np.s_[:, 1, 0, 2], "term 11 of 54, counted from 0"),
    ],
)
def test_the_terms_that_a_convolution_lost(lost, text):
    x, w, bias = gaussian(3, (1, 6, 7, 7), (4, 6, 3, 3), (4,))
    holed = w.copy()
    holed[lost] = 0
    got = np.einsum("nchwij,ocij->nohw", windows(x, (3, 3), (1, 1)), holed) + bias[:, None, None]
    result = audit("conv2d", x, w, bias, got=got)
    assert cause(result, "source") == (1, f"every sum leaves out {text}")


def test_a_term_lost_in_float16():
    x = normal(16, 200, 300, dtype="f2") + np.float16(1)
    got = (x[:, :-1].sum(1, dtype="f4") / 300).astype("f2")
    result = audit("reduce_mean", x, got=got, axes=1, keepdims=False)
    assert result["verdict"] == "wrong"
    assert cause(result, "source") == (1, "every sum leaves out the last of 300 terms")


def test_a_tail_lost_by_all_sums_or_by_some():
    a, b = gaussian(4, (9, 67), (67, 20))
    short = a[:, :64] @ b[:64]
    whole = "every sum leaves out the last 3 of 67 terms"
    assert cause(audit("matmul", a, b, got=short), "source") == (1, whole)
    result = audit("matmul", a, b, got=np.hstack([(a @ b)[:, :16], short[:, 16:]]))
    explains, text = cause(result, "source")
    assert explains < 1
    assert text.startswith(
        "36 of the 36 sums that fail leave out the last 3 of 67 terms. That does"
    )
    assert cause(result, "region") == (
        0,
        "the elements in the last 4 columns fail, and no others",
    )


@pytest.mark.parametrize(
    "taken",
    ["x[:2]", "x[1::2]", "x[::-2]", "x[::2, ::-1]", "x[:, ::2]", "x[1, 1::2, 5]", "x[...]",
     "x[::2].transpose(0, 2, 1)", "x[1:3, :, ::5].transpose(2, 0, 1)", "x[2, 3, 4]"],
)  # fmt: skip
def test_what_a_slice_took(taken):
    x = normal(5, 8, 5, 4).T[:, :, :7]
    got = eval(taken)
    result = audit("strided_slice", x, got=got, index="0:4:2")
    assert cause(result, "source") == (1, f"it took {taken}, where it should take x[::2]")


def test_a_flat_run_and_wrong_strides():
    x = normal(6, 4, 6)
    for got, text in [
        (x.ravel()[:12].reshape(4, 3), "x.flat[0:12]"),
        (
            x.ravel()[5 * np.arange(4)[:, None] + 2 * np.arange(3)],
            "x.flat[0 + 5*i + 2*j] for output [i, j]",
        ),
    ]:
        found = cause(audit("strided_slice", x, got=got, index=":,::2"), "source")
        assert found == (1, f"it took {text}, where it should take x[:, ::2]")


def test_the_reported_slices():
    x = count(5)
    result = audit("slice", x, got=x[::-1], starts=0, ends=5, steps=-1)
    assert cause(result, "source") == (1, "it took x[::-1], where it should take nothing")
    result = audit("strided_slice", x[:4], got=x[:0], begin=-1, end=0, shrink_axis_mask=1)
    assert cause(result, "source") == (
        1,
        "it took an empty range of x, where it should take x[3]: "
        "a single index, which drops its axis",
    )
    result = audit("strided_slice", count(12), got=count(2, 3) * 2, index="::2")
    assert [c["explains"] for c in result["causes"]] == [1]


@pytest.mark.parametrize("seed", range(5))
def test_a_slice_of_bool(seed):
    x = np.random.default_rng(seed).random((4, 4, 4)) < 0.5
    result = audit("strided_slice", x, got=x[:2], index="0:4:2")
    assert cause(result, "source") == (1, "it took x[:2], where it should take x[::2]")


def test_bool_moved_in_words():
    x = np.random.default_rng(0).random((6, 7, 4)) < 0.5
    got = x.ravel().view("u2")[np.arange(168).reshape(x.shape)[:, :, 1:3].ravel()[:42]]
    result = audit("strided_slice", x, got=got.view("?").reshape(6, 7, 2), index=":,:,1:3")
    text = "it took x[:, :, 1:3] as if the elements had 2 bytes, not 1"
    assert cause(result, "source") == (1, text)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
def test_chance_gets_no_source(share):
    rng = np.random.default_rng(7)
    for trial in range(150):
        x = rng.random((4, *rng.integers(1, 5, 2))) < share
        flipped = x[::2].copy()
        flipped.flat[rng.integers(flipped.size)] ^= True
        got = [rng.random(flipped.shape) < share, flipped, np.zeros_like(flipped)][trial % 3]
        assert not cause(audit("strided_slice", x, got=got, index="::2"), "source")


def test_sources_that_the_data_cannot_tell_apart():
    x = np.tile(np.random.default_rng(8).random((2, 200)) < 0.5, (2, 1))
    _, text = cause(audit("strided_slice", x, got=x[1], index="0"), "source")
    assert text.startswith("it took x[3] or x[1] (the data cannot tell them apart)")


def test_what_other_moves_took():
    x = normal(9, 4, 4, 6)
    result = audit("transpose", x, got=x.transpose(1, 2, 0), perm=(2, 0, 1))
    assert cause(result, "source") == (
        1,
        "it took x.transpose(1, 2, 0), where it should take x.transpose(2, 0, 1)",
    )
    indices = np.array([[5, -2], [0, 3]])
    result = audit("gather", x, indices, got=x[:, :, indices.clip(0)], axis=2)
    assert cause(result, "source") == (
        1,
        "it took x[:, :, [5, 0, 0, 3]], where it should take x[:, :, [5, 4, 0, 3]]",
    )
    row = x[0, 0]
    result = audit("pad", row, got=np.pad(row, (1, 2), "symmetric"), pads=(1, 2), mode="wrap")
    assert cause(result, "source") == (
        1,
        "it took x[[0, 0:6, 5, 4]], where it should take x[[5, 0:6, 0:2]]",
    )
    result = audit("pad", x[0], got=np.pad(x[0], ((0, 0), (2, 1))), pads=(0, 1, 0, 2))
    assert cause(result, "source")[1] == (
        "it took x[:, [fill 0 (2 times), 0:6, fill 0]], "
        "where it should take x[:, [fill 0, 0:6, fill 0 (2 times)]]"
    )


def test_one_wrong_element_has_no_source():
    x = normal(10, 6, 6)
    got = x.T.copy()
    got[5, 4] = 1
    assert audit("transpose", x, got=got)["causes"] == []


def spoiled(shape, *places):
    marks = np.zeros(shape, bool)
    for place in places:
        marks[place] = True
    return marks


@pytest.mark.parametrize(
    ("places", "text"),
    [
        ([np.s_[:, :, -1], np.s_[..., -1]], "the last row or the last column"),
        ([np.s_[:, :, [0, -1]], np.s_[..., [0, -1]]], "the border"),
        ([np.s_[1, 2, :2], np.s_[1, 2, :, 0]],
         "the first 2 rows or the first column, within channel 2, within the last batch item"),
        ([np.s_[:, 3]], "channel 3"),
        ([np.s_[:, [1, 3]]], "channels 1 and 3"),
        ([np.s_[0]], "the first batch item"),
        ([np.s_[:, :, 2:5]], "rows 2 to 4"),
        ([np.s_[..., 3::4]], "columns 3, 7, 11 and so on"),
        ([np.s_[-1, -1, -2:], np.s_[-1, -1, -3, 5:]], "the last 43 elements in row-major order"),
    ],
)  # fmt: skip
def test_where_a_pool_fails(places, text):
    x = normal(11, 2, 5, 20, 32)
    got = evaluate("avg_pool2d", x, kernel=2)
    got[spoiled(got.shape, *places)] = 1000
    result = audit("avg_pool2d", x, got=got, kernel=2)
    assert cause(result, "region") == (0, f"the elements in {text} fail, and no others")


@pytest.mark.parametrize("operator", ["tanh", "identity"])
def test_where_a_function_or_a_move_fails(operator):
    x = normal(12, 3, 40, 50)
    got = evaluate(operator, x)
    marks = spoiled(x.shape, np.s_[:, 7]) & (normal(13, *x.shape) > 0)
    got[marks] = np.nan
    text = f"all that fails is in index 7 on axis 1: {marks.sum()} of the 150 elements there"
    assert cause(audit(operator, x, got=got), "region") == (0, text)


def test_scattered_failures_have_no_certain_region_and_seldom_any():
    rng = np.random.default_rng(14)
    regions = []
    for _ in range(500):
        x = rng.normal(size=rng.integers(1, 12, rng.integers(1, 5))).astype("f4")
        got = np.where(rng.random(x.shape) < rng.choice([0.003, 0.05, 0.5, 0.97]), x, -x)
        regions += [c for c in audit("neg", x, got=got)["causes"] if c["id"] == "region"]
    assert len(regions) <= 5
    assert not any(c["certain"] for c in regions)


def test_a_small_region_may_be_chance():
    x = normal(15, 20, 4)
    got = -x
    got[7] = 0
    (found,) = audit("neg", x, got=got)["causes"]
    assert found["text"] == "the elements in row 7 fail, and no others, though that may be chance"
    assert not found["certain"]


def test_a_repeated_row_of_bools_gets_a_source_that_is_not_certain():
    x = np.random.default_rng(0).random((20, 7)) < 0.5
    result = audit("strided_slice", x, got=x[[2] * 18], index="2:")
    (named,) = [each for each in result["causes"] if each["id"] == "source"]
    assert named["text"].startswith("it took x.flat[14 + 1*j] for output [i, j] (though")
    assert not named["certain"]
