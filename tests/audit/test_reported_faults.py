"""Faults reported against real frameworks: eval gives the right value, and the audit of the
seen one says why it fails."""

from typing import NamedTuple

import numpy as np
import pytest
from support import models
from support.loops import sequential, windows
from support.verdicts import gaussian


class Fault(NamedTuple):
    command: str
    inputs: list
    right: np.ndarray
    seen: np.ndarray
    cause: str
    sentence: str
    verdict: str = "wrong"


def image(values):
    return np.array(values, np.float32)[None, None]


def count(first, *shape):
    return np.arange(first, first + np.prod(shape), dtype=np.float32).reshape(shape)


def pooled_ones(*shares):
    return np.tile(image(np.outer(shares, shares)), (1, 3, 1, 1))


FAULTS = {
    "ceil mode divides by the whole kernel": Fault(
        "avg_pool2d --kernel 3 --stride 2 --ceil-mode",
        [count(1, 1, 1, 4, 4)],
        image([[6, 7.5], [12, 13.5]]),
        image([[6, 5], [8, 6]]),
        "divisor-full-kernel",
        "the last row and column were divided by 9, not by 6 or 4",
    ),
    "same_lower leaves the end padding uncounted": Fault(
        "avg_pool2d --kernel 5,1 --stride 1 --padding same_lower",
        [count(0, 1, 1, 6, 2)],
        image([[1.2, 1.8], [2.4, 3.2], [4, 5], [6, 7], [5.6, 6.4], [4.8, 5.4]]),
        image([[1.2, 1.8], [2.4, 3.2], [4, 5], [6, 7], [7, 8], [8, 9]]),
        "divisor",
        "row 4 were divided by 4, and those in the last row by 3, not by 5",
    ),
    "ceil mode keeps a window of padding": Fault(
        "avg_pool2d --kernel 2 --stride 2 --padding 1 --ceil-mode",
        [np.ones((1, 3, 17, 17), np.float32)],
        pooled_ones(0.5, *[1] * 8),
        pooled_ones(0.5, *[1] * 8, 0),
        "ceil-keeps-last-window",
        "[1,3,9,9]: ceil mode kept a last window that starts beyond the input",
    ),
    # The report gives no values; these are what a negative padding total would select.
    "a stride beyond the kernel": Fault(
        "conv2d --stride 2 --padding same",
        [count(1, 1, 1, 4, 4), image([[1]])],
        image([[1, 3], [9, 11]]),
        image([[6, 8], [14, 16]]),
        "same-crops",
        "the SAME padding came to less than nothing, and the first window started at [1,1]",
    ),
    "a strided 1x1 convolution reads the wrong channel": Fault(
        "conv2d --stride 2",
        [count(1, 1, 2, 2, 2), count(1, 1, 2, 1, 1)],
        image([[11]]),
        image([[5]]),
        "layout",
        "the input [1,2,2,2] was taken to be nhwc, not nchw",
    ),
    "a negative step reverses a range that it should leave empty": Fault(
        "slice --starts 0 --ends 5 --steps -1",
        [count(0, 5)],
        np.zeros(0, np.float32),
        count(0, 5)[::-1],
        "slice-reversed",
        "cut forwards and then reversed, so axis 0 gave indices 4, 3, 2, 1, 0, not nothing",
    ),
    "a shrunk axis becomes an empty range": Fault(
        "strided_slice --begin -1 --end 0 --shrink-axis-mask 1",
        [count(0, 4)],
        np.float32(3),
        np.zeros(0, np.float32),
        "slice-shrink",
        "a shrunk axis was cut from begin to end, so axis 0 gave nothing, not index 3",
    ),
    "a float16 sum and count overflow": Fault(
        "reduce_mean",
        [np.ones(100_000, np.float16)],
        np.float16(1),
        np.float16("nan"),
        "intermediate-overflow",
        "a sum or a count can pass 65504",
        "imprecise",
    ),
    "a float16 sum stalls": Fault(
        "reduce_mean",
        [np.ones(4096, np.float16)],
        np.float16(1),
        np.float16(0.5),
        "float16-accumulator",
        "a sum of 4096 stalls at 2048",
        "imprecise",
    ),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_eval_gives_the_right_value(halfulp, fault):
    evaluated = halfulp.eval(*fault.command.split(), *fault.inputs)
    np.testing.assert_array_equal(evaluated, fault.right, strict=True)


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_the_first_line_says_why_the_seen_value_fails(halfulp, fault):
    got = ("--got", halfulp.save("got.npy", fault.seen))
    report = halfulp.json("audit", *fault.command.split(), *fault.inputs, *got)
    (result,) = report["results"]
    assert (result["verdict"], report["exit"]) == (fault.verdict, 1)
    assert fault.sentence in report["summary"]
    assert (result["causes"][0]["id"], result["causes"][0]["explains"]) == (fault.cause, 1)


@pytest.mark.parametrize(
    ("operator", "terms", "right"),
    [("reduce_sum", [1, 2**-24, 2**-80], 1 + 2**-23), ("reduce_mean", [1e30, 1, -1e30], 1 / 3)],
)
def test_float64_is_no_reference_but_is_honest(halfulp, operator, terms, right):
    x = np.array(terms, np.float32)
    assert halfulp.eval(operator, x) == np.float32(right)
    in_float64 = np.float32(sequential(x.astype(np.float64)))
    assert halfulp.audit(operator, x, got=in_float64)["verdict"] == "rounding"


def test_a_ceil_mode_pool_that_divides_by_9_everywhere(halfulp):
    (x,) = gaussian(0, (1, 16, 32, 24))
    taps = windows(x.transpose(0, 3, 1, 2), (3, 3), (2, 2), padding=(0, 0, 1, 1))
    sums = taps.sum((4, 5)).transpose(0, 2, 3, 1)
    divisors = np.outer([3] * 7 + [2], [3] * 15 + [2]).astype(np.float32)[..., None]
    command = ("avg_pool2d", x, "--kernel=3", "--stride=2", "--ceil-mode", "--layout=nhwc")
    assert halfulp.audit(*command, got=sums / divisors)["verdict"] == "rounding"
    result = halfulp.audit(*command, got=sums / np.float32(9))
    assert (result["verdict"], result["proven"], result["exit"]) == ("wrong", True, 1)
    assert (result["outside_bound"], result["elements"]) == (552, 3072)
    cause = result["causes"][0]
    assert (cause["id"], cause["explains"]) == ("divisor-full-kernel", 1)
    assert cause["text"].startswith("the last row and column were divided by 9, not by 6 or 4. ")
    assert "TVM up to 0.8" in cause["text"]
    assert "pass --divisor-override 9" in cause["text"]


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ([0, 1], "the step set only the length, so axis 0 gave indices 0, 1, not indices 0, 2"),
        ([1, 3], "it took x[1::2], where it should take x[::2]"),
    ],
)
def test_a_slice_of_a_bool_constant_that_takes_other_rows(halfulp, rows, sentence):
    data = np.random.default_rng(0).random((4, 4, 4)) < 0.5
    constants = {"data": data, "a": np.float32(1), "b": np.float32(2)}
    constants |= {name: np.int64([n]) for name, n in {"zero": 0, "four": 4, "two": 2}.items()}
    nodes = [
        models.node("Slice", ["data", "zero", "four", "zero", "two"], ["sliced"], name="cut"),
        models.node("Where", ["sliced", "a", "b"], ["chosen"]),
    ]
    model = models.build(nodes, {}, ["sliced", "chosen"], constants)
    dump = {"sliced": data[rows], "chosen": np.where(data[rows], np.float32(1), np.float32(2))}
    report = models.audit(halfulp, model, {}, dump)
    assert [result["verdict"] for result in report["results"]] == ["wrong", "exact"]
    failing = np.count_nonzero(data[rows] != data[::2])
    told = f"node 'cut' (Slice), where 'got' fails on {failing} of 32 elements: {sentence}"
    assert told in report["summary"]
