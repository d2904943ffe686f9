"""Hostile models and flags, through every command that takes them."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from support.hostile import model_proto, node_proto, tensor_proto
from support.models import build, node
from support.wire import delimited

RUNNING = [
    "eval model.onnx -o y.npz",
    "audit model.onnx --got y.npy",
    "golden make model.onnx -o cases",
]
INFERRING = [*RUNNING, "shape model.onnx", "orders model.onnx"]
READING = [*INFERRING, "mark model.onnx -o marked.onnx"]
ONE = np.ones((1, 1, 1, 1), np.float32)
STEP = "is over the limit of 2147483647"
OVERHANG = "over the limit of 2^20 such taps in a window and 2^36 in a node"


def check(halfulp, model, commands, code, cause):
    halfulp.write("model.onnx", model if isinstance(model, bytes) else model.SerializeToString())
    halfulp.save("y.npy", ONE)
    for command in commands:
        halfulp.refuses(command, code, cause)


def nested_graphs():
    graph = b""
    for _ in range(2000):
        graph = delimited(1, delimited(4, b"If") + delimited(5, delimited(6, graph)))
    return model_proto(graph)


def nested_types():
    kind = b""
    for _ in range(2000):
        kind = delimited(4, delimited(1, kind))
    return model_proto(delimited(11, delimited(1, b"y") + delimited(2, kind)))


def ring(count):
    nodes = (node_proto("Relu", [f"t{i}"], [f"t{(i + 1) % count}"]) for i in range(count))
    return model_proto(b"".join(nodes), outputs=["t0"])


def sparse(*dims):
    parts = [numpy_helper.from_array(np.zeros(1, dtype), "y") for dtype in ("float32", "int64")]
    model = build([], {}, ["y"])
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, dims))
    return model


EMPTY_NODE = node_proto("A", [], [])
MODELS = {
    "nested graphs": (nested_graphs, 3, "nested more than 100 deep"),
    "a node that reads itself": (lambda: ring(1), 2, "the graph has a cycle"),
    "a long cycle": (lambda: ring(5000), 2, "the graph has a cycle"),
    "terabyte": (lambda: model_proto(delimited(5, tensor_proto([1 << 38], b"y"))), 2, "needs 1099"),
    "overflow": (lambda: model_proto(delimited(5, tensor_proto([1 << 32] * 2, b"y"))), 3, "2^48"),
    "sparse terabyte": (lambda: sparse(1 << 38), 3, "1024.0 GiB, over the limit of 4 GiB"),
    "sparse gigabyte": (lambda: sparse(1 << 28), 3, "(--max-memory)"),
    "nodes": (lambda: model_proto(EMPTY_NODE * ((1 << 20) + 1)), 3, "limit of 1048576 nodes"),
    "memory for nodes": (lambda: model_proto(EMPTY_NODE * (1 << 18)), 3, "(--max-memory)"),
    "outputs": (lambda: model_proto(node_proto("Split", "x", "y" * 65537)), 3, "65536 outputs"),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_refused_as_it_is_read(halfulp, name):
    make, code, cause = MODELS[name]
    check(halfulp, make(), READING, code, cause)


def test_nested_types_are_not_looked_into(halfulp):
    check(halfulp, nested_types(), RUNNING[:1], 3, "the type sequence")


def test_too_many_mentions_of_tensors(halfulp):
    model = model_proto(delimited(1, delimited(1, b"") * (1 << 23)))
    check(halfulp, model, READING[:1], 3, "over the limit of 8388608 mentions of tensors")


@pytest.mark.parametrize("location", ["../secret", "{}/secret", "link", "folder/secret"])
def test_external_data_stays_in_the_folder(halfulp, location):
    outside = halfulp.folder.parent
    (outside / "secret").write_bytes(ONE.tobytes())
    (halfulp.folder / "link").symlink_to(outside / "secret")
    (halfulp.folder / "folder").symlink_to(outside)
    tensor = onnx.TensorProto(name="w", data_type=1, dims=ONE.shape, data_location="EXTERNAL")
    tensor.external_data.add(key="location", value=location.format(outside))
    cause = "without '..'" if location[0] in ".{" else "a link that leads out"
    initialized = build([node("Relu", ["w"], ["y"])], {}, ["y"])
    initialized.graph.initializer.append(tensor)
    for model in (initialized, build([node("Constant", [], ["y"], value=tensor)], {}, ["y"])):
        check(halfulp, model, READING, 2, cause)
    halfulp.write("w.pb", tensor.SerializeToString())
    halfulp.refuses("diff w.pb y.npy", 2, cause)


def window(kind, **attributes):
    inputs = ["x", "x"] if kind.startswith("Conv") else ["x"]
    return build([node(kind, inputs, ["y"], **attributes)], {}, ["y"], {"x": ONE})


@pytest.mark.parametrize("kind", ["Conv", "ConvTranspose", "AveragePool", "MaxPool"])
@pytest.mark.parametrize("name", ["kernel_shape", "strides", "dilations", "pads"])
def test_a_window_attribute_of_2_to_the_31(halfulp, kind, name):
    commands = [c for c in INFERRING if kind != "MaxPool" or not c.startswith("orders")]
    for size in (2**31, 2**63 - 1):
        attributes = {"kernel_shape": [1, 1], name: [size] * (4 if name == "pads" else 2)}
        check(halfulp, window(kind, **attributes), commands, 3, f"{size} {STEP}")


def test_a_pool_that_is_nearly_all_padding(halfulp):
    model = window("AveragePool", kernel_shape=[1, 2**31 - 1], auto_pad="SAME_UPPER")
    check(halfulp, model, INFERRING, 3, OVERHANG)


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        (f"conv2d y.npy y.npy --padding {2**31}", STEP),
        (f"conv2d y.npy y.npy --stride {2**31}", STEP),
        (f"conv2d y.npy y.npy --dilation {2**31}", STEP),
        (f"conv2d y.npy y.npy --padding {2**31 - 1}", "2^48 elements"),
        (f"avg_pool2d y.npy --kernel {2**31} --padding same", STEP),
        (f"avg_pool2d y.npy --kernel {2**31 - 1} --padding same", "2^48 elements"),
        (f"avg_pool2d y.npy --kernel 1,{2**31 - 1} --padding same", OVERHANG),
        (f"avg_pool2d y.npy --kernel 1,{2**20 + 2} --padding same", OVERHANG),
        ("avg_pool2d y.npy --kernel 1000 --stride 1 --padding 999", OVERHANG),
        (f"max_pool y.npy --kernel-shape {2**31} --auto-pad same_upper", STEP),
        (f"conv_transpose y.npy y.npy --output-shape {2**31}", STEP),
        (f"pad y.npy --pads 0,0,0,0,0,0,{2**31},{2**31}", "2^48 elements"),
        (f"pad y.npy --pads 0,0,0,0,0,0,0,{2**63 - 1}", "over the limit of 2^48"),
    ],
)
def test_flags(halfulp, subject, cause):
    halfulp.save("y.npy", ONE)
    for command in ["eval {} -o z.npy", "audit {} --got y.npy", "shape {}", "orders {}"]:
        halfulp.refuses(command.format(subject), 3, cause)


def test_the_largest_overhang_is_audited(halfulp):
    pool = ["avg_pool2d", ONE, "--kernel", f"1,{2**20 + 1}", "--padding", "same"]
    assert halfulp.audit(*pool, "--count-include-pad=false", got=ONE)["verdict"] == "exact"
    assert halfulp.audit(*pool, "--count-include-pad=false", got=2 * ONE)["verdict"] == "wrong"


def broadcast(kind, shape, dtype="float32", count=1, **attributes):
    """An operator on a view of one element, and one element of its output."""
    nodes = [
        node("Expand", ["one", "shape"], ["x"]),
        node(kind, ["x"] * count, ["y"], **attributes),
    ]
    return build(nodes, {}, ["y"], {"one": np.ones((), dtype), "shape": np.array(shape)})


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (broadcast("ReduceSum", [2**48]), "2^36 elements to compute on"),
        (broadcast("ReduceSum", [2**48], "int64"), "2^36 elements to compute on"),
        (broadcast("ReduceMax", [2**36 + 1]), "2^36 elements to compute on"),
        (broadcast("MatMul", [2**17] * 2, count=2), "2^48 terms in one node"),
        (broadcast("MatMul", [2**17] * 2, "int64", count=2), "2^48 terms in one node"),
        (broadcast("MaxPool", [1, 1, 2**26], kernel_shape=[2**25]), "2^48 terms in one node"),
        (broadcast("Relu", [2**31]), "(--max-memory)"),
        (broadcast("Identity", [2**38]), "(--max-memory)"),
    ],
)
def test_work_that_takes_no_memory(halfulp, model, cause):
    check(halfulp, model, RUNNING, 3, cause)
    assert halfulp("shape", "model.onnx").returncode == 0


def test_work_in_a_given_order(halfulp):
    command = "eval model.onnx -o y.npy --order sequential"
    check(halfulp, broadcast("ReduceSum", [2**48]), [command], 3, "2^36 elements to compute on")


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [
        ("ConstantOfShape", [np.array([2**32] * 2)]),
        ("Expand", [ONE, np.array([2**32] * 2)]),
        ("Tile", [ONE, np.array([2**62] * 4)]),
        ("Range", [np.int64(-(2**63)), np.int64(2**63 - 1), np.int64(1)]),
        ("Resize", [ONE, None, None, np.array([1, 1, 2**32, 2**32])]),
    ],
)
def test_a_computed_shape_that_overflows(halfulp, kind, inputs):
    constants = {f"x{i}": x for i, x in enumerate(inputs) if x is not None}
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    model = build([node(kind, names, ["y"])], {}, ["y"], constants)
    check(halfulp, model, [*RUNNING, "shape model.onnx"], 3, "2^48")
