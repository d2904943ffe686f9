"""A few faults of each cause. tests/frameworks/test_injected_faults.py runs them all."""

import re

import numpy as np
import pytest
from audit.injection import kernels, problems, trials
from audit.injection.faults import ANY_TYPE, solve
from audit.injection.others import Function, Move
from support.library import audit
from support.loops import ORDERS, conv
from support.program import ROOT
from support.verdicts import gaussian, passes

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

KINDS = dict.fromkeys(kind for fault in trials.FAULTS.values() for kind in fault.kinds)


@pytest.mark.parametrize("cause", trials.FAULTS)
def test_the_first_faults_fail_and_get_their_true_cause(cause):
    assert trials.run(cause, 8)[1] == []


def test_the_table_has_every_cause_that_can_fail():
    declared = re.findall(r'"([\w-]+)", (\w+)\)', (ROOT / "ops" / "causes.h").read_text())
    assert {cause for cause, kind in declared if kind != "PASSING"} <= set(trials.FAULTS)


def test_a_false_cause_is_noticed():
    def flaws(cause, name, text):
        stated = {"id": name, "explains": 1, "certain": True, "text": text}
        return trials.flaws(trials.draw(cause, 0), {"verdict": "wrong", "causes": [stated]})

    for cause, name, text in [
        ("kernel-flipped", "layout", ""),
        ("bfloat16-inputs", "float16-inputs", ""),
        ("divisor", "divisor", "every output was divided by 1000, not by 9"),
        ("slice-step-ignored", "source", "it took x[::-1], where it should take x[::2]"),
    ]:
        assert flaws(cause, name, text) == ["missed", "false"]


@pytest.mark.parametrize("kind", KINDS)
def test_without_a_fault_the_kernels_are_within_rounding_and_pass(kind):
    random, checked = np.random.default_rng(0), 0
    while checked < 10:
        problem = kind.draw(random, problems.pick(random, *ANY_TYPE))
        if not trials.is_of_a_fit_size(problem):
            continue
        if isinstance(problem, Move):
            got = problem.right()
        elif isinstance(problem, Function):
            got = problem.plainly()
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
