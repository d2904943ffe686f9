"""Results of real libraries that are truly off, by a value worked out here, and fail the audit."""

import math

import halfulp as hu
import mpmath
import numpy as np
import pytest
import torch
from support import models
from support.configurations import to_numpy, to_torch
from support.floats import BFLOAT16, FLOAT16, widen
from support.library import audit
from support.loops import sequential
from support.verdicts import gaussian, outcome, passes
from support.windows import scatter
from torch.nn import functional

INT64_MAX = 2**63 - 1


def count(*shape):
    return np.arange(1, 1 + math.prod(shape), dtype=np.float32).reshape(shape)


def integers(*values):
    return [np.array([value]) for value in values]


def tanh_gelu(x):
    with mpmath.workprec(200):
        inner = mpmath.sqrt(2 / mpmath.pi) * (x + mpmath.mpf("0.044715") * mpmath.mpf(x) ** 3)
        return float(x * (1 + mpmath.tanh(inner)) / 2)


ROOMY = {"strides": [2, 2], "output_shape": [8, 8], "output_padding": [0, 0], "group": 1}

# The operator, its inputs, its attributes, and the right result.
ONNX_RUNTIME = {
    "a dilated SAME pool is too short": (
        "AveragePool",
        [count(1, 1, 5)],
        {"kernel_shape": [2], "dilations": [2], "auto_pad": "SAME_UPPER"},
        [[[2, 2, 3, 4, 4]]],
    ),
    "a transposed convolution with room for another stride": (
        "ConvTranspose",
        [count(1, 2, 3, 3), count(2, 1, 2, 2)],
        ROOMY,
        scatter(count(1, 2, 3, 3), count(2, 1, 2, 2), **ROOMY),
    ),
    "a backward slice to INT64_MAX": ("Slice", [count(5), *integers(4, INT64_MAX, 0, -1)], {}, []),
    "a reflection longer than the axis": (
        "Pad",
        [count(2, 3), np.array([0, 5, 0, 5])],
        {"mode": "reflect"},
        np.pad(count(2, 3), [(0, 0), (5, 5)], "reflect"),
    ),
    "a crop that keeps its length": (
        "Resize",
        [count(1, 5), np.float32([0, 0, 1, 0.25]), None, np.array([1, 5])],
        {"coordinate_transformation_mode": "tf_crop_and_resize"},
        [[1, 1, 1, 2, 2]],
    ),
    "an infinite slope": ("PRelu", [count(4), np.float32([np.inf] * 4)], {}, count(4)),
    "a float64 Gelu of float32 constants": (
        "Gelu",
        [np.array([0.5, 1, -1])],
        {"approximate": "tanh"},
        [tanh_gelu(x) for x in (0.5, 1, -1)],
    ),
    "a window of minus infinity": (
        "MaxPool",
        [np.float32([[[-np.inf, -np.inf, 1, 2]]])],
        {"kernel_shape": [2], "strides": [2]},
        [[[-np.inf, 2]]],
    ),
    "a power of 62 bits": ("Pow", integers(3, 39), {}, [3**39]),
    "a variance that cancels": (
        "LayerNormalization",
        [np.full((1, 768), 3.3, np.float32), np.ones(768, np.float32)],
        {},
        np.zeros((1, 768)),
    ),
}


@pytest.mark.parametrize("name", ONNX_RUNTIME)
def test_onnxruntime(halfulp, name):
    kind, arrays, attributes, right = ONNX_RUNTIME[name]
    model, inputs = models.one_node(kind, *arrays, **attributes)
    got = models.run_onnxruntime(model, inputs)["y"]
    right = np.asarray(right, got.dtype)
    assert got.shape != right.shape or not (abs(got - right) < 1e-12).all()
    np.testing.assert_array_equal(models.evaluate(halfulp, model, inputs)["y"], right, strict=True)
    assert models.audit(halfulp, model, inputs, {"y": got})["exit"] == 1


def test_onnxruntime_s_float64_log_softmax_of_a_row_with_a_nan(halfulp):
    model, inputs = models.one_node("LogSoftmax", np.array([[1, np.nan, 2]]))
    got = models.run_onnxruntime(model, inputs)["y"]
    assert got[0, 2] > 46  # the logarithm of a probability
    assert models.audit(halfulp, model, inputs, {"y": got})["verdict"] == "wrong"
    assert models.audit(halfulp, model, inputs, {"y": np.full((1, 3), np.nan)})["exit"] == 0


def test_pytorch_s_fmod_of_a_huge_quotient():
    a, b = np.float32([3e38] * 64), np.float32([1e-3] * 64)
    got = torch.fmod(torch.from_numpy(a), torch.from_numpy(b)).numpy()
    assert np.isnan(got).any()
    assert not passes(audit("mod", a, b, got=got, fmod=1))
    assert passes(audit("mod", a, b, got=np.float32([math.fmod(a[0], b[0])] * 64), fmod=1))


def test_pytorch_s_float16_prelu_of_zero_with_an_infinite_slope():
    x, slope = np.zeros(64, np.float16), np.float16([np.inf])
    got = functional.prelu(torch.from_numpy(x), torch.from_numpy(slope)).numpy()
    assert np.isnan(got).any()
    assert not passes(audit("prelu", x, slope, got=got))
    assert passes(audit("prelu", x, slope, got=x))


@pytest.mark.parametrize(
    ("operator", "flags", "function"),
    [
        ("log_softmax", {}, lambda x: functional.log_softmax(x, -1)),
        ("softmax", {"axis": 1}, lambda x: functional.softmax(x, 1)),
        ("instance_norm", {}, functional.instance_norm),
    ],
)
def test_pytorch_rounds_to_float16_on_the_way(operator, flags, function):
    x = np.float16(3 + 2 * gaussian(0, (16, 64, 13))[0])
    got, right = (function(torch.from_numpy(a)).numpy() for a in (x, np.float64(x)))
    assert (abs(got - right) / np.spacing(abs(got))).max() > 0.75
    inputs = [x, np.ones(64, x.dtype), np.zeros(64, x.dtype)] if "norm" in operator else [x]
    assert audit(operator, *inputs, got=got, **flags)["verdict"] == "imprecise"
    assert passes(audit(operator, *inputs, got=got, precision="float16", **flags))


def test_numpy_sums_a_float16_column_in_float16():
    assert np.ones((4096, 2), np.float16).sum(0).tolist() == [2048, 2048]
    x = np.float16(gaussian(0, (300, 64))[0])
    np.testing.assert_array_equal(x.sum(0), sequential(x.T), strict=True)
    result = audit("reduce_sum", x, got=x.sum(0), axes=0)
    assert outcome(result) == ("imprecise", "float16-accumulator")


@pytest.mark.parametrize("stored", [FLOAT16, BFLOAT16], ids=str)
def test_pytorch_rounds_each_thread_s_share_of_a_16_bit_sum(stored):
    x = stored.array([2048, 1, *[0] * 100_000, -2048])
    assert torch.get_num_threads() == 2
    got = to_numpy(to_torch(x).sum())
    assert widen(got) == 0
    assert not passes(audit("reduce_sum", x, got=got))
    assert passes(audit("reduce_sum", x, got=got, accumulate=stored))


def transposed_convolution(draw):
    x, w = draw(1, 1, 200), draw(1, 1, 30)
    taps = [functional.pad(x * w[0, 0, k], (k, 29 - k)) for k in range(30)]
    return lambda: functional.conv_transpose1d(x, w), sum(taps)


def adaptive_pool(draw):
    x = draw(64, 4, 4, 4)
    return lambda: functional.adaptive_avg_pool3d(x, (2, 1, 1)), sum(x.reshape(128, 32).T) / 32


def losses(draw):
    """Of up to 16 rows, the first is added last."""
    batches, target = draw(64, 16, 1), torch.zeros(16, dtype=torch.int64)
    return (
        lambda: torch.stack([functional.nll_loss(x, target, reduction="sum") for x in batches]),
        -sum(batches[..., 0].T.roll(-1, 0)),
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("case", [transposed_convolution, adaptive_pool, losses])
def test_pytorch_keeps_these_sums_in_16_bits(case, dtype):
    torch.manual_seed(0)
    run, replayed = case(lambda *shape: torch.randn(shape).to(dtype))
    with hu.torch.audit() as report:
        got = run()
    assert torch.equal(got.flatten(), replayed.flatten())
    assert report.verdict in (("imprecise", "wrong") if case is losses else ("imprecise",))
