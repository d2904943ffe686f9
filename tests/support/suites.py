"""Golden suites as the tests see them, and what each kind of data claims, checked with fractions
and mpmath."""

import itertools
import json
import math
from fractions import Fraction
from functools import cached_property

import mpmath
import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from support.floats import STORED

FORMATS = {form.name: form for form in STORED}
SUMS = {"Conv", "ConvTranspose", "AveragePool", "GlobalAveragePool", "MatMul", "Gemm", "CumSum"}
SUMS |= {"ReduceMean", "ReduceSum"}
VARIANCES = {"LayerNormalization", "InstanceNormalization", "GroupNormalization"}
SQUARES = VARIANCES | {"RMSNormalization", "ReduceL2"}


class Case(dict):
    """An entry of a manifest, with the tensors of its folder, which is in ONNX's layout."""

    def __init__(self, folder, entry):
        super().__init__(entry)
        self.folder = folder / entry["name"]
        self.model = str(self.folder / "model.onnx")
        self.flags = entry["flags"]
        self.format = FORMATS.get(entry["dtype"])

    def tensors(self, side):
        return [
            numpy_helper.to_array(onnx.load_tensor(self.folder / f"test_data_set_0/{side}_{i}.pb"))
            for i in range(len(self[side + "s"]))
        ]

    @cached_property
    def inputs(self):
        return [array.astype(np.float64) for array in self.tensors("input")]

    @cached_property
    def y(self):
        return self.tensors("output")[0].astype(np.float64)

    @property
    def x(self):
        return self.inputs[self["operator"] == "Where"]

    def shape(self, position=0):
        return list(self["inputs"].values())[position][1]


def cases_in(folder):
    return [Case(folder, e) for e in json.loads((folder / "manifest.json").read_text())["cases"]]


def write_suite(program, *groups, **top):
    (program.folder / "suite.json").write_text(json.dumps({"suite": 1, **top, "cases": groups}))
    return "suite.json"


def expand(program, *groups, folder="cases", **top):
    done = program("golden", "make", write_suite(program, *groups, **top), "-o", folder)
    assert done.returncode == 0, done.stderr
    return cases_in(program.folder / folder)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def session_of(case):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(case.model, options)


def assert_loads_or_is_marked(cases):
    mistakes = []
    for case in cases:
        try:
            onnx.checker.check_model(case.model, full_check=True)
        except Exception as error:
            mistakes.append(f"{case['name']} {case.flags}: {error}")
        try:
            refusal = session_of(case) and None
        except Exception as error:
            refusal = str(error)
        if (refusal is None) != ("onnxruntime" not in case):
            mistakes.append(f"{case['name']} {case.flags}: {refusal or 'loads, but is marked'}")
    assert not mistakes, "\n".join(mistakes)


# ---- The terms of a sum ----


class Axis:
    """One axis of a window, with SAME worked out."""

    def __init__(self, case, axis):
        rank = len(case.shape()) - 2
        self.length = case.shape()[2 + axis]
        self.kernel = case.flags["kernel_shape"][axis]
        self.stride = case.flags.get("strides", [1] * rank)[axis]
        self.dilation = case.flags.get("dilations", [1] * rank)[axis]
        self.span = self.dilation * (self.kernel - 1) + 1
        self.before, self.after = case.flags.get("pads", [0] * 2 * rank)[axis::rank]
        self.total = None
        if case.flags.get("auto_pad", "").startswith("SAME"):
            self.total = (
                (-(-self.length // self.stride) - 1) * self.stride + self.span - self.length
            )
            if case["operator"] == "ConvTranspose":
                self.total = self.span - self.stride
            self.before = (max(self.total, 0) + (case.flags["auto_pad"] == "SAME_LOWER")) // 2
            self.after = max(self.total, 0) - self.before
        self.left_over = (self.length + self.before + self.after - self.span) % self.stride

    def place(self, output, tap):
        return output * self.stride + tap * self.dilation - self.before


def axes_of(case):
    return [Axis(case, axis) for axis in range(len(case.shape()) - 2)]


def window_terms(case, x, w=None, bias=None):
    axes, kind = axes_of(case), case["operator"]
    groups = case.flags.get("group", 1)
    depth, filters = x.shape[1] // groups, case.y.shape[1] // groups
    for n, m, *at in np.ndindex(case.y.shape):
        terms, counted = [], 0
        for tap in itertools.product(*(range(axis.kernel) for axis in axes)):
            along = list(zip(axes, at, tap, strict=True))
            if kind == "ConvTranspose":
                place = [Fraction(o - axis.place(0, k), axis.stride) for axis, o, k in along]
            else:
                place = [axis.place(o, k) for axis, o, k in along]
            pairs = list(zip(axes, place, strict=True))
            counted += all(-axis.before <= p < axis.length + axis.after for axis, p in pairs)
            if not all(0 <= p < axis.length and p == int(p) for axis, p in pairs):
                continue
            place = tuple(map(int, place))
            if w is None:
                terms.append(x[n, m][place])
                continue
            for c in range(m // filters * depth, (m // filters + 1) * depth):
                weights = w[m, c % depth] if kind == "Conv" else w[c, m % filters]
                terms.append(x[n, c][place] * weights[tap])
        divisor = counted if case.flags.get("count_include_pad") else len(terms)
        yield terms + ([] if bias is None else [bias[m]]), divisor if w is None else 1


def product_terms(case, a, b, c=None):
    a = a.T if case.flags.get("transA") else np.atleast_2d(a)
    b = b.T if case.flags.get("transB") else b[:, None] if b.ndim == 1 else b
    terms = a[..., :, None, :] * np.swapaxes(b, -1, -2)[..., None, :, :]
    terms = terms.reshape(case.y.size, a.shape[-1]) * Fraction(case.flags.get("alpha", 1))
    for i, row in enumerate(terms):
        bias = [] if c is None else [np.broadcast_to(c, case.y.shape).flat[i]]
        yield [*row, *(term * Fraction(case.flags.get("beta", 1)) for term in bias)], 1


def reduction_terms(case, x):
    if case["operator"] == "CumSum":
        axis, skip = case.flags["axis"], case.flags.get("exclusive", 0)
        for at in np.ndindex(x.shape):
            i = at[axis]
            taken = slice(i + skip, None) if case.flags.get("reverse") else slice(i + 1 - skip)
            yield list(x[(*at[:axis], taken, *at[axis + 1 :])]), 1
        return
    everything = [] if case.flags.get("noop_with_empty_axes") else range(x.ndim)
    axes = list(case.flags.get("axes") or everything)
    axes = list(range(2, x.ndim)) if case["operator"] == "GlobalAveragePool" else axes
    count = math.prod(x.shape[axis] for axis in axes)
    for row in np.moveaxis(x, axes, range(-len(axes), 0)).reshape(case.y.size, count):
        yield list(row), 1 if case["operator"] == "ReduceSum" else count


def sums_of(case):
    """Each output's terms, as fractions, and its divisor; checked against the stored output."""
    exact = [np.vectorize(Fraction, [object])(array) for array in case.inputs]
    lister = reduction_terms
    if case["operator"] in ("MatMul", "Gemm"):
        lister = product_terms
    elif "kernel_shape" in case.flags:
        lister = window_terms
    sums = list(lister(case, *exact))
    for (terms, divisor), y in zip(sums, case.y.flat, strict=True):
        if divisor:
            value = Fraction(sum(terms), divisor)
            assert abs(value - Fraction(y)) <= step_at(case.format, value) / 2
    return [(terms, divisor) for terms, divisor in sums if divisor]


def step_at(form, value):
    value = abs(Fraction(value))
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= value < Fraction(2) ** exponent
    step = Fraction(2) ** (exponent + 1 - form.precision) if value else 0
    return max(step, Fraction(form.eta))


def distance_from_tie(form, value):
    """In steps of the format."""
    return abs(abs(value) / step_at(form, value) % 1 - Fraction(1, 2))


# ---- Functions ----


def gelu(x, approximate="none"):
    if approximate == "none":
        return x * mpmath.ncdf(x)
    inner = mpmath.sqrt(2 / mpmath.pi) * (x + mpmath.mpf("0.044715") * x**3)
    return x * (1 + mpmath.tanh(inner)) / 2


def hard_sigmoid(x, alpha=0.20000000298023224):
    return max(0, min(1, alpha * x + 0.5))


FUNCTIONS = {
    **{
        name: getattr(mpmath, name.lower())
        for name in ["Sqrt", "Exp", "Log", "Sin", "Cos", "Erf", "Tanh"]
    },
    "Add": lambda a, b: a + b,
    "Sub": lambda a, b: a - b,
    "Mul": lambda a, b: a * b,
    "Div": lambda a, b: a / b,
    "Pow": lambda a, b: a**b,
    "Sum": lambda *terms: sum(terms),
    "Reciprocal": lambda x: 1 / x,
    "Sigmoid": mpmath.sigmoid,
    "LeakyRelu": lambda x: x if x > 0 else x * float(np.float32(0.01)),
    "PRelu": lambda x, slope: x if x > 0 else x * slope,
    "HardSigmoid": hard_sigmoid,
    "HardSwish": lambda x: x * hard_sigmoid(x, mpmath.mpf(1) / 6),
    "Cast": lambda x: x,
    "CastLike": lambda x, _: x,
}


def normalised(case, x, scale=1, bias=0, mean=None, variance=None):
    kind = case["operator"]
    if kind in ("Softmax", "LogSoftmax"):
        powers = np.vectorize(mpmath.exp)(x)
        shares = powers / powers.sum(-1, keepdims=True)
        return shares if kind == "Softmax" else np.vectorize(mpmath.log)(shares)
    if kind == "ReduceL2":
        return (x * x).sum(-1) ** 0.5
    epsilon = float(np.float32(case.flags.get("epsilon", 1e-5)))
    if kind == "BatchNormalization":
        z = (x - mean[:, None, None]) / (variance[:, None, None] + epsilon) ** 0.5
    else:
        groups = case.flags.get("num_groups", x.shape[1] if x.ndim == 4 else 1)
        rows = x.reshape(len(x) * groups, -1)
        if kind != "RMSNormalization":
            rows = rows - rows.sum(1, keepdims=True) / rows.shape[1]
        spread = (rows * rows).sum(1, keepdims=True) / rows.shape[1]
        z = (rows / (spread + epsilon) ** 0.5).reshape(x.shape)
    return z * scale[:, None, None] + bias[:, None, None] if x.ndim == 4 else z * scale + bias


def function_values(case):
    """The outputs to 200 bits, as fractions; checked against the stored ones."""
    with mpmath.workprec(200):
        inputs = [np.vectorize(mpmath.mpf, [object])(array) for array in case.inputs]
        if case["operator"] == "Gelu":
            values = np.vectorize(lambda x: gelu(x, **case.flags), [object])(*inputs)
        elif case["operator"] in FUNCTIONS:
            values = np.vectorize(FUNCTIONS[case["operator"]], [object])(*inputs)
        else:
            values = normalised(case, *inputs)
        values = [Fraction(*mpmath.libmp.to_rational(mpmath.mpf(v)._mpf_)) for v in values.flat]
    form = FORMATS[case["outputs"]["y"][0]]
    for value, y in zip(values, case.y.flat, strict=True):
        assert abs(value - Fraction(y)) <= step_at(form, value) / 2
    return form, values


# ---- What each kind claims ----


def claim_order_free(case):
    if case["operator"] in SUMS and case.format:
        for terms, _ in sums_of(case):
            grain = Fraction(1, math.lcm(1, *(Fraction(term).denominator for term in terms)))
            assert sum(map(abs, terms)) <= grain * 2**case.format.precision
            assert grain >= 2 * case.format.eta / case.format.u / 4
    elif case["operator"] in ("Add", "Sub", "Mul", "Sum"):
        assert all(
            (array == array.round()).all() and abs(array).max() < 16 for array in case.inputs
        )
    elif case["dtype"] != "bool" and case["operator"] not in SUMS:
        assert len(np.unique(case.x)) >= min(case.x.size, 127)


def claim_ties(case):
    kind = case["operator"]
    if kind in SUMS:
        values = [Fraction(sum(terms), divisor) for terms, divisor in sums_of(case)]
        distances = [distance_from_tie(case.format, value) for value in values]
        assert 0 in distances
        if case.format.name != "float16" and kind != "CumSum":
            assert any(0 < distance < case.format.u for distance in distances)
    elif kind in ("Round", "Floor", "Ceil") or case.flags.get("to") == "int32":
        assert (abs(case.x) % 1 == 0.5).any()
        assert (abs(case.x * 2 - (case.x * 2).round()) < 0.1).all()
    elif kind.endswith(("Max", "Min", "MaxPool", "Clip")) and len(case.inputs) == 1:
        assert len(np.unique(case.x)) < case.x.size
    elif kind.startswith(("Equal", "Less", "Greater", "Min", "Max")):
        a, b = case.inputs[:2]
        assert (a == b).any()
        assert (abs(a - b) <= 4 * case.format.u * abs(a)).all()
    else:
        form, values = function_values(case)
        near = sum(distance_from_tie(form, value) <= 2**-7 for value in values)
        assert near >= (len(values) / 2 if kind in FUNCTIONS else 1)


def claim_cancelling(case):
    kind, x, u = case["operator"], case.x, case.format.u
    if kind in SUMS:
        sums = [terms for terms, _ in sums_of(case) if len(terms) > 1 and any(terms)]
        assert any(abs(sum(terms)) <= 2 * Fraction(u) * sum(map(abs, terms)) for terms in sums)
    elif kind in ("Add", "Sub", "Sum"):
        assert (abs(case.y) <= 16 * u * sum(map(abs, case.inputs)) + 8 * case.format.eta).all()
    elif kind in ("Log", "Sin", "Cos"):
        assert (abs(case.y) <= 9 * u * x).all()
    elif kind == "Gelu":
        assert (abs(case.y) < 1e-4 * abs(x)).all()
    else:
        assert x.mean() > 16 * x.std() > 0


def claim_subnormal(case):
    smallest_normal = case.format.eta / case.format.u / 2
    assert ((case.x != 0) & (abs(case.x) < smallest_normal)).all()
    if case["operator"] in SUMS:
        assert ((case.y != 0) & (abs(case.y) < smallest_normal)).mean() > 0.5


def claim_near_overflow(case):
    kind, largest = case["operator"], case.format.largest
    if kind in SUMS:
        sizes = [sum(map(abs, terms)) / divisor for terms, divisor in sums_of(case)]
        before_alpha = max(sizes) / Fraction(min(1, case.flags.get("alpha", 1)))
        assert max(before_alpha, abs(case.x).max()) > largest * 0.9
        assert max(sizes) < largest
    elif kind in SQUARES:
        assert ((case.x / math.sqrt(largest)) ** 2).sum() > 0.24
        assert np.isfinite(case.y).all()
    elif kind in ("Exp", "Pow", "Reciprocal", "Cast"):
        form = FORMATS.get(case["outputs"]["y"][0], case.format)
        values = case.y if form is not case.format or kind != "Cast" else case.x
        assert (abs(values) > min(form.largest, largest) / 4).all()
        assert np.isfinite(values).any()
    else:
        assert (abs(case.x) >= largest * 0.49).all()
    assert np.isfinite(case.x).all()


def claim_inf_nan(case):
    assert np.isnan(case.x).any()
    assert np.inf in case.x
    assert -np.inf in case.x
    if case["operator"] in SUMS:
        assert not np.isfinite(case.y).all()


def claim_images(case):
    samples = (case.x * 255).round()
    assert samples.min() >= 0
    assert samples.max() <= 255
    assert (case.format.round(samples / 255) == case.x).all()
    assert np.diff(samples.reshape(-1, samples.shape[-1])).std() < samples.std()


def claim_ordinary(case):
    assert all(np.isfinite(array).all() for array in [*case.inputs, case.y])


def assert_data_are_what_they_say(cases):
    mistakes = []
    for case in cases:
        try:
            with np.errstate(all="ignore"):
                globals()["claim_" + case["data"].replace("-", "_")](case)
        except AssertionError:
            mistakes.append(case["name"])
    assert not mistakes, "\n".join(mistakes)
