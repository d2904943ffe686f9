"""Fused attention, as a stretch from the queries, keys and values to the output."""

from __future__ import annotations

import itertools
import math

import torch
from torch import Tensor

from .._formula import Formula, Term, cast, convert, numbers, where, working_type
from .normalizations import softmax_or_zeros
from .table import Call, Check, Meaning, UnjudgedError, rule

# The audit holds several copies of the scores, so longer attention is judged in parts.
MOST_SCORES = 1 << 22


def shared_heads(tensor: Tensor, heads: int) -> Term:
    """Each head of the keys or values serves a run of the queries' heads."""
    count = tensor.shape[-3]
    if count in (1, heads):
        return tensor
    return Formula("gather", tensor, numbers(h * count // heads for h in range(heads)), axis=-3)


def formula_of(
    c: Call, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, diagonal: int | None
) -> Formula:
    """Fused kernels keep the scores in float32, and round the weights to the values' type."""
    heads, queries, width = q.shape[-3:]
    scores = Formula("matmul", q, shared_heads(k.mT, heads), out=working_type(q.dtype))
    scores *= 1 / math.sqrt(width) if c.scale is None else c.scale
    if mask is not None and mask.dtype == torch.bool:
        scores = where(mask, scores, -math.inf)
    elif mask is not None:
        scores += cast(mask, scores.dtype)
    if diagonal is not None:
        everything = convert(True, torch.bool).expand(queries, k.shape[-2])
        scores = where(Formula("trilu", everything, upper=False, k=diagonal), scores, -math.inf)
    return Formula("matmul", softmax_or_zeros(scores, -1, v.dtype), shared_heads(v, heads))


def attend(c: Call, q: Tensor, k: Tensor, v: Tensor, y: Tensor, diagonal: int | None) -> Meaning:
    """On [batch, head, position, width]. Query i sees the keys up to i + `diagonal`."""
    if c.dropout_p:
        raise UnjudgedError("its dropout is random, and the kernel does not give the mask")
    mask = next((m for m in (c.attn_mask, c.attn_bias, c.bias) if m is not None), None)
    (batch, heads, queries), keys = y.shape[:3], k.shape[2]
    if batch * heads * queries * keys <= MOST_SCORES:
        return Check([formula_of(c, q, k, v, mask, diagonal)], y)

    def head_of(tensor: Tensor, item: int, head: int) -> Tensor:
        return tensor[item * len(tensor) // batch, head * tensor.shape[1] // heads][None]

    checks = []
    step = max(MOST_SCORES // keys, 1)
    for b, h, first in itertools.product(range(batch), range(heads), range(0, queries, step)):
        rows = slice(first, first + step)
        part = None if mask is None else mask.expand(batch, heads, queries, keys)[b, h, rows]
        operands = head_of(q, b, h)[:, rows], head_of(k, b, h), head_of(v, b, h)
        formula = formula_of(c, *operands, part, None if diagonal is None else diagonal + first)
        checks.append(Check([formula], head_of(y, b, h)[:, rows]))
    return checks


@rule("_scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_efficient_attention")
@rule("_scaled_dot_product_cudnn_attention _scaled_dot_product_fused_attention_overrideable")
def attention(c: Call) -> Meaning:
    return attend(c, c.query, c.key, c.value, c.y, 0 if c.is_causal else None)


@rule("_scaled_dot_product_flash_attention")
def flash_attention(c: Call) -> Meaning:
    """FlashAttention lines the last query up with the last key."""
    diagonal = c.key.shape[-2] - c.query.shape[-2] if c.is_causal else None
    return attend(c, c.query, c.key, c.value, c.y, diagonal)


@rule("_flash_attention_forward _efficient_attention_forward")
def attention_by_position(c: Call) -> Meaning:
    """These take [batch, position, head, width]. Mask type 1 starts at the top left, and 2 ends
    at the bottom right."""
    for name in ("cum_seq_q", "cu_seqlens_q", "seqused_k", "seqlen_k", "alibi_slopes"):
        if c.arguments.get(name) is not None:
            raise UnjudgedError(f"halfulp has no rule for its {name}")
    if any(size not in (None, -1) for size in (c.window_size_left, c.window_size_right)) or (
        c.window_size
    ):
        raise UnjudgedError("halfulp has no rule for its sliding window")
    q, k, v, y = (tensor.transpose(1, 2) for tensor in (c.query, c.key, c.value, c.y))
    mask_type = 2 if c.is_causal else c.custom_mask_type or 0
    return attend(c, q, k, v, y, (None, 0, k.shape[2] - q.shape[2])[mask_type])


@rule("_transform_bias_rescale_qkv")
def split_heads(c: Call) -> Meaning:
    batch, length, width = c.y.shape[0], c.y.shape[2], c.y.shape[3]
    parts = c.qkv.reshape(batch, length, 3, c.num_heads, width).permute(2, 0, 3, 1, 4)
    biases = c.qkv_bias.reshape(3, c.num_heads, 1, width)
    q, k, v = (Formula("add", part, bias) for part, bias in zip(parts, biases, strict=True))
    formulas = q * (1 / math.sqrt(width)), k, v
    return [Check([formula], got) for formula, got in zip(formulas, c.outputs, strict=True)]
