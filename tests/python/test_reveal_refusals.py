"""A function that is no fixed tree is reported as what it is, and mistakes get clear errors."""

import itertools
import math
import os
import signal

import halfulp as hu
import ml_dtypes
import numpy as np
import pytest


def in_turn(x):
    return np.cumsum(x, -1)[..., -1]


def kahan(x):
    total = lost = np.zeros(len(x), x.dtype)
    for term in x.T:
        corrected = term - lost
        lost = (total + corrected - total) - corrected
        total = total + corrected
    return total


def neumaier(x):
    total = lost = np.zeros(len(x), x.dtype)
    for term in x.T:
        new = total + term
        lost = lost + np.where(abs(total) >= abs(term), total - new + term, term - new + total)
        total = new
    return total + lost


def tensor_core(x):
    """Four terms and the running sum are cut to 25 bits below the largest, and added at once."""
    total = np.zeros((len(x), 1))
    for block in np.split(x, x.shape[1] // 4, axis=1):
        terms = np.hstack([total, block])
        grain = np.ldexp(1.0, np.frexp(abs(terms).max(1, keepdims=True))[1] - 25)
        total = (np.trunc(terms / grain) * grain).sum(1, keepdims=True).astype(np.float32)
    return total


def truncating(x):
    total = np.zeros(len(x), np.float32)
    for term in x.T:
        new = total + term
        part = new - total
        lost = (total - (new - part)) + (term - part)
        total = np.where(np.sign(lost) == -np.sign(new), np.nextafter(new, np.float32(0)), new)
    return total


def shuffling(every):
    calls, rng = itertools.count(1), np.random.default_rng(0)
    return lambda x: in_turn(x if next(calls) % every else x[:, rng.permutation(x.shape[1])])


def each_row_its_own(x):
    places = np.random.default_rng(0).permuted(np.indices(x.shape)[1], axis=1)
    return in_turn(np.take_along_axis(x, places, 1))


def blocks_in_float64(x):
    return in_turn(in_turn(x.reshape(len(x), -1, 8)).astype(np.float64)).astype(np.float32)


@pytest.mark.parametrize(
    ("function", "kind", "said"),
    [
        (kahan, "compensated", "Kahan's method"),
        (neumaier, "compensated", "Neumaier's method"),
        (lambda x: [math.fsum(row) for row in x.tolist()], "exact", "loses nothing"),
        (tensor_core, "multi-term", "several terms in one step"),
        (truncating, "other-arithmetic", "do not round to nearest"),
        (lambda x: in_turn(x / 40), "other-arithmetic", "scales each term"),
        (blocks_in_float64, "mixed-precision", "35 of 38 keep 24 bits"),
        (lambda x: in_turn(x.astype(ml_dtypes.bfloat16).astype("f4")), "lower-precision", "8 bits"),
        (lambda x: in_turn(x.astype(np.float16)).astype("f4"), "lower-precision", "11 bits"),
        (shuffling(1), "varying", "again with the same input"),
        (shuffling(10), "varying", "again with the same input"),
        (lambda x: in_turn(np.sort(x)), "data-dependent", "sorts the terms, and"),
        (lambda x: np.sort(x).sum(-1), "data-dependent", "sorts the terms, or"),
        (lambda x: np.where(x[:, 3] > 0, in_turn(x), x.sum(-1)), "data-dependent", "contradict"),
        (lambda x: np.where(x[:, 0] % 1, in_turn(x), x.sum(-1)), "unexplained", "reproduces only"),
        (each_row_its_own, "too-many-trees", "more than 64 ways"),
        (lambda x: x.max(-1), "not-a-sum", "it gives 0, not -1"),
        (lambda x: x[:, :-1].sum(-1), "not-a-sum", "as term 39"),
        (lambda x: x.sum(-1) / 39, "not-a-sum", "it gives 0.02564103, not 0.025"),
        (lambda x: x.max(-1) + x.min(-1), "not-a-sum", "for random terms"),
        (lambda x: x.sum(-1).cumsum(), "not-a-sum", "for random terms"),
        (lambda x: x.sum(-1) * np.nan, "not-a-sum", "nan"),
    ],
)
def test_no_tree_is_claimed(function, kind, said, tmp_path):
    found = hu.reveal(function, 40, rows=128)
    assert (found.kind, bool(found), found.name) == (kind, False, None)
    assert said in " ".join(str(found).split())
    with pytest.raises(hu.InvalidError, match="no order to replay"):
        found.save(tmp_path / "order.json")
    assert not list(tmp_path.iterdir())


def test_a_float64_accumulator_is_reported_and_replayed():
    def function(x):
        return x.sum(-1, dtype=np.float64).astype(np.float32)

    found = hu.reveal(function, 40)
    assert (found.kind, found.accumulator) == ("wider-accumulator", "float64")
    assert found.name == "numpy+float64"


@pytest.mark.skipif(np.finfo(np.longdouble).nmant != 63, reason="needs x87's long double")
def test_an_accumulator_wider_than_float64():
    found = hu.reveal(lambda x: x.sum(-1, dtype=np.longdouble).astype("f8"), 40, dtype="float64")
    assert (found.kind, bool(found)) == ("wider-accumulator", False)
    assert "keep 64 bits" in str(found)


def test_a_function_that_is_right_only_while_its_rows_are_alike_or_sparse():
    def function(x):
        is_fresh = (x % 1).all() and len(np.unique(x[:, 0])) > 1
        return in_turn(x) if is_fresh else x.sum(-1)

    assert hu.reveal(function, 40, rows=16).kind == "unexplained"


def test_a_convolution_that_ignores_its_bias():
    shapes = [(1, 2, 4, 4), (3, 2, 1, 1), (3,)]
    found = hu.reveal(
        lambda x, w, b: np.einsum("nchw,fc->nfhw", x, w[..., 0, 0]),
        operator="conv2d",
        shapes=shapes,
    )
    assert found.kind == "not-a-sum"
    assert "With a bias of 1" in str(found)


@pytest.mark.parametrize("failing_call", [1, 2, 35, 40, 50])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_or_ctrl_c_ends_it_at_once(failing_call, error):
    calls = []

    def function(x):
        calls.append(len(x))
        if len(calls) == failing_call:
            return os.kill(os.getpid(), signal.SIGINT) if error is KeyboardInterrupt else 1 / 0
        return x.sum(-1)

    with pytest.raises(error):
        hu.reveal(function, 20)
    assert len(calls) == failing_call


def test_the_function_may_use_halfulp():
    found = hu.reveal(lambda x: hu.reduce_sum(x, axes=1, order="lanes-4"), 24, rows=32)
    assert found.name == "lanes-4"
    assert hu.reveal(lambda x: hu.reduce_mean(x, axes=1), 24, rows=32).kind == "exact"


def total(x):
    return x.sum(-1)


@pytest.mark.parametrize(
    ("arguments", "keywords", "error", "said"),
    [
        ((3, 5), {}, TypeError, "expected a function"),
        ((total,), {}, TypeError, "give one of"),
        ((total, 0), {}, hu.InvalidError, "n must be at least 1"),
        ((total, 2.5), {}, TypeError, "n must be an integer"),
        ((total, 2**18 + 1), {}, hu.LimitError, "over the limit"),
        ((total, 10**30), {}, hu.Error, "const"),
        ((total, 5), {"dtype": "int32"}, hu.InvalidError, "dtype must be"),
        ((total, 5), {"operator": "conv2d"}, TypeError, "takes shapes= or inputs="),
        ((total, 5), {"max_memory": "1K"}, hu.LimitError, "memory"),
        ((np.sum, 5), {}, hu.InvalidError, r"given \[1024,5\].* shape \[\], not \[1024\]"),
        ((lambda x: None, 5), {}, hu.InvalidError, "returned None"),
        ((lambda x: x.argmax(-1), 5), {}, hu.InvalidError, "int64, not a float type"),
        ((lambda x: x.mean(-1), 9000), {"dtype": "float16", "rows": 1}, hu.Error, "8192"),
        ((total,), {"shapes": [(2, 3)]}, TypeError, "need an operator"),
        ((total,), {"operator": "relu", "shapes": [(2, 3)]}, hu.InvalidError, "not a sum"),
        ((total,), {"operator": "matmul", "shapes": (2, 3)}, TypeError, "a shape for each"),
        ((total,), {"operator": "matmul", "shapes": [(2, 3)] * 2}, hu.InvalidError, "3 columns"),
        ((total,), {"operator": "gemm", "shapes": [(2, 2)] * 2, "alpha": 2}, hu.Error, "alpha"),
        (
            (total,),
            {"operator": "reduce_sum", "inputs": [np.broadcast_to(np.float32(0), (2, 3))]},
            hu.InvalidError,
            "overlap",
        ),
        (
            (total,),
            {"operator": "reduce_sum", "inputs": [np.zeros((0, 3))]},
            hu.InvalidError,
            "nothing to add up",
        ),
    ],
)
def test_mistakes(arguments, keywords, error, said):
    with pytest.raises(error, match=said):
        hu.reveal(*arguments, **keywords)
