"""Each unary function on all 65,536 inputs of each 16-bit type, at each CPU level."""

import numpy as np
import pytest
from support.floats import BFLOAT16, FLOAT16
from support.library import LibraryError, evaluate

PLAIN = (
    "neg abs sign floor ceil round reciprocal sqrt exp log sin cos erf tanh sigmoid gelu relu "
    "leaky_relu hard_sigmoid hard_swish"
)
FUNCTIONS = [(name, {}) for name in PLAIN.split()] + [
    ("gelu", {"approximate": "tanh"}),
    ("hard_sigmoid", {"like": "onnx"}),
    ("clip", {"min": -0.1, "max": 6}),
]


@pytest.mark.parametrize("form", [FLOAT16, BFLOAT16], ids=str)
@pytest.mark.parametrize(("name", "flags"), FUNCTIONS, ids=str)
def test_fast_equals_mpfr(name, flags, form, monkeypatch):
    x = np.arange(1 << 16, dtype=np.uint16).view(form.dtype)
    wanted = evaluate(name, x, engine="mpfr", **flags).view(np.uint16)
    for level in ("portable", "avx2", "avx512"):
        monkeypatch.setenv("HALFULP_CPU", level)
        try:
            got = evaluate(name, x, **flags).view(np.uint16)
        except LibraryError as error:
            if "this processor has no avx" not in str(error):
                raise
            continue
        np.testing.assert_array_equal(got, wanted, level)
