"""hu.reveal finds the trees that a function has, and replays give its bits."""

import json
from xml.etree import ElementTree

import halfulp as hu
import ml_dtypes
import numpy as np
import pytest
from support.black_boxes import (
    add_up,
    assert_mean_replays,
    onnxruntime_mean,
    random_tree,
    trees_in,
    unordered,
)
from support.order_files import conv_factors, random_order, replay


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def in_turn(x):
    return np.cumsum(x, -1)[..., -1]


def words(order):
    return " ".join(str(order).split())


@pytest.mark.parametrize("length", [7, 100, 768, 4096])
@pytest.mark.parametrize("library", ["numpy", "onnxruntime"])
def test_a_librarys_mean_replays_from_a_file(halfulp, library, length):
    mean = onnxruntime_mean() if library == "onnxruntime" else lambda x: x.mean(-1)
    order = hu.reveal(mean, length)
    assert (order.kind, order.operator) == ("tree", "reduce_mean")
    assert order.calls < 100
    assert_mean_replays(halfulp, order, mean, length)


@pytest.mark.parametrize("seed", range(24))
def test_a_random_tree_is_recovered_exactly(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(3, [8, 40, 200][seed % 3]))
    tree = random_tree(rng, length, [0, 0.9][seed // 12])
    dtype = ["float32", "float64", "float16", "bfloat16"][seed % 4]
    order = hu.reveal(lambda x: add_up(tree, x), length, dtype=dtype, rows=256, seed=seed)
    assert (order.kind, order.accumulator, order.operator) == ("tree", dtype, "reduce_sum")
    assert list(trees_in(order.to_json())) == [unordered(tree)]


@pytest.mark.parametrize(("dtype", "length"), [(np.float16, 600), (ml_dtypes.bfloat16, 300)])
def test_a_16_bit_mean_with_more_terms_than_it_can_count(dtype, length):
    tree = random_tree(np.random.default_rng(0), length)

    def mean(x):
        return (add_up(tree, x.astype(np.float32)) / np.float32(length)).astype(dtype)

    order = hu.reveal(mean, length, dtype=dtype, rows=256)
    assert (order.kind, order.accumulator) == ("wider-accumulator", "float32")
    assert list(trees_in(order.to_json())) == [unordered(tree)]


@pytest.mark.parametrize("seed", range(1, 9))
def test_random_convolutions_with_several_trees_and_mixed_fma(seed):
    """The function is a replay in NumPy, whose trees have the bias and zeros anywhere."""
    secret = {**random_order(seed, 18, has_bias=True), "accumulator": "float32"}
    secret["division"] = "divide"

    def conv(x, w, b):
        return replay(secret, *conv_factors(x, w, 1), b[:, None, None])

    inputs = normal(1, 2, 6, 7), normal(5, 2, 3, 3), normal(5)
    order = hu.reveal(conv, operator="conv2d", inputs=inputs, padding=1)
    assert order.fma == (secret["products"] == "fused")
    assert np.array_equal(hu.conv2d(*inputs, padding=1, order=order), conv(*inputs))
    assert set(trees_in(order.to_json())) & set(trees_in(json.dumps(secret)))


@pytest.mark.parametrize("function", [in_turn, lambda x: in_turn(x[:, ::-1])])
def test_a_deep_tree_takes_few_calls_and_probes(function):
    order = hu.reveal(function, 1000, rows=256)
    assert order.name in ("sequential", "reversed")
    assert order.calls < 80
    assert order.probes < 5000


@pytest.mark.parametrize(
    ("function", "operator", "division", "name"),
    [
        (lambda x: x.sum(-1), "reduce_sum", None, "numpy"),
        (lambda x: x.sum(-1) / 100, "reduce_mean", "divide", "numpy"),
        (lambda x: x.sum(-1) * np.float32(0.01), "reduce_mean", "multiply", "numpy+reciprocal"),
    ],
)
def test_sum_or_mean_and_divide_or_multiply(function, operator, division, name):
    order = hu.reveal(function, 100)
    assert (order.operator, order.division, order.name) == (operator, division, name)
    x = normal(64, 100)
    assert np.array_equal(hu.evaluate(operator, x, axes=1, order=name), function(x))


def test_a_power_of_two_leaves_the_division_open():
    assert hu.reveal(lambda x: x.mean(-1), 16).division == "either"


@pytest.mark.parametrize("function", [in_turn, lambda x: in_turn(x) + np.float32(0)])
def test_a_sum_of_negative_zeros_keeps_its_sign(function):
    x = np.full((1, 5), -0.0, np.float32)
    assert hu.reduce_sum(x, axes=1, order=hu.reveal(function, 5)).tobytes() == function(x).tobytes()


def test_trees_that_go_by_the_row_serve_any_number_of_rows():
    def function(x):
        return np.where(np.arange(len(x)) % 3 == 1, in_turn(x), x.sum(-1))

    order = hu.reveal(function, 50)
    assert [(tree.name, tree.first) for tree in order.trees] == [
        ("numpy", [0]),
        ("sequential", [1]),
    ]
    assert order.name is None
    x = normal(77, 50)
    assert np.array_equal(hu.reduce_sum(x, axes=1, order=order), function(x))


def test_trees_that_differ_in_one_early_addition_are_told_apart():
    def function(x):
        x[1::2, [0, 2]] = x[1::2, [2, 0]]
        return in_turn(x)

    assert len(hu.reveal(function, 40).trees) == 2


def test_another_order_for_few_rows_is_noticed():
    order = hu.reveal(lambda x: in_turn(x) if len(x) == 1 else x.sum(-1), 50)
    assert {other.rows: other.same for other in order.other_rows} == {1: False, 3: True, 4099: True}
    assert "but not with rows = 1, where it takes another order" in words(order)


def test_edge_tiles_tie_the_order_to_its_shape():
    def matmul(a, b):
        products = a[:, None, :] * b.T
        result = in_turn(products)
        result[8:, 12:] = in_turn(products[8:, 12:, ::-1])
        return result

    a, b = normal(11, 30), normal(30, 13)
    order = hu.reveal(matmul, operator="matmul", shapes=[a.shape, b.shape])
    assert [(tree.name, tree.outputs) for tree in order.trees] == [
        ("sequential", 140),
        ("reversed", 3),
    ]
    assert order.fma is False
    assert np.array_equal(hu.matmul(a, b, order=order), matmul(a, b))
    with pytest.raises(hu.InvalidError, match="shape"):
        hu.matmul(a[:9], b, order=order)


def test_borders_that_skip_their_padding_get_trees_of_their_own():
    def conv(x, w):
        a, b = conv_factors(x, w, 1)
        real = conv_factors(np.ones_like(x), w, 1)[0][0, 0] > 0
        result = np.empty((1, 3, 5, 5), np.float32)
        for row, column in np.ndindex(5, 5):
            products = (a[0, 0, row, column] * b[:, 0, 0])[:, real[row, column]]
            half = products.shape[1] // 2
            result[0, :, row, column] = in_turn(products[:, :half]) + in_turn(products[:, half:])
        return result

    inputs = normal(1, 1, 5, 5), normal(3, 1, 3, 3)
    order = hu.reveal(conv, operator="conv2d", inputs=inputs, padding=1)
    assert [tree.first[2:] for tree in order.trees] == [[1, 1], [0, 0], [1, 0], [4, 1]]
    assert np.array_equal(hu.conv2d(*inputs, padding=1, order=order), conv(*inputs))


def test_numpys_products():
    a, b = normal(21, 400).astype(np.float64), normal(400, 13).astype(np.float64) / 3
    order = hu.reveal(np.matmul, operator="matmul", inputs=[a, b])
    assert np.array_equal(hu.matmul(a, b, order=order), a @ b)
    order = hu.reveal(np.dot, 64, operator="dot", dtype=np.float64)
    for row in a[:, :64].copy():
        assert hu.matmul(row, row / 3, order=order) == np.dot(row, row / 3)
    order = hu.reveal(lambda x, y: in_turn(x * y), 100, operator="dot", rows=64)
    assert (order.name, order.fma) == ("sequential", False)


@pytest.mark.parametrize(
    ("place", "said"),
    [(0, "first: it starts"), (4, "added to the partial sum of 4 terms"), (9, "added last")],
)
def test_the_place_of_the_bias(place, said):
    def linear(a, b, c):
        return in_turn(np.insert(a[:, None, :] * b.T, place, c, axis=-1))

    order = hu.reveal(linear, operator="gemm", shapes=[(4, 9), (9, 6), (6,)])
    assert order.trees[0].bias.startswith(said)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_16_bit_products_in_float32_leave_fma_open(dtype):
    def linear(*inputs):
        a, b, c = (array.astype(np.float32) for array in inputs)
        return in_turn(np.insert(a[:, None, :] * b.T, 0, c, axis=-1)).astype(dtype)

    order = hu.reveal(linear, operator="gemm", shapes=[(40, 90), (90, 6), (6,)], dtype=dtype)
    assert (order.name, order.accumulator, order.fma) == ("sequential+bias-first", "float32", None)


def test_inputs_keep_their_strides_and_alignment_and_are_left_alone():
    x = normal(40, 31)[::-2, 1:].T
    before = x.copy()

    def function(given):
        assert (given.strides, given.ctypes.data % 64) == (x.strides, x.ctypes.data % 64)
        result = in_turn(given)
        given[...] = np.nan
        return result

    assert hu.reveal(function, operator="reduce_sum", inputs=[x], axes=1).name == "sequential"
    assert np.array_equal(x, before)


def lanes(x, count):
    return np.moveaxis(x.reshape(len(x), -1, count), 1, 2)


def halved(x):
    while x.shape[-1] > 1:
        x = x[..., : x.shape[-1] // 2] + x[..., x.shape[-1] // 2 :]
    return x[..., 0]


def paired(x):
    while x.shape[-1] > 1:
        x = x[..., ::2] + x[..., 1::2]
    return x[..., 0]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (in_turn, "one running sum of 64 terms, in index order"),
        (lambda x: in_turn(x[:, ::-1]), "one running sum of 64 terms, from the last to the first"),
        (paired, "64 terms, merged as a balanced tree, neighbours first"),
        (
            lambda x: halved(in_turn(lanes(x, 8))),
            "8 running sums of 8 terms, each taking every 8th term, merged as a balanced tree, "
            "the upper half onto the lower",
        ),
        (
            lambda x: in_turn(in_turn(lanes(x[:, :63], 3))) + x[:, 63],
            "3 running sums of 21 terms, each taking every 3rd term, added in turn; then term 63",
        ),
        (
            lambda x: in_turn(x[:, :30]) + in_turn(x[:, 30:60]) + in_turn(x[:, 60:]),
            "3 running sums of 30, 30 and 4 consecutive terms, added in turn",
        ),
        (
            lambda x: in_turn(paired(x.reshape(-1, 4, 16))),
            "4 blocks of 16 terms, added in turn\n"
            "  each: 16 terms, merged as a balanced tree, neighbours first",
        ),
        (
            lambda x: add_up(random_tree(np.random.default_rng(0), 64), x),
            "64 terms in an irregular tree",
        ),
    ],
)
def test_words(function, said):
    assert hu.reveal(function, 64, rows=128).trees[0].additions.partition(", 1")[0] == said


def test_saving_loading_and_drawing(tmp_path):
    order = hu.reveal(lambda x: paired(x), 4)
    order.save(tmp_path / "order.json")
    loaded = hu.Order.load(tmp_path / "order.json")
    assert (str(loaded), loaded.name, loaded.kind) == (str(order), "pairwise", "tree")
    assert [path.name for path in tmp_path.iterdir()] == ["order.json"]
    assert [line.split()[0] for line in loaded.draw().splitlines()] == ["x0", "x1", "x2", "x3"]
    assert ElementTree.fromstring(loaded.svg()).tag.endswith("svg")
    assert "<svg" in loaded._repr_html_()
    with pytest.raises(hu.InvalidError, match="there is no tree 1"):
        order.draw(1)
    with pytest.raises(hu.FileError, match="absent"):
        order.save(tmp_path / "absent" / "order.json")

    file = json.loads(order.to_json())
    del file["revealed"]
    (tmp_path / "plain.json").write_text(json.dumps(file))
    assert "4 terms, merged as a balanced tree" in str(hu.Order.load(tmp_path / "plain.json"))
    (tmp_path / "later.json").write_text(json.dumps({**file, "order": 99}))
    with pytest.raises(hu.Error, match=r"later.json.*version"):
        hu.Order.load(tmp_path / "later.json")
