"""Each move against NumPy, over types, shapes, strides and opsets, and against ONNX Runtime."""

import math
import random

import numpy as np
import pytest
from onnx import numpy_helper
from support.library import evaluate
from support.moves import (
    INT64_MAX,
    INT64_MIN,
    TYPES,
    Node,
    assert_same_bits,
    ints,
    random_array,
    random_shape,
    scattered,
)

MOVES = {}


def move(kind, first_opset=6):
    """Registers a function that draws a node and gives it with the outputs that NumPy has."""

    def register(function):
        MOVES[kind] = (function, first_opset)
        return function

    return register


class Draw(random.Random):
    def start(self, kind, dtype, opset, goes_far):
        self.kind, self.dtype, self.opset, self.goes_far = kind, dtype, opset, goes_far

    def array(self, shape=None, lowest_rank=0):
        shape = random_shape(self, lowest_rank) if shape is None else shape
        return random_array(self, self.dtype, shape)

    def node(self, *arrays, **attributes):
        return Node(self.kind, *arrays, opset=self.opset, **attributes)

    def with_list(self, x, name, numbers, input_from, **attributes):
        """The numbers are an attribute before that opset."""
        if self.opset < input_from:
            return self.node(x, **{name: numbers}, **attributes)
        return self.node(x, self.list(numbers), **attributes)

    def list(self, numbers):
        return scattered(self, ints(*numbers))

    def spell(self, axis, rank):
        return axis - rank if self.opset >= 11 and self.random() < 0.5 else axis

    def some_axes(self, rank):
        axes = self.sample(range(rank), self.randint(1, rank))
        return axes, [self.spell(axis, rank) for axis in axes]

    def filled_axis(self):
        """An array, and an axis of it that is not empty."""
        shape = random_shape(self, 1)
        axis = self.randrange(len(shape))
        shape[axis] = max(shape[axis], 1)
        return self.array(shape), axis

    def indices(self, shape, length):
        numbers = [self.randrange(-length, length) for _ in range(math.prod(shape))]
        return np.array(numbers, np.int64).reshape(shape)

    def index_type(self, indices):
        return scattered(self, indices.astype(self.choice([np.int32, np.int64])))


@move("Slice")
def slices(draw):
    x = draw.array(lowest_rank=1)
    axes, spelled = draw.some_axes(x.ndim)
    if draw.random() < 0.3:
        axes, spelled = range(len(axes)), None
    has_steps = draw.opset >= 10 and draw.random() < 0.8
    steps = [draw.choice([1, 2, 3, -1, -1, -2]) if has_steps else 1 for _ in axes]
    lows = [draw.choice([INT64_MIN, 0, -3, draw.randint(-7, 7)]) for _ in axes]
    highs = [draw.choice([INT64_MAX - 1, 3, -1, draw.randint(-7, 7)]) for _ in axes]
    ranges = [
        pair if step > 0 else pair[::-1] for *pair, step in zip(lows, highs, steps, strict=True)
    ]
    starts, ends = zip(*ranges, strict=True)
    index = [slice(None)] * x.ndim
    for axis, start, end, step in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(max(start, -x.shape[axis]), end, step)
    if draw.opset < 10:
        return draw.node(x, starts=starts, ends=ends, axes=spelled), x[tuple(index)]
    lists = [starts, ends, spelled, steps if has_steps else None]
    return draw.node(x, *(each and draw.list(each) for each in lists)), x[tuple(index)]


@move("Pad")
def pads(draw):
    shape = [max(n, 1) for n in random_shape(draw, 1, 3)]
    mode = draw.choice(["constant", "reflect", "edge", "wrap"][: 4 if draw.opset >= 19 else 3])
    if mode == "constant" and draw.random() < 0.1:
        shape[0] = 0
    x = draw.array(shape)
    axes, spelled = draw.some_axes(x.ndim) if draw.opset >= 18 else (range(x.ndim), None)
    index, widths, before, after = [slice(None)] * x.ndim, [(0, 0)] * x.ndim, [], []
    for axis in axes:
        crop = max(shape[axis] - 1, 0) // 2
        most = 7 if draw.goes_far else max(shape[axis] - crop - 1, 0)
        before.append(draw.randint(-crop, most))
        after.append(draw.randint(-crop, most))
        index[axis] = slice(max(-before[-1], 0), shape[axis] + min(after[-1], 0))
        widths[axis] = (max(before[-1], 0), max(after[-1], 0))
    value = draw.array([]) if draw.opset >= 11 and draw.random() < 0.7 else None
    sources = np.arange(1, x.size + 1).reshape(shape)[tuple(index)]
    elements = np.append(np.zeros((), x.dtype) if value is None else value, x)
    wanted = elements[np.pad(sources, widths, mode)]
    if draw.opset < 11:
        return draw.node(x, pads=before + after, mode=mode), wanted
    axes = [draw.list(spelled)] if spelled else []
    return draw.node(x, draw.list(before + after), value, *axes, mode=mode), wanted


def part_of(draw, shape):
    """A shape that broadcasts to this one."""
    return [draw.choice([n, n, 1]) for n in shape[draw.choice([0, 0, 1, len(shape)]) :]]


@move("Where", 9)
def choices(draw):
    shape = random_shape(draw)
    condition = random_array(draw, np.dtype(bool), part_of(draw, shape))
    a, b = draw.array(part_of(draw, shape)), draw.array(part_of(draw, shape))
    return draw.node(condition, a, b), np.where(condition, a, b)


@move("Transpose")
def transposes(draw):
    x = draw.array()
    perm = draw.choice([None, draw.sample(range(x.ndim), x.ndim)]) or None
    return draw.node(x, perm=perm), x.transpose(perm)


@move("Reshape")
def reshapes(draw):
    factors = random_shape(draw, 0, 5)

    def grouped():
        cuts = sorted(draw.randint(0, len(factors)) for _ in range(draw.randint(0, 3)))
        return [math.prod(factors[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]

    x, shape = draw.array(grouped()), grouped()
    if x.size == 0 and draw.opset >= 14:
        return draw.node(x, draw.list(shape), allowzero=1), x.reshape(shape)
    if x.size == 0:
        return draw.node(x, draw.list([0] * x.ndim)), x
    given = [0 if x.shape[i : i + 1] == (n,) else n for i, n in enumerate(shape)]
    if draw.random() < 0.5:
        given[draw.randrange(len(given))] = -1
    return draw.node(x, draw.list(given)), x.reshape(shape)


@move("Flatten")
def flattens(draw):
    x = draw.array()
    axis = draw.randint(-x.ndim if draw.opset >= 11 else 0, x.ndim)
    return draw.node(x, axis=axis), x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@move("Squeeze")
def squeezes(draw):
    shape = random_shape(draw, 1)
    axes, spelled = draw.some_axes(len(shape))
    x = draw.array([1 if axis in axes else n for axis, n in enumerate(shape)])
    if draw.random() < 0.3:
        return draw.node(x), x.squeeze()
    return draw.with_list(x, "axes", spelled, 13), x.squeeze(tuple(axes))


@move("Unsqueeze")
def unsqueezes(draw):
    shape = random_shape(draw, 1)
    axes, spelled = draw.some_axes(len(shape))
    x = draw.array([n for axis, n in enumerate(shape) if axis not in axes])
    return draw.with_list(x, "axes", spelled, 13), np.expand_dims(x, axes)


@move("Concat")
def concatenations(draw):
    shape = random_shape(draw, 1)
    axis = draw.randrange(len(shape))
    lengths = [draw.randint(0, 4) for _ in range(draw.choice([1, 2, 3, 9]))]
    parts = [draw.array([*shape[:axis], n, *shape[axis + 1 :]]) for n in lengths]
    return draw.node(*parts, axis=draw.spell(axis, len(shape))), np.concatenate(parts, axis)


@move("Split")
def splits(draw):
    shape = random_shape(draw, 1, 3)
    axis = draw.randrange(len(shape))
    count, is_given = draw.choice([1, 2, 3, 3, 40]), draw.random() < 0.5
    lengths = [draw.randint(0, 3) for _ in range(count)] if is_given else [3] * count
    if not is_given and draw.opset >= 18 and count > 1:
        lengths[-1] = 2
    shape[axis] = sum(lengths)
    x = draw.array(shape)
    common = {"axis": draw.spell(axis, x.ndim), "outputs": count}
    if is_given:
        node = draw.with_list(x, "split", lengths, 13, **common)
    else:
        node = draw.node(x, num_outputs=count if draw.opset >= 18 else None, **common)
    return node, *np.split(x, np.cumsum(lengths)[:-1], axis)


@move("Gather")
def gathers(draw):
    x, axis = draw.filled_axis()
    indices = draw.index_type(draw.indices(random_shape(draw, 0, 2), x.shape[axis]))
    return draw.node(x, indices, axis=draw.spell(axis, x.ndim)), np.take(x, indices, axis)


@move("GatherElements", 11)
def element_gathers(draw):
    x, axis = draw.filled_axis()
    shape = [draw.randint(min(n, 1), 7 if i == axis else n) for i, n in enumerate(x.shape)]
    indices = draw.index_type(draw.indices(shape, x.shape[axis]))
    part = x[tuple(slice(None if i == axis else n) for i, n in enumerate(shape))]
    node = draw.node(x, indices, axis=draw.spell(axis, x.ndim))
    return node, np.take_along_axis(part, indices, axis)


@move("GatherND", 11)
def tuple_gathers(draw):
    x = draw.array([max(n, 1) for n in random_shape(draw, 1)])
    batch = draw.randrange(x.ndim) if draw.opset >= 12 else 0
    shape = [*x.shape[:batch], *random_shape(draw, 0, 2)]
    columns = [draw.indices(shape, n) for n in x.shape[batch : draw.randint(batch + 1, x.ndim)]]
    node = draw.node(x, scattered(draw, np.stack(columns, -1)), batch_dims=batch or None)
    return node, x[(*np.indices(shape)[:batch], *columns)]


@move("Expand", 8)
def expansions(draw):
    shape = random_shape(draw)
    x, given = draw.array(part_of(draw, shape)), part_of(draw, shape)
    return draw.node(x, draw.list(given)), np.broadcast_to(x, np.broadcast_shapes(x.shape, given))


@move("Tile")
def tiles(draw):
    x = draw.array(lowest_rank=1)
    repeats = [draw.choice([0] + [1, 1, 2, 3] * 3) for _ in x.shape]
    return draw.node(x, draw.list(repeats)), np.tile(x, repeats)


@move("Trilu", 14)
def triangles(draw):
    x, upper = draw.array(lowest_rank=2), draw.randint(0, 1)
    k = draw.choice([None, draw.randint(-6, 6), draw.randint(-2, 2)])
    node = draw.node(x, None if k is None else np.int64(k), upper=upper)
    return node, (np.triu if upper else np.tril)(x, k or 0)


@move("DepthToSpace")
def spread_blocks(draw):
    (n, c, h, w), side = random_shape(draw, 4), draw.randint(1, 3)
    x = draw.array([n, c * side**2, h, w])
    mode = draw.choice(["DCR", "CRD", None]) if draw.opset >= 11 else None
    y = np.empty((n, c, h * side, w * side), x.dtype)
    for k in range(side**2):
        channels = slice(k, None, side**2) if mode == "CRD" else slice(k * c, k * c + c)
        y[:, :, k // side :: side, k % side :: side] = x[:, channels]
    return draw.node(x, blocksize=side, mode=mode), y


@move("SpaceToDepth")
def collected_blocks(draw):
    (n, c, h, w), side = random_shape(draw, 4), draw.randint(1, 3)
    x = draw.array([n, c, h * side, w * side])
    phases = [x[:, :, i::side, j::side] for i in range(side) for j in range(side)]
    return draw.node(x, blocksize=side), np.concatenate(phases, 1)


@move("Identity")
def identities(draw):
    x = draw.array()
    return draw.node(x), x


@move("Dropout")
def dropouts(draw):
    x = draw.array()
    mask = np.ones(x.shape, bool if draw.opset >= 10 else x.dtype)
    if draw.opset < 12:
        return draw.node(x, ratio=0.25, is_test=1 if draw.opset == 6 else None, outputs=2), x, mask
    ratio, training = draw.choice([(0.25, False), (0, True)])
    return draw.node(x, np.float32(ratio), np.bool_(training), seed=1, outputs=2), x, mask


@move("Shape")
def shapes(draw):
    x = draw.array()
    bounds = [None, INT64_MIN, INT64_MAX, *range(-5, 6)] if draw.opset >= 15 else [None]
    start, end = draw.choice(bounds), draw.choice(bounds)
    return draw.node(x, start=start, end=end), ints(*x.shape[start:end])


@move("Size")
def sizes(draw):
    x = draw.array()
    return draw.node(x), np.int64(x.size)


@move("Constant")
def constants(draw):
    x = draw.array()
    forms = [("value", numpy_helper.from_array(x), x)] * 4
    if draw.opset >= 12:
        forms += [
            ("value_int", INT64_MIN, np.int64(INT64_MIN)),
            ("value_ints", list(range(40)), np.arange(40)),
            ("value_float", 0.1, np.float32(0.1)),
            ("value_floats", [-0.0], np.float32([-0.0])),
        ]
    name, value, wanted = draw.choice(forms)
    return draw.node(**{name: value}), wanted


@move("ConstantOfShape", 9)
def fillings(draw):
    shape, value = random_shape(draw), draw.array([1])
    if draw.random() < 0.2:
        return draw.node(draw.list(shape)), np.zeros(shape, np.float32)
    node = draw.node(draw.list(shape), value=numpy_helper.from_array(value))
    return node, np.broadcast_to(value.reshape(()), shape)


def drawn(kind, seed, dtype, oldest=6, newest=26, goes_far=True):
    function, first = MOVES[kind]
    opsets = range(max(first, oldest), newest + 1)
    draw = Draw(f"{kind} {seed}")
    draw.start(kind, dtype, opsets[seed % len(opsets)], goes_far)
    return function(draw)


@pytest.mark.parametrize("kind", MOVES)
def test_every_bit_is_where_numpy_puts_it(tmp_path, kind):
    for seed in range(104):
        node, *wanted = drawn(kind, seed, TYPES[seed // 8])
        node.check(tmp_path, *wanted)


@pytest.mark.parametrize("kind", MOVES)
def test_onnxruntime_agrees(tmp_path, kind):
    compared = 0
    for seed in range(32):
        # It fills a mask with zeros before opset 12, and reflects or wraps only once.
        node, *wanted = drawn(kind, seed, TYPES[0], 12 if kind == "Dropout" else 7, 22, False)
        if wanted[0].size > 0:
            node.check(tmp_path, *node.run_onnxruntime())
            compared += 1
    assert compared >= 8


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_tensors_of_many_tasks(dtype):
    rng = random.Random(dtype)
    x = random_array(rng, np.dtype(dtype), (3, 131, 1409))
    condition = random_array(rng, np.dtype(bool), (131, 1409))
    rows = ints(*(rng.randrange(131) for _ in range(150)))
    widths = [(0, 0), (2, 1), (3, 5)]
    for wanted, operator, inputs, flags in [
        (x.transpose(2, 0, 1), "transpose", [x], {"perm": (2, 0, 1)}),
        (x.T.reshape(-1), "reshape", [x.T], {"shape": -1}),
        (np.concatenate([x, x[..., :7]], 2), "concat", [x, x[..., :7]], {"axis": 2}),
        (np.where(condition, x, x[0, 0, 0]), "where", [condition, x, x[0, 0, 0]], {}),
        (x[:, rows], "gather", [x, rows], {"axis": 1}),
        (np.triu(x, 700), "trilu", [x], {"k": 700}),
        (np.pad(x, widths), "pad", [x], {"pads": (0, 2, 3, 0, 1, 5)}),
        (np.tile(x.ravel(), 2), "tile", [x.ravel()], {"repeats": 2}),
        (x.repeat(2, 1).repeat(2, 2), "resize", [x], {"scales": (1, 2, 2)}),
    ]:
        assert_same_bits(evaluate(operator, *inputs, threads=3, **flags), wanted, operator)
