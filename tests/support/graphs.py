"""Seeded random graphs of a few small nodes, on ordinary and on awkward data."""

import numpy as np
from onnx import TensorProto, helper
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from support.models import build, node, run_onnxruntime, save, save_arrays
from support.networks import with_short_weights

LACKS = (runtime.NotImplemented, runtime.Fail)
DATA = ("normal", "positive", "large-mean", "constant")
UNARY = ("Neg", "Abs", "Relu", "Tanh", "Sigmoid", "Sin", "Identity")
NARROW_UNARY = ("Cos", "Erf", "Gelu", "LeakyRelu", "HardSigmoid", "HardSwish")


class Graph:
    """Every tensor in `pool` is a float matrix. Each step adds a few nodes, and one matrix."""

    def __init__(self, seed, dtype, data):
        self.rng = np.random.default_rng(seed)
        self.dtype = dtype
        self.nodes, self.constants, self.products = [], {}, []
        shape = (self.pick(1, 1, 3, 8), self.pick(1, 4, 16, 48))
        x = self.rng.standard_normal(shape)
        x = {"positive": abs(x), "large-mean": x + 10, "constant": 0 * x + x.flat[0]}.get(data, x)
        self.inputs = {"x": x.astype(dtype)}
        self.pool = {"x": shape}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def constant(self, value, dtype=None):
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(value).astype(dtype or self.dtype)
        return name

    def integers(self, *values):
        return self.constant(values, np.int64)

    def weights(self, *shape, terms=1):
        return self.constant(self.rng.standard_normal(shape) / np.sqrt(terms))

    def add(self, kind, *inputs, **attributes):
        name = f"{kind}{len(self.nodes)}"
        self.nodes.append(node(kind, inputs, [name], name=f"n_{name}", **attributes))
        return name

    def like(self, shape):
        return self.pick(*(name for name, other in self.pool.items() if other == shape))

    def unary(self, x, shape):
        kinds = UNARY + (NARROW_UNARY if self.dtype != np.float64 else ())
        return self.add(self.pick(*kinds), x), shape

    def guarded(self, x, shape):
        kind = self.pick("Sqrt", "Log", "Reciprocal", "Pow", "Exp")
        if kind == "Exp":
            return self.add(kind, self.add("Clip", x, "", self.constant(4))), shape
        x = self.add("Add", self.add("Abs", x), self.constant(0.1))
        exponent = [self.constant(self.pick(2, 3, 0.5, -0.7))] if kind == "Pow" else []
        return self.add(kind, x, *exponent), shape

    def binary(self, x, shape):
        kind = self.pick("Add", "Sub", "Mul", "Div", "Min", "Max", "Sum")
        if kind == "Div":
            return self.add(kind, x, self.constant(self.rng.uniform(0.5, 3, shape[1]))), shape
        others = [self.pick(self.like(shape), self.weights(shape[1])) for _ in range(2)]
        return self.add(kind, x, *others[: 2 if kind == "Sum" else 1]), shape

    def product(self, x, shape):
        columns = self.pick(1, 4, 16, 48)
        w = self.weights(shape[1], columns, terms=shape[1])
        self.products.append(w)
        bias = [self.weights(columns)] if self.pick(False, True) else []
        return self.add("Gemm" if bias else "MatMul", x, w, *bias), (shape[0], columns)

    def reduction(self, x, shape):
        kind, axis = self.pick("ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2"), self.pick(0, 1)
        reduced = self.add(kind, x, self.integers(axis))
        if self.pick(False, True):
            return self.add("Sub", x, reduced), shape
        return reduced, (shape[0], 1) if axis else (1, shape[1])

    def running(self, x, shape):
        return self.add("CumSum", x, self.constant(1, np.int64)), shape

    def softmax(self, x, shape):
        mask = self.pick(0, -1e4, np.finfo(self.dtype).min, -np.inf)
        if mask:
            x = self.add("Add", x, self.constant(np.triu(np.full(shape, mask), 1)))
        return self.add("Softmax" if mask else self.pick("Softmax", "LogSoftmax"), x), shape

    def layer_norm(self, x, shape):
        return self.add("LayerNormalization", x, *(self.weights(shape[1]) for _ in "sb")), shape

    def spatial(self, x, shape):
        """Rows are channels."""
        if self.dtype == np.float64:
            return self.product(x, shape)
        rows = shape[0]
        x = self.add("Reshape", x, self.integers(1, rows, 1, -1))
        kind = self.pick("Conv", "ConvTranspose", "AveragePool", "MaxPool", "Instance", "Batch")
        if kind.startswith("Conv"):
            w = self.weights(rows, rows, 1, 3, terms=3 * rows)
            x = self.add(kind, x, w, self.weights(rows), pads=[0, 1, 0, 1])
        elif kind.endswith("Pool"):
            x = self.add(kind, x, kernel_shape=[1, 3], pads=[0, 1, 0, 1])
        else:
            more = [self.weights(rows) for _ in range(3 if kind == "Batch" else 2)]
            more += [self.constant(self.rng.uniform(0.5, 2, rows))] if kind == "Batch" else []
            x = self.add(f"{kind}Normalization", x, *more)
        return self.add("Flatten", x, axis=2), shape

    def move(self, x, shape):
        rows, columns = shape
        kind = self.pick("Transpose", "Concat", "Pad", "Gather", "Split", "Expand")
        if kind == "Transpose":
            return self.add(kind, x), (columns, rows)
        if kind == "Concat":
            return self.add(kind, x, self.like(shape), axis=0), (2 * rows, columns)
        if kind == "Pad":
            return self.add(kind, x, self.integers(0, 1, 0, 0)), (rows, columns + 1)
        if kind == "Gather":
            return self.add(kind, x, self.integers(-1, 0), axis=1), (rows, 2)
        if kind == "Expand":
            return self.add(kind, self.weights(1), self.add("Shape", x)), shape
        first = self.add(kind, x, self.integers(0, columns), axis=1)
        self.nodes[-1].output.append(f"{first}b")
        return f"{first}b", shape

    def decision(self, x, shape):
        kind = self.pick("Where", "ArgMax", "Cast")
        if kind == "Where":
            chosen = self.add("Greater", x, self.like(shape))
            return self.add(kind, chosen, x, self.weights(1)), shape
        if kind == "Cast":
            wide = self.add("Cast", x, to=TensorProto.FLOAT)
            own = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
            return self.add("Cast", wide, to=own), shape
        best = self.add(kind, x, axis=1, keepdims=0)
        return self.add("Gather", self.weights(shape[1], 4), best), (shape[0], 4)


SMOOTH = [Graph.unary, Graph.guarded, Graph.binary, Graph.product, Graph.product]
SMOOTH += [Graph.reduction, Graph.running, Graph.softmax, Graph.layer_norm, Graph.spatial]
STEPS = [*SMOOTH, Graph.unary, Graph.binary, Graph.move, Graph.decision]


def random_graph(seed, dtype=np.float32, data="normal", steps=STEPS):
    """The model, its inputs, and the names of its matrix products' weights."""
    graph = Graph(seed, dtype, data)
    last = "x"
    for _ in range(graph.pick(2, 3, 5, 8)):
        last, graph.pool[last] = graph.pick(*steps)(graph, last, graph.pool[last])
    return build(graph.nodes, graph.inputs, [last], graph.constants), graph.inputs, graph.products


def honest_dumps(model, inputs, seed):
    """ONNX Runtime's: every layer, a random part of them, and the optimised model's output."""
    every = run_onnxruntime(model, inputs, every_layer=True, optimise=seed // 12 % 2)
    final = run_onnxruntime(model, inputs, optimise=True)
    rng = np.random.default_rng(seed)
    part = {name: x for name, x in every.items() if rng.random() < 0.4 or name in final}
    return {"every": every, "part": part, "final": final}


def audit_together(halfulp, model, inputs, dumps):
    """The results that count, of dumps by label."""
    flags = [
        f"--got={label}={save_arrays(halfulp, f'{label}.npz', x)}" for label, x in dumps.items()
    ]
    report = halfulp.json("audit", *save(halfulp, model, inputs), *flags)
    assert "results" in report, report
    return [result for result in report["results"] if result["counted"]]


def case_of(seed):
    """Seeds go round the types and the kinds of data."""
    return (np.float32, np.float16, np.float64)[seed % 3], DATA[seed // 3 % len(DATA)]


def honest_results(halfulp, seed):
    """None where ONNX Runtime lacks a kernel."""
    model, inputs, _ = random_graph(seed, *case_of(seed))
    try:
        dumps = honest_dumps(model, inputs, seed)
    except LACKS:
        return None
    return audit_together(halfulp, model, inputs, dumps)


def result_with_tf32(halfulp, seed, data):
    """On the final output of a float32 graph, one of whose products has TF32 weights. None where
    that leaves the output as it was."""
    model, inputs, products = random_graph(seed, np.float32, data, SMOOTH)
    if not products:
        return None
    honest, got = (
        run_onnxruntime(each, inputs)
        for each in (model, with_short_weights(model, products[seed % len(products)], 11))
    )
    if all(np.array_equal(honest[name], got[name]) for name in got):
        return None
    (result,) = audit_together(halfulp, model, inputs, {"got": got})
    return result
