"""ReduceSum and ReduceMean as each opset writes them."""

import numpy as np
import pytest
from support import models

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
NO_AXES = np.int64([])


@pytest.mark.parametrize(("kind", "change"), [("ReduceSum", 13), ("ReduceMean", 18)])
@pytest.mark.parametrize(
    ("is_new", "inputs", "attributes"),
    [
        (False, [X], {}),
        (False, [X], {"axes": [-1, 0], "keepdims": 0}),
        (True, [X, np.int64([-2])], {}),
        (True, [X, NO_AXES], {"keepdims": 0}),
        (True, [X, NO_AXES], {"noop_with_empty_axes": 1}),
        (True, [X], {"noop_with_empty_axes": 1}),
        (True, [np.float32(5)], {}),
    ],
)
def test_onnxruntime_agrees(halfulp, kind, change, is_new, inputs, attributes):
    model = models.one_node(kind, *inputs, opset=change - 1 + is_new, **attributes)
    ours, theirs = models.evaluate(halfulp, *model), models.run_onnxruntime(*model)
    np.testing.assert_array_equal(ours["y"], theirs["y"], strict=True)
