"""What the tests of the audit share."""

import numpy as np
from support.floats import FLOAT32

PASSING = ("exact", "rounding")


def passes(result):
    return result["verdict"] in PASSING


def outcome(result):
    """The verdict, then the causes' ids but for `order`, which any sum may have."""
    return (result["verdict"], *(c["id"] for c in result["causes"] if c["id"] != "order"))


def order_of(result):
    """The cause `order`, or None."""
    return next((cause for cause in result["causes"] if cause["id"] == "order"), None)


def gaussian(seed, *shapes, stored=FLOAT32):
    random = np.random.default_rng(seed)
    return [stored.array(random.standard_normal(shape)) for shape in shapes]


def layer(seed=0, channels=16, size=8, stored=FLOAT32):
    """x, w and b of a 3x3 convolution with four filters."""
    return gaussian(seed, (1, channels, size, size), (4, channels, 3, 3), 4, stored=stored)
