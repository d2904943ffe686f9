"""The benchmark's hard data, in sizes that take several tiles and chunks."""

import numpy as np
import pytest
from bench import hard_data
from support.library import Job, evaluate

SUMS = [
    ("conv2d", [(1, 9, 9, 17), (11, 9, 3, 3)], {"padding": 1}),
    ("conv2d", [(1, 9, 21, 3), (20, 3, 3, 3)], {"stride": 2, "padding": "same", "layout": "nhwc"}),
    ("conv2d", [(1, 5, 14, 23), (5, 1, 3, 3)], {"padding": 1, "groups": 5}),
    ("matmul", [(9, 70), (70, 67)], {}),
    ("reduce_mean", [(6, 3, 1100)], {"axes": 2}),
    ("reduce_mean", [(70, 3, 50)], {"axes": 0}),
    ("avg_pool2d", [(1, 4, 30, 30)], {"kernel": 3, "stride": 2, "padding": 1, "ceil_mode": True}),
]


def tiers_that_equal_mpfr(operator, inputs, options):
    wanted = evaluate(operator, *inputs, engine="mpfr", **options)
    assert evaluate(operator, *inputs, **options).tobytes() == wanted.tobytes()
    with Job(operator, *inputs, **options) as job:
        return {tier: count / wanted.size for tier, count in job.run()["tiers"].items()}


@pytest.mark.parametrize(("operator", "shapes", "options"), SUMS)
def test_pairs_settle_all_of_ordinary_float64_data(operator, shapes, options):
    gaussian = hard_data.float64(map(np.empty, shapes), operator, np.random.default_rng(0))
    for change in (
        lambda x: x,
        np.rint,
        lambda x: np.maximum(x, 0),
        lambda x: x.astype(np.float32).astype(np.float64),
    ):
        inputs = [change(x) for x in gaussian]
        assert tiers_that_equal_mpfr(operator, inputs, options)["compensated"] == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("operator", "shapes", "options"), SUMS)
def test_data_that_cancel_get_past_the_first_tiers(operator, shapes, options, dtype):
    blank = [np.empty(shape, dtype) for shape in shapes]
    inputs = hard_data.cancelling(blank, operator, np.random.default_rng(0))
    shares = tiers_that_equal_mpfr(operator, inputs, options)
    assert shares["compensated"] + shares["accumulator"] > 0.7
