"""Conv, ConvTranspose and the average pools: geometry, readings and verdicts."""

import numpy as np
import pytest
from support import models
from support.floats import TF32
from support.library import LibraryError, audit, evaluate
from support.verdicts import gaussian, outcome, passes
from support.windows import draw_conv, draw_pool, draw_transposed, fractions, scatter


def draw_sound_pool(random, *fill):
    """A pool that escapes both of ONNX Runtime's faults in REPORTED: one is up to opset 18, and
    the other from 19, which dilations need."""
    inputs, attributes = draw_pool(random, *fill)
    if "dilations" in attributes:
        attributes["count_include_pad"] &= inputs[0].ndim == 3
    else:
        attributes["count_include_pad"] &= not attributes["ceil_mode"]
    return inputs, attributes


DRAWS = {"Conv": draw_conv, "AveragePool": draw_sound_pool, "ConvTranspose": draw_transposed}


def line(*values):
    return np.array([[values]], np.float32)


def onnxruntime(kind, inputs, **attributes):
    opset = 19 if "dilations" in attributes else 18
    return models.run_onnxruntime(*models.one_node(kind, *inputs, opset=opset, **attributes))["y"]


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def judge_model(halfulp, kind, inputs, got, opset, **attributes):
    model, named = models.one_node(kind, *inputs, opset=opset, **attributes)
    report = models.audit(halfulp, model, named, {"y": got})
    (result,) = report["results"]
    return outcome(result)


@pytest.mark.parametrize(
    ("kind", "reading"),
    [("Conv", "same-crops"), ("AveragePool", "same-crops"), ("ConvTranspose", "same-falls-short")],
)
def test_onnxruntime_agrees_on_small_integers_or_takes_a_known_reading(kind, reading):
    random = np.random.default_rng(1)
    equal = 0
    for _ in range(200):
        inputs, attributes = DRAWS[kind](random)
        theirs = onnxruntime(kind, inputs, **attributes)
        ours = evaluate(kind, *inputs, like="onnx", **attributes)
        if np.array_equal(ours, theirs):
            equal += 1
            continue
        result = audit(kind, *inputs, got=theirs, like="onnx", **attributes)
        assert outcome(result) == ("rounding", reading), attributes
        assert result["correctly_rounded"] == theirs.size, attributes
    assert equal > 150


@pytest.mark.parametrize("mode", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("kind", ["Conv", "AveragePool"])
def test_onnxruntime_crops_where_same_padding_is_negative(kind, mode):
    flags = {"kernel_shape": [2], "strides": [8], "auto_pad": mode}
    seen = set()
    for length in range(9, 17):
        inputs = [line(*range(length)), line(1, 100)][: 1 + (kind == "Conv")]
        result = audit(kind, *inputs, got=onnxruntime(kind, inputs, **flags), like="onnx", **flags)
        seen.add(outcome(result))
        assert result["correctly_rounded"] == 2
    assert seen == {("exact",), ("rounding", "same-crops")}


def test_same_gives_a_transposed_axis_its_full_length_and_onnxruntime_stops_short():
    inputs, flags = [line(1, 2), line(1, 10)], {"strides": [3], "auto_pad": "SAME_UPPER"}
    assert evaluate("ConvTranspose", *inputs, **flags).ravel().tolist() == [1, 10, 0, 2, 20, 0]
    got = onnxruntime("ConvTranspose", inputs, **flags)
    assert outcome(audit("ConvTranspose", *inputs, got=got, **flags)) == (
        "rounding",
        "same-falls-short",
    )


@pytest.mark.parametrize("kind", DRAWS)
def test_onnxruntime_passes_and_a_nudge_or_a_shift_fails(kind):
    random = np.random.default_rng(2)
    for _ in range(40):
        inputs, attributes = DRAWS[kind](random, normal)
        got = onnxruntime(kind, inputs, **attributes)
        assert passes(audit(kind, *inputs, got=got, like="onnx", **attributes)), attributes
        nudged = got.copy()
        nudged.flat[random.integers(got.size)] += 0.01
        for fault in (nudged, np.roll(got, 1)):
            result = audit(kind, *inputs, got=fault, like="onnx", **attributes)
            assert passes(result) == np.array_equal(fault, got), attributes


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
def test_a_transposed_convolution_is_the_rounded_scatter(engine):
    random = np.random.default_rng(3)

    def spread(random, *shape):
        return normal(random, *shape) * np.float32(2.0) ** random.integers(-40, 40, shape)

    for _ in range(25):
        inputs, attributes = draw_transposed(random, spread)
        ours = evaluate("conv_transpose", *inputs, engine=engine, **attributes)
        wanted = scatter(*map(fractions, inputs), **attributes).astype(np.float64)
        np.testing.assert_array_equal(ours, wanted, str(attributes), strict=True)


def test_an_output_padding_may_reach_the_dilation():
    x, w = np.float32([[[1, 2]]]), np.float32([[[1, 10]]])
    y = evaluate("conv_transpose", x, w, dilations=3, output_padding=2)
    assert y.ravel().tolist() == [1, 2, 0, 10, 20, 0, 0]
    with pytest.raises(LibraryError, match="less than the stride or the dilation"):
        evaluate("conv_transpose", x, w, dilations=3, output_padding=3)


@pytest.mark.parametrize(("operator", "filters"), [("conv", (4, 1)), ("conv_transpose", (2, 2))])
def test_each_group_finds_its_part_of_a_strided_bias(operator, filters):
    x, w = np.float32([[[100], [200]]]), np.ones((*filters, 1), np.float32)
    y = evaluate(operator, x, w, np.arange(12, dtype=np.float32)[::3], group=2)
    assert y.ravel().tolist() == [100, 103, 206, 209]


def test_gaps_take_no_part_but_a_kernel_may_multiply_them():
    x, w, flags = line(1, 2), line(np.inf, 1, 1), {"strides": 2}
    y = evaluate("conv_transpose", x, w, **flags)
    assert y.ravel().tolist() == [np.inf, 1, np.inf, 2, 2]
    stuffed = line(np.inf, np.nan, np.inf, np.nan, np.nan)
    result = audit("conv_transpose", x, w, got=stuffed, **flags)
    assert outcome(result) == ("rounding", "gaps-multiplied")
    for fault in (line(np.nan, 1, np.inf, 2, 2), line(np.inf, np.inf, np.inf, 2, 2)):
        assert outcome(audit("conv_transpose", x, w, got=fault, **flags)) == ("wrong",)


def test_tf32_inputs_are_named_in_a_transposed_convolution():
    x, w = gaussian(4, (1, 32, 8, 8), (32, 4, 4, 4))
    got = evaluate("conv_transpose", TF32.array(x), TF32.array(w), strides=2, pads=1)
    result = audit("conv_transpose", x, w, got=got, strides=2, pads=1)
    assert outcome(result)[:2] == ("imprecise", "tf32-inputs")
    assert passes(audit("conv_transpose", x, w, got=got, strides=2, pads=1, precision="tf32"))


def test_huge_strides_cost_nothing():
    y = evaluate(
        "conv_transpose",
        line(3),
        line(1, 2),
        strides=2**31 - 1,
        dilations=2**31 - 1,
        pads=[2**31 - 2, 0],
    )
    assert y.ravel().tolist() == [0, 6]


def test_global_pooling_is_a_mean():
    (x,) = gaussian(5, (2, 3, 4, 5, 2))
    mean = evaluate("reduce_mean", x, axes=[2, 3, 4], keepdims=True)
    np.testing.assert_array_equal(evaluate("GlobalAveragePool", x), mean, strict=True)
    assert passes(audit("GlobalAveragePool", x, got=onnxruntime("GlobalAveragePool", [x])))


@pytest.mark.parametrize(
    ("opset", "verdict"),
    [(21, ("rounding", "ceil-keeps-last-window")), (22, ("wrong", "ceil-keeps-last-window"))],
)
def test_the_last_window_may_be_kept_before_opset_22(halfulp, opset, verdict):
    flags = {"kernel_shape": [2], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
    x, kept = line(2, 4, 6), line(1, 5, 0)
    assert (
        judge_model(halfulp, "AveragePool", [x], kept, opset, count_include_pad=1, **flags)
        == verdict
    )


def test_valid_may_round_down_in_ceil_mode():
    flags = {"kernel_shape": 2, "auto_pad": "VALID", "ceil_mode": 1}
    assert evaluate("avg_pool", line(2, 4, 6), **flags).ravel().tolist() == [3, 6]
    result = audit("avg_pool", line(2, 4, 6), got=line(3), **flags)
    assert outcome(result) == ("rounding", "valid-floors")


@pytest.mark.parametrize(
    ("opset", "verdict"), [(10, ("rounding", "odd-pad-swapped")), (11, ("wrong", "same-upper"))]
)
def test_the_odd_pad_of_an_output_shape_may_swap_before_opset_11(halfulp, opset, verdict):
    inputs = [line(1, 2, 3), line(1, 10)]
    for got, wanted in ((line(12, 23, 30), ("exact",)), (line(1, 12, 23), verdict)):
        assert judge_model(halfulp, "ConvTranspose", inputs, got, opset, output_shape=[3]) == wanted


REPORTED = [
    (
        np.arange(1, 17).reshape(1, 1, 4, 4),
        18,
        {"kernel_shape": [3, 3], "strides": [2, 2], "ceil_mode": 1},
        [[6, 5], [8, 6]],
        [[6, 7.5], [12, 13.5]],
    ),
    (
        np.arange(12).reshape(1, 1, 6, 2),
        19,
        {"kernel_shape": [5, 1], "auto_pad": "SAME_LOWER"},
        [[7, 8], [8, 9]],
        [[5.6, 6.4], [4.8, 5.4]],
    ),
]


@pytest.mark.parametrize(("x", "opset", "flags", "seen", "right"), REPORTED)
def test_reported_faults_of_onnxruntime_s_pool(halfulp, x, opset, flags, seen, right):
    inputs, flags = [x.astype(np.float32)], {**flags, "count_include_pad": 1}
    y = models.evaluate(halfulp, *models.one_node("AveragePool", *inputs, opset=opset, **flags))[
        "y"
    ]
    assert np.array_equal(y[0, 0, -2:], np.float32(right))
    assert judge_model(halfulp, "AveragePool", inputs, y, opset, **flags) == ("exact",)
    y[0, 0, -2:] = seen
    assert judge_model(halfulp, "AveragePool", inputs, y, opset, **flags)[0] == "wrong"


@pytest.mark.parametrize(
    ("operator", "shapes", "flags", "cause"),
    [
        ("conv", [(1, 2), (1, 2)], {}, "needs the axes N and C, and one to three more"),
        ("conv", [(1,) * 6] * 2, {}, "needs the axes N and C, and one to three more"),
        ("conv", [(1, 1, 4), (1, 1, 2, 2)], {}, "needs 3 axes, as x has"),
        ("conv", [(1, 1, 4), (1, 1, 2)], {"kernel_shape": 3}, "is not that of w"),
        ("conv", [(1, 4, 4), (2, 4, 2)], {"group": 2}, "with --group 2 takes 8"),
        ("conv", [(1, 1, 4), (1, 1, 5)], {}, "only 4 there, padding included$"),
        ("conv", [(1, 1, 4), (1, 1, 2)], {"pads": 1, "auto_pad": "VALID"}, "cannot both be"),
        ("conv", [(1, 1, 4), (1, 1, 2)], {"pads": [1, 1, 1]}, "--pads takes"),
        ("conv", [(1, 1, 4), (1, 1, 0)], {}, "the kernel's width is 0"),
        ("avg_pool", [(1, 1, 4)], {}, "--kernel-shape is missing"),
        ("global_avg_pool", [(4,)], {}, "needs the axes N and C"),
        ("conv_transpose", [(1, 2, 4), (1, 2, 2)], {}, "has 2 channels, but w"),
        ("conv_transpose", [(1, 2, 4), (2, 1, 2)], {"group": 3}, "do not divide into 3"),
        ("conv_transpose", [(1, 0, 4), (0, 9, 2)], {"group": 2**48}, "do not divide"),
        ("conv_transpose", [(1, 1, 4), (1, 2, 2), (1,)], {}, r"needs \[2\]"),
        ("conv_transpose", [(1, 1, 4), (1, 1, 2)], {"output_padding": 1}, "must be less than"),
        ("conv_transpose", [(1, 1, 4), (1, 1, 2)], {"pads": 3}, "leaves nothing"),
        ("conv_transpose", [(0, 1, 2**40), (1, 1, 2)], {"strides": 2**30}, "over the limit"),
    ],
)
def test_errors(operator, shapes, flags, cause):
    with pytest.raises(LibraryError, match=cause):
        evaluate(operator, *(np.zeros(shape, np.float32) for shape in shapes), **flags)


def test_shape_explains_a_transposed_axis(halfulp):
    done = halfulp(
        "shape",
        "conv_transpose",
        "normal:1x1x5",
        "normal:1x1x3",
        "--strides",
        2,
        "--auto-pad",
        "same_upper",
    )
    assert "full    = (5 - 1) * 2 + 3 + 0 = 11\n  outputs = 11 - 0 - 1 = 10\n" in done.stdout
