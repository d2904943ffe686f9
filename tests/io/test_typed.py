"""Tensors that are typed out."""

from fractions import Fraction

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("[5]", np.float32([5])),
        ("[0.1, -0, inf,0x1p-149 ]", np.float32([0.1, -0.0, np.inf, 2**-149])),
        ("[ [1,2,3], [4,5,6] ]:int8", np.int8([[1, 2, 3], [4, 5, 6]])),
        ("[[[0.1]],[[0.2]]]:f64", np.float64([[[0.1]], [[0.2]]])),
        ("[2049.0000000000000000001]:float16", np.float16([2050])),
    ],
)
def test_a_list_is_a_source(halfulp, source, expected):
    got = halfulp.read(source)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert got.tobytes() == expected.tobytes()


def test_a_file_comes_before_a_list(halfulp):
    halfulp.save("[1]", np.float32([7]))
    assert halfulp.read("[1]") == [7]


def test_a_typed_dot_product(halfulp):
    report = halfulp.json("orders", "matmul", "[0.1, 3]:float64", "[7, -2]:float64")
    assert Fraction(report["exact"]["fraction"]) == Fraction(0.1) * 7 - 6


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("[1,", "in quotes"),
        ("[]", "expected a number at ']'"),
        ("[1 2]", "expected ',' or ']' at '2]'"),
        ("[1,two]", "'two' is not a number"),
        ("[[1],2]", "expected '[' at '2]'"),
        ("[1,[2]]", "expected a number at '[2]]'"),
        ("[[1,2],[3]]", "differ in length on axis 1"),
        ("[1]]", "expected nothing or :TYPE"),
        ("[300]:int8", "int8 does not hold 300"),
        ("[1]:real", "real"),
    ],
)
def test_mistakes_are_named(halfulp, source, message):
    assert message in halfulp.error("eval", "relu", source, "-o", "y.npy")


def test_the_depth_is_limited(halfulp):
    assert "16 axes" in halfulp.error("eval", "relu", "[" * 5000, "-o", "y.npy", code=3)
