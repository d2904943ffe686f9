"""hu.orders."""

from fractions import Fraction

import halfulp as hu
import numpy as np
import pytest


def test_pythons_numbers_count_as_written():
    report = hu.orders([0.1, 0.2, 0.3], trace=True)
    assert report.exact.fraction == "3/5"
    assert float(report.formats[1].orders[0].value) == 0.1 + 0.2 + 0.3
    assert report.trace.dtype == "float64"
    assert report.html.count("<svg") == 3
    assert hu.orders(0.1, 0.2, 0.3, trace=True, page=False).text == report.text


def test_an_array_keeps_its_type_and_a_file_its_column(tmp_path):
    x = np.linspace(0.1, 9, 200, dtype=np.float16)
    (panel,) = hu.orders(x[::2]).formats
    assert panel.dtype == "float16"
    assert Fraction(panel.exact.fraction) == sum(Fraction(float(value)) for value in x[::2])
    (tmp_path / "a.csv").write_text("id,net\n1,0.5\n2,0.7\n")
    report = hu.orders(tmp_path / "a.csv", column="net", dtype=["e4m3", np.float32])
    assert (report.exact.decimal, [f.dtype for f in report.formats]) == ("1.2", ["e4m3", "float32"])


def test_an_operators_element():
    a = np.random.default_rng(0).standard_normal((3, 40)).astype(np.float32)
    (panel,) = hu.orders("reduce_sum", a, axes=1, keepdims=False, at=2).formats
    assert np.float32(panel.orders[0].value) == a[2].cumsum()[-1]
    with pytest.raises(hu.InvalidError, match="belongs to audit"):
        hu.orders([1, 2], precision="tf32")
