"""An extracted case is valid ONNX, and ONNX Runtime finds in it what the operator meant."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.models import build, node, run_onnxruntime, save, save_arrays

RNG = np.random.default_rng(0)


def reals(*shape):
    return RNG.uniform(0.5, 2, shape).astype(np.float32)


X, IMAGE, C = reals(2, 3, 4), reals(2, 4, 7, 6), reals(4)
TRUTHS, INTEGERS = X > 1, (X * 2).astype(np.uint8)


def spoil(array):
    wrong = array.copy()
    wrong.flat[0] = not wrong.flat[0] if wrong.dtype == bool else wrong.flat[0] + 100
    return wrong


def tensors(folder, pattern):
    files = map(onnx.load_tensor, sorted(folder.glob(pattern)))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in files}


def check_case(halfulp):
    """The model, with the outputs that it expects and those that were got."""
    case = halfulp.folder / "case"
    model = onnx.load(case / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    inputs, expected = (tensors(case, f"test_data_set_0/{side}_*") for side in ("input", "output"))
    assert list(inputs) == [value.name for value in model.graph.input]
    found = run_onnxruntime(model, inputs)
    assert list(found) == list(expected)
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, rtol=1e-4, atol=1e-5, strict=True)
    assert halfulp("eval", "case", "-o", "again/").returncode == 0
    again = tensors(halfulp.folder / "again", "*/output_*")
    assert [x.tobytes() for x in again.values()] == [x.tobytes() for x in expected.values()]
    return model, expected, tensors(case, "got/output_*")


def audit_spoiled(halfulp, operator, flags, *inputs):
    arguments = [operator, *inputs, *flags.split()]
    done = halfulp("eval", *arguments, "-o", "right.npz")
    assert done.returncode == 0, done.stderr
    right = dict(np.load(halfulp.folder / "right.npz"))
    got = save_arrays(halfulp, "got.npz", {**right, "y": spoil(right["y"])})
    return halfulp("audit", *arguments, "--got", got, "--extract", "case")


def extract(halfulp, *use):
    done = audit_spoiled(halfulp, *use)
    assert done.returncode == 1, done.stderr
    model, expected, got = check_case(halfulp)
    np.testing.assert_array_equal(got["y"], spoil(expected["y"]), strict=True)
    return model


def each(operators, flags, *inputs):
    return [(operator, flags, *inputs) for operator in operators.split()]


NHWC = IMAGE.transpose(0, 2, 3, 1)
USES = [
    ("conv2d", "--stride 2,1 --padding 1,0,2,1 --groups 2", IMAGE, reals(4, 2, 3, 2), C),
    ("conv2d", "--like tf --padding same --stride 2", NHWC, reals(3, 2, 4, 5)),
    ("conv2d", "--weight-layout ohwi --padding same --dilation 2", IMAGE, reals(5, 3, 2, 4)),
    ("conv2d", "--like tf --weight-layout hwcm --padding same_lower", NHWC, reals(2, 2, 4, 3)),
    ("conv2d", "--padding same --stride 4", IMAGE, reals(1, 4, 1, 1)),
    ("conv", "--strides 2 --pads 1", IMAGE, reals(3, 4, 3, 3)),
    ("conv_transpose", "--strides 2 --pads 1 --output-padding 1", IMAGE, reals(4, 2, 3, 3)),
    ("conv_transpose", "--strides 2 --auto-pad same_upper", IMAGE, reals(4, 2, 3, 3)),
    ("conv_transpose", "--strides 2 --output-shape 2,2,14,12", IMAGE, reals(4, 2, 3, 3)),
    ("avg_pool2d", "--kernel 2 --padding 1 --ceil-mode", IMAGE),
    ("avg_pool2d", "--like tf --kernel 3,2 --stride 2 --padding same --ceil-mode", NHWC),
    *each("avg_pool max_pool", "--kernel-shape 3 --pads 1 --ceil-mode", IMAGE),
    ("max_pool", "--kernel-shape 2 --dilations 2 --auto-pad valid --outputs 2", IMAGE),
    *each("global_avg_pool global_max_pool", "", IMAGE),
    *each("reduce_mean reduce_sum reduce_l2 reduce_max reduce_min", "--axes 0,-1", X),
    ("reduce_sum", "--like onnx", X, np.int32(1)),
    ("reduce_mean", "", X),
    ("matmul", "--out-dtype float32", X, C),
    ("gemm", "--transa --transb --alpha 0.3 --beta 2 --broadcast", reals(3, 2), reals(4, 3), C),
    ("cumsum", "--axis 1 --reverse", X),
    *each("softmax log_softmax layer_norm rms_norm instance_norm", "", X),
    ("layer_norm", "--axis 1 --epsilon 0.5 --outputs 3", X),
    ("group_norm", "--num-groups 2", IMAGE, C),
    ("batch_norm", "", IMAGE, C, C, C, C),
    *each("add sub mul div pow sum min max prelu", "", X, C),
    *each("equal less less_or_equal greater greater_or_equal", "", X, C),
    ("mod", "--fmod", X, C),
    ("clip", "--max 1.2", X),
    *each("neg abs sign floor ceil round reciprocal sqrt exp log sin cos erf tanh", "", X),
    *each("sigmoid relu leaky_relu hard_sigmoid hard_swish is_nan is_inf", "", X - 1),
    ("gelu", "--approximate tanh", X),
    ("cast", "--to int16", X),
    ("cast_like", "", X, INTEGERS),
    *each("and or xor", "", TRUTHS, TRUTHS[0]),
    ("not", "", TRUTHS),
    *each("bitwise_and bitwise_or bitwise_xor", "", INTEGERS, INTEGERS[0]),
    ("bitwise_not", "", INTEGERS // 4 + 200),
    ("bit_shift", "--direction left", INTEGERS, INTEGERS[0]),
    ("strided_slice", "--index None,-1,...,None,::-2", TRUTHS),
    ("strided_slice", "--index ...,None", X),
    ("strided_slice", "--begin 0,2 --end 0,0 --strides 1,-1 --shrink-axis-mask 1", X),
    ("slice", "--starts 1,3 --ends 2,0 --steps 1,-1", X),
    ("split", "--axis 2 --split 1,3 --outputs 2", X),
    ("split", "--outputs 2", X),
    ("concat", "--axis 1", X, X, X, X, X, X),
    ("pad", "--pads 1,2 --axes 1 --value 7", INTEGERS),
    ("where", "", TRUTHS, X, C),
    ("transpose", "--perm 2,0,1", X),
    *each("reshape expand", "--shape 2,1,3,4", X),
    *each("flatten identity dropout shape size arg_max arg_min trilu", "", X),
    ("trilu", "--k 1", X),
    ("squeeze", "--axes 0", X[:1]),
    ("unsqueeze", "--axes 1", X),
    ("gather", "--axis 1", X, np.int32([2, 0])),
    *each("gather_elements gather_nd", "", X[0], np.int64([[1, 0]])),
    ("tile", "--repeats 1,2,1", X),
    *each("resize upsample", "--scales 1,1,2,3", IMAGE),
    ("resize", "--sizes 5,9 --axes 2,3 --like onnx", IMAGE),
    ("depth_to_space", "--blocksize 2 --mode crd", IMAGE),
    ("space_to_depth", "--blocksize 2", IMAGE[:, :, :6]),
    ("constant", "--value-float 3"),
    ("constant_of_shape", "--shape 2,3 --value 5"),
    ("range", "", *np.int32([1, 9, 3])),
]


@pytest.mark.parametrize("use", USES, ids=lambda use: " ".join(use[:2]))
def test_an_operator_becomes_the_equal_node(halfulp, use):
    assert len(extract(halfulp, *use).graph.node) == 1


@pytest.mark.parametrize(
    ("operator", "flags"),
    [
        ("avg_pool2d", "--kernel 2 --stride 1 --dilation 3 --padding same"),
        ("max_pool", "--kernel-shape 2 --strides 1 --dilations 3 --auto-pad same_upper"),
    ],
)
def test_a_dilated_pool_keeps_same_where_onnx_runtime_works_it_out_wrongly(
    halfulp, operator, flags
):
    assert audit_spoiled(halfulp, operator, flags, IMAGE).returncode == 1
    model = onnx.load(halfulp.folder / "case/model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert tensors(halfulp.folder / "case", "test_data_set_0/output_*")["y"].shape == IMAGE.shape
    assert run_onnxruntime(model, {"x": IMAGE})["y"].shape < IMAGE.shape


def test_every_operator_is_tried(halfulp):
    assert {op["name"] for op in halfulp.json("ops")["operators"]} == {use[0] for use in USES}


def test_slices_at_the_bounds_where_onnx_and_numpy_part(halfulp):
    bounds = ["", -(2**63), -4, -3, -1, 1, 2**31 - 1, 2**63 - 1]
    for start, end in itertools.product(bounds, bounds):
        wanted = X[0, :, 0][slice(start or None, end or None, -1)]
        index = f"{start}:{end}:-1"
        arguments = ["strided_slice", X[0, :, 0], "--index", index, "--extract", index]
        wrong = halfulp.save("got.npy", reals(9))
        assert halfulp("audit", *arguments, "--got", wrong).returncode == 1
        model = onnx.load(halfulp.folder / index / "model.onnx")
        found = run_onnxruntime(model, {"x": X[0, :, 0].copy()})["y"]
        np.testing.assert_array_equal(found, wanted, index, strict=True)


@pytest.mark.parametrize(
    ("use", "code", "fault"),
    [
        (("avg_pool2d", "--kernel 2 --divisor-override 3", IMAGE), 3, "no --divisor-override"),
        (("matmul", "--out-dtype float64", X, C), 3, "takes float32 and gives float64"),
        (("prelu", "--axis 1", X, C[:3]), 3, "PRelu of opset 22 has no --axis"),
        (("split", "--num-outputs 2", X), 2, "say how many with --outputs"),
    ],
)
def test_what_one_node_cannot_say(halfulp, use, code, fault):
    done = audit_spoiled(halfulp, *use)
    assert done.returncode == code
    assert fault in done.stderr
    assert not (halfulp.folder / "case").exists()


def extract_from(halfulp, model, **options):
    got = run_onnxruntime(model, {"x": X}, every_layer=True)
    dump = save_arrays(halfulp, "got.npz", {**got, "y": spoil(got["y"])})
    arguments = save(halfulp, model, {"x": X})
    onnx.save(model, halfulp.folder / "model.onnx", **options)
    done = halfulp("audit", *arguments, "--got", dump, "--extract", "case")
    assert done.returncode == 1, done.stderr
    return check_case(halfulp)[0]


def names(values):
    return [value.name for value in values]


def test_a_node_keeps_its_opset_and_attributes(halfulp):
    nodes = [
        node("Neg", ["x"], ["h"]),
        node("ReduceMean", ["h"], ["y"], "the mean", axes=[1], keepdims=0),
    ]
    case = extract_from(halfulp, build(nodes, {"x": X}, ["y"], opset=11))
    assert list(case.graph.node) == nodes[1:]
    assert (case.opset_import[0].version, case.ir_version) == (11, 6)


def test_only_constants_that_decide_the_shape_are_initializers(halfulp):
    nodes = [
        node("Constant", [], ["axes"], value_ints=[1]),
        node("Pad", ["x", "pads", "fill", "axes"], ["y"]),
    ]
    model = build(nodes, {"x": X}, ["y"], {"pads": [1, 2], "fill": np.float32(3)})
    case = extract_from(halfulp, model)
    assert names(case.graph.input) == ["x", "fill"]
    assert names(case.graph.initializer) == ["pads", "axes"]


def test_inputs_that_repeat_or_are_left_out(halfulp):
    nodes = [node("Slice", ["x", "one", "end", "", "one"], ["y"])]
    case = extract_from(halfulp, build(nodes, {"x": X}, ["y"], {"one": [1], "end": [9]}))
    assert list(case.graph.node[0].input) == list(nodes[0].input)


def test_a_case_does_not_need_the_models_other_files(halfulp):
    value = numpy_helper.from_array(np.float32([5]), "value")
    nodes = [node("Shape", ["x"], ["s"]), node("ConstantOfShape", ["s"], ["y"], value=value)]
    external = {"save_as_external_data": True, "size_threshold": 0, "convert_attribute": True}
    case = extract_from(halfulp, build(nodes, {"x": X}, ["y"]), **external)
    assert names(case.graph.input) == ["s"]


def test_the_folder_must_be_new_or_empty(halfulp):
    (halfulp.folder / "case").mkdir()
    extract(halfulp, "neg", "", X)
    done = audit_spoiled(halfulp, "abs", "", X)
    assert done.returncode == 2
    assert "case: is not empty" in done.stderr
    assert check_case(halfulp)[0].graph.node[0].op_type == "Neg"
