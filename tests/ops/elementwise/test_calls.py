"""Broadcasting, layouts, the older opsets, and what is refused."""

import numpy as np
import pytest
from support import models
from support.library import Job, LibraryError, evaluate


def scattered(random, shape, dtype):
    """An array in a random layout: permuted, stepped and reversed."""
    order = random.permutation(len(shape))
    steps = random.choice([1, 1, 2, -1], len(shape))
    whole = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    array = np.array(random.integers(-99, 99, whole), dtype)
    return array[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


@pytest.mark.parametrize("dtype", ["f4", "f2", "f8", "i2", "i8"])
@pytest.mark.parametrize("engine", ["fast", "mpfr"])
def test_any_layout_broadcasts_as_in_numpy(dtype, engine):
    for seed in range(60):
        random = np.random.default_rng(seed)
        shape = random.choice([0, 1, 2, 3, 7, 13], seed % 5, p=[0.04, 0.16, 0.2, 0.2, 0.2, 0.2])
        parts = [np.where(random.random(len(shape)) < 0.3, 1, shape) for _ in range(4)]
        x = [scattered(random, part[random.integers(2) :], dtype) for part in parts]
        got = evaluate("sub", *x[:2], engine=engine)
        np.testing.assert_array_equal(got, x[0] - x[1], f"seed {seed}", strict=True)
        wanted = np.min(np.broadcast_arrays(*x), axis=0)
        np.testing.assert_array_equal(evaluate("min", *x, engine=engine), wanted, f"seed {seed}")


@pytest.mark.parametrize("threads", [1, 3])
def test_long_tensors_are_split_among_threads(threads):
    random = np.random.default_rng(0)
    a, b = random.normal(size=(701, 613)).astype("f4"), random.normal(size=613).astype("f4")
    np.testing.assert_array_equal(evaluate("mul", a, b, threads=threads), a * b)


def test_a_sum_takes_any_number_of_inputs():
    terms = np.arange(3 * 50, dtype="f4").reshape(50, 3)
    np.testing.assert_array_equal(evaluate("sum", *terms), terms.sum(axis=0))


def test_mixed_floats_need_an_output_type():
    a, b = np.float16([1]), np.float64([2**-24 + 2**-70])
    assert evaluate("add", a, b, out_dtype="float32").tolist() == [1 + 2**-23]
    assert evaluate("cast", b, to="float16", out_dtype="float64").tolist() == b.tolist()
    with pytest.raises(LibraryError, match="a is float16 but b is float64"):
        evaluate("add", a, b)


def run(halfulp, kind, *arrays, **attributes):
    return models.evaluate(halfulp, *models.one_node(kind, *arrays, **attributes))["y"]


A = np.arange(-9, 9, dtype="f4").reshape(2, 3, 3)
B = np.float32([2, 3, 5])


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_weights_may_lie_anywhere_in_the_file(halfulp, dtype):
    x = np.arange(5000, dtype=dtype)
    for name in ("w", "ww"):
        model = models.build([models.node("Add", ["x", name], ["y"])], {"x": x}, ["y"], {name: x})
        np.testing.assert_array_equal(models.evaluate(halfulp, model, {"x": x})["y"], 2 * x)


def test_opset_6_lines_up_from_an_axis(halfulp):
    np.testing.assert_array_equal(run(halfulp, "Mul", A, B, opset=6, broadcast=1), A * B)
    got = run(halfulp, "Less", A, B, opset=6, broadcast=1, axis=1)
    np.testing.assert_array_equal(got, B[:, None] > A)
    done = halfulp(
        "eval", *models.save(halfulp, *models.one_node("Add", A, B, opset=6)), "-o", "y.npy"
    )
    assert done.returncode == 2
    assert "needs broadcast=1" in done.stderr


@pytest.mark.parametrize(("opset", "slopes"), [(6, B[:, None]), (7, B)])
def test_prelu_had_a_slope_for_each_channel(halfulp, opset, slopes):
    got = run(halfulp, "PRelu", A, B, opset=opset)
    np.testing.assert_array_equal(got, np.where(A < 0, A * slopes, A))


def test_a_bound_that_is_left_out_is_the_largest_number(halfulp):
    x = np.float64([-np.inf, 0, np.inf])
    assert run(halfulp, "Clip", x, opset=6, min=-1.0).tolist() == [-1, 0, np.finfo("f4").max]
    assert run(halfulp, "Clip", x, None, np.float64([1])).tolist() == [np.finfo("f8").min, 0, 1]


def test_one_element_bounds_leave_a_scalar_a_scalar():
    assert evaluate("clip", np.int8(5), np.int8([1]), np.int8([3])).tolist() == 3


def test_the_report_counts_how_elements_were_settled():
    with Job("sin", np.float32([1, 2, 1e30])) as job:
        assert {k: n for k, n in job.run()["tiers"].items() if n} == {"interval": 2, "mpfr": 1}


WHOLE = np.int32([1, 2, 3])


@pytest.mark.parametrize(
    ("name", "inputs", "flags", "message"),
    [
        ("add", [A, B[:2]], {}, r"b \[2\] does not broadcast with \[2,3,3\]"),
        ("add", [A, B], {"axis": 3}, r"b \[3\] does not fit into \[2,3,3\] from axis 3"),
        ("add", [A, B], {"axis": -9}, "from axis -9"),
        ("add", [A, B], {"axis": 0}, "does not broadcast to the shape of a"),
        ("add", [B, A], {"broadcast": True}, "does not broadcast to the shape of a"),
        ("add", [B, WHOLE], {}, "a is float32 but b is int32"),
        ("add", [B > 0, B > 0], {}, "a is bool, but needs a float or integer type"),
        ("prelu", [B, A], {}, "slope .* does not broadcast to the shape of x"),
        ("exp", [WHOLE], {}, "x is int32, but needs a float type"),
        ("and", [WHOLE, WHOLE], {}, "a is int32, but needs to be bool"),
        ("bitwise_not", [B], {}, "needs an integer type"),
        ("bit_shift", [WHOLE, WHOLE], {"direction": "left"}, "needs an unsigned integer type"),
        ("bit_shift", [WHOLE.view("u4")] * 2, {}, "needs --direction"),
        ("mod", [B, B], {}, "a is float32, which needs --fmod"),
        ("clip", [B, B], {"min": 0}, "min is given both as an input and as --min"),
        ("clip", [WHOLE], {"max": 2}, "give max as an input"),
        ("cast", [B], {}, "needs --to"),
        ("less", [B, B], {"out_dtype": "float16"}, "--out-dtype cannot change bool"),
    ],
)
def test_refusals_name_the_cause(name, inputs, flags, message):
    with pytest.raises(LibraryError, match=message):
        evaluate(name, *inputs, **flags)
