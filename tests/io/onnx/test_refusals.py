"""What halfulp lacks is listed with exit 3, and a broken model gets one clear line with exit 2."""

import gzip
import io

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.models import build, node, save

X = np.ones((1, 1, 2, 2), np.float32)


def of(*nodes, outputs=("y",), **options):
    return build(list(nodes), {"x": X}, outputs, **options)


def pool(**attributes):
    return node("AveragePool", ["x"], ["y"], **{"kernel_shape": [1, 1], **attributes})


def with_initializer(**fields):
    model = of(node("MatMul", ["x", "w"], ["y"]))
    model.graph.initializer.add(**{"name": "w", "data_type": 1, "dims": [2], **fields})
    return model


def with_input(info):
    model = of(node("Identity", ["other"], ["y"]))
    model.graph.input.append(info)
    return model


def with_sparse(indices):
    model = of(node("MatMul", ["x", "w"], ["y"]))
    values = numpy_helper.from_array(np.float32([1]), "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(indices), [2, 2])
    model.graph.sparse_initializer.append(sparse)
    return model


def with_function():
    model = of(node("Twice", ["x"], ["h"], domain="own"), node("Twice", ["h"], ["y"], domain="own"))
    body = [node("Add", ["a", "a"], ["b"])]
    model.functions.append(helper.make_function("own", "Twice", ["a"], ["b"], body, []))
    return model


def changed(model, change):
    change(model)
    return model


BRANCH = helper.make_graph([pool()], "branch", [], [onnx.ValueInfoProto(name="y")])
TEXT = helper.make_tensor("text", TensorProto.STRING, [1], [b"a"])
LACKS = {
    "LSTM": of(node("LSTM", ["x"], ["y"])),
    "If": of(node("If", ["x"], ["y"], then_branch=BRANCH, else_branch=BRANCH)),
    "com.microsoft.MatMul": of(node("MatMul", ["x", "x"], ["y"], domain="com.microsoft")),
    "the local function own.Twice": with_function(),
    "opset 5 (halfulp has 6 to 26)": of(pool(), opset=5),
    "opset 27 (halfulp has 6 to 26)": of(pool(), opset=27),
    "Trilu before opset 14": of(node("Trilu", ["x"], ["y"]), opset=13),
    "AveragePool with the attribute colour": of(pool(colour=1)),
    "AveragePool with auto_pad MIRROR": of(pool(auto_pad="MIRROR")),
    "AveragePool with more than 33 numbers in pads": of(pool(pads=[0] * 34)),
    "MatMul with 2 outputs": of(node("MatMul", ["x", "x"], ["y", "z"])),
    "Cast with the type float8e5m2": of(node("Cast", ["x"], ["y"], to=TensorProto.FLOAT8E5M2)),
    "Constant with the type string": of(node("Constant", [], ["y"], value=TEXT)),
    "Dropout with training mode": of(node("Dropout", ["x"], ["y"]), opset=6),
    "the type complex64": with_initializer(data_type=TensorProto.COMPLEX64),
    "the type int4": with_initializer(data_type=TensorProto.INT4),
    "the type numbered 99": with_initializer(data_type=99),
    "tensors of more than 16 axes": with_initializer(dims=[1] * 17, float_data=[1]),
    "tensors in segments": with_initializer(segment={"begin": 0, "end": 1}),
    "the type sequence": with_input(helper.make_tensor_sequence_value_info("other", 1, [1])),
    "the type string": with_input(helper.make_tensor_value_info("other", TensorProto.STRING, [1])),
}


@pytest.mark.parametrize("lack", LACKS)
def test_what_is_lacking_is_named(halfulp, lack):
    arguments = save(halfulp, LACKS[lack], {"x": X})
    assert lack in halfulp.error("eval", *arguments, "-o", "y.npy", code=3)


def repeat_attribute(model):
    model.graph.node[0].attribute.append(model.graph.node[0].attribute[0])


def relay(source, target, name=None):
    return node("MatMul", [source, source], [target], name=name)


FAULTS = {
    "the graph has a cycle, through": of(relay("y", "h"), relay("h", "y")),
    "a cycle, through 'y'": of(relay("y", "y")),
    "nothing makes 'h', which node 'MatMul_0' reads": of(relay("h", "y")),
    "nothing makes 'z', which the graph's output": of(pool(), outputs=["z"]),
    "node 'twin_1' makes 'y', which exists": of(relay("x", "y", "twin"), relay("x", "y", "twin")),
    "node 'MatMul_0_' makes 'x'": of(relay("x", "x"), relay("x", "y", "MatMul_0")),
    "node 0 names no operator": of(node("", ["x"], ["y"])),
    "node 'MatMul_0': has no output": of(relay("x", "")),
    "has 3 inputs, but takes at most 2": of(node("MatMul", ["x"] * 3, ["y"])),
    "holds a zero byte": of(relay("x\0", "y")),
    "the graph has no output": of(pool(), outputs=[]),
    "an output of the graph has no name": of(pool(), outputs=[""]),
    "attribute 'strides': 0 is too small: the least is 1": of(pool(strides=[1, 0])),
    "attribute 'ceil_mode': 2 is too large: the most is 1": of(pool(ceil_mode=2)),
    "attribute 'pads': needs to be a list of integers": of(pool(pads=[0.5])),
    "attribute 'auto_pad': needs to be a string": of(pool(auto_pad=1)),
    "attribute 'alpha': needs to be a float": of(node("Gemm", ["x", "x"], ["y"], alpha=1)),
    "attribute 'kernel_shape': is given twice": changed(of(pool()), repeat_attribute),
    "initializer 'w': has 7 bytes of data, but float32 [2] needs 8": with_initializer(
        raw_data=bytes(7)
    ),
    "has 1 elements, but int64 [2] needs 2": with_initializer(data_type=7, int64_data=[1]),
    "has 0 elements, but float32 [1099511627776]": with_initializer(dims=[1 << 40]),
    "has a negative length": with_initializer(dims=[-1]),
    "has no element type": with_initializer(data_type=0),
    "an initializer has no name": with_initializer(name=""),
    "two initializers are called 'w'": changed(
        with_initializer(float_data=[1, 2]), lambda m: m.graph.initializer.add(name="w")
    ),
    "with an index 4 outside [2,2]": with_sparse(np.int64([4])),
    "with an index 2 outside [2,2]": with_sparse(np.int64([[0, 2]])),
    "with values [1] but indices int64 [2]": with_sparse(np.int64([0, 1])),
    "names no opset": changed(of(pool()), lambda m: m.ClearField("opset_import")),
    "imports both opset 21 and opset 13": changed(
        of(pool()), lambda m: m.opset_import.add(domain="ai.onnx", version=13)
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_model_is_refused(halfulp, fault):
    line = halfulp.error("eval", *save(halfulp, FAULTS[fault], {"x": X}), "-o", "y.npy")
    assert "model.onnx: " in line
    assert fault in line


def archive():
    file = io.BytesIO()
    np.savez(file, x=X)
    return file.getvalue()


WHOLE = of(pool()).SerializeToString()
FILES = {
    "is empty": b"",
    "is only a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n",
    "it is a zip archive": archive(),
    "it is compressed with gzip": gzip.compress(WHOLE),
    "is an HTML or XML page": b"<!DOCTYPE html><title>404</title>",
    "is an ONNX tensor, not a model": numpy_helper.from_array(X).SerializeToString(),
    "is text, not an ONNX model ('Entry not found')": b"Entry not found",
    "is cut short: it ends after 40 bytes": WHOLE[:40],
    "has no graph": WHOLE[:2],
    "a field of a NodeProto runs past its end": WHOLE.replace(b"\x0bAverage", b"\x7fAverage"),
    "a field of a NodeProto has the wrong type": WHOLE.replace(b"\x12\x01y", b"\x10\x81\x01", 1),
    "a field of a ModelProto comes twice": WHOLE + WHOLE,
}


@pytest.mark.parametrize("fault", FILES)
def test_another_kind_of_file_is_told_apart(halfulp, fault):
    (halfulp.folder / "model.onnx").write_bytes(FILES[fault])
    assert fault in halfulp.error("eval", "model.onnx")
