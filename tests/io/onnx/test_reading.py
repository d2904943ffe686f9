"""Models and tensors are read as the onnx package reads them, however they are encoded."""

import random

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support.models import build, evaluate, node, read_arrays
from support.wire import delimited, varint

TYPES = [np.dtype(code) for code in [*"efdbhiqBHIQ?", ml_dtypes.bfloat16]]
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def sample(dtype, shape):
    """Any bits but a NaN's, which protobuf's float fields do not keep."""
    count = int(np.prod(shape))
    array = np.frombuffer(random.Random(count).randbytes(count * dtype.itemsize), dtype).copy()
    if dtype.kind == "b":
        array = array.view("u1") > 127
    with np.errstate(invalid="ignore"):
        array[array != array] = 1
    return array.reshape(shape)


def typed(array, name):
    return helper.make_tensor(
        name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape, array
    )


def holding(tensors):
    model = build([], {}, [tensor.name for tensor in tensors])
    model.graph.initializer.extend(tensors)
    return model


def every_tensor():
    return [
        encode(sample(dtype, shape), f"{dtype} {shape} {encode.__name__}")
        for dtype in TYPES
        for shape in [(), (0, 3), (3, 1, 7)]
        for encode in (numpy_helper.from_array, typed)
    ]


def assert_same(found, wanted):
    assert found.keys() == wanted.keys()
    for name, array in wanted.items():
        assert (found[name].dtype, found[name].shape) == (array.dtype, array.shape), name
        assert found[name].tobytes() == array.tobytes(), name


def evaluate_bytes(halfulp, data, *flags):
    (halfulp.folder / "model.onnx").write_bytes(data)
    done = halfulp("eval", "model.onnx", *flags, "-o", "out.npz")
    assert done.returncode == 0, done.stderr
    return read_arrays(halfulp.folder / "out.npz")


def scramble(message, rng):
    """The same message with its fields interleaved, its numbers packed in runs of any length or not
    at all, and unknown fields of each wire type."""
    queues = [[varint(99 << 3) + varint(-5), delimited(100, b"\xff"), b"\xad\x06abcd"]]
    for field, value in message.ListFields():
        items = list(value) if field.is_repeated else [value]
        if field.type == field.TYPE_MESSAGE:
            queues.append([delimited(field.number, scramble(item, rng)) for item in items])
        elif field.type in (field.TYPE_STRING, field.TYPE_BYTES):
            texts = [item.encode() if isinstance(item, str) else item for item in items]
            queues.append([delimited(field.number, text) for text in texts])
        else:
            wire, code = {field.TYPE_FLOAT: (5, "<f4"), field.TYPE_DOUBLE: (1, "<f8")}.get(
                field.type, (0, None)
            )
            numbers = [np.array(item, code).tobytes() if code else varint(item) for item in items]
            queues.append([])
            while numbers:
                run = rng.choice([-1, -1, 0, 2, 100]) if field.is_repeated else -1
                if run < 0:
                    queues[-1].append(varint(field.number << 3 | wire) + numbers.pop(0))
                else:
                    queues[-1].append(delimited(field.number, b"".join(numbers[:run])))
                    del numbers[:run]
    turns = [queue for queue in queues for _ in queue]
    rng.shuffle(turns)
    return b"".join(queue.pop(0) for queue in turns)


def test_every_type_raw_and_typed(halfulp):
    tensors = every_tensor()
    wanted = {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
    assert_same(evaluate(halfulp, holding(tensors), {}), wanted)


@pytest.mark.parametrize("seed", range(3))
def test_any_encoding_of_a_model(halfulp, seed):
    model = holding([*every_tensor(), numpy_helper.from_array(X[None, None], "x")])
    model.graph.node.append(
        node("AveragePool", ["x"], ["y"], kernel_shape=[2, 1], strides=[1, 2], auto_pad="VALID")
    )
    model.graph.output.add(name="y")
    data = scramble(model, random.Random(seed))
    parsed = onnx.load_from_string(data)
    wanted = {tensor.name: numpy_helper.to_array(tensor) for tensor in parsed.graph.initializer}
    wanted["y"] = np.float32([[[[1.5, 3.5]]]])
    assert_same(evaluate_bytes(halfulp, data), wanted)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_a_tensor_file_is_read_and_written(halfulp, dtype):
    array = sample(dtype, (4, 5))
    onnx.save_tensor(typed(array, "x"), halfulp.folder / "x.pb")
    done = halfulp("eval", "strided_slice", "x.pb", "--index", "::-1,::2", "-o", "y.pb")
    assert done.returncode == 0, done.stderr
    written = onnx.load_tensor(halfulp.folder / "y.pb")
    assert_same({written.name: numpy_helper.to_array(written)}, {"y": array[::-1, ::2]})


def test_any_byte_but_zero_is_true(halfulp):
    tensor = TensorProto(name="b", data_type=TensorProto.BOOL, dims=[3], raw_data=b"\0\2\xff")
    assert evaluate(halfulp, holding([tensor]), {})["b"].tobytes() == b"\0\1\1"


def sparse(indices, name="s"):
    values = numpy_helper.from_array(np.float16([7, 9]), name)
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.int64(indices)), [2, 3])


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_tensors_are_filled_in(halfulp, indices):
    model = build([node("Constant", [], ["c"], sparse_value=sparse(indices))], {}, ["c", "s"])
    model.graph.sparse_initializer.append(sparse(indices))
    dense = np.float16([[0, 7, 0], [0, 0, 9]])
    assert_same(evaluate(halfulp, model, {}), {"c": dense, "s": dense})


def test_each_form_of_constant(halfulp):
    forms = {
        "value_int": np.int64(-3),
        "value_ints": np.arange(-50, 50),
        "value_float": np.float32(0.1),
        "value_floats": np.float32([0.1, -np.inf]),
    }
    nodes = [node("Constant", [], [name], **{name: x.tolist()}) for name, x in forms.items()]
    assert_same(evaluate(halfulp, build(nodes, {}, list(forms)), {}), forms)


def product(**options):
    return build([node("MatMul", ["x", "w"], ["y"])], {"x": X}, ["y"], {"w": X.T}, **options)


def test_an_initializer_that_is_an_input_is_its_default(halfulp):
    model = product(opset=6)
    model.ir_version = 3
    model.graph.input.insert(0, helper.make_tensor_value_info("w", TensorProto.FLOAT, [3, 2]))
    assert (evaluate(halfulp, model, {"x": X})["y"] == X @ X.T).all()
    assert (evaluate(halfulp, model, {"x": X, "w": -X.T})["y"] == -X @ X.T).all()


@pytest.mark.parametrize("shape", [["batch", 3], [None, None], [-1, 3], None])
def test_lengths_may_be_left_open(halfulp, shape):
    model = product()
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", TensorProto.FLOAT, shape))
    assert evaluate(halfulp, model, {"x": np.ones((5, 3), np.float32)})["y"].shape == (5, 2)


def test_the_domain_may_be_spelled_out(halfulp):
    model = product()
    model.opset_import[0].domain = model.graph.node[0].domain = "ai.onnx"
    assert (evaluate(halfulp, model, {"x": X})["y"] == X @ X.T).all()


def test_untyped_attributes_empty_names_and_unsorted_nodes(halfulp):
    nodes = [
        node("Gemm", ["h", "x", ""], ["y", ""], transA=1),
        node("ReduceSum", ["x", ""], ["h"], noop_with_empty_axes=1),
    ]
    nodes[0].attribute[0].ClearField("type")
    model = build(nodes, {"x": X}, ["y"])
    model.graph.value_info.append(helper.make_tensor_value_info("gone", TensorProto.STRING, [1]))
    assert (evaluate(halfulp, model, {"x": X})["y"] == X.T @ X).all()


def test_weights_are_not_copied(halfulp):
    """Each holder has 4 MiB, and the limit is 1 MiB."""
    weights = np.arange(1 << 20, dtype=np.float32)
    names = ["raw", "packed", "external", "constant"]
    nodes = [node("Constant", [], ["constant"], value=numpy_helper.from_array(weights, "odd"))]
    nodes += [node("Gather", [name, "i"], [f"{name} at i"]) for name in names]
    model = build(nodes, {}, [f"{name} at i" for name in names], {"raw": weights, "i": [-2]})
    model.graph.initializer.append(typed(weights, "packed"))
    external = TensorProto(name="external", data_type=1, dims=weights.shape, data_location=1)
    external.external_data.add(key="location", value="weights")
    external.external_data.add(key="offset", value="1")
    model.graph.initializer.append(external)
    (halfulp.folder / "weights").write_bytes(b"x" + weights.tobytes())
    found = evaluate_bytes(halfulp, model.SerializeToString(), "--max-memory", "1M")
    assert [array.tolist() for array in found.values()] == [[(1 << 20) - 2]] * len(names)
