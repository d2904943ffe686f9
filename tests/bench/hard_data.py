"""Inputs that the fast engine's first tiers cannot settle, made in the shapes of ordinary ones."""

import numpy as np


def float64(inputs, operator, random):
    """Gaussian values that use all 53 bits."""
    del operator
    return [random.standard_normal(x.shape) for x in inputs]


def cancelling(inputs, operator, random):
    """Inputs of the same shapes and type, with exponents from all over the type's range. The large
    terms of each output cancel exactly, and leave far smaller ones.

    A mean cancels along its first and last axes. A pool or a depthwise convolution needs windows
    that are three high, and does not cancel where they reach into the padding above or below."""
    x = inputs[0]
    if operator == "reduce_mean":
        return [_for_mean(x, random)]
    if operator == "avg_pool2d":
        return [_in_threes(x, random)]
    w = inputs[1]
    if operator == "matmul":
        return _paired(x, -1, w, -2, random)
    if w.shape[1] == 1:
        return [_in_threes(x, random), _anywhere(w[:, :, :1], random).repeat(w.shape[2], axis=2)]
    return _paired(x, 1 if x.shape[1] == w.shape[1] else -1, w, 1, random)


def _spread(like, random, lowest, highest):
    sizes = 1 + random.random(like.shape, dtype=like.dtype) * like.dtype.type(0.999)
    signs = 1 - 2 * random.integers(0, 2, like.shape, dtype=np.int8)
    return np.ldexp(sizes * signs, random.integers(lowest, highest, like.shape, dtype=np.int16))


def _anywhere(like, random):
    info = np.finfo(like.dtype)
    return _spread(like, random, info.minexp - info.nmant, info.maxexp)


def _small(like, random):
    return _spread(like, random, -40, 0)


def _pairs(length, random):
    """The places of each pair's two members, and the one or two that are left."""
    order = random.permutation(length)
    count = (length - 1) // 2
    return order[:count], order[count : 2 * count], order[2 * count :]


def _paired(x, x_axis, w, w_axis, random):
    first, second, rest = _pairs(x.shape[x_axis], random)
    made = [_anywhere(x, random), _anywhere(w, random)]
    for array, axis, sign in zip(made, (x_axis, w_axis), (1, -1), strict=True):
        along = np.moveaxis(array, axis, 0)
        along[second] = sign * along[first]
        along[rest] = _small(along[rest], random)
    return made


def _in_threes(x, random):
    """Any three lines in a row hold a line of values, their negatives, and tiny values."""
    lowest = np.finfo(x.dtype).minexp
    made = _spread(x, random, lowest, lowest + 40)
    large = _anywhere(x[..., :1, :], random)
    made[..., 0::3, :] = large
    made[..., 2::3, :] = -large
    return made


def _for_mean(x, random):
    made = _anywhere(x, random)
    is_small = random.integers(0, 8, x.shape, dtype=np.int8) == 0
    for axis in {0, x.ndim - 1}:
        first, second = np.array_split(random.permutation(x.shape[axis] // 2 * 2), 2)
        along, marks = np.moveaxis(made, axis, 0), np.moveaxis(is_small, axis, 0)
        along[second] = -along[first]
        marks[second] = marks[first]
        marks[2 * len(first) :] = True
    made[is_small] = _small(made[is_small], random)
    return made
