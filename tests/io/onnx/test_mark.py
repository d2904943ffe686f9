"""A marked model is the same model, with further outputs."""

import numpy as np
import onnx
from onnx import TensorProto
from support.models import build, node, run_onnxruntime
from support.wire import delimited, header

X = np.float32([[1, -2, 3]])


def layers():
    nodes = [node("Relu", ["x"], ["h"]), node("Shape", ["h"], ["s"]), node("Neg", ["h"], ["y"])]
    model = build(nodes, {"x": X}, [])
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    model.graph.output.append(onnx.helper.make_tensor_value_info("y", 1, ["batch", 3]))
    model.doc_string = "kept"
    model.metadata_props.add(key="also", value="kept")
    return model


def test_nothing_else_changes_even_over_the_original(halfulp):
    model, path = layers(), halfulp.folder / "m.onnx"
    unknown_field = delimited(99, b"from a later ONNX")
    path.write_bytes(model.SerializeToString() + unknown_field)
    for _ in range(2):
        done = halfulp("mark", "m.onnx", "-o", "m.onnx")
        assert done.returncode == 0, done.stderr
    marked = onnx.load(path)
    onnx.checker.check_model(marked, full_check=True)
    found = run_onnxruntime(marked, {"x": np.tile(X, (2, 1))})
    assert list(found) == ["y", "h", "s"]
    assert found["h"].tolist() == [[1, 0, 3]] * 2
    del marked.graph.output[1:]
    assert marked.SerializeToString() == model.SerializeToString() + unknown_field


def test_a_model_over_2_gib_is_read_but_not_written(halfulp):
    """Its last bytes are the weights, which are a hole in the file."""
    size = 2**31 + 1
    nodes = [node("Gather", ["w", "i"], ["h"]), node("Identity", ["h"], ["y"])]
    model = build(nodes, {}, ["y"], {"i": [-1]})
    data = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[size]).SerializeToString()
    data += header(9, size)
    data = model.graph.SerializeToString() + header(5, len(data) + size) + data
    model.ClearField("graph")
    with open(halfulp.folder / "m.onnx", "wb") as file:
        file.write(model.SerializeToString() + header(7, len(data) + size) + data)
        file.seek(size - 1, 1)
        file.write(b"\7")
    assert halfulp.eval("m.onnx", "--max-memory", "1M").tolist() == [7]
    line = halfulp.error("mark", "m.onnx", "-o", "marked.onnx", code=3)
    assert "over protobuf's limit of 2 GiB: save the model with external data" in line
    assert [path.name for path in halfulp.folder.glob("*.onnx")] == ["m.onnx"]
    (halfulp.folder / "m.onnx").unlink()
