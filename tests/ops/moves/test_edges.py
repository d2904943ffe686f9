"""Clamps, extreme numbers, the command line's flags, and errors."""

import numpy as np
import pytest
from support import models
from support.library import LibraryError, evaluate
from support.moves import INT64_MAX, INT64_MIN, Node, assert_same_bits, floats, ints

FIVE = np.arange(5, dtype=np.float32)
X = np.arange(6, dtype=np.float32).reshape(2, 3)
IMAGE = X.reshape(1, 1, 2, 3)
ONE = np.float32(1)


@pytest.mark.parametrize(
    ("start", "end", "step", "wanted"),
    [
        (-1, INT64_MIN, -1, [4, 3, 2, 1, 0]),
        (-6, INT64_MIN, -1, [0]),
        (4, INT64_MAX, -1, []),
        (1, 5, INT64_MAX, [1]),
        (0, 5, -1, []),
        (INT64_MAX, INT64_MIN, INT64_MIN, [4]),
        (INT64_MIN, INT64_MAX, 2, [0, 2, 4]),
        (INT64_MIN, -5, -1, []),
    ],
)
def test_slice_clamps_as_onnx_says(tmp_path, start, end, step, wanted):
    Node("Slice", FIVE, ints(start), ints(end), None, ints(step)).check(tmp_path, floats(*wanted))
    assert evaluate("slice", FIVE[:0], starts=start, ends=end, steps=step).size == 0


def test_a_backward_slice_from_0_to_5_is_empty_and_not_a_reversal(halfulp):
    arguments = ["slice", FIVE, "--starts", 0, "--ends", 5, "--steps", -1]
    assert halfulp.eval(*arguments).shape == (0,)
    result = halfulp.audit(*arguments, got=FIVE[::-1])
    assert (result["verdict"], result["exit"]) == ("wrong", 1)


@pytest.mark.parametrize(
    ("operator", "inputs", "flags", "wanted"),
    [
        ("pad", [FIVE], {"pads": (-7, 4), "value": 9}, floats(9, 9)),
        ("pad", [FIVE], {"pads": (3, -6), "value": 9}, floats(9, 9)),
        ("pad", [FIVE], {"pads": (-3, 3), "mode": "wrap"}, floats(3, 4, 3, 4, 3)),
        ("pad", [FIVE], {"pads": (-1, -2)}, floats(1, 2)),
        ("pad", [np.int8([1])], {"pads": (1, 0), "value": -128}, np.int8([-128, 1])),
        ("pad", [ONE, ints()], {}, ONE),
        ("trilu", [X], {"k": INT64_MIN}, X),
        ("trilu", [X], {"k": INT64_MAX}, 0 * X),
        ("trilu", [X], {"k": INT64_MAX, "upper": False}, X),
        ("reshape", [floats(1), ints()], {}, ONE),
        ("reshape", [X[:0]], {"shape": (3, 0)}, X[:0].T),
        ("squeeze", [IMAGE, ints()], {}, IMAGE),
        ("split", [FIVE], {"split": (2, 3)}, FIVE[:2]),
        ("constant", [], {"value_float": 2}, np.float32(2)),
        ("constant", [], {"value": (1, 2.5)}, floats(1, 2.5)),
        ("constant_of_shape", [], {"shape": (1, 2), "value": 7}, np.int64([[7, 7]])),
        ("gather", [FIVE, np.uint8([4, 0])], {}, floats(4, 0)),
        ("resize", [X], {"sizes": 6, "axes": 1}, X.repeat(2, 1)),
        ("resize", [X[:0]], {"sizes": (0, 2)}, X[:0, :2]),
        (
            "max_pool",
            [IMAGE],
            {"kernel_shape": 2**23, "auto_pad": "same_upper"},
            np.float32([[[[5]]]]),
        ),
    ],
)
def test_corners(operator, inputs, flags, wanted):
    assert_same_bits(evaluate(operator, *inputs, **flags), wanted)


def test_views_take_no_memory(halfulp):
    nodes = [
        models.node("Expand", ["x", "wide"], ["a"]),
        models.node("Transpose", ["a"], ["b"], perm=[0, 2, 1]),
        models.node("Reshape", ["b", "cut"], ["c"]),
        models.node("Pad", ["c", "crop"], ["y"]),
    ]
    side = 2**20
    crop = ints(1 - side, 1 - side, 0, 0, 0, 0, 0, 0)
    constants = {"wide": ints(side**2, 2, 3), "cut": ints(side, side, 3, 2), "crop": crop}
    model = models.build(nodes, {"x": X}, ["y"], constants)
    assert_same_bits(models.evaluate(halfulp, model, {"x": X})["y"], X.T[None, None])


@pytest.mark.parametrize(
    ("operator", "inputs", "flags", "message"),
    [
        ("slice", [X], {"starts": 0}, "ends is missing"),
        ("slice", [X], {"starts": (0, 0), "ends": 1}, "starts has 2 entries, but ends has 1"),
        ("slice", [X], {"starts": 0, "ends": 1, "steps": 0}, "the step on axis 0 is 0"),
        ("slice", [X], {"starts": (0, 0), "ends": (1, 1), "axes": (1, -1)}, "axis 1 twice"),
        ("slice", [X], {"starts": [0] * 20, "ends": [1] * 20}, "has no axis 2"),
        ("slice", [X, floats(0), ints(1)], {}, "needs to be a list of integers"),
        ("pad", [X], {"pads": (1, 1)}, "pads has 2 numbers, but 2 axes need 4"),
        ("pad", [FIVE], {"pads": (INT64_MIN, INT64_MAX)}, "over the limit of 2^48"),
        ("pad", [FIVE], {"pads": (-3, -3)}, "crop more than axis 0"),
        ("pad", [FIVE], {"pads": (-5, 1), "mode": "edge"}, "no element left to pad with"),
        ("pad", [np.uint8([1])], {"pads": (1, 1), "value": 256}, "uint8 does not hold 256"),
        ("pad", [FIVE, ints(1, 1), np.float64(1)], {}, "constant_value is float64"),
        ("pad", [FIVE, ints(1, 1), floats()], {}, "needs to be a single value"),
        ("where", [X, X, X], {}, "needs to be bool"),
        ("where", [X > 0, X, X.astype("f8")], {}, "a is float32 but b is float64"),
        ("where", [X > 0, X, FIVE], {}, "does not broadcast"),
        ("transpose", [X], {"perm": 0}, "--perm names 1 axes"),
        ("transpose", [X], {"perm": (0, INT64_MIN)}, "has no axis"),
        ("reshape", [X], {"shape": (4, -1)}, "the 6 elements of x [2,3] do not make the shape"),
        ("reshape", [X], {"shape": (-1, -1)}, "may have one -1"),
        ("reshape", [X], {"shape": (INT64_MAX, INT64_MAX, -1)}, "over the limit of 2^48"),
        ("reshape", [X[:0]], {"shape": (0, -1)}, "could be anything"),
        ("reshape", [X], {"shape": (0, 0, 0), "like": "onnx"}, "copies axis 2"),
        ("reshape", [X], {"shape": [1] * 16 + [6]}, "over the limit of 16 axes"),
        ("flatten", [X], {"axis": 3}, "has no axis 3"),
        ("squeeze", [X], {"axes": 0}, "does not have length 1"),
        ("unsqueeze", [X], {"axes": INT64_MIN}, "a result of 3 axes has no axis"),
        ("unsqueeze", [X], {"axes": (0, -4)}, "axis 0 twice"),
        ("concat", [X, X.T], {}, "only axis 0 may differ"),
        ("concat", [X, X.astype("f2")], {}, "x1 is float16"),
        ("split", [FIVE], {"split": (2, 2)}, "add up to 4"),
        ("split", [FIVE], {"split": (1, INT64_MAX)}, "part 1 has length"),
        ("split", [FIVE], {"split": (2, 3), "outputs": 3}, "2 parts for 3 outputs"),
        ("split", [FIVE], {"num_outputs": 4}, "does not divide into 4"),
        ("gather", [X, ints(0, 3)], {"axis": 1}, "indices[1] is 3, outside the range [-3, 2]"),
        ("gather", [X, ints(INT64_MIN)], {}, "outside the range [-2, 1]"),
        ("gather", [X, np.uint64([2**64 - 1])], {}, "outside the range"),
        ("gather", [X[:0], ints(0)], {}, "has no element"),
        ("gather", [X, FIVE], {}, "needs an integer type"),
        ("gather_elements", [X, np.int64([[0, 2]])], {}, "indices[0,1] is 2"),
        ("gather_elements", [X, np.zeros((1, 4), int)], {}, "may be longer only on axis 0"),
        ("gather_nd", [X, ints(1, -4)], {}, "[-3, 2] of axis 1"),
        ("gather_nd", [X, ints(0, 0, 0)], {}, "a length from 1 to 2"),
        ("gather_nd", [X, np.zeros((3, 1), int)], {"batch_dims": 1}, "share 1 batch axes"),
        ("expand", [X], {"shape": (2, 2)}, "does not broadcast"),
        ("expand", [X], {"shape": (-1, 3)}, "negative length"),
        ("tile", [X], {"repeats": (1, -1)}, "needs a count for each axis"),
        ("tile", [X], {"repeats": (INT64_MAX, 1)}, "over the limit of 2^48"),
        ("trilu", [FIVE], {}, "at least two axes"),
        ("depth_to_space", [IMAGE], {"blocksize": 2}, "do not divide into blocks of 2x2"),
        ("space_to_depth", [IMAGE], {"blocksize": 2}, "2x3 does not divide"),
        ("constant", [], {}, "exactly one"),
        ("constant", [], {"value_int": 1.5}, "needs to be an int64 scalar"),
        ("constant_of_shape", [ints(2, -1)], {}, "negative length"),
        ("constant_of_shape", [ints(2)], {"value": (1, 2)}, "single value"),
        ("range", floats(0, 1, 0), {}, "delta is 0"),
        ("range", floats(0, np.inf, 1), {}, "limit is not finite"),
        ("range", floats(0, 3e38, 1e-45), {}, "over the limit of 2^48"),
        ("range", ints(INT64_MIN, INT64_MAX, 1), {}, "over the limit of 2^48"),
        ("resize", [X], {}, "either the scales or the sizes"),
        ("resize", [X], {"scales": 2}, "a list of 2 numbers"),
        ("resize", [X], {"scales": (1, 0)}, "needs to be above 0"),
        ("resize", [X], {"scales": (1, "nan")}, "is not finite"),
        ("resize", [X], {"scales": (1, 3e38)}, "over the limit of 2^48"),
        ("resize", [X], {"sizes": (1, INT64_MIN)}, "cannot be resized"),
        ("resize", [X[:0]], {"sizes": (1, 1)}, "length 0 cannot be resized to 1"),
        (
            "resize",
            [FIVE],
            {"sizes": 2, "coordinate_transformation_mode": "tf_crop_and_resize"},
            "roi is missing",
        ),
        ("resize", [X], {"sizes": (1, 2, 3)}, "sizes has 3 numbers, but is for 2 axes"),
        ("expand", [X, ints(2, 3)], {"shape": (2, 3)}, "both as an input and as --shape"),
        ("pad", [FIVE, ints(1, 1), ONE], {"value": 2}, "both as an input and as --value"),
        ("pad", [np.int8([1])], {"pads": (1, 1), "value": 128}, "int8 does not hold 128"),
        ("split", [FIVE, floats(2, 3)], {}, "needs to be a list of integers"),
        ("split", [FIVE, ints(2, 3)], {"num_outputs": 2}, "give only one of"),
        ("depth_to_space", [IMAGE], {}, "--blocksize is missing"),
        ("depth_to_space", [X], {"blocksize": 1}, "needs to be [N,C,H,W]"),
        ("range", [np.True_] * 3, {}, "needs to be a number"),
        ("global_max_pool", [FIVE], {}, "[N,C,...]"),
        ("arg_max", [X[:0]], {}, "has no element to name"),
    ],
)
def test_errors_name_the_cause(operator, inputs, flags, message):
    with pytest.raises(LibraryError) as error:
        evaluate(operator, *inputs, **flags)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (Node("Resize", IMAGE, None, floats(1, 1, 2, 2), mode="cubic"), "Resize with mode cubic"),
        (Node("Upsample", IMAGE, floats(1, 1, 2, 2), mode="linear", opset=9), "mode linear"),
        (
            Node(
                "Resize",
                FIVE,
                floats(0, 0.5),
                floats(2),
                coordinate_transformation_mode="tf_crop_and_resize",
            ),
            "cropping by scales",
        ),
        (Node("Dropout", X, opset=6), "training mode"),
        (Node("Dropout", X, None, np.True_), "training mode"),
    ],
)
def test_what_is_refused_is_unsupported_and_not_invalid(halfulp, node, message):
    done = halfulp("eval", *models.save(halfulp, node.model, node.inputs), "-o", "y.npy")
    assert done.returncode == 3
    assert message in done.stderr


def test_a_mask_is_judged_only_where_the_opset_says_what_it_holds(halfulp):
    for opset, verdict in [(11, "rounding"), (12, "wrong")]:
        node = Node("Dropout", X, outputs=2, opset=opset)
        got = {"y": X, "y1": np.zeros(X.shape, bool)}
        assert models.audit(halfulp, node.model, node.inputs, got)["verdict"] == verdict
