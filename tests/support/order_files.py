"""Order files as docs/orders.md defines them, replayed in NumPy without any of halfulp's code."""

import json
import re
from typing import NamedTuple

import numpy as np


class Product(NamedTuple):
    a: np.ndarray
    b: np.ndarray


def order_file(terms, *trees, **members):
    usual = {"accumulator": "float32", "products": "rounded", "division": "divide"}
    head = {"order": 1, "terms": terms}
    return {**head, **usual, "trees": list(trees), **members}


def save_order(halfulp, order, name="order.json"):
    (halfulp.folder / name).write_text(json.dumps(order))
    return name


def fused(a, b, addend):
    """For float32. Rounding to odd in float64 first keeps it to one rounding."""
    product, addend = a.astype(np.float64) * b, addend.astype(np.float64)
    total = product + addend
    part = total - product
    lost = (product - (total - part)) + (addend - part)
    moves = (lost != 0) & (total.view(np.int64) % 2 == 0)
    return np.where(moves, np.nextafter(total, np.copysign(np.inf, lost)), total).astype(np.float32)


def follow(tree, a, b, bias, fuses):
    """`a` and `b` have the terms along their last axis."""

    def value(x):
        return x.a * x.b if isinstance(x, Product) else x

    def add(x, y):
        if x is None:
            return y
        if not isinstance(y, Product):
            x, y = y, x
        exact_products = a.dtype == np.float64
        if fuses and isinstance(y, Product) and not exact_products:
            return fused(*y, value(x))
        return value(x) + value(y)

    sums = [None]
    for token in re.findall(r"[()]|zero|bias|[-\d:]+", tree):
        if token == "(":
            sums.append(None)
            continue
        if token == ")":
            operands = [sums.pop()]
        elif token in ("zero", "bias"):
            operands = [bias if token == "bias" else np.zeros_like(bias)]
        else:
            terms = range(*map(int, token.split(":"))) if ":" in token else [int(token)]
            operands = [Product(a[..., term], b[..., term]) for term in terms]
        for operand in operands:
            sums[-1] = add(sums[-1], operand)
    return value(sums[0])


def repeats(text):
    pairs = [[*map(int, item.split("*")), 1] for item in text.split()]
    return np.repeat([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def trees_taken(order, outputs):
    output = np.arange(outputs)
    if "axes" not in order:
        return output % len(order["trees"])
    index = 0
    for axis in order["axes"]:
        classes = repeats(axis["classes"])
        index = index * (classes.max() + 1) + classes[output // axis["stride"] % len(classes)]
    return repeats(order["table"])[index] if "table" in order else index


def replay(order, a, b=1, bias=0, divisor=1):
    """Of float32 factors, which broadcast to the output's shape with the terms after it."""
    real = np.dtype(order["accumulator"]).type
    a, b = np.broadcast_arrays(a.astype(real), np.asarray(b, real))
    bias = np.broadcast_to(np.asarray(bias, real), a.shape[:-1])
    totals = [follow(tree, a, b, bias, order["products"] == "fused") for tree in order["trees"]]
    total = np.choose(trees_taken(order, bias.size).reshape(bias.shape), totals)
    divisor = np.asarray(divisor, real)
    result = total / divisor if order["division"] == "divide" else total * (1 / divisor)
    return result.astype(np.float32)


def random_order(seed, terms, has_bias):
    rng = np.random.default_rng(seed)

    def tree():
        nodes = [*map(str, range(terms)), *["bias"] * has_bias, *["zero"] * rng.integers(1, 5)]
        while len(nodes) > 1:
            left, right = (nodes.pop(rng.integers(len(nodes))) for _ in range(2))
            nodes.append(f"({left} + {right})")
        return nodes[0]

    count = int(rng.integers(1, 5))
    rule = {
        "axes": [{"stride": 1, "classes": "0*3 1 2*2"}, {"stride": 7, "classes": "1 0*2"}],
        "table": " ".join(map(str, rng.integers(count, size=6))),
    }
    return order_file(
        terms,
        *(tree() for _ in range(count)),
        accumulator="float64" if seed % 5 == 4 else "float32",
        products=["rounded", "fused"][seed % 2],
        division=["divide", "reciprocal"][seed // 2 % 2],
        **(rule if seed % 3 else {}),
    )


def conv_factors(x, w, padding):
    """Of an NCHW convolution, as `replay` takes them."""
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    taps = np.lib.stride_tricks.sliding_window_view(padded, w.shape[2:], axis=(2, 3))
    taps = taps.transpose(0, 2, 3, 1, 4, 5)
    return taps.reshape(len(x), 1, *taps.shape[1:3], -1), w.reshape(len(w), 1, 1, -1)
