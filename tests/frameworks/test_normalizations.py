"""PyTorch's normalizations pass the audit, and mean what halfulp's do."""

import numpy as np
import pytest
import torch
from support.normalization_cases import cases
from support.verdicts import passes
from torch.nn import functional

FUNCTIONS = {
    "softmax": lambda x: functional.softmax(x, -1),
    "log_softmax": lambda x: functional.log_softmax(x, -1),
    "layer_norm": lambda x, scale, bias: functional.layer_norm(x, scale.shape, scale, bias),
    "rms_norm": lambda x, scale: functional.rms_norm(x, scale.shape, scale, 1e-5),
    "instance_norm": lambda x, scale, bias: functional.instance_norm(x, weight=scale, bias=bias),
    "group_norm": lambda x, scale, bias: functional.group_norm(x, 2, scale, bias),
    "batch_norm": lambda x, scale, bias, mean, var: functional.batch_norm(
        x, mean, var, scale, bias
    ),
    "reduce_l2": lambda x: torch.linalg.vector_norm(x, dim=2),
}


@pytest.mark.parametrize("operator", FUNCTIONS)
@pytest.mark.parametrize(("dtype", "longest"), [(np.float32, 50257), (np.float64, 4096)])
def test_pytorch_passes(operator, dtype, longest):
    for case in cases(operator, [2, 5, 64, 768, longest], dtype):
        result = case.judge(FUNCTIONS[operator](*map(torch.from_numpy, case.inputs)).numpy())
        assert passes(result), (str(case), result)
