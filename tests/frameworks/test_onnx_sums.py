"""ONNX's sums against PyTorch: the same values on small integers, and its results pass."""

import numpy as np
import pytest
import torch
from support.library import BFLOAT16, audit, evaluate
from support.verdicts import outcome, passes
from support.windows import draw_conv, draw_pool, draw_transposed, integers
from torch.nn import functional


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def array(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BFLOAT16)
    return tensor.numpy()


def symmetric(attributes, rank):
    """The attributes, changed to what PyTorch can say, and its arguments for them."""
    kept = {k: v for k, v in attributes.items() if k not in ("auto_pad", "output_shape")}
    kept["pads"] = kept.get("pads", [0] * rank)[:rank]
    names = {"strides": "stride", "pads": "padding", "dilations": "dilation", "group": "groups"}
    return kept, {names.get(name, name): value for name, value in kept.items()}


def windowed(operator, random, fill):
    draw = {"conv": draw_conv, "conv_transpose": draw_transposed, "avg_pool": draw_pool}[operator]
    inputs, attributes = draw(random, fill)
    rank = inputs[0].ndim - 2
    if operator == "avg_pool":
        attributes.pop("dilations", None)
        attributes["pads"] = [int(random.integers(k // 2 + 1)) for k in attributes["kernel_shape"]]
    attributes, arguments = symmetric(attributes, rank)
    if operator == "avg_pool":
        arguments["kernel_size"] = arguments.pop("kernel_shape")
        arguments |= {name: bool(arguments[name]) for name in ("ceil_mode", "count_include_pad")}
    theirs = getattr(functional, f"{operator}{rank}d")(*map(torch.tensor, inputs), **arguments)
    return inputs, attributes, theirs.numpy()


@pytest.mark.parametrize("operator", ["conv", "conv_transpose", "avg_pool"])
def test_windows(operator):
    random = np.random.default_rng(0)
    for _ in range(300):
        inputs, attributes, theirs = windowed(operator, random, integers)
        ours = evaluate(operator, *inputs, **attributes)
        np.testing.assert_array_equal(ours, theirs, str(attributes), strict=True)
        inputs, attributes, theirs = windowed(operator, random, normal)
        assert passes(audit(operator, *inputs, got=theirs, **attributes)), attributes


def test_an_infinite_weight_in_a_transposed_convolution():
    x, w = torch.ones(2, 16, 30, 30), torch.ones(16, 16, 3, 3)
    w[0, 0, 0, 0] = torch.inf
    got = functional.conv_transpose2d(x, w, stride=2).numpy()
    result = audit("conv_transpose", x.numpy(), w.numpy(), got=got, strides=2)
    assert outcome(result) == (
        ("rounding", "gaps-multiplied") if np.isnan(got).any() else ("exact",)
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_addmm_and_cumsum_pass(dtype):
    torch.manual_seed(0)
    for rows, terms, columns in [(1, 700, 40), (3, 5, 2), (64, 300, 64)]:
        a, b, c = (torch.randn(s).to(dtype) for s in [(rows, terms), (terms, columns), (columns,)])
        for alpha, beta in [(0.375, 1), (float(np.float32(0.1)), -2.5), (0, 3)]:
            got = array(torch.addmm(c, a, b, alpha=alpha, beta=beta))
            result = audit("gemm", *map(array, (a, b, c)), got=got, alpha=alpha, beta=beta)
            assert passes(result), (rows, alpha, result)
        for axis in (0, 1):
            assert passes(audit("cumsum", array(b), got=array(b.cumsum(axis)), axis=axis))
