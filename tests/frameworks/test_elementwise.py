"""PyTorch's elementwise results pass the audit, on values of every size."""

import numpy as np
import pytest
import torch
from support.floats import BFLOAT16, wide_ranging
from support.library import audit
from torch.nn import functional

UNARY = "reciprocal sqrt exp log erf tanh sigmoid sin cos relu sign round floor ceil"
USES = [
    *((name, 1, {}, getattr(torch, name)) for name in UNARY.split()),
    *((name, 2, {}, getattr(torch, name)) for name in ("add", "sub", "mul", "div", "pow")),
    ("min", 2, {}, torch.minimum),
    ("clip", 1, {"min": 0}, lambda x: x.clamp(min=0)),
    ("gelu", 1, {}, functional.gelu),
    ("gelu", 1, {"approximate": "tanh"}, lambda x: functional.gelu(x, approximate="tanh")),
    ("leaky_relu", 1, {}, functional.leaky_relu),
    ("hard_sigmoid", 1, {}, functional.hardsigmoid),
    ("hard_swish", 1, {}, functional.hardswish),
]


def as_array(tensor):
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(BFLOAT16.dtype)
    return tensor.numpy()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize(("name", "count", "flags", "function"), USES, ids=[use[0] for use in USES])
def test_pytorch_passes(name, count, flags, function, dtype):
    stored = "f2" if dtype == torch.float16 else "f4"
    inputs = [
        torch.from_numpy(wide_ranging(seed, 20000, stored)).to(dtype) for seed in range(count)
    ]
    if name == "hard_swish":
        inputs = [x[~(x > 5e37)] for x in inputs]
    result = audit(name, *map(as_array, inputs), got=as_array(function(*inputs)), **flags)
    assert result["verdict"] in ("exact", "rounding"), result


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_erf_of_every_16_bit_value_passes(dtype):
    x = torch.arange(-(2**15), 2**15).to(torch.int16).view(dtype)
    assert audit("erf", as_array(x), got=as_array(torch.erf(x)))["verdict"] in ("exact", "rounding")


def test_hard_swish_overflows_on_the_way():
    x = np.float32([1e38] * 16)
    result = audit("hard_swish", x, got=functional.hardswish(torch.from_numpy(x)).numpy())
    assert result["verdict"] == "imprecise"
    assert [cause["id"] for cause in result["causes"]] == ["intermediate-overflow"]
