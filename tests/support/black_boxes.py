"""Functions to reveal, and a check of what was revealed. A tree is a leaf's number or a pair."""

import json
import re

import numpy as np
import onnxruntime
from onnx import TensorProto, helper


def onnxruntime_mean():
    node = helper.make_node("ReduceMean", ["x"], ["y"], axes=[-1], keepdims=0)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    graph = helper.make_graph([node], "mean", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda x: session.run(None, {"x": x})


def random_tree(rng, leaves, lopsidedness=0.0):
    nodes = [int(leaf) for leaf in rng.permutation(leaves)]
    while len(nodes) > 1:
        first = nodes.pop(-1 if rng.random() < lopsidedness else rng.integers(len(nodes)))
        nodes.append((first, nodes.pop(rng.integers(len(nodes)))))
    return nodes[0]


def add_up(tree, x):
    """Along the last axis, in the array's own type."""
    if isinstance(tree, int):
        return x[..., tree]
    return add_up(tree[0], x) + add_up(tree[1], x)


def unordered(tree):
    return tree if isinstance(tree, int) else frozenset(map(unordered, tree))


def trees_in(text):
    """Those of an order file, unordered and without zeros. The bias is the last leaf."""
    order = json.loads(text)
    for tree in order["trees"]:
        sums = [None]
        for token in re.findall(r"[()]|bias|[-\d:]+", tree):
            if token == "(":
                sums.append(None)
                continue
            if token == ")":
                operands = [sums.pop()]
            elif ":" in token:
                operands = range(*map(int, token.split(":")))
            else:
                operands = [order["terms"] if token == "bias" else int(token)]
            for operand in operands:
                if operand is not None:
                    sums[-1] = operand if sums[-1] is None else frozenset([sums[-1], operand])
        yield sums[0]


def assert_mean_replays(halfulp, order, mean, length):
    """On 4,096 fresh rows, through a file and the command line."""
    x = np.random.default_rng(length).standard_normal((4096, length), np.float32)
    assert x.ctypes.data % 16 == 0
    order.save(halfulp.folder / "order.json")
    np.save(halfulp.folder / "x.npy", x)
    flags = ["--axes", "1", "--order", "order.json", "-o", "y.npy"]
    assert halfulp("eval", "reduce_mean", "x.npy", *flags).returncode == 0
    (halfulp.folder / "x.npy").unlink()
    assert np.load(halfulp.folder / "y.npy").tobytes() == np.ravel(mean(x)).tobytes()
