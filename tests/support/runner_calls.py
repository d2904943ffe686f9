"""Calls for the runners: one or more of each operator."""

import halfulp as hu
import numpy as np

_random = np.random.default_rng(0)


def normal(*shape):
    return _random.standard_normal(shape, np.float32)


X, M, V = normal(2, 4, 5, 6), normal(3, 4), normal(4)
P = np.abs(M) + 1
N = np.int32([[7, -7, 9, 0], [-3, 5, 12, -8]])
D = np.int32([2, 3, -4, 5])
U = np.uint8([1, 2, 3, 200])
B = M > 0
ODD = np.float32([np.nan, np.inf, -np.inf, 1])

_UNARY = "neg abs sign floor ceil round reciprocal exp sin cos erf tanh sigmoid relu gelu"
_UNARY += " leaky_relu hard_sigmoid hard_swish identity softmax log_softmax transpose flatten"
_BINARY = "add sub mul div sum min max equal less less_or_equal greater greater_or_equal"

CALLS = [
    *((name, [M], {}) for name in _UNARY.split()),
    *((name, [M, V], {}) for name in _BINARY.split()),
    *((name, [B, B[0]], {}) for name in ("and", "or", "xor")),
    *((f"bitwise_{name}", [N, D], {}) for name in ("and", "or", "xor")),
    *((f"reduce_{name}", [X], {"axes": (1, -1)}) for name in ("max", "min", "l2")),
    *((name, [X], {"axis": -2, "keepdims": True}) for name in ("arg_max", "arg_min")),
    *((name, [X], {}) for name in ("global_avg_pool", "global_max_pool", "shape", "size")),
    *((name, [P], {}) for name in ("sqrt", "log")),
    *(("pad", [X], {"pads": (0, 0, 1, 2, 0, 0, 2, 0), "mode": mode}) for mode in
      ("constant", "reflect", "edge", "wrap")),
    ("pad", [M], {"pads": (1, 2), "axes": -2, "value": 0.1}),
    ("conv2d", [X, normal(3, 4, 2, 3)], {"b": V[:3], "stride": (2, 1)}),
    ("conv2d", [X, normal(3, 4, 2, 2)], {"padding": "Same-Lower"}),
    ("conv", [X[0], normal(6, 5, 3)], {"strides": 2, "pads": 1}),
    ("conv", [X[None], normal(3, 2, 2, 2, 2)], {"auto_pad": "same_upper"}),
    ("conv_transpose", [X, normal(4, 2, 3, 3)], {"strides": 2, "pads": 1, "output_padding": 1}),
    ("avg_pool2d", [X], {"kernel": 2}),
    ("avg_pool2d", [X], {"kernel": 2, "like": "onnx"}),
    ("avg_pool2d", [X], {"kernel": 3, "padding": "same", "like": "tf"}),
    ("avg_pool", [X[0]], {"kernel_shape": 3, "strides": 2, "ceil_mode": True}),
    ("max_pool", [X], {"kernel_shape": (2, 3), "strides": 1}),
    ("max_pool", [X], {"kernel_shape": 2, "outputs": 2}),
    ("reduce_sum", [N], {"axes": 1}),
    ("reduce_sum", [X, [0, 2]], {"like": "onnx"}),
    ("reduce_mean", [X], {"noop_with_empty_axes": True}),
    ("reduce_mean", [X], {}),
    ("cumsum", [X], {"axis": -2}),
    ("cumsum", [M], {"axis": 1, "reverse": True, "exclusive": True}),
    ("matmul", [M, V], {}),
    ("gemm", [M, M, V], {"transa": True}),
    ("gemm", [M, M, V[:3]], {"transb": True, "alpha": 0.3, "beta": -2}),
    ("softmax", [X], {"axis": 1}),
    ("layer_norm", [M, V, V], {"epsilon": 1e-2}),
    ("rms_norm", [M, V], {}),
    ("instance_norm", [X, V, V], {}),
    ("group_norm", [X, V, V], {"num_groups": 2}),
    ("batch_norm", [X, V, V, V, P[0]], {}),
    ("div", [N, D], {}),
    ("mod", [N, D], {}),
    ("mod", [M, V], {"fmod": True}),
    ("pow", [P, V], {}),
    ("sum", [M, M, P], {}),
    ("clip", [M], {"min": -0.1, "max": 0.3}),
    ("clip", [M, None, 0.3], {}),
    ("gelu", [M], {"approximate": "tanh"}),
    ("prelu", [M, V], {}),
    ("cast", [M], {"to": np.float16}),
    ("cast_like", [N, M], {}),
    ("is_nan", [ODD], {}),
    ("is_inf", [ODD], {}),
    ("is_inf", [ODD], {"detect_negative": False}),
    ("not", [B], {}),
    ("bitwise_not", [N], {}),
    ("bit_shift", [U, U % 4], {"direction": "right"}),
    ("strided_slice", [X], {"index": np.s_[-1, None, ..., 1:5:2]}),
    ("strided_slice", [B], {"index": "::-1, 3:0:-2"}),
    ("strided_slice", [X], {"begin": (1, 0, 2), "end": (0, 0, 4), "shrink_axis_mask": 1,
                            "ellipsis_mask": 2, "end_mask": 4}),
    ("slice", [X], {"starts": (1, -4), "ends": (2**63 - 1, 9), "axes": (-1, 1), "steps": (2, 1)}),
    ("slice", [M], {"starts": -9, "ends": -(2**63), "steps": -1}),
    ("split", [X], {"axis": 2, "split": (1, 4), "outputs": 2}),
    ("split", [X], {"axis": -2, "num_outputs": 2, "outputs": 2}),
    ("concat", [M, P, M], {"axis": -1}),
    ("where", [B, M, V], {}),
    ("transpose", [X], {"perm": (2, 0, 3, 1)}),
    ("reshape", [X], {"shape": (0, -1, 3), "like": "onnx"}),
    ("squeeze", [X[:1, :, :1]], {"axes": -2}),
    ("unsqueeze", [M], {"axes": (-1, 0)}),
    ("gather", [X, np.int64([[3, 0]])], {"axis": 1}),
    ("gather_elements", [M, np.int64([[3], [0], [1]])], {"axis": 1}),
    ("gather_nd", [X, np.int64([[1, 3], [0, 0]])], {}),
    ("expand", [M[:, :1]], {"shape": (2, 1, 5)}),
    ("tile", [M], {"repeats": (2, 3)}),
    ("trilu", [M], {"upper": False, "k": 1}),
    ("resize", [X], {"scales": (1, 1, 2, 2)}),
    ("depth_to_space", [X], {"blocksize": 2, "mode": "DCR"}),
    ("depth_to_space", [np.concatenate([X, -X], 1)], {"blocksize": 2, "mode": "CRD"}),
    ("space_to_depth", [X[:, :, :4]], {"blocksize": 2}),
    ("range", [np.int64(1), np.int64(9), np.int64(3)], {}),
]  # fmt: skip


def audit_each(runner):
    """The operators that were never run, and the summaries of the results that fail."""
    never, failures = {name for name, _, _ in CALLS}, []
    for name, inputs, flags in CALLS:
        try:
            report = hu.audit(name, *inputs, runner=runner, page=False, **flags)
        except hu.runners.RefusedError:
            continue
        never.discard(name)
        failures += [] if report else [report.summary]
    return never, failures
