"""What depends on the opset, further outputs, and the uses that are refused."""

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto
from support import models
from support import normalizations as exact
from support.floats import BFLOAT16, FLOAT16, FLOAT32, FLOAT64
from support.library import LibraryError, evaluate
from support.normalizations import assert_same

RANDOM = np.random.default_rng(0)
X = np.float32(RANDOM.standard_normal((2, 4, 3)))
SCALE, BIAS, MEAN, VARIANCE = np.float32(RANDOM.uniform(0.5, 2, (4, 4, 3)))
PER_CHANNEL = [each[:, 0] for each in (SCALE, BIAS, MEAN, VARIANCE)]


def run(halfulp, *arguments, **keywords):
    return models.evaluate(halfulp, *models.one_node(*arguments, **keywords))


@pytest.mark.parametrize("kind", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize(
    ("opset", "axis", "shape"),
    [(11, None, (2, 12)), (12, 0, (1, 24)), (13, None, (8, 3)), (13, 1, (2, 4, 3))],
)
def test_softmax_flattens_before_opset_13(halfulp, kind, opset, axis, shape):
    wanted = exact.softmax(X.reshape(shape), FLOAT32, kind == "LogSoftmax", axis=1)
    assert_same(run(halfulp, kind, X, opset=opset, axis=axis)["y"], wanted.reshape(X.shape))


@pytest.mark.parametrize(
    ("stash_type", "form"), [(None, FLOAT32), (TensorProto.BFLOAT16, BFLOAT16)], ids=str
)
def test_layer_norm_gives_its_statistics_in_the_stash_type(halfulp, stash_type, form):
    x, scale = np.float64(X) / 3, np.float64(SCALE)
    got = run(halfulp, "LayerNormalization", x, scale, outputs=3, axis=1, stash_type=stash_type)
    mean, deviation = exact.statistics(x, (1, 2), 1e-5)
    assert_same(got["y"], exact.standardize(x, mean, deviation, scale, 0.0, FLOAT64))
    assert got["y1"].dtype == got["y2"].dtype == (ml_dtypes.bfloat16 if stash_type else np.float32)
    assert_same(got["y1"], exact.round_all(mean, form))
    assert_same(got["y2"], exact.round_all(1 / deviation, form))


@pytest.mark.parametrize(
    ("row", "mean", "inverse"),
    [([], np.nan, np.nan), ([3, 3], 3, np.inf), ([1, np.inf], np.inf, np.nan)],
)
def test_special_statistics(halfulp, row, mean, inverse):
    x = np.float32([row])
    got = run(halfulp, "LayerNormalization", x, np.float32([1]), outputs=3, epsilon=0.0)
    assert_same(got["y1"], [[mean]])
    assert_same(got["y2"], [[inverse]])


def test_rms_norm_takes_the_type_of_its_scale(halfulp):
    scale = np.float16(SCALE[0])
    y = run(halfulp, "RMSNormalization", X, scale, opset=23, stash_type=1)["y"]
    assert y.dtype == np.float16
    assert_same(y, exact.standardize(X, *exact.statistics(X, (2,), 1e-5, False), scale, 0, FLOAT16))


def test_group_norm_scales_whole_groups_before_opset_21(halfulp):
    lists = [SCALE[:2, 0], BIAS[:2, 0]]
    old = run(halfulp, "GroupNormalization", X, *lists, opset=18, num_groups=2)["y"]
    assert_same(old, evaluate("group_norm", X, *(np.repeat(x, 2) for x in lists), num_groups=2))


def batch_norm(x, scale, bias, mean, variance, form=FLOAT32):
    deviation = exact.deviation(exact.fractions(variance), 1e-5)
    return exact.standardize(x, exact.fractions(mean), deviation, scale, bias, form)


def test_batch_norm_with_its_old_attributes(halfulp):
    y = run(halfulp, "BatchNormalization", X, *PER_CHANNEL, opset=6, is_test=1, momentum=0.5)["y"]
    assert_same(y, batch_norm(X, *(each[:, None] for each in PER_CHANNEL)))
    y = run(halfulp, "BatchNormalization", X, SCALE, BIAS, MEAN, VARIANCE, opset=7, spatial=0)["y"]
    assert_same(y, batch_norm(X, SCALE, BIAS, MEAN, VARIANCE))


def test_batch_norm_may_have_three_types(halfulp):
    inputs = [np.float16(X), *PER_CHANNEL[:2], *np.float64(PER_CHANNEL[2:]) / 3]
    y = run(halfulp, "BatchNormalization", *inputs, opset=15)["y"]
    assert y.dtype == np.float16
    assert_same(y, batch_norm(inputs[0], *(each[:, None] for each in inputs[1:]), FLOAT16))


@pytest.mark.parametrize(
    "use", [{"opset": 6}, {"opset": 9, "outputs": 5}, {"opset": 15, "training_mode": 1}], ids=str
)
def test_training_mode_is_unsupported(halfulp, use):
    model = models.one_node("BatchNormalization", X, *PER_CHANNEL, **use)
    done = halfulp("eval", *models.save(halfulp, *model), "-o", "y.npz")
    assert done.returncode == 3
    assert "BatchNormalization with training mode" in done.stderr


def test_reduce_l2_takes_its_axes_either_way(halfulp):
    wanted = exact.round_all(exact.deviation((exact.fractions(X) ** 2).sum(1), 0), FLOAT32)
    assert_same(run(halfulp, "ReduceL2", X, opset=13, axes=[1])["y"], wanted[:, None])
    assert_same(run(halfulp, "ReduceL2", X, np.int64([-2]), opset=18, keepdims=0)["y"], wanted)
    assert_same(run(halfulp, "ReduceL2", X, opset=18, noop_with_empty_axes=1)["y"], abs(X))


@pytest.mark.parametrize(
    ("operator", "inputs", "flags", "message"),
    [
        ("softmax", [X], {"axis": 3}, "has no axis 3"),
        ("softmax", [np.float32(1)], {}, "has no axis -1"),
        ("softmax", [np.int32(X)], {}, "needs a float type"),
        ("layer_norm", [X, SCALE[:, 0]], {}, r"scale \[4\] does not broadcast to x \[2,4,3\]"),
        ("layer_norm", [X, np.float16(SCALE)], {}, "x is float32 but scale is float16"),
        ("layer_norm", [X], {"stash_type": "int32"}, "--stash-type needs a float type"),
        ("instance_norm", [X[0, 0]], {}, "needs a batch axis and a channel axis"),
        ("instance_norm", [X, SCALE[0]], {}, r"needs to be \[4\]: one value for each channel"),
        ("group_norm", [X], {}, "--num-groups is missing"),
        ("group_norm", [X], {"num_groups": 3}, "4 channels do not divide into 3 groups"),
        ("group_norm", [np.ones([1] * 16)], {"num_groups": 1}, "over the limit of 15"),
        ("batch_norm", [X, *PER_CHANNEL[:3], VARIANCE], {}, r"var is \[4,3\], but for x"),
        ("batch_norm", [np.float32(1), *PER_CHANNEL], {}, "needs a batch axis"),
        ("reduce_l2", [np.int32(X)], {}, "only float types are supported"),
    ],
)
def test_errors_name_the_cause(operator, inputs, flags, message):
    with pytest.raises(LibraryError, match=message):
        evaluate(operator, *inputs, **flags)
