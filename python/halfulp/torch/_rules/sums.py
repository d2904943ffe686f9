"""Convolutions, products, pools and reductions."""

from __future__ import annotations

import itertools
import math
from typing import Any

import torch
from torch import Tensor

from .._formula import (
    Formula,
    Term,
    by_value,
    cast,
    convert,
    is_narrow,
    numbers,
    reshape,
    where,
    working_type,
)
from .table import Call, Check, Meaning, UnjudgedError, each_axis, rule, stepwise


def convolve(c: Call, out: torch.dtype) -> Formula:
    rank = c.weight.dim() - 2
    flags: dict[str, Any] = {
        "strides": each_axis(c.stride, rank),
        "pads": each_axis(c.padding, rank) * 2,
        "dilations": each_axis(c.dilation, rank),
        "group": c.x.shape[1] if c.name == "_conv_depthwise2d" else c.groups,
    }
    name = "conv"
    if c.transposed or c.name.endswith("_transpose"):
        name = "conv_transpose"
        flags["output_padding"] = each_axis(c.output_padding, rank)
    return Formula(name, c.x, c.weight, c.bias, out=out, **flags)


@rule("convolution _convolution mkldnn_convolution cudnn_convolution cudnn_convolution_transpose")
@rule("miopen_convolution miopen_convolution_transpose _conv_depthwise2d")
def convolution(c: Call) -> Meaning:
    return convolve(c, c.y.dtype)


@rule("cudnn_convolution_relu cudnn_convolution_add_relu")
def fused_convolution(c: Call) -> Meaning:
    total = convolve(c, working_type(c.y.dtype))
    if c.z is not None:
        total += Formula("mul", c.z.to(total.dtype), 1 if c.alpha is None else c.alpha)
    return Formula("relu", total)


@rule("mm bmm mv dot vdot _int_mm")
def product(c: Call) -> Meaning:
    a, b = list(c.arguments.values())[:2]
    if c.name == "_int_mm":
        a, b = a.to(c.y.dtype), b.to(c.y.dtype)
    return Formula("matmul", a, b, out=c.y.dtype)


def gemm(c: Call, a: Tensor, b: Tensor, addend: Tensor, out: torch.dtype) -> Formula:
    """With a beta of 0, PyTorch does not read the addend."""
    kept = addend if c.beta != 0 else None
    # Gemm's factors are float32s.
    if out in (torch.float32, torch.float16, torch.bfloat16) or {c.alpha, c.beta} <= {0, 1}:
        return Formula("gemm", a, b, kept, out=out, alpha=float(c.alpha), beta=float(c.beta))
    scaled = Formula("mul", Formula("matmul", a, b), c.alpha)
    return scaled if kept is None else scaled + Formula("mul", kept, c.beta)


def gemms(c: Call, a: Tensor, b: Tensor, addend: Tensor) -> list[Formula]:
    """Some 16-bit kernels round the factors to that type, as addmm does with no inner axis."""
    readings = [gemm(c, a, b, addend, c.y.dtype)]
    if is_narrow(c.y.dtype) and not {c.alpha, c.beta} <= {0, 1}:
        factors = {name: convert(c.arguments[name], c.y.dtype).item() for name in ("alpha", "beta")}
        rounded = Call(c.name, {**c.arguments, **factors}, c.outputs)
        readings.append(gemm(rounded, a, b, addend, c.y.dtype))
    return readings


@rule("addmm")
def addmm(c: Call) -> Meaning:
    return Check(gemms(c, c.mat1, c.mat2, c.x))


@rule("addmv")
def addmv(c: Call) -> Meaning:
    columns = gemms(c, c.mat, c.vec[:, None], c.x.expand(c.y.shape)[:, None])
    return Check(columns, c.y[:, None])


@rule("baddbmm")
def baddbmm(c: Call) -> Meaning:
    if c.beta == 0 and c.alpha == 1:
        return Formula("matmul", c.batch1, c.batch2, out=c.y.dtype)
    items = zip(c.batch1, c.batch2, c.x.expand(c.y.shape), c.y, strict=True)
    return [Check(gemms(c, a, b, addend), got) for a, b, addend, got in items]


@rule("_addmm_activation")
def addmm_activation(c: Call) -> Meaning:
    total = gemm(c, c.mat1, c.mat2, c.x, c.y.dtype)
    if not c.use_gelu:
        return Formula("relu", total)
    # cuBLASLt has only the form with tanh, and PyTorch's CUDA kernel follows it.
    return Formula("gelu", total, approximate="tanh" if c.device_type == "cuda" else "none")


def pooled(c: Call) -> tuple[int, Tensor, Tensor]:
    """The rank of the window, then the input and the output with a batch axis."""
    rank = 3 if "3d" in c.name else 2
    return (rank, c.x, c.y) if c.x.dim() == rank + 2 else (rank, c.x[None], c.y[None])


def window(c: Call, rank: int) -> dict[str, Any]:
    return {
        "kernel_shape": each_axis(c.kernel_size, rank),
        "strides": each_axis(c.stride or c.kernel_size, rank),
        "pads": each_axis(c.padding, rank) * 2,
        "ceil_mode": c.ceil_mode,
    }


@rule("avg_pool2d avg_pool3d")
def avg_pool(c: Call) -> Meaning:
    rank, x, y = pooled(c)
    flags = window(c, rank)
    if c.divisor_override is None:
        return Check([Formula("avg_pool", x, count_include_pad=c.count_include_pad, **flags)], y)
    if rank == 3:
        raise UnjudgedError("halfulp has divisor_override only for 2 axes")
    formula = Formula(
        "avg_pool2d",
        x,
        kernel=flags["kernel_shape"],
        stride=flags["strides"],
        padding=flags["pads"],
        ceil_mode=c.ceil_mode,
        divisor_override=c.divisor_override,
    )
    return Check([formula], y)


def found_at_indices(c: Call, rank: int) -> list[Check]:
    """Equal elements leave an index open, so it is right if it leads to the value."""
    if len(c.outputs) < 2:
        return []
    x, y, indices = (tensor.flatten(-rank) for tensor in (c.x, *c.outputs))
    return [Check([by_value(Formula("gather_elements", x, indices, axis=-1))], y)]


@rule("max_pool2d_with_indices max_pool3d_with_indices")
def max_pool(c: Call) -> Meaning:
    rank, x, y = pooled(c)
    formula = Formula("max_pool", x, dilations=each_axis(c.dilation, rank), **window(c, rank))
    return [Check([formula], y), *found_at_indices(c, rank)]


def adaptive_windows(length: int, outputs: int) -> dict[int, list[tuple[int, int]]]:
    """Each output with its window's start, by the window's size."""
    by_size: dict[int, list[tuple[int, int]]] = {}
    for i in range(outputs):
        start, end = i * length // outputs, -(-(i + 1) * length // outputs)
        by_size.setdefault(end - start, []).append((i, start))
    return by_size


@rule("_adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_avg_pool2d adaptive_avg_pool3d")
@rule("adaptive_max_pool2d adaptive_max_pool3d")
def adaptive_pool(c: Call) -> Meaning:
    """The windows of one size, laid side by side, are those of a plain pool."""
    rank, x, y = pooled(c)
    axes = [adaptive_windows(x.shape[axis], y.shape[axis]) for axis in range(2, 2 + rank)]
    name = "avg_pool" if "avg" in c.name else "max_pool"
    checks = []
    for sizes in itertools.product(*axes):
        part, got = x, y
        for axis, (size, windows) in enumerate(zip(sizes, axes, strict=True), 2):
            taps = (start + tap for _, start in windows[size] for tap in range(size))
            part = part.index_select(axis, numbers(taps))
            got = got.index_select(axis, numbers(output for output, _ in windows[size]))
        checks.append(Check([Formula(name, part, kernel_shape=sizes)], got))
    return checks + found_at_indices(c, rank)


def reduce(c: Call, name: str, x: Term, out: torch.dtype | None = None) -> Formula:
    return Formula(name, x, axes=c.axes() or None, keepdims=bool(c.keepdim), out=out)


@rule("sum mean")
def total(c: Call) -> Meaning:
    """PyTorch converts the input to the result's type first, except that a 16-bit mean on the CPU
    goes to float32."""
    name = f"reduce_{c.name}"
    if not c.y.is_floating_point():
        return reduce(c, name, c.x.to(c.y.dtype).long())
    readings = [reduce(c, name, c.x.to(c.y.dtype))]
    if c.x.dtype != c.y.dtype and c.x.is_floating_point() and c.y.is_floating_point():
        readings.append(reduce(c, name, c.x, c.y.dtype))
    return Check(readings)


@rule("cumsum")
def cumsum(c: Call) -> Meaning:
    x, y = torch.atleast_1d(c.x.to(c.y.dtype), c.y)
    return Check([Formula("cumsum", x, axis=c.dim)], y)


@rule("linalg_vector_norm")
def vector_norm(c: Call) -> Meaning:
    x = c.x if c.dtype is None else c.x.to(c.dtype)
    if c.ord == 2:
        return reduce(c, "reduce_l2", x)
    sizes = Formula("abs", x)
    if c.ord in (1, math.inf, -math.inf):
        name = {1: "reduce_sum", math.inf: "reduce_max", -math.inf: "reduce_min"}[c.ord]
        return reduce(c, name, sizes)
    wide = working_type(x.dtype)
    if c.ord == 0:
        return reduce(c, "reduce_sum", cast(Formula("not", Formula("equal", x, 0)), wide))
    powers = reduce(c, "reduce_sum", Formula("pow", cast(sizes, wide), c.ord))
    return Formula("pow", powers, 1 / c.ord)


@rule("var std var_mean std_mean")
def variance(c: Call) -> Meaning:
    x = c.x.to(working_type(c.x.dtype))
    centred = Formula("sub", x, Formula("reduce_mean", x, axes=c.axes() or None, keepdims=True))
    freedom = x.numel() // c.y.numel() - (1 if c.correction is None else c.correction)
    spread = reduce(c, "reduce_sum", centred * centred) / max(freedom, 0)
    checks = [Check([Formula("sqrt", spread) if c.name.startswith("std") else spread])]
    if c.name.endswith("_mean"):
        checks.append(Check([reduce(c, "reduce_mean", c.x)], c.outputs[1]))
    return checks


def averaged(c: Call, losses: Formula, count: Term | int) -> Formula:
    """A loss's `reduction`: 0 for none, 1 for the mean, 2 for the sum."""
    if c.reduction == 0:
        return losses
    summed = Formula("reduce_sum", losses)
    return summed / count if c.reduction == 1 else summed


@rule("mse_loss")
def mse_loss(c: Call) -> Meaning:
    difference = Formula("sub", c.x.to(c.y.dtype), c.target.to(c.y.dtype))
    count = torch.broadcast_shapes(c.x.shape, c.target.shape).numel()
    squares = Formula("mul", difference, difference, out=working_type(c.y.dtype))
    return averaged(c, squares, count)


@rule("nll_loss_forward nll_loss2d_forward")
def nll_loss(c: Call) -> Meaning:
    wide = working_type(c.x.dtype)
    axis = min(c.x.dim() - 1, 1)
    target = c.target.long().reshape(c.x.select(axis, 0).shape)
    ignored = Formula("equal", target, c.ignore_index)
    classes = where(ignored, 0, target)
    chosen = Formula("gather_elements", c.x, Formula("unsqueeze", classes, axes=axis), axis=axis)
    weight = convert(1, wide) if c.weight is None else Formula("gather", c.weight.to(wide), classes)
    weights = where(ignored, 0, weight)
    losses = Formula("neg", cast(reshape(chosen, target.shape), wide)) * weights
    return averaged(c, where(ignored, 0, losses), Formula("reduce_sum", weights))


@rule("_embedding_bag _embedding_bag_forward_only")
def embedding_bag(c: Call) -> Meaning:
    """Bags of one size are judged together."""
    indices = c.indices.tolist()
    ends = [*c.offsets.tolist(), len(indices)]
    bags: dict[int, dict[int, list[int]]] = {}
    for bag in range(c.y.shape[0]):
        places = [i for i in range(ends[bag], ends[bag + 1]) if indices[i] != c.padding_idx]
        bags.setdefault(len(places), {})[bag] = places
    checks = []
    for size, members in bags.items():
        chosen = numbers(members.values())
        rows = c.weight[c.indices[chosen]]
        got = c.y[numbers(members)]
        if c.per_sample_weights is not None:
            weights = c.per_sample_weights[chosen][:, None]
            checks.append(Check([Formula("matmul", weights, rows)], got[:, None]))
        else:
            name = ("reduce_sum", "reduce_mean", "reduce_max")[c.mode if size else 0]
            steps = Formula("reduce_sum", rows, axes=1) / size if name == "reduce_mean" else None
            checks.append(stepwise(Formula(name, rows, axes=1), got, steps))
    return checks
