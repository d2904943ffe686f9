"""Arithmetic as hardware and libraries do it, in NumPy."""

import math

import numpy as np
from support.floats import FLOAT32
from support.loops import in_rows, windows


def chain(terms, rounded):
    total = np.zeros(terms.shape[:-1])
    for term in np.moveaxis(terms, -1, 0):
        total = rounded(total + term)
    return total


def tree(terms, rounded):
    while terms.shape[-1] > 1:
        terms = rounded(in_rows(terms, 2).sum(-1))
    return terms[..., 0]


def lanes(width):
    return lambda terms, rounded: tree(
        chain(in_rows(terms, width).swapaxes(-1, -2), rounded), rounded
    )


def blocks(width):
    return lambda terms, rounded: chain(chain(in_rows(terms, width), rounded), rounded)


def tensor_core(depth):
    """Adds `depth` exact products to the accumulator at a time, with one rounding."""
    return lambda terms, rounded: chain(in_rows(terms, depth).sum(-1), rounded)


# Each sums float64 terms along the last axis, and applies `rounded` to every partial sum.
ACCUMULATORS = {
    "one chain": chain,
    "a tree": tree,
    "2 lanes": lanes(2),
    "8 lanes": lanes(8),
    "blocks of 32": blocks(32),
    "4 products a step": tensor_core(4),
    "16 products a step": tensor_core(16),
}


def flushed(values, stored=FLOAT32):
    smallest = stored.eta / (2 * stored.u)
    return None if values is None else np.where(abs(values) < smallest, 0, values)


def toom_cook(tile, taps):
    """The three matrices of Winograd's F(tile, taps), from the usual points and infinity."""
    size = tile + taps - 1
    points = np.array([0, 1, -1, 2, -2, 0.5, -0.5][: size - 1])

    def powers(count):
        return np.vstack([np.vander(points, count, increasing=True), np.eye(count)[-1]])

    scales = np.array([np.prod(p - points[points != p]) for p in points] + [1])[:, None]
    data = np.round(np.linalg.inv(powers(size)).T * scales * 1024) / 1024
    return [np.float32(matrix) for matrix in (data, powers(taps) / scales, powers(tile).T)]


def both_sides(matrix, tiles):
    """matrix @ tiles @ matrix.T, in an order that no BLAS decides."""
    for _ in range(2):
        tiles = sum(tiles[..., None, :, k] * matrix[:, k, None] for k in range(matrix.shape[1]))
    return tiles


def winograd(x, w, tile):
    """A float32 convolution of a padded image by square filters."""
    taps, outputs = w.shape[-1], np.subtract(x.shape[2:], w.shape[2:]) + 1
    data, filters, back = toom_cook(tile, taps)
    tiles = windows(x, (tile + taps - 1,) * 2, (tile, tile), padding=(0, 0, *(-outputs % tile)))
    tiles, w = both_sides(data, tiles), both_sides(filters, w)
    products = sum(tiles[:, None, c] * w[:, c, None, None] for c in range(w.shape[1]))
    y = both_sides(back, products).transpose(0, 1, 2, 4, 3, 5)
    return y.reshape(*y.shape[:2], y.shape[2] * tile, -1)[..., : outputs[0], : outputs[1]]


def fft(x, w):
    """The same through single-precision transforms whose lengths are powers of two."""
    size = [2 ** math.ceil(math.log2(length)) for length in x.shape[2:]]
    image, filters = (np.fft.rfft2(array, size).astype(np.complex64) for array in (x, w))
    spectrum = sum(image[:, None, c] * filters[:, c].conj() for c in range(w.shape[1]))
    height, width = np.subtract(x.shape[2:], w.shape[2:]) + 1
    return np.fft.irfft2(spectrum, size).astype(np.float32)[..., :height, :width]


def gelu_by_erf(x):
    return x * np.vectorize(math.erfc)(-np.float64(x) / math.sqrt(2)).astype(x.dtype) / 2


def gelu_by_tanh(x):
    inner = math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)
    return x / 2 * (1 + np.tanh(inner))
