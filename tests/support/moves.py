"""Awkward arrays, and one ONNX node run on them in this process, strides and all."""

import math

import ml_dtypes
import numpy as np
from support import models
from support.library import BFLOAT16, DTYPES, Job

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
TYPES = [np.dtype(ml_dtypes.bfloat16) if dtype == BFLOAT16 else dtype for dtype in DTYPES]
FLOATS = TYPES[:4]


def ints(*numbers):
    return np.array(numbers, np.int64)


def floats(*numbers):
    return np.array(numbers, np.float32)


def stored(array):
    """With the type that the library's wrapper knows bfloat16 by."""
    return array.view(BFLOAT16) if array.dtype == ml_dtypes.bfloat16 else array


def random_shape(rng, lowest_rank=0, highest_rank=4):
    lengths = [0] + [1, 2, 3, 4, 5, 11] * 3
    return [rng.choice(lengths) for _ in range(rng.randint(lowest_rank, highest_rank))]


def scattered(rng, array):
    """The same elements, with axes in any order, gaps and reversals."""
    order = list(range(array.ndim))
    steps = [1] * array.ndim
    if rng.random() < 0.6:
        rng.shuffle(order)
    if rng.random() < 0.4:
        steps = [rng.choice([1, 1, -1, 2, -2]) for _ in order]
    shape = [array.shape[axis] * abs(steps[axis]) for axis in order]
    view = np.full(shape, 0x55, f"u{array.itemsize}").transpose(np.argsort(order))
    view = view[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = array.view(view.dtype)
    return view.view(array.dtype)


def random_array(rng, dtype, shape):
    """Random bits, so with NaNs of every kind; sometimes broadcast along some axes."""
    held = [min(n, 1) if rng.random() < 0.08 else n for n in shape]
    raw = np.frombuffer(rng.randbytes(math.prod(held) * dtype.itemsize), np.uint8)
    array = (raw % 2 if dtype == np.bool_ else raw).view(dtype).reshape(held)
    return np.broadcast_to(scattered(rng, array), shape)


def assert_same_bits(got, wanted, what=None):
    got, wanted = stored(np.asarray(got)), stored(np.asarray(wanted))
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), what
    assert got.tobytes() == wanted.tobytes(), what


class Node:
    """The arguments are those of models.one_node."""

    def __init__(self, kind, *arrays, **attributes):
        attributes = {name: value for name, value in attributes.items() if value is not None}
        self.model, self.inputs = models.one_node(kind, *arrays, **attributes)
        self.text = f"{kind} {attributes} {[(x.dtype, x.shape) for x in self.inputs.values()]}"

    def __repr__(self):
        return self.text

    def check(self, folder, *wanted, **options):
        """Once with strided inputs, and once with weights that lie unaligned in the model."""
        names = [output.name for output in self.model.graph.output]
        opset = self.model.opset_import[0].version
        embedded = models.build(self.model.graph.node, {}, names, self.inputs, opset)
        for model, inputs in [(self.model, self.inputs.values()), (embedded, [])]:
            path = folder / "node.onnx"
            path.unlink(missing_ok=True)
            path.write_bytes(model.SerializeToString())
            with Job(str(path), *map(stored, inputs), **options) as job:
                job.run()
                for name, expected in zip(names, wanted, strict=True):
                    assert_same_bits(job.output(name), expected, self)

    def run_onnxruntime(self):
        inputs = {name: x.copy(order="C") for name, x in self.inputs.items()}
        return list(models.run_onnxruntime(self.model, inputs).values())
