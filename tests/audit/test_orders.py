"""Loops in NumPy, written apart from the catalogue, get their orders' names."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from support import loops
from support.floats import FLOAT16, FLOAT64
from support.library import audit, evaluate
from support.verdicts import gaussian, order_of

ROWS = 192


def chain(terms, start=None):
    return reduce(add, terms, np.float32(0) if start is None else start)


def cut(terms, ends):
    return [terms[first:end] for first, end in zip([0, *ends], [*ends, None], strict=True)]


def blocks(terms, size):
    return cut(terms, list(range(size, len(terms), size)))


def in_pairs(sums):
    while len(sums) > 1:
        sums = [chain(pair) for pair in blocks(sums, 2)]
    return sums[0]


def folded(sums):
    half = len(sums) // 2
    return folded([sums[i] + sums[i + half] for i in range(half)]) if half else sums[0]


def halves(terms):
    half = len(terms) // 2
    return halves(terms[:half]) + halves(terms[half:]) if half else terms[0]


def lanes(terms, count):
    return [chain(terms[lane::count]) for lane in range(count)]


def pytorch_columns(terms):
    """For fewer than 4096 terms."""
    runs = [chain(run) for run in blocks(terms[: len(terms) // 16 * 16], 16)]
    whole = len(runs) // 16 * 16
    upper = chain(chain(run) for run in blocks(runs[:whole], 16))
    return chain(terms[len(runs) * 16 :]) + chain(runs[whole:]) + upper


def pytorch_strided(terms):
    whole = len(terms) // 4 * 4
    first, *others = (pytorch_columns(terms[way:whole:4]) for way in range(4))
    return chain(others, chain(terms[whole:], first))


def pytorch(terms):
    whole = len(terms) // 8 * 8
    return chain((pytorch_strided(terms[lane:whole:8]) for lane in range(8)), chain(terms[whole:]))


def eigen(terms, misalignment):
    head = -misalignment % 4
    body = (len(terms) - head) // 4 * 4
    vectors = terms[head : head + body].reshape(-1, 4)
    paired = len(vectors) // 2 * 2
    sums = chain(vectors[paired:], chain(vectors[:paired:2]) + chain(vectors[1:paired:2]))
    return chain([*terms[:head], *terms[head + body :]], folded(sums))


def onnxruntime(terms, offset=0):
    return np.array([eigen(row, offset + i * len(row)) for i, row in enumerate(terms.T)])


# Each takes 701 terms along the first axis.
SUMS = {
    "sequential": chain,
    "reversed": lambda t: chain(t[::-1]),
    "pairwise": in_pairs,
    "halves": halves,
    "blocked-256": lambda t: chain(map(chain, blocks(t, 256))),
    "blocked-176": lambda t: chain(map(chain, blocks(t, 176))),
    "blocked-32+join-pairwise": lambda t: in_pairs([chain(b) for b in blocks(t, 32)]),
    "balanced-320": lambda t: chain(map(chain, cut(t, [320, 511]))),
    "balanced-320+multiple-8": lambda t: chain(map(chain, cut(t, [320, 512]))),
    "split-4": lambda t: chain(map(chain, cut(t, [175, 350, 525]))),
    "lanes-8": lambda t: folded(lanes(t, 8)),
    "lanes-512": lambda t: folded(lanes(t, 512)),
    "lanes-8+merge-in-turn": lambda t: chain(lanes(t, 8)),
    "lanes-16+merge-neighbours+tail-last": lambda t: chain(t[688:], in_pairs(lanes(t[:688], 16))),
    "lanes-8+tail-first-lane-8": lambda t: folded(
        [chain(t[696:], chain(t[:696:8])), *lanes(t[:696], 8)[1:]]
    ),
    "lanes-8+vectors-4": lambda t: folded([chain(lanes(t, 32)[lane::8]) for lane in range(8)]),
    "numpy": lambda t: t.T.copy().sum(axis=1),
    "pytorch": pytorch,
    "pytorch-strided": pytorch_strided,
    "pytorch-columns": pytorch_columns,
    "onnxruntime": onnxruntime,
    "onnxruntime+offset-1": lambda t: onnxruntime(t, 1),
}


def certain_order(result):
    cause = order_of(result)
    assert cause, result
    assert (cause["certain"], cause["explains"]) == (True, 1), cause
    return cause["order"]


@pytest.mark.parametrize("name", SUMS)
def test_sums_and_means_are_named(name):
    (x,) = gaussian(0, (ROWS, 701))
    total, count = SUMS[name](x.T), np.float32(701)
    for operator, got, suffix in [
        ("reduce_sum", total, ""),
        ("reduce_mean", total / count, ""),
        ("reduce_mean", total * (1 / count), "+reciprocal"),
    ]:
        result = audit(operator, x, got=got, axes=1, keepdims=False)
        assert (result["verdict"], certain_order(result)) == ("rounding", name + suffix)


def dot(products, start, fused):
    """Adds exact products to a float32 sum."""
    total = np.zeros(products.shape[1:], np.float32) + start
    for product in products:
        total = (total + (product if fused else product.astype(np.float32))).astype(np.float32)
    return total


def dots(parts, bias, fused):
    """By the word for the bias's place."""
    first, *others = (dot(part, 0, fused) for part in parts)
    placed = {
        "": chain(others, first) + bias,
        "+bias-first": chain(others, dot(parts[0], bias, fused)),
    }
    return placed | {"+bias-after-block": chain(others, first + bias)} if others else placed


@pytest.mark.parametrize("level", ["portable", None])
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(("name", "size"), [("sequential", 300), ("blocked-128", 128)])
def test_products_are_named_with_their_fusing_and_bias(name, size, fused, level, monkeypatch):
    if level:
        monkeypatch.setenv("HALFULP_CPU", level)
    a, b, c = gaussian(1, (12, 300), (300, 16), 16)
    products = a.T[:, :, None].astype(np.longdouble) * b[:, None]
    for place, got in dots(blocks(products, size), c, fused).items():
        assert certain_order(audit("gemm", a, b, c, got=got)) == name + "+fma" * fused + place


def test_lanes_fuse_their_products():
    a, b = gaussian(2, (12, 100), (100, 16))
    products = a.T[:, :, None].astype(np.longdouble) * b[:, None]
    got = folded([dot(products[lane::32], 0, fused=True) for lane in range(32)])
    assert certain_order(audit("matmul", a, b, got=got)) == "lanes-32+fma"


def test_an_aligned_dot_product_depends_on_the_row():
    def aligned_dot(terms, head):
        end = head + (len(terms) - head) // 4 * 4
        sums = lanes(terms[head:end], 4)
        sums[0] = chain(terms[head:end:4], chain(terms[:head]))
        return chain(terms[end:], folded(sums))

    a, b = gaussian(16, (50, 129), (129, 3))
    got = np.array([aligned_dot(row[:, None] * b, -129 * i % 4) for i, row in enumerate(a)])
    assert certain_order(audit("matmul", a, b, got=got)) == "lanes-4+tail-last+aligned"


def test_a_pool_may_add_its_columns_first():
    (x,) = gaussian(17, (1, 8, 9, 9))
    columns = loops.sequential(loops.windows(x, (3, 5)).swapaxes(-1, -2))
    got = loops.sequential(columns) / np.float32(15)
    result = audit("avg_pool2d", x, got=got, kernel=(3, 5), stride=1)
    assert certain_order(result) == "columns-first+blocked-3"


def by_tap(products):
    return products.swapaxes(0, 1).reshape(-1, *products.shape[2:])


# Each takes [channel, tap, ...], and gives the blocks.
CONVOLUTIONS = {
    "channels-first": lambda p: [np.concatenate(p)],
    "channels-first+blocked-9": list,
    "channels-last": lambda p: [by_tap(p)],
    "channels-last+blocked-20": lambda p: list(p.swapaxes(0, 1)),
    "channels-last+split-2": lambda p: blocks(by_tap(p), 90),
    "channel-blocks-8": lambda p: [np.concatenate([by_tap(b) for b in blocks(p, 8)])],
    "channel-blocks-16+blocked-144": lambda p: [by_tap(b) for b in blocks(p, 16)],
}


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_convolutions_are_named_in_either_layout(name):
    x, w, b = gaussian(3, (1, 20, 7, 7), (4, 20, 3, 3), 4)
    products = np.moveaxis(loops.conv_terms(x.astype(np.longdouble), w, padding=1), -1, 0)
    parts = CONVOLUTIONS[name](products.reshape(20, 9, *products.shape[1:]))
    for place, got in dots(parts, b[:, None, None], fused=True).items():
        assert certain_order(audit("conv2d", x, w, b, got=got, padding=1)) == f"{name}+fma{place}"
        x_last, got_last = x.transpose(0, 2, 3, 1), got.transpose(0, 2, 3, 1)
        result = audit("conv2d", x_last, w, b, got=got_last, padding=1, layout="nhwc")
        assert certain_order(result) == f"{name}+fma{place}"


def test_float64_tensors_are_named():
    (x,) = gaussian(4, (ROWS, 300), stored=FLOAT64)
    assert certain_order(audit("reduce_sum", x, got=x.sum(1), axes=1, keepdims=False)) == "numpy"


def test_a_float64_accumulator_shows_where_the_terms_cancel():
    large, small = gaussian(5, (ROWS, 50), (ROWS, 50))
    x = np.hstack([large * 1e12, small, large * -1e12])
    got = chain(x.T.astype(np.float64)).astype(np.float32)
    result = audit("reduce_sum", x, got=got, axes=1, keepdims=False)
    assert certain_order(result) == "sequential+float64"


def test_a_declared_accumulator_is_replayed():
    (x,) = gaussian(6, (ROWS, 100), stored=FLOAT16)
    got = loops.sequential(x)
    result = audit("reduce_sum", x, got=got, axes=1, keepdims=False, accumulate="float16")
    assert certain_order(result) == "sequential"


def test_the_few_telling_elements_of_a_float16_result_are_found():
    a, b = gaussian(7, (256, 512), (512, 256), stored=FLOAT16)
    got = chain(np.outer(*pair) for pair in zip(a.T.astype("f4"), b.astype("f4"), strict=True))
    result = audit("matmul", a, b, got=got.astype(np.float16))
    assert result["correctly_rounded"] > 0.99 * result["elements"]
    assert certain_order(result) == "sequential"


def row_sums(x, got):
    return audit("reduce_sum", x, got=got, axes=1, keepdims=False)


def test_the_count_that_was_compared_is_given():
    (x,) = gaussian(8, (4000, 100))
    small, large = (order_of(row_sums(rows, chain(rows.T))) for rows in (x[:ROWS], x))
    assert small["compared"] == ROWS
    assert f"on all {ROWS} elements. It adds up one term at a time" in small["text"]
    assert 1000 < large["compared"] < 4000
    assert f"on all {large['compared']} elements compared (of 4000)" in large["text"]


def test_two_names_for_one_order_are_both_given():
    (x,) = gaussian(9, (ROWS, 768))
    cause = order_of(row_sums(x, folded(lanes(x.T, 8))))
    assert cause["certain"]
    assert cause["orders"] == ["onnxruntime", "lanes-8"]


def test_orders_that_the_data_cannot_tell_apart_claim_no_single_one():
    (x,) = gaussian(10, (ROWS, 64))
    x[:, 5:] = 0
    cause = order_of(row_sums(x, chain(x.T)))
    assert (cause["order"], cause["certain"], cause["explains"]) == (None, False, 1)
    assert {"sequential", "blocked-32"} <= set(cause["orders"])
    assert "cannot tell them apart" in cause["text"]


def test_a_few_elements_may_match_by_chance():
    (x,) = gaussian(11, (6, 3000))
    cause = order_of(row_sums(x, chain(x.T)))
    assert (cause["order"], cause["certain"]) == ("sequential", False)
    assert "may be chance" in cause["text"]


def test_an_exact_result_names_no_order():
    (x,) = gaussian(12, (ROWS, 100))
    assert row_sums(x, evaluate("reduce_sum", x, axes=1, keepdims=False))["causes"] == []


@pytest.mark.parametrize("length", [12, 40, 300])
def test_shuffled_orders_get_no_name(length):
    for seed in range(20):
        (x,) = gaussian(seed, (ROWS, length))
        shuffled = np.random.default_rng(seed).permutation(x, axis=1)
        assert row_sums(x, loops.sequential(shuffled))["causes"] == [], seed


def test_edge_tiles_lower_the_share():
    (x,) = gaussian(13, (400, 200))
    got = chain(x.T)
    got[360:] = loops.sequential(np.sort(x[360:]))
    cause = order_of(row_sums(x, got))
    assert (cause["order"], cause["certain"]) == ("sequential", False)
    assert cause["explains"] == pytest.approx(np.mean(got == chain(x.T)))
    assert "a part of them" in cause["text"]

    got[300:] = in_pairs(x[300:].T)
    assert "and pairwise on the others" in order_of(row_sums(x, got))["text"]


def test_a_faulty_element_outside_the_sample_leaves_no_order():
    (x,) = gaussian(14, (20000, 50))
    got = chain(x.T)
    got[12345] += 1
    result = row_sums(x, got)
    assert (result["verdict"], order_of(result)) == ("wrong", None)


def test_the_order_that_overflowed_is_named():
    (x,) = gaussian(15, (ROWS, 50))
    x[7, :4] = 3e38, 3e38, -3e38, -3e38
    with np.errstate(over="ignore"):
        result = row_sums(x, chain(x.T))
    assert (result["verdict"], certain_order(result)) == ("imprecise", "sequential")
