"""SAME padding and the five slice masks agree with TensorFlow itself."""

import collections

import numpy as np
import pytest
from support.library import LibraryError, evaluate

MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


def pair(random, highest):
    return [int(n) for n in random.integers(1, highest + 1, 2)]


def whole_numbers(random, *shape):
    return random.integers(1, 100, shape).astype(np.float32)


def conv(tf, random, x, kernel, strides):
    dilations = pair(random, 3)
    w = whole_numbers(random, *kernel, x.shape[3], 2)
    ours = evaluate("conv2d", x, w, like="tf", padding="same", stride=strides, dilation=dilations)
    return ours, tf.nn.conv2d(x, w, strides, "SAME", dilations=dilations), dilations


def depthwise(tf, random, x, kernel, strides):
    strides[1] = strides[0]
    w = whole_numbers(random, *kernel, x.shape[3], 2)
    ours = evaluate("conv2d", x, w, like="tf", weight_layout="hwcm", padding="same", stride=strides)
    return ours, tf.nn.depthwise_conv2d(x, w, [1, *strides, 1], "SAME"), [1, 1]


def avg_pool(tf, random, x, kernel, strides):
    # Every divisor up to 5 x 5 divides this, and the sums stay below 2^24, so nothing rounds.
    x = x % 10 * 3600
    ours = evaluate("avg_pool2d", x, like="tf", padding="same", kernel=kernel, stride=strides)
    # A product with the divisor's reciprocal may be a step off.
    return ours, np.rint(tf.nn.avg_pool2d(x, kernel, strides, "SAME")), [1, 1]


def max_pool(tf, random, x, kernel, strides):
    x = x - 50
    flags = {"auto_pad": "same_upper", "kernel_shape": kernel, "strides": strides}
    ours = evaluate("max_pool", x.transpose(0, 3, 1, 2), **flags).transpose(0, 2, 3, 1)
    return ours, tf.nn.max_pool2d(x, kernel, strides, "SAME"), [1, 1]


@pytest.mark.parametrize(
    ("both", "count"), [(conv, 1000), (avg_pool, 1000), (depthwise, 300), (max_pool, 300)]
)
def test_same_padding(tf, both, count):
    totals = collections.Counter()
    for seed in range(count):
        random = np.random.default_rng(seed)
        lengths, kernel, strides = pair(random, 12), pair(random, 5), pair(random, 4)
        x = whole_numbers(random, 2, *lengths, 3)
        ours, theirs, dilations = both(tf, random, x, kernel, strides)
        np.testing.assert_array_equal(ours, np.asarray(theirs), f"seed {seed}", strict=True)
        total = (ours.shape[1] - 1) * strides[0] + dilations[0] * (kernel[0] - 1) + 1 - lengths[0]
        totals["negative" if total < 0 else "odd" if total % 2 else "even"] += 1
    assert min(totals[kind] for kind in ("negative", "odd", "even")) > count / 20


def random_slice(random):
    shape = random.integers(0 if random.random() < 0.1 else 2, 7, random.integers(1, 5))
    x = np.arange(shape.prod(), dtype=np.int32).reshape(shape)
    entries = int(random.integers(1, x.ndim + 3))
    begin, end = random.integers(-7, 8, (2, entries))
    begin[random.random(entries) < 0.5] //= 4
    strides = random.choice([1, 1, 1, 1, 2, 3, -1, -2, -3], entries)
    masks = {
        name: sum(1 << i for i in range(entries) if random.random() < share)
        for name, share in zip(MASKS, (0.4, 0.5, 0.15, 0.3, 0.25), strict=True)
    }
    return x, {"begin": begin.tolist(), "end": end.tolist(), "strides": strides.tolist()}, masks


def test_slice_masks(tf, figure):
    agreed, outcomes = collections.Counter(), collections.Counter()
    for seed in range(5200):
        x, bounds, masks = random_slice(np.random.default_rng(seed))
        try:
            ours = evaluate("strided_slice", x, **bounds, **masks)
        except LibraryError:
            ours = None
        try:
            theirs = tf.strided_slice(x, **bounds, **masks).numpy()
        except tf.errors.InvalidArgumentError as error:
            theirs = error.message
        if isinstance(theirs, str):
            # halfulp ignores the stride of a single index, where TensorFlow wants a positive one.
            assert ours is None or "only stride 1 allowed" in theirs, f"seed {seed}"
            outcomes["refused by both" if ours is None else "refused by TensorFlow alone"] += 1
            continue
        assert ours is not None, f"seed {seed}"
        np.testing.assert_array_equal(ours, np.asarray(theirs), f"seed {seed}", strict=True)
        outcomes["equal"] += 1
        agreed.update(name for name, bits in masks.items() if bits)
    figure(f"slices: {dict(outcomes)}; equal with each mask: {dict(agreed)}")
    assert min(agreed[name] for name in MASKS) >= 1000
