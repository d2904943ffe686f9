"""A SAME convolution from TensorFlow seemed to grow its input to 1201x1921 in TVM."""

import halfulp as hu
import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)
pixels = random.integers(0, 256, (1, 1200, 1920, 3), np.uint8)
x = tf.cast(pixels, tf.float32) * (1 / 255)
depthwise = random.standard_normal((3, 3, 3, 1), np.float32)
pointwise = random.standard_normal((1, 1, 3, 2), np.float32)

same = {"like": "tf", "stride": 2, "padding": "same"}
print(hu.shape("conv2d", x, depthwise, weight_layout="hwcm", **same), end="\n\n")

# The two halves of the separable convolution.
deep = tf.nn.depthwise_conv2d(x, depthwise, [1, 2, 2, 1], "SAME")
y = tf.nn.separable_conv2d(x, depthwise, pointwise, [1, 2, 2, 1], "SAME")
got = {"tensorflow": deep}
first = hu.audit("conv2d", x, depthwise, weight_layout="hwcm", **same, got=got, runner="tvm")
second = hu.audit("conv2d", deep, pointwise, like="tf", got={"tensorflow": y})
for half, report in (("depthwise", first), ("pointwise", second)):
    for row in report.results:
        print(f"{half}, in {row.label}: {row.verdict}, {row.shape}")

print("\nTVM's TensorFlow importer is gone. This rebuilds the call that it made at batch 2:")
try:
    hu.shape("conv2d", "normal:2x1200x1920x3", "normal:3x3x1x6", groups=6, **same)
except hu.InvalidError as error:
    print(error, end="\n\n")

x, w = tf.ones((1, 300, 300, 1)), tf.ones((3, 3, 1, 1))
for _ in range(3):
    rows = hu.shape("conv2d", x, w, **same).window[0]
    y = tf.nn.conv2d(x, w, 2, "SAME")
    hu.testing.assert_exact("conv2d", x, w, **same, got=y)
    print(f"{rows.length} is padded by ({rows.pad_begin}, {rows.pad_end}), and gives {y.shape[1]}")
    x = y
