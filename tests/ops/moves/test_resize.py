"""Resize and Upsample against ONNX's formulas in fractions, and ONNX Runtime's under audit."""

import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from support import models
from support.library import audit, evaluate
from support.moves import TYPES, Node, floats, ints, random_array
from support.verdicts import outcome, passes

HALF = Fraction(1, 2)
CROP = "tf_crop_and_resize"
TRANSFORMS = [
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
    *("tf_half_pixel_for_nn", CROP),
]
NEAREST = {
    "round_prefer_floor": lambda x: math.floor(x) if x % 1 <= HALF else math.ceil(x),
    "round_prefer_ceil": lambda x: math.floor(x) if x % 1 < HALF else math.ceil(x),
    "floor": math.floor,
    "ceil": math.ceil,
}
SCALES = [0.3, 1 / 3, 0.5, 0.6, 0.7, 1, 1.1, 1.5, 2, 2, 2.3, 3]


def place(transform, i, scale, n, m, start, end):
    if transform == "half_pixel" or (transform == "pytorch_half_pixel" and m > 1):
        return (i + HALF) / scale - HALF
    if transform == "half_pixel_symmetric":
        return n * HALF * (1 - m / (scale * n)) + (i + HALF) / scale - HALF
    if transform == "asymmetric":
        return i / scale
    if transform == "tf_half_pixel_for_nn":
        return (i + HALF) / scale
    if transform == CROP:
        return (start + i * (end - start) / (m - 1) if m > 1 else (start + end) / 2) * (n - 1)
    return Fraction(i * (n - 1), m - 1) if m > 1 else 0


def random_resize(rng, x, axes):
    """The inputs after x, the attributes, and the result."""
    transform, nearest = rng.choice(TRANSFORMS), rng.choice(list(NEAREST))
    flags = {"coordinate_transformation_mode": transform, "nearest_mode": nearest, "axes": axes}
    lengths = [x.shape[axis] for axis in axes]
    roi = floats(
        *(rng.choice([0, 0.25, 0.6, -0.2]) for _ in axes),
        *(rng.choice([1, 0.1, 0.9, 1.3]) for _ in axes),
    )
    if transform != CROP and rng.random() < 0.5:
        given = floats(*rng.choices(SCALES, k=len(axes)))
        inputs, scales = {"scales": given}, [Fraction(float(scale)) for scale in given]
        sizes = [math.floor(n * scale) for n, scale in zip(lengths, scales, strict=True)]
    else:
        sizes = [rng.randint(1, 25) for _ in axes]
        inputs, scales = {"sizes": ints(*sizes)}, list(map(Fraction, sizes, lengths))
        policy = rng.choice(["stretch", "stretch", "not_larger", "not_smaller"])
        flags["keep_aspect_ratio_policy"] = policy
        if policy != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(axes)
            sizes = [math.floor(n * scales[0] + HALF) for n in lengths]
    if transform == CROP:
        inputs["roi"], flags["extrapolation_value"] = roi, 1.0
    y = x
    for k, (axis, n, m) in enumerate(zip(axes, lengths, sizes, strict=True)):
        region = [Fraction(float(bound)) for bound in roi[k :: len(axes)]]
        places = [place(transform, i, scales[k], n, m, *region) for i in range(m)]
        y = np.take(y, ints(*(min(max(NEAREST[nearest](p), 0), n - 1) for p in places)), axis)
        np.moveaxis(y, axis, 0)[[transform == CROP and not 0 <= p <= n - 1 for p in places]] = 1
    return [inputs.get(name) for name in ("roi", "scales", "sizes")], flags, y


def test_sources_are_those_of_the_exact_formulas(tmp_path):
    for seed in range(390):
        rng = random.Random(seed)
        x = random_array(
            rng, TYPES[seed % 13], [rng.randint(1, 10) for _ in range(rng.randint(1, 3))]
        )
        axes = rng.sample(range(-x.ndim, 0), rng.randint(1, x.ndim))
        inputs, flags, wanted = random_resize(rng, x, axes)
        Node("Resize", x, *inputs, opset=18 + seed % 9, **flags).check(tmp_path, wanted)


def test_onnxruntime_passes_and_its_liberties_are_named():
    seen = Counter()
    for seed in range(500):
        rng = random.Random(seed)
        shape = (1, 2, rng.choice([3, 7, 10, 20]), rng.randint(2, 30))
        x = np.arange(2, 2 + math.prod(shape), dtype=np.float32).reshape(shape)
        inputs, flags, wanted = random_resize(rng, x, [2, 3])
        # It leaves an axis that keeps its length as it is, whatever these two modes say.
        is_shifted = flags["coordinate_transformation_mode"].startswith("tf")
        if wanted.size == 0 or (is_shifted and any(np.equal(wanted.shape, shape)[2:])):
            continue
        node = Node("Resize", x, *inputs, opset=19, **flags)
        (got,) = node.run_onnxruntime()
        given = [floats() if each is None else each for each in inputs]
        result = audit("resize", x, *given, got=got, **flags)
        assert passes(result), (seed, node, inputs)
        seen.update(outcome(result))
    assert seen["exact"] > 5 * seen["rounding"]
    assert min(seen["near-source"], seen["rounded-length"]) > 0


@pytest.mark.parametrize(
    ("scale", "transform", "asked", "taken"),
    [
        (2, "asymmetric", "round_prefer_floor", "round_prefer_ceil"),
        (0.5, "half_pixel", "round_prefer_floor", "round_prefer_ceil"),
        (2, "half_pixel", "floor", "round_prefer_floor"),
        (1.3, "asymmetric", "floor", "ceil"),
    ],
)
def test_the_wrong_neighbour_fails_where_float32_leaves_no_doubt(scale, transform, asked, taken):
    x = np.arange(10, dtype=np.float32)
    flags = {"scales": scale, "coordinate_transformation_mode": transform}
    got = evaluate("resize", x, nearest_mode=taken, **flags)
    assert audit("resize", x, got=got, nearest_mode=asked, **flags)["verdict"] == "wrong"


def test_a_place_well_outside_a_crop_may_not_take_the_nearest_element():
    x, roi = floats(1, 2, 3, 4, 5), floats(0, 2)
    flags = {"sizes": 3, "coordinate_transformation_mode": "tf_crop_and_resize"}
    assert audit("resize", x, roi, got=floats(1, 5, 0), **flags)["verdict"] == "exact"
    assert audit("resize", x, roi, got=floats(1, 5, 5), **flags)["verdict"] == "wrong"


@pytest.mark.parametrize(("inputs", "outputs"), [(3000, 3000), (3000, 6000), (6000, 3000)])
def test_long_axes_given_by_sizes_leave_no_doubt_either(inputs, outputs):
    x = np.arange(inputs, dtype=np.float32)
    flags = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    (got,) = Node("Resize", x, None, None, ints(outputs), opset=19, **flags).run_onnxruntime()
    assert audit("resize", x, got=got, sizes=outputs, **flags)["verdict"] == "exact"
    got[-2] -= 1
    assert audit("resize", x, got=got, sizes=outputs, **flags)["verdict"] == "wrong"


def test_other_readings_of_a_scale():
    x = np.arange(10, dtype=np.float32)
    assert evaluate("resize", x, scales=0.7).tolist() == [0, 1, 2, 4, 5, 7]
    for scale, got, wanted in [
        (0.7, [0, 1, 2, 4, 5, 7, 8], ("rounding", "rounded-length")),
        (0.7, [0, 1, 2, 4, 5, 7, 9], ("wrong", "source")),
        (0.39, [0, 2, 5], ("exact",)),
        (0.39, [0, 3, 6], ("rounding", "scale-of-lengths")),
        (0.39, [0, 2, 5, 7], ("wrong", "source")),
    ]:
        assert outcome(audit("resize", x, got=floats(*got), scales=scale)) == wanted


def test_each_opset_has_its_own_inputs(tmp_path):
    x, scales = np.arange(6, dtype=np.float32).reshape(1, 1, 2, 3), floats(1, 1, 2, 3)
    wanted = x.repeat(2, 2).repeat(3, 3)
    for node in [
        Node("Upsample", x, height_scale=2.0, width_scale=3.0, opset=6),
        Node("Upsample", x, scales=scales.tolist(), opset=7),
        Node("Upsample", x, scales, opset=9),
        Node("Resize", x, scales, opset=10),
        Node("Resize", x, floats(), scales, opset=11),
        Node("Resize", x, floats(), floats(), ints(1, 1, 4, 9), opset=11),
        Node("Resize", x, None, scales, cubic_coeff_a=-0.5, exclude_outside=0, opset=13),
    ]:
        node.check(tmp_path, wanted)


def test_opset_10_shrinks_to_either_neighbour(halfulp):
    node = Node("Resize", floats(0, 1, 2, 3, 4), floats(0.625), opset=10)
    node.check(halfulp.folder, floats(0, 2, 4))
    node.check(halfulp.folder, *node.run_onnxruntime())
    for got, verdict in [(floats(0, 1, 3), "rounding"), (floats(0, 1, 2), "wrong")]:
        assert models.audit(halfulp, node.model, node.inputs, {"y": got})["verdict"] == verdict
