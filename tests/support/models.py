"""Small ONNX models, built for a test and run by the program or by ONNX Runtime."""

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

node = helper.make_node


def build(nodes, inputs, outputs, constants=None, opset=21):
    """`inputs` and `constants` are arrays by name; `outputs` are names, left untyped."""
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    graph = helper.make_graph(
        nodes,
        "test",
        declared,
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in (constants or {}).items()],
    )
    domains = {n.domain: 1 for n in nodes} | {"": opset}
    imports = [helper.make_opsetid(*pair) for pair in domains.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def one_node(kind, *arrays, outputs=1, opset=21, **attributes):
    """A model of one node, and its inputs by name. None leaves an input out."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(arrays)]
    inputs = {name: np.asarray(x) for name, x in zip(names, arrays, strict=True) if name}
    made = [f"y{i or ''}" for i in range(outputs)]
    return build([node(kind, names, made, **attributes)], inputs, made, opset=opset), inputs


def save_arrays(halfulp, name, arrays):
    words = {k: x.view("V2") if x.dtype == ml_dtypes.bfloat16 else x for k, x in arrays.items()}
    np.savez(halfulp.folder / name, **words)
    return name


def read_arrays(path):
    with np.load(path) as file:
        return {k: x.view(ml_dtypes.bfloat16) if x.dtype == "V2" else x for k, x in file.items()}


def save(halfulp, model, inputs):
    """Writes both, and gives the arguments that name them."""
    onnx.save(model, halfulp.folder / "model.onnx")
    return ["model.onnx", *([save_arrays(halfulp, "inputs.npz", inputs)] if inputs else [])]


def evaluate(halfulp, model, inputs, *flags):
    """The correctly rounded outputs, by name."""
    done = halfulp("eval", *save(halfulp, model, inputs), "-o", "outputs.npz", *flags)
    assert done.returncode == 0, done.stderr
    return read_arrays(halfulp.folder / "outputs.npz")


def audit(halfulp, model, inputs, got, *flags):
    """The JSON report on `got`, which is arrays by name."""
    dump = save_arrays(halfulp, "got.npz", got)
    report = halfulp.json("audit", *save(halfulp, model, inputs), "--got", f"got={dump}", *flags)
    assert "results" in report, report
    return report


def run_onnxruntime(model, inputs, every_layer=False, optimise=False):
    """ONNX Runtime's outputs, by name."""
    exposed = onnx.ModelProto()
    exposed.CopyFrom(model)
    if every_layer:
        known = {output.name for output in model.graph.output} | {""}
        names = [name for n in model.graph.node for name in n.output if name not in known]
        exposed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))
