"""Small networks with seeded weights, and faults to plant in them."""

import numpy as np
import onnx
from onnx import numpy_helper
from support.models import build, node


def named(kind, inputs, output, **attributes):
    """A node that is called after its output, with an "n_" in front."""
    return node(kind, inputs, [output], name=f"n_{output}", **attributes)


def convolutional(seed=0, dtype=np.float32):
    """A residual block and a classifier, and its inputs."""
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(dtype)

    constants = {"w1": normal(8, 8, 3, 3), "b1": normal(8), "w2": normal(8, 8, 3, 3)}
    constants |= {"w3": normal(40, 8 * 36), "b3": normal(40)}
    nodes = [
        named("Conv", ["x", "w1", "b1"], "conv1", pads=[1] * 4),
        named("Relu", ["conv1"], "relu"),
        named("Conv", ["relu", "w2"], "conv2", pads=[1] * 4),
        named("Add", ["conv2", "x"], "skip"),
        named("AveragePool", ["skip"], "pool", kernel_shape=[2, 2], strides=[2, 2]),
        named("Flatten", ["pool"], "flat"),
        named("Gemm", ["flat", "w3", "b3"], "logits", transB=1),
    ]
    inputs = {"x": rng.standard_normal((4, 8, 12, 12)).astype(dtype)}
    return build(nodes, inputs, ["logits"], constants), inputs


def attention(seed=0, dtype=np.float32, mask=-1e4, tokens=12, width=32):
    """A transformer's block with a causal mask, and its inputs."""
    rng = np.random.default_rng(seed)
    constants = {
        name: (rng.standard_normal((width, width)) / np.sqrt(width)).astype(dtype)
        for name in ("wq", "wk", "wv", "wo")
    }
    constants["scale"] = rng.uniform(0.5, 2, width).astype(dtype)
    constants["root"] = dtype(np.sqrt(width))
    constants["mask"] = np.triu(np.full((tokens, tokens), mask, dtype), 1)
    nodes = [
        named("LayerNormalization", ["x", "scale"], "norm"),
        *(named("MatMul", ["norm", f"w{part}"], part) for part in "qkv"),
        named("Transpose", ["k"], "kt"),
        named("MatMul", ["q", "kt"], "scores"),
        named("Div", ["scores", "root"], "scaled"),
        named("Add", ["scaled", "mask"], "masked"),
        named("Softmax", ["masked"], "weights"),
        named("MatMul", ["weights", "v"], "mixed"),
        named("Gelu", ["mixed"], "active"),
        named("MatMul", ["active", "wo"], "projected"),
        named("Add", ["projected", "x"], "out"),
    ]
    inputs = {"x": rng.standard_normal((tokens, width)).astype(dtype)}
    return build(nodes, inputs, ["out"], constants), inputs


def with_fault(model, tensor, kind, operand):
    """A copy in which `tensor` goes through one more node, before anything sees it."""
    faulty = onnx.ModelProto()
    faulty.CopyFrom(model)
    nodes = faulty.graph.node
    (at,) = (i for i, n in enumerate(nodes) if tensor in n.output)
    nodes[at].output[0] = "sound"
    nodes.insert(at + 1, node(kind, ["sound", "fault"], [tensor]))
    faulty.graph.initializer.append(numpy_helper.from_array(np.asarray(operand), "fault"))
    return faulty


def with_short_weights(model, weights, bits):
    """A copy whose float32 `weights` keep that many bits, as a TF32 kernel's would for 11."""
    short = onnx.ModelProto()
    short.CopyFrom(model)
    (tensor,) = (t for t in short.graph.initializer if t.name == weights)
    fraction, exponent = np.frexp(numpy_helper.to_array(tensor))
    rounded = np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits)
    tensor.CopyFrom(numpy_helper.from_array(rounded.astype(np.float32), weights))
    return short


def verdicts(report):
    """By tensor, for those that count."""
    return {r["tensor"]: r["verdict"] for r in report["results"] if r["counted"]}


def failing(report):
    return {k: v for k, v in verdicts(report).items() if v not in ("exact", "rounding")}


def result_of(report, tensor):
    (result,) = (r for r in report["results"] if r["tensor"] == tensor)
    return result
