"""The matrix of docs/survey.md is current, and the new faults that it lists are real."""

import numpy as np
import pytest
from frameworks.survey_matrix import shown
from halfulp import runners, survey


def on_any_processor(counts):
    """A kernel's order decides between the first three."""
    near = counts["exact"] + counts["rounding"] + counts["imprecise"]
    return near, counts["wrong"], counts["refused"]


@pytest.mark.parametrize("runner", runners.NAMES)
def test_the_matrix_is_current(runner):
    # TVM compiles each case, so it gets a part.
    report = survey.run(runner, only=["Slice", "Gemm"] if runner == "tvm" else None)
    heading, matrix = shown(runner)
    assert runner == "numpy" or f"{report.framework} {report.version}".startswith(heading)
    assert runner == "tvm" or set(matrix) == set(report.matrix)
    for operator, counts in report.matrix.items():
        assert on_any_processor(counts) == on_any_processor(matrix[operator]), operator


def test_pytorch_loses_the_element_of_a_slice_with_the_largest_step():
    import torch

    cut = slice(1, 5, 2**63 - 1)
    assert list(range(5))[cut] == [1]
    assert torch.arange(5)[cut].tolist() == []


def test_tensorflow_takes_no_logarithm_of_a_subnormal():
    import tensorflow as tf

    x = np.full(17, 1e-44, np.float32)
    assert np.all(np.abs(tf.math.log(x).numpy() - np.log(x.astype(np.float64))) > 1)


def test_tensorflow_has_no_error_function_of_a_huge_number():
    import tensorflow as tf

    assert np.isnan(tf.math.erf(np.full(8, 1e308)).numpy()).all()


def test_onnxruntime_leaves_a_negative_axis_of_an_empty_tensor():
    run, x = runners.get("onnxruntime"), np.zeros((3, 0), np.float32)
    assert [run("reduce_sum", x, axes=axis).shape for axis in (1, -1)] == [(3,), (3, 0)]
