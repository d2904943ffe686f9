"""Gemm's one rounding, and the many places where an honest kernel applies alpha."""

from fractions import Fraction

import numpy as np
import pytest
from support import models
from support.floats import TF32
from support.library import LibraryError, audit, evaluate
from support.verdicts import gaussian, outcome, passes
from support.windows import fractions

F = np.float32


@pytest.mark.parametrize("engine", ["fast", "mpfr"])
@pytest.mark.parametrize(("alpha", "beta"), [(0.1, -0.3), (1e-45, 3e-45), (3e38, 1e37), (1, 0.7)])
def test_float64_is_rounded_once(engine, alpha, beta):
    a, b = np.random.default_rng(0).standard_normal((2, 6, 6))
    # This c cancels all but the product's last bits.
    c = -float(F(alpha)) / float(F(beta)) * (a.T @ b)
    exact = Fraction(float(F(alpha))) * (fractions(a).T @ fractions(b))
    exact += Fraction(float(F(beta))) * fractions(c)
    y = evaluate("gemm", a, b, c, alpha=alpha, beta=beta, transA=1, engine=engine)
    np.testing.assert_array_equal(y, exact.astype(np.float64), strict=True)


def chain(start, a, b):
    for k in range(len(b)):
        start = start + np.outer(a[:, k], b[k])
    return start


def in_parts(a, b, c, alpha, beta):
    total = beta * c
    for k in range(0, len(b), 8):
        total = total + alpha * chain(0, a[:, k : k + 8], b[k : k + 8])
    return total


KERNELS = {
    "sum": lambda a, b, c, alpha, beta: alpha * chain(0, a, b) + beta * c,
    "parts": in_parts,
    "a": lambda a, b, c, alpha, beta: chain(beta * c, alpha * a, b),
    "b": lambda a, b, c, alpha, beta: chain(0, a, alpha * b) + beta * c,
}


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_alpha_may_be_applied_anywhere(kernel, dtype):
    random = np.random.default_rng(1)
    low = np.finfo(dtype).smallest_subnormal * 300
    root = np.sqrt(low)
    # The last three underflow in a * b, in alpha * a, and in alpha * b.
    for sizes in [
        (1, 1, 1, 0.35),
        (1, 1, 0, -700.1),
        (root, root, 0, 1e30),
        (low * 1e9, 1e30, 0, 1e-9),
        (1e30, low * 1e9, 0, 1e-9),
    ]:
        for terms, draw in [(1, random.random), (40, random.standard_normal), (600, np.ones)]:
            shapes = [(12, terms), (terms, 12), (12, 12)]
            a, b, c = ((draw(s) * x).astype(dtype) for s, x in zip(shapes, sizes[:3], strict=True))
            alpha, beta = F(sizes[3]), F(0.7)
            got = KERNELS[kernel](a, b, c, dtype(alpha), dtype(beta))
            result = audit("gemm", a, b, c, got=got, alpha=alpha, beta=beta)
            assert passes(result), (sizes, terms, result)


@pytest.mark.parametrize(
    ("kernel", "sizes"), [("sum", (1e25, 1e25, 1e-30)), ("a", (1e30, 1e-30, 1e20))]
)
def test_overflow_before_or_by_alpha_is_only_imprecise(kernel, sizes):
    a, b, alpha = np.full((1, 1), F(sizes[0])), np.full((1, 1), F(sizes[1])), F(sizes[2])
    with np.errstate(over="ignore"):
        got = KERNELS[kernel](a, b, F(0), alpha, F(1))
    assert outcome(audit("gemm", a, b, got=got, alpha=alpha)) == (
        "imprecise",
        "intermediate-overflow",
    )
    assert outcome(audit("gemm", a / a, b / b, got=got, alpha=alpha)) == ("wrong",)


def test_the_bound_scales_with_alpha():
    a = np.ones((1, 2), F)
    for alpha in (2.0**-40, 2.0**40):
        for steps, outside in ((2, 0), (3, 1)):
            got = np.full((1, 1), 2 * alpha * (1 + steps * 2.0**-23), F)
            assert audit("gemm", a, a.T, got=got, alpha=alpha)["outside_bound"] == outside


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16])
@pytest.mark.parametrize("c_shape", [(), (1,), (9,), (7, 1), (7, 9)])
def test_onnxruntime_passes_and_faults_fail(dtype, c_shape):
    a, b, c = (x.astype(dtype) for x in gaussian(2, (300, 7), (9, 300), c_shape))
    flags = {"alpha": 0.35, "beta": -1.7, "transA": 1, "transB": 1}

    def verdict(**changes):
        got = models.run_onnxruntime(*models.one_node("Gemm", a, b, c, **flags | changes))["y"]
        return audit("Gemm", a, b, c, got=got, **flags)

    assert passes(verdict())
    for fault in ({"alpha": 1.0}, {"beta": 1.0}, {"beta": 0.35 * -1.7}, {"alpha": 0.352}):
        assert not passes(verdict(**fault)), fault


def test_tf32_inputs_are_named():
    a, b, c = gaussian(3, (16, 200), (200, 16), 16)
    got = evaluate("gemm", TF32.array(a), TF32.array(b), c, alpha=30.3, beta=0.01)
    flags = {"got": got, "alpha": 30.3, "beta": 0.01}
    assert outcome(audit("gemm", a, b, c, **flags))[:2] == ("imprecise", "tf32-inputs")
    assert passes(audit("gemm", a, b, c, precision="tf32", **flags))


def test_factors_of_zero():
    one, inf, nan = (np.full((1, 1), x, F) for x in (1, np.inf, np.nan))
    assert evaluate("gemm", one, one, nan, beta=0) == 1
    assert outcome(audit("gemm", one, one, nan, got=nan, beta=0)) == ("wrong", "factor-ignored")
    assert np.isnan(evaluate("gemm", inf, one, one, alpha=0))
    assert outcome(audit("gemm", inf, one, one, got=one, alpha=0)) == (
        "rounding",
        "product-skipped",
    )
    assert outcome(audit("gemm", inf, one, one, got=2 * one, alpha=0)) == ("wrong",)


def test_opset_6_broadcasts_only_when_told(halfulp):
    a, c = np.ones((2, 2), F), F([1, 2])
    y = models.evaluate(halfulp, *models.one_node("Gemm", a, a, c, opset=6, broadcast=1))["y"]
    assert y.tolist() == [[3, 4], [3, 4]]
    names = models.save(halfulp, *models.one_node("Gemm", a, a, c, opset=6))
    assert "without --broadcast" in halfulp.error("eval", *names, "-o", "y.npy")


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ([(2,), (2, 2)], "a has the shape .2., but needs 2 axes"),
        ([(2, 3), (2, 3)], "has 3 columns, but b"),
        ([(2, 3), (3, 1), (2,)], r"needs to broadcast to \[2,1\]"),
    ],
)
def test_errors(shapes, cause):
    with pytest.raises(LibraryError, match=cause):
        evaluate("gemm", *(np.zeros(shape, F) for shape in shapes))
