"""Softmax and the normalizations. Statistics that are kept for the backward pass are not judged."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from .._formula import Formula, Term, convert, reshape, where, working_type
from .table import Call, Check, Meaning, rule, stepwise


@rule("_softmax _log_softmax")
def softmax(c: Call) -> Meaning:
    x, y = torch.atleast_1d(c.x, c.y)
    formula = Formula(c.name[1:], x, axis=c.dim, out=y.dtype)
    is_plain = c.name == "_softmax" and c.axis(c.dim) == x.dim() - 1
    return stepwise(formula, y) if c.device_type == "cpu" and not is_plain else Check([formula], y)


def softmax_or_zeros(x: Term, axis: int, out: torch.dtype) -> Formula:
    """Attention's softmax, which gives zeros for a row that is masked throughout."""
    is_empty = Formula("equal", Formula("reduce_max", x, axes=axis, keepdims=True), -math.inf)
    return where(is_empty, 0, Formula("softmax", x, axis=axis, out=out))


@rule("_safe_softmax")
def safe_softmax(c: Call) -> Meaning:
    x = c.x.to(c.y.dtype)
    if x.isneginf().all(c.dim).any():
        return softmax_or_zeros(x, c.dim, x.dtype)
    return softmax(Call("_softmax", {**c.arguments, "self": x}, c.outputs))


@rule("_masked_softmax")
def masked_softmax(c: Call) -> Meaning:
    """A mask of the type 1 is [batch, keys]."""
    mask = c.mask[:, None, None] if c.mask_type == 1 and c.mask.dim() < c.x.dim() else c.mask
    axis = -1 if c.dim is None else c.dim
    return stepwise(Formula("softmax", c.x.masked_fill(mask, -math.inf), axis=axis))


@rule("native_layer_norm")
def layer_norm(c: Call) -> Meaning:
    axis = -len(c.normalized_shape)
    return Formula("layer_norm", c.x, c.weight, c.bias, axis=axis, epsilon=c.eps, out=c.y.dtype)


@rule("_fused_rms_norm")
def rms_norm(c: Call) -> Meaning:
    epsilon = torch.finfo(working_type(c.x.dtype)).eps if c.eps is None else c.eps
    axis = -len(c.normalized_shape)
    return Formula("rms_norm", c.x, c.weight, axis=axis, epsilon=epsilon, out=c.y.dtype)


@rule("native_group_norm")
def group_norm(c: Call) -> Meaning:
    x, y = (tensor.reshape(c.N, c.C, c.HxW) for tensor in (c.x, c.y))
    flags = {"num_groups": c.group, "epsilon": c.eps}
    return stepwise(Formula("group_norm", x, c.weight, c.bias, out=y.dtype, **flags), y)


@rule("native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training")
@rule("_batch_norm_no_update _batch_norm_with_update cudnn_batch_norm miopen_batch_norm")
def batch_norm(c: Call) -> Meaning:
    epsilon = c.epsilon if c.eps is None else c.eps
    if c.training or c.name == "_batch_norm_with_update":
        # The batch's own statistics are those of one item that holds the whole batch.
        x, y = (tensor.transpose(0, 1)[None] for tensor in (c.x, c.y))
        whole = Formula("instance_norm", x, c.weight, c.bias, epsilon=epsilon, out=y.dtype)
        return stepwise(whole, y)

    def given(tensor: Tensor | None, default: int) -> Tensor:
        return convert(default, c.x.dtype).expand(c.x.shape[1]) if tensor is None else tensor

    operands = given(c.weight, 1), given(c.bias, 0), c.running_mean, c.running_var
    return Check([Formula("batch_norm", c.x, *operands, epsilon=epsilon, out=c.y.dtype)])


@rule("_weight_norm_interface")
def weight_norm(c: Call) -> Meaning:
    v, g = (tensor.to(working_type(c.y.dtype)) for tensor in (c.v, c.g))
    others = [axis for axis in range(v.dim()) if axis != c.axis(c.dim)]
    norm = Formula("reduce_l2", v, axes=others or None, keepdims=True, noop_with_empty_axes=True)
    return Formula("mul", v, Formula("div", g, norm))


@rule("logsumexp")
def logsumexp(c: Call) -> Meaning:
    x = c.x.to(c.y.dtype)
    axes = c.axes() or None
    largest = Formula("reduce_max", x, axes=axes, keepdims=True)
    shift = where(Formula("is_inf", largest), 0, largest)
    total = Formula(
        "reduce_sum", Formula("exp", Formula("sub", x, shift)), axes=axes, keepdims=True
    )
    return reshape(Formula("log", total) + shift, c.y.shape)
