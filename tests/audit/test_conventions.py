"""Results that follow another convention, made in NumPy: each is named, with what would mend it."""

import re
from typing import NamedTuple

import numpy as np
import pytest
from support import models
from support.floats import TF32
from support.library import Job, evaluate
from support.loops import conv, windows
from support.verdicts import gaussian, outcome
from support.windows import draw_conv, draw_pool, draw_transposed

X, W, B, SQUARE_W = gaussian(1, (2, 4, 8, 6), (5, 4, 3, 3), 5, (3, 3, 3, 3))
ROWS, SQUARE, SCALE, SHIFT = gaussian(2, (20, 12), (12, 12), 12, 12)
COUNT = np.arange(10, dtype=np.int32)
NHWC = (0, 2, 3, 1)
LOWEST, HIGHEST = -(2**63), 2**63 - 1


def audit(operator, *inputs, got, allow=(), **options):
    with Job(operator, *inputs, **options) as job:
        for cause in allow:
            job.call("hu_job_set", job.job, b"allow", cause.encode())
        return job.judge(got)


def strided_conv(pads, x=X, w=W, b=B, stride=2, dilation=1):
    taps = windows(x, w.shape[2:], (stride,) * 2, (dilation,) * 2, pads)
    return np.einsum("nchwij,ocij->nohw", taps, w) + (0 if b is None else b[:, None, None])


def sums(pads, x=X, kernel=3, stride=2):
    return windows(x, (kernel,) * 2, (stride,) * 2, padding=pads).sum((4, 5))


def real_mean(pads, **geometry):
    return sums(pads, **geometry) / sums(pads, np.ones_like(X), **geometry)


def maxima(pads, filler=-np.inf, x=X):
    top, left, bottom, right = pads
    x = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)], constant_values=filler)
    return windows(x, (3, 3), (2, 2)).max((4, 5))


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


def layer_norm(x=ROWS, ddof=0, epsilon=1e-5, shift=SHIFT):
    deviation = np.sqrt(x.var(-1, keepdims=True, ddof=ddof) + np.float32(epsilon))
    return (x - x.mean(-1, keepdims=True)) / deviation * SCALE + shift


def tanh_gelu(x):
    return x / 2 * (1 + np.tanh(np.float32(np.sqrt(2 / np.pi)) * (x + 0.044715 * x**3)))


def misread(x, order):
    return x.reshape(np.take(x.shape, order)).transpose(np.argsort(order))


def scattered(w):
    y = np.zeros((2, w.shape[1], 10, 8), np.float32)
    for i, j in np.ndindex(3, 3):
        y[:, :, i : i + 8, j : j + 6] += np.einsum("nchw,co->nohw", X, w[:, :, i, j])
    return y


class Case(NamedTuple):
    command: str
    inputs: list
    got: np.ndarray
    causes: str  # all the conventions that are named
    words: str  # of the first

    def audit(self, got=None, **more):
        operator, *flags = self.command.split()
        options = dict(flag.split("=") for flag in flags) | more
        return audit(operator, *self.inputs, got=self.got if got is None else got, **options)


POOL = "avg_pool2d kernel=3 stride=2"
MAX_POOL = "max_pool kernel_shape=3 strides=2"
LAYER, TRANSPOSED = [X, W, B], W.swapaxes(0, 1).copy()
RIGHT = conv(X, W, B, 1)
NORM = [ROWS, SCALE, SHIFT]
# fmt: off
CASES = [
    Case(f"{POOL} padding=1", [X], real_mean((1, 1, 1, 1)), "count-include-pad",
         "the first row and column were divided by 6 or 4, not by 9, as the padding was not"),
    Case("avg_pool kernel_shape=5 strides=1 pads=0,2,0,2 count_include_pad=0", [X],
         sums((0, 2, 0, 2), kernel=5, stride=1) / 25, "count-include-pad divisor-full-kernel",
         "the first 2 and last 2 columns were divided by 25, not by 20 or 15"),
    Case("avg_pool kernel_shape=3 strides=2 pads=1 ceil_mode=1", [X], sums((1, 1, 2, 2)) / 9,
         "divisor-full-kernel", "the last row and column were divided by 9, not by 6 or 4"),
    Case(f"{POOL} padding=1 ceil_mode=1", [X], sums((1, 1, 1, 1)) / 9, "ceil-mode same-lower",
         "rounded down"),
    Case(f"{MAX_POOL} pads=1", [X], maxima((1, 1, 2, 2)), "ceil-mode", "rounded up"),
    Case(f"{POOL} padding=1", [X], real_mean((1, 1, 2, 2)), "ceil-mode count-include-pad",
         "adds one that overhangs, and the first and last rows and columns were divided by"),
    Case("avg_pool2d kernel=2 stride=3 padding=1 ceil_mode=1", [X],
         sums((1, 1, 2, 1), kernel=2, stride=3) / 4, "ceil-keeps-last-window",
         "kept a last window"),
    Case("avg_pool kernel_shape=2 strides=1", [X], sums((0,) * 4, kernel=2) / 4, "stride-default",
         "the stride was the kernel's size, [2,2], not 1"),
    Case(f"{MAX_POOL} pads=1", [X - 2], maxima((1, 1, 1, 1), 0, X - 2), "padded-with-zeros",
         "the padding took part in the maximum, as 0"),
    Case(f"{MAX_POOL} ceil_mode=1", [X - 2], maxima((0, 0, 1, 1), 0, X - 2), "padded-with-zeros",
         "every place outside the input"),
    Case(f"{MAX_POOL} pads=1", [X], maxima((0, 0, 1, 1)), "same-upper",
         "the padding was 0 before and 1 after, not 1 before and 1 after"),
    Case("conv2d stride=2 padding=same", LAYER, strided_conv((1, 1, 1, 1)),
         "same-lower symmetric-padding", "was 1 before and 0 after, not 0 before and 1 after"),
    Case("conv strides=2 auto_pad=same_lower", LAYER, strided_conv((0, 0, 1, 1)), "same-upper",
         "TensorFlow's SAME"),
    Case("conv2d padding=2,0,1,3", LAYER, strided_conv((2, 1, 0, 3), stride=1), "pads-misordered",
         "was [2,1] before and [0,3] after, not [2,0] before and [1,3] after"),
    Case("conv pads=1", LAYER, conv(X, W, B), "padding-ignored", "was 0 before and 0 after"),
    Case("conv2d padding=same dilation=2", LAYER, RIGHT, "dilation-ignored", "not [2,2] apart"),
    Case("conv pads=1", LAYER, conv(X, W[..., ::-1, ::-1], B, 1), "kernel-flipped", "flipped"),
    Case("conv2d padding=1 weight_layout=hwio", [X, W.transpose(2, 3, 1, 0)],
         conv(X, W[..., ::-1, ::-1], None, 1), "kernel-flipped", "flipped"),
    Case("conv_transpose", [X, TRANSPOSED], scattered(TRANSPOSED[..., ::-1, ::-1]),
         "kernel-flipped", "plain convolution"),
    Case("conv_transpose", [X, TRANSPOSED, B], scattered(TRANSPOSED), "bias-missing", "input b"),
    Case("conv2d stride=2 padding=1", LAYER, strided_conv((0, 0, 1, 1), b=None),
         "same-upper bias-missing", "1 after, and the bias was not added"),
    Case("conv2d padding=1", LAYER, RIGHT.transpose(NHWC), "layout",
         "stored with the channels last. Transpose the result by [0,3,1,2]"),
    Case("conv pads=1", LAYER, RIGHT.transpose(NHWC).reshape(RIGHT.shape), "layout",
         "Reshape the result to [2,8,6,5], and transpose that by [0,3,1,2]"),
    Case("conv pads=1", LAYER, conv(misread(X, NHWC), W, B, 1), "layout", "in nhwc order"),
    Case("conv pads=1", LAYER, conv(X.transpose(NHWC).reshape(X.shape), W, B, 1), "layout",
         "the input was transposed to nhwc, but then read as nchw"),
    Case("conv pads=1", LAYER, conv(X, misread(W, (2, 3, 1, 0)), B, 1), "layout", "in hwio order"),
    Case("conv pads=1", LAYER,
         conv(misread(X, NHWC), misread(W, (2, 3, 1, 0)), B, 1).transpose(NHWC).reshape(2, 5, 8, 6),
         "layout", "in nhwc order, not nchw, and the weights' elements were read in hwio order"),
    Case("conv2d", [X[:, :3], SQUARE_W], conv(X[:, :3], SQUARE_W.transpose(3, 2, 0, 1)), "layout",
         "the weights [3,3,3,3] were taken to be hwio, not oihw"),
    Case(POOL, [X], sums((0,) * 4, X.transpose(0, 3, 1, 2)).transpose(NHWC) / 9, "layout",
         "the input [2,4,8,6] was taken to be nhwc, not nchw"),
    Case("relu", [X], np.maximum(X, 0).transpose(NHWC), "layout", "the channels last"),
    Case("relu", [X], np.maximum(X, 0).reshape(2, -1), "reshaped", "Reshape the result to [2,4,"),
    Case("matmul", [ROWS, SQUARE], ROWS @ SQUARE.T, "transposed-operand", "b was transposed"),
    Case("matmul", [ROWS, SQUARE], misread(ROWS, (1, 0)) @ SQUARE, "transposed-operand",
         "the elements of a were read column by column"),
    Case("gemm transb=1", [ROWS, SQUARE], ROWS @ SQUARE, "transposed-operand", "b was not"),
    Case("gemm alpha=2", [ROWS, SQUARE], ROWS @ SQUARE, "factor-ignored", "alpha was 1, not 2"),
    Case("gemm", [ROWS, SQUARE, SHIFT], ROWS @ SQUARE, "bias-missing", "leave the input c out"),
    Case("strided_slice index=1::3", [COUNT], COUNT[1:], "slice-step-ignored",
         "axis 0 gave indices 1, 2, ..., 9, not indices 1, 4, 7"),
    Case("slice starts=8 ends=0 steps=-3", [COUNT], COUNT[8:5:-1], "slice-step-ignored",
         "the step set only the length, so axis 0 gave indices 8, 7, 6, not indices 8, 5, 2"),
    Case(f"slice starts=-11 ends={LOWEST} steps=-1", [COUNT], COUNT[:0], "slice-clamp",
         "axis 0 gave nothing, not index 0"),
    Case("strided_slice index=-11::-1", [COUNT], COUNT[:1], "slice-clamp", "index 0, not nothing"),
    Case(f"slice starts=2 ends={HIGHEST} steps=-1", [COUNT], COUNT[2::-1], "slice-clamp",
         "as in ONNX Runtime 1.24, so axis 0 gave indices 2, 1, 0, not nothing"),
    Case("strided_slice index=...,::-1", [X], X[..., :0:-1], "slice-clamp", "not to -1, so axis 3"),
    Case("strided_slice index=:,-1", [X], X[:, -1:], "keepdims", "axis 1 was kept"),
    Case("reduce_mean axes=1", [X], X.mean(1, keepdims=True), "keepdims", "were kept"),
    Case("arg_max axis=1 keepdims=1", [X], X.argmax(1), "keepdims", "were dropped"),
    Case("reduce_sum axes=-1", [SQUARE], SQUARE.sum(0), "axis", "axes [0] were reduced, not [1]"),
    Case("reduce_max", [SQUARE, np.int64([0])], SQUARE.max(1), "axis", "input axes should be [1]"),
    Case("softmax", [X], softmax(X, 1), "axis", "along axis 1, not axis 3"),
    Case("softmax axis=2", [X], softmax(X, (2, 3)), "softmax-flattened", "from 2 on together"),
    Case("layer_norm", NORM, layer_norm(ddof=1), "unbiased-variance", "by 11, not by 12"),
    Case("layer_norm", NORM, layer_norm(epsilon=1e-3), "epsilon", "0.001 fits, not 1e-05"),
    Case("layer_norm", NORM, layer_norm(ddof=1, shift=0), "unbiased-variance bias-missing", "bias"),
    Case("instance_norm epsilon=0", [X],
         (X - X.mean((2, 3), keepdims=True)) / X.std((2, 3), keepdims=True, ddof=1),
         "unbiased-variance", "by 47, not by 48"),
    Case("gelu", [X], tanh_gelu(X), "gelu-tanh", "with tanh, not with erf"),
    Case("gelu approximate=tanh", [X], evaluate("gelu", X), "gelu-tanh", "with erf, not with tanh"),
    Case("cumsum axis=0", [COUNT], COUNT.cumsum(dtype=np.int32) - COUNT, "mode", "exclusive on"),
    Case("pad pads=2,2 mode=reflect", [COUNT], np.pad(COUNT, 2, "edge"), "mode", "edge, not refl"),
]
# fmt: on
each_case = pytest.mark.parametrize(
    "case", CASES, ids=lambda c: f"{c.command.split()[0]}-{c.causes}"
)


def conventions(result):
    return [
        cause for cause in result["causes"] if cause["id"] not in ("divisor", "source", "region")
    ]


def explained(result):
    return [cause["id"] for cause in conventions(result) if cause["explains"] == 1]


@each_case
def test_the_convention_is_named(case):
    result = case.audit()
    assert (result["verdict"], explained(result)) == ("wrong", case.causes.split())
    assert case.words in result["causes"][0]["text"]


@each_case
def test_it_passes_once_allowed(case):
    assert case.audit(allow=case.causes.split())["verdict"] == "rounding"


@each_case
def test_one_more_fault_keeps_it_from_being_claimed_in_full_or_allowed(case):
    got = case.got.copy() if case.got.size else np.full(3, 77, case.got.dtype)
    got.flat[got.size // 3] += 1000
    result = case.audit(got, allow=case.causes.split())
    assert (result["verdict"], explained(result)) == ("wrong", [])


def test_the_flags_that_are_advised_make_the_sides_agree():
    followed = 0
    for case in CASES:
        first, *others = conventions(case.audit())
        advice = re.findall(r"--([\w-]+)(?:[ =](?!--)([\w,+-]+(?:\.\d+)?))?", first["text"])
        if "If that is intended, pass" not in first["text"] or (others and first["certain"]):
            continue
        flags = {name.replace("-", "_"): value or "true" for name, value in advice}
        assert case.audit(**flags)["verdict"] in ("exact", "rounding"), (case.command, flags)
        followed += 1
    assert followed >= 20


def test_a_convention_that_mends_most_is_named_in_part():
    got = conv(X, W, None, 1)
    got[0, 1, 2, :3] = 100
    (cause,) = conventions(audit("conv2d", *LAYER, got=got, padding=1))
    assert (cause["id"], cause["explains"]) == ("bias-missing", pytest.approx(1 - 3 / 480))
    assert "as if the bias was not added, but 3 of 480 elements fail even so" in cause["text"]


def test_the_right_shape_alone_is_only_a_hint():
    got = np.full((2, 4, 5, 4), 9, np.float32)
    (cause,) = conventions(audit("avg_pool2d", X, got=got, kernel=3, stride=2, padding=1))
    assert (cause["id"], cause["explains"]) == ("ceil-mode", 0)
    assert re.match("its shape is as if .* but 160 of 160 elements fail even so", cause["text"])


def test_both_of_a_pair_must_be_allowed_but_one_of_two_alternatives():
    options = {"stride": 2, "padding": "same"}
    got = strided_conv((1, 1, 1, 1), b=None)
    for allowed, verdict in [
        (["bias-missing"], "wrong"),
        (["same-lower", "symmetric-padding"], "wrong"),
        (["bias-missing", "symmetric-padding"], "rounding"),
    ]:
        assert audit("conv2d", *LAYER, got=got, allow=allowed, **options)["verdict"] == verdict


def test_a_convention_is_found_beneath_less_precision():
    x, w = (TF32.round(a).astype(np.float32) for a in (X, W))
    got = conv(x, w[..., ::-1, ::-1], B, 1)

    def judged(**options):
        return outcome(audit("conv2d", *LAYER, got=got, padding=1, **options))

    assert judged(precision="tf32") == ("wrong", "kernel-flipped")
    assert judged()[:3] == ("wrong", "kernel-flipped", "tf32-inputs")
    assert judged(allow=["tf32-inputs"])[:2] == ("wrong", "kernel-flipped")
    assert judged(allow=["kernel-flipped"])[0] == "imprecise"
    assert judged(allow=["kernel-flipped", "tf32-inputs"])[0] == "rounding"


def test_a_convention_within_16_bit_distance_is_wrong():
    small = B / 1000
    result = audit("conv2d", X, W, small, got=conv(X, W))
    assert outcome(result) == ("wrong", "bias-missing")


KEPT = sums((1, 1, 2, 1), kernel=2, stride=3) / 4
LAST_WINDOW = {"kernel_shape": [2, 2], "strides": [3, 3], "pads": [1] * 4, "ceil_mode": 1}
# fmt: off
NODES = [
    ("AveragePool", [X], 22, {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4},
     sums((1, 1, 1, 1)) / 9, "The model would mean that with count_include_pad=1"),
    ("AveragePool", [X], 22, {**LAST_WINDOW, "count_include_pad": 1}, KEPT,
     "No attribute says that; --allow ceil-keeps-last-window lets it pass"),
    ("Conv", LAYER, 22, {"strides": [2, 2], "pads": [1] * 4}, strided_conv((0, 0, 1, 1)),
     "with pads=[0,0,0,0] auto_pad=SAME_UPPER"),
    ("MaxPool", [X], 22, {"kernel_shape": [3, 3], "strides": [2, 2]},
     windows(X.transpose(0, 3, 1, 2), (3, 3), (2, 2)).max((4, 5)).transpose(NHWC), "to be nhwc"),
    ("Gemm", [ROWS, SQUARE], 13, {}, ROWS @ SQUARE.T, "with transB=1"),
    ("Softmax", [X], 11, {}, softmax(X, 3), "along axis 3 alone, not over all the axes from 1 on"),
    ("Softmax", [X], 13, {"axis": 1}, softmax(X, (1, 2, 3)), "with axis=1 before opset 13"),
    ("Slice", [COUNT, *np.int64([[0], [9], [0], [2]])], 13, {}, COUNT[:9], "the step was ignored"),
]
# fmt: on


@pytest.mark.parametrize(("kind", "arrays", "opset", "attributes", "got", "words"), NODES)
def test_a_node_is_told_in_onnx_terms(halfulp, kind, arrays, opset, attributes, got, words):
    model, inputs = models.one_node(kind, *arrays, opset=opset, **attributes)
    report = models.audit(halfulp, model, inputs, {"y": got})
    cause = report["results"][0]["causes"][0]
    assert (report["verdict"], cause["explains"]) == ("wrong", 1)
    assert words in cause["text"]
    assert cause["text"].split(". ")[0] in report["summary"]


def test_a_liberty_beside_a_convention_needs_no_allowing(halfulp):
    model, inputs = models.one_node("AveragePool", X, opset=19, count_include_pad=1, **LAST_WINDOW)
    got = {"y": KEPT.transpose(NHWC)}
    assert models.audit(halfulp, model, inputs, {"y": KEPT})["verdict"] == "rounding"
    assert models.audit(halfulp, model, inputs, got)["verdict"] == "wrong"
    assert models.audit(halfulp, model, inputs, got, "--allow=layout")["verdict"] == "rounding"


@pytest.mark.parametrize("draw", [draw_conv, draw_pool, draw_transposed])
def test_noise_has_no_convention_whatever_the_geometry(draw):
    operator = {draw_conv: "conv", draw_pool: "avg_pool", draw_transposed: "conv_transpose"}[draw]
    random = np.random.default_rng(3)
    for trial in range(40):
        inputs, attributes = draw(random)
        shape = np.array(evaluate(operator, *inputs, **attributes).shape)
        shape[2:] += trial % 2
        got = random.standard_normal(shape, np.float32)
        result = audit(operator, *inputs, got=got, **attributes)
        assert (result["verdict"], explained(result)) == ("wrong", []), trial
