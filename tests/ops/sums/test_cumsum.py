"""Running sums: every prefix is rounded once, and judged as a sum of its own."""

import itertools

import numpy as np
import pytest
from support import models
from support.floats import BFLOAT16
from support.library import LibraryError, audit, evaluate
from support.verdicts import gaussian, outcome, passes
from support.windows import fractions

MODES = list(itertools.product([0, 1], [0, 1]))


def running(x, axis, exclusive, reverse):
    x = np.moveaxis(x, axis, 0)[:: -1 if reverse else 1]
    y = np.add.accumulate(np.concatenate([x[:1] * 0, x]))
    return np.moveaxis((y[:-1] if exclusive else y[1:])[:: -1 if reverse else 1], 0, axis)


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
@pytest.mark.parametrize(("exclusive", "reverse"), MODES)
def test_float64_prefixes_are_rounded_once(engine, exclusive, reverse):
    random = np.random.default_rng(0)
    x = np.ldexp(random.standard_normal((3, 40, 2)), random.integers(-90, 90, (3, 40, 2)))
    x = np.concatenate([x, -x[:, ::-1]], axis=1)
    y = evaluate("cumsum", x, axis=-2, exclusive=exclusive, reverse=reverse, engine=engine)
    wanted = running(fractions(x), 1, exclusive, reverse).astype(np.float64)
    np.testing.assert_array_equal(y, wanted, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("exclusive", "reverse"), MODES)
def test_onnxruntime_passes_and_faults_fail(dtype, exclusive, reverse):
    x = np.random.default_rng(1).standard_normal((3, 500, 4)).astype(dtype)
    axis, flags = np.array(1, np.int32), {"exclusive": exclusive, "reverse": reverse}
    got = models.run_onnxruntime(*models.one_node("CumSum", x, axis, **flags))["y"]
    assert outcome(audit("CumSum", x, axis, got=got, **flags)) == ("rounding",)
    nudged = got.copy()
    nudged[2, -3 if reverse else 2, 1] += 300 * np.finfo(dtype).eps
    for fault in (
        nudged,
        running(x, 1, not exclusive, reverse),
        running(x, 1, exclusive, not reverse),
    ):
        assert audit("CumSum", x, axis, got=fault, **flags)["outside_bound"] > 0


def test_a_parallel_scan_passes_and_bfloat16_inputs_are_named():
    (x,) = gaussian(2, (8, 1024))
    scan = x.copy()
    for shift in 2 ** np.arange(10):
        scan[:, shift:] = scan[:, shift:] + scan[:, :-shift]
    assert outcome(audit("cumsum", x, got=scan, axis=1)) == ("rounding",)
    short = np.cumsum(BFLOAT16.round(x).astype(np.float32), axis=1)
    assert outcome(audit("cumsum", x, got=short, axis=1)) == ("imprecise", "bfloat16-inputs")


def test_a_row_of_a_million():
    """In quadratic time, none of this would end."""
    x = np.full(10**6, 0.1, np.float32)
    wanted = (np.arange(1, x.size + 1) * np.float64(x[0])).astype(np.float32)
    for engine in ("fast", "mpfr"):
        assert np.array_equal(evaluate("cumsum", x, axis=0, engine=engine), wanted)
    assert passes(audit("cumsum", x, got=np.cumsum(x), axis=0))
    assert outcome(audit("cumsum", x, got=x * np.nan, axis=0)) == ("wrong",)


def test_values_that_are_not_finite():
    x = np.float32([3e38, 3e38, -3e38, np.inf, -np.inf])
    y = evaluate("cumsum", x, axis=0)
    np.testing.assert_array_equal(y, np.float32([3e38, np.inf, 3e38, np.inf, np.nan]))
    assert outcome(audit("cumsum", x, got=y, axis=0)) == ("exact",)
    y[2] = np.inf
    assert outcome(audit("cumsum", x, got=y, axis=0)) == ("imprecise", "intermediate-overflow")
    y[4] = 0
    assert audit("cumsum", x, got=y, axis=0)["verdict"] == "wrong"


@pytest.mark.parametrize(
    ("axis", "cause"),
    [([], "--axis is missing"), ([np.int64([0, 0])], "needs one"), ([np.int64(1)], "no axis 1")],
)
def test_errors(axis, cause):
    with pytest.raises(LibraryError, match=cause):
        evaluate("cumsum", np.zeros(3, np.float32), *axis)
