"""A few faults of each cause. tests/frameworks/test_injected_faults.py runs them all."""

import numpy as np
import pytest
from audit.injection import kernels, problems, trials
from audit.injection.faults import ANY_TYPE, solve
from support.library import audit
from support.loops import ORDERS, conv
from support.verdicts import gaussian, passes

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

KINDS = "Conv Transposed Pool MaxPool Product Reduce Pair Gelu Slice"


@pytest.mark.parametrize("kind", KINDS.split())
def test_without_a_fault_the_kernels_are_within_rounding_and_pass(kind):
    random, checked = np.random.default_rng(0), 0
    while checked < 10:
        problem = getattr(problems, kind).draw(random, problems.pick(random, *ANY_TYPE))
        if not trials.is_of_a_fit_size(problem):
            continue
        if kind == "Slice":
            got = problem.take(problem.places())
        elif kind == "Gelu":
            got = np.float32(kernels.gelu_by_erf(problem.x))
        else:
            got = solve(problem, ORDERS[problems.pick(random, *trials.KERNEL_ORDERS)])
        got = trials.store(problem, got)
        assert not trials.is_beyond_rounding(problem, got), (checked, problem.flags())
        result = audit(problem.operator, *problem.inputs(), got=got, **problem.flags())
        assert passes(result), (checked, problem.flags(), result)
        checked += 1


@pytest.mark.parametrize(("tile", "taps"), [(2, 3), (4, 3), (6, 3), (2, 5), (None, 4)])
def test_the_fast_kernels_convolve(tile, taps):
    x, w = gaussian(0, (2, 3, 11, 14), (4, 3, taps, taps))
    got = kernels.winograd(x, w, tile) if tile else kernels.fft(x, w)
    assert got.dtype == np.float32
    np.testing.assert_allclose(got, conv(x, w), atol=1e-3)
