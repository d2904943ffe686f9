"""order= takes a name, a path, an object with to_json(), and those by node."""

import halfulp as hu
import numpy as np
from support.program import ROOT

EXAMPLES = ROOT / "golden" / "examples"


class Found:
    def to_json(self):
        return (EXAMPLES / "order.json").read_text()


def test_a_name_a_path_and_an_object_give_the_same_bits():
    x = np.random.default_rng(0).standard_normal((64, 7), dtype=np.float32)
    assert np.array_equal(hu.reduce_mean(x, axes=1, order="numpy"), x.mean(1))
    named = hu.reduce_mean(x, axes=1, order="onnxruntime")
    for order in (EXAMPLES / "order.json", Found(), {"y": Found()}):
        assert np.array_equal(hu.reduce_mean(x, axes=1, order=order), named)
        assert hu.audit("reduce_mean", x, axes=1, order=order, got=named).passed
        assert not hu.audit("reduce_mean", x, axes=1, order=order, got=x.mean(1)).passed
