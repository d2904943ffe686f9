"""Maxima and minima, and where they are: against plain loops, and what an audit lets pass."""

import itertools
import math
import random

import ml_dtypes
import numpy as np
import pytest
from support import models
from support.library import audit, evaluate
from support.moves import (
    FLOATS,
    TYPES,
    Node,
    assert_same_bits,
    floats,
    ints,
    random_array,
    random_shape,
    scattered,
)
from support.verdicts import outcome

NAN, INF = math.nan, math.inf
ENGINES = ["fast", "mpfr"]


def ends_of(dtype):
    if dtype in FLOATS:
        return -INF, INF
    return (False, True) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def contestants(rng, dtype, shape):
    """Random bits, or a few values that tie."""
    if rng.random() < 0.4:
        return random_array(rng, dtype, shape)
    pool = [0, 1, *ends_of(dtype)]
    if dtype in FLOATS:
        tiny = ml_dtypes.finfo(dtype).smallest_subnormal
        pool = rng.sample([*pool, -0.0, -0.0, 0.0, -1, NAN, -NAN, tiny, -tiny], 4)
    return scattered(rng, np.array(rng.choices(pool, k=math.prod(shape)), dtype).reshape(shape))


def as_numbers(x):
    with np.errstate(invalid="ignore"):
        return (x.astype(np.float64) if x.dtype in FLOATS else x).astype(object)


def rank_of(value, sign=1, joins_zeros=False):
    if value != value:
        return (1,)
    return (0, sign * value, 0 if joins_zeros else sign * math.copysign(1, value))


def extreme(values, dtype, sign=1):
    best = max(values, key=lambda value: rank_of(value, sign), default=ends_of(dtype)[sign < 0])
    return NAN if best != best else best


@pytest.mark.parametrize(("kind", "sign"), [("ReduceMax", 1), ("ReduceMin", -1)])
def test_reductions(tmp_path, kind, sign):
    for seed in range(260):
        rng = random.Random(seed)
        dtype, opset, keep = TYPES[seed % 13], 6 + seed % 21, rng.randint(0, 1)
        x = contestants(rng, dtype, random_shape(rng))
        given = rng.sample(range(-x.ndim, 0), rng.randint(0, x.ndim))
        noop = rng.randint(0, 1) if opset >= 18 else None
        axes = tuple(given if given or noop else range(-x.ndim, 0))
        shape = np.zeros(x.shape).sum(axes, keepdims=keep).shape
        rows = np.moveaxis(as_numbers(x), axes, range(-len(axes), 0))
        rows = rows.reshape(math.prod(shape), math.prod(x.shape[axis] for axis in axes))
        wanted = np.array([extreme(row, dtype, sign) for row in rows], dtype).reshape(shape)
        if opset >= 18:
            node = Node(kind, x, ints(*given), keepdims=keep, noop_with_empty_axes=noop)
        else:
            node = Node(kind, x, axes=given or None, keepdims=keep, opset=opset)
        for engine in ENGINES:
            node.check(tmp_path, wanted, engine=engine)


@pytest.mark.parametrize(("kind", "sign"), [("ArgMax", 1), ("ArgMin", -1)])
def test_positions(tmp_path, kind, sign):
    for seed in range(260):
        rng = random.Random(seed)
        opset, shape = 6 + seed % 21, [max(n, 1) for n in random_shape(rng, 1, 3)]
        axis, keep = rng.randrange(-len(shape), len(shape)), rng.randint(0, 1)
        if seed % 4 == 0 and len(shape) < 3:
            shape[axis] = rng.randint(120, 400)
        x = contestants(rng, TYPES[seed % 13], shape)
        last = rng.randint(0, 1) if opset >= 12 else None
        order = range(shape[axis])[:: -1 if last else 1]
        rows = np.moveaxis(as_numbers(x), axis, -1).reshape(-1, shape[axis])
        wanted = [max(order, key=lambda i, row=row: rank_of(row[i], sign, True)) for row in rows]
        node = Node(kind, x, axis=axis, keepdims=keep, select_last_index=last, opset=opset)
        for engine in ENGINES:
            shaped = ints(*wanted).reshape(np.zeros(shape).sum(axis, keepdims=keep).shape)
            node.check(tmp_path, shaped, engine=engine)


def random_window(rng, lengths, opset):
    """The attributes, and for each axis the real elements of each window."""
    ceil = rng.randint(0, 1) if opset >= 10 else 0
    auto = rng.choice(["NOTSET"] * 4 + ["SAME_UPPER", "SAME_LOWER", "VALID"])
    rows, taps = [], []
    for n in lengths:
        k, s, d = rng.randint(1, 3), rng.randint(1, 3), rng.randint(1, 2) if opset >= 10 else 1
        begin, end = (rng.randint(0, 2), rng.randint(0, 2)) if auto == "NOTSET" else (0, 0)
        k = k if d * (k - 1) < n + begin + end else 1
        room = n + begin + end - d * (k - 1) - 1
        count = (-(-room // s) if ceil else room // s) + 1
        count -= ceil and (count - 1) * s >= n + begin
        rows.append((k, s, d, begin, end))
        if auto.startswith("SAME"):
            count = -(-n // s)
            begin = (max((count - 1) * s + d * (k - 1) + 1 - n, 0) + (auto == "SAME_LOWER")) // 2
        places = [[o * s - begin + t * d for t in range(k)] for o in range(count)]
        taps.append([[i for i in window if 0 <= i < n] for window in places])
    kernel, strides, dilations, begins, ends = map(list, zip(*rows, strict=True))
    attributes = {"kernel_shape": kernel, "strides": strides, "auto_pad": auto}
    attributes |= {"pads": begins + ends} if auto == "NOTSET" else {}
    attributes |= {"dilations": dilations, "ceil_mode": ceil} if opset >= 10 else {}
    return attributes, taps


def pooled(x, taps, order):
    numbers = as_numbers(x)
    shape = (*x.shape[:2], *map(len, taps))
    values, indices = [], []
    for n, c, *at in np.ndindex(shape):
        plane = numbers[n, c]
        places = list(itertools.product(*(axis[o] for axis, o in zip(taps, at, strict=True))))
        values.append(extreme([plane[place] for place in places], x.dtype))
        best = max(places, key=lambda place, plane=plane: rank_of(plane[place]), default=None)
        first = (n * x.shape[1] + c) * plane.size
        indices.append(first + np.ravel_multi_index(best, plane.shape, order=order) if best else -1)
    return np.array(values, x.dtype).reshape(shape), ints(*indices).reshape(shape)


def test_max_pool(tmp_path):
    for seed in range(260):
        rng = random.Random(seed)
        opset, lengths = 6 + seed % 21, [rng.randint(1, 7) for _ in range(rng.randint(1, 3))]
        x = contestants(rng, TYPES[seed % 13], [rng.randint(1, 2), rng.randint(1, 2), *lengths])
        attributes, taps = random_window(rng, lengths, opset)
        order = rng.randint(0, 1) if opset >= 8 else None
        wanted = pooled(x, taps, "F" if order else "C")[: 1 if order is None else 2]
        attributes |= {"storage_order": order, "outputs": len(wanted), "opset": opset}
        for engine in ENGINES:
            Node("MaxPool", x, **attributes).check(tmp_path, *wanted, engine=engine)


def test_onnxruntime_agrees_on_max_pool(tmp_path):
    compared = 0
    for seed in range(150):
        rng = random.Random(seed)
        lengths = [rng.randint(3, 7) for _ in range(rng.randint(1, 3))]
        x = np.random.default_rng(seed).standard_normal((2, 2, *lengths), np.float32)
        attributes, taps = random_window(rng, lengths, 21)
        pads = zip(attributes.get("pads", [9]), itertools.cycle(attributes["kernel_shape"]))
        if all(pad < k for pad, k in pads) and all(map(all, taps)):
            node = Node("MaxPool", x, outputs=2, storage_order=seed % 2, **attributes)
            node.check(tmp_path, *node.run_onnxruntime())
            compared += 1
    assert compared >= 20


@pytest.mark.parametrize("dtype", ["i1", "f2", "f4", "f8"])
def test_long_rows_and_many_tasks(dtype):
    x = (np.random.default_rng(0).standard_normal((2, 7, 9, 9001)) * 20).astype(dtype) + 0
    for kernel, stride in [
        ((3, 3), 2),
        ((2, 5), 1),
        ((1, 2), 50),
        ((1, 4096), 700),
        ((1, 4097), 700),
    ]:
        windows = np.lib.stride_tricks.sliding_window_view(x, kernel, (2, 3))[
            :, :, ::stride, ::stride
        ]
        got = evaluate("max_pool", x, kernel_shape=kernel, strides=stride, threads=3)
        assert_same_bits(got, windows.max((4, 5)), kernel)
    for axes in [(3,), (1,), (0, 2), (1, 3), (0, 1, 2, 3)]:
        assert_same_bits(evaluate("reduce_min", x, axes=axes, threads=3), x.min(axes), axes)
    for axis in (1, 3):
        assert_same_bits(evaluate("arg_max", x, axis=axis, threads=3), x.argmax(axis), axis)
    assert_same_bits(evaluate("global_max_pool", x), x.max((2, 3), keepdims=True))


def test_another_output_type_rounds_the_maximum():
    x = floats(1, 1 + 2**-11 + 2**-20, -3)
    assert_same_bits(evaluate("reduce_max", x, out_dtype="float16"), np.float16(1 + 2**-10))
    assert_same_bits(evaluate("reduce_max", x, out_dtype="float64"), np.float64(x[1]))


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        ([NAN, 6], ("exact",)),
        ([3, 6], ("rounding", "nan-ignored")),
        ([1, 6], ("rounding", "nan-ignored")),
        ([-3.4028235e38, 6], ("rounding", "nan-ignored")),
        ([4, 6], ("wrong",)),
        ([INF, 6], ("wrong",)),
        ([NAN, 5], ("wrong",)),
        ([NAN, NAN], ("wrong",)),
    ],
)
def test_only_a_nan_frees_a_maximum(got, wanted):
    x, got = floats(3, NAN, 1, 4, 6, 5).reshape(1, 1, 6), floats(*got).reshape(1, 1, 2)
    assert outcome(audit("max_pool", x, got=got, kernel_shape=3)) == wanted
    assert outcome(audit("reduce_min", -x.reshape(1, 1, 2, 3), got=-got, axes=3)) == wanted


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        ([0, 1], ("exact",)),
        ([0, 0], ("rounding", "nan-ignored")),
        ([0, 2], ("rounding", "unspecified")),
        ([2, 1], ("wrong",)),
        ([1, 1], ("wrong",)),
        ([0, 3], ("wrong",)),
        ([0, -1], ("wrong",)),
    ],
)
def test_arg_max_must_name_the_first_of_equal_numbers(got, wanted):
    x = np.float32([[5, 1, 5], [2, NAN, NAN]])
    assert outcome(audit("arg_max", x, got=ints(*got), axis=1)) == wanted


def verdicts(halfulp, node, **got):
    report = models.audit(halfulp, node.model, node.inputs, got)
    return {result["tensor"]: outcome(result) for result in report["results"]}


def test_either_of_equal_maxima_may_be_named_where_nothing_says_which(halfulp):
    x = floats(5, 1, 5, 5).reshape(1, 1, 4)
    pool = Node("MaxPool", x, kernel_shape=[3], outputs=2)
    for indices, wanted in [
        ([2, 3], ("rounding", "unspecified")),
        ([1, 2], ("wrong",)),
        ([3, 2], ("wrong",)),
    ]:
        assert verdicts(halfulp, pool, y=x[..., 2:], y1=np.int64([[indices]]))["y1"] == wanted
    old = Node("ArgMax", x, axis=2, opset=11)
    assert verdicts(halfulp, old, y=np.int64([[[3]]])) == {"y": ("rounding", "unspecified")}


def test_onnxruntime_passes_whatever_it_does_with_nans():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.standard_normal((1, 2, 7, 5 + seed), np.float32)
        x[rng.random(x.shape) < 0.15] = NAN
        for kind, flags in [
            ("MaxPool", {"kernel_shape": [3, 3], "strides": [1 + seed % 3] * 2, "pads": [1] * 4}),
            ("GlobalMaxPool", {}),
            ("ReduceMax", {"axes": [2 + seed % 2]}),
            ("ReduceMin", {"axes": [2 + seed % 2]}),
            ("ArgMax", {"axis": 2 + seed % 2}),
        ]:
            (got,) = Node(kind, x, opset=13, **flags).run_onnxruntime()
            result = audit(kind, x, got=got, like="onnx", **flags)
            assert result["verdict"] in ("exact", "rounding"), (seed, kind)
