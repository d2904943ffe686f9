"""Operators that replace some elements of a tensor. Each is judged by reading them back."""

from __future__ import annotations

import torch
from torch import Tensor

from .._formula import Formula, convert, expand
from .table import Call, Check, Meaning, UnjudgedError, rule


def places(c: Call) -> Tensor:
    return torch.arange(c.x.numel()).view(c.x.shape)


def written(c: Call, targets: Tensor, values: Tensor) -> list[Check]:
    """`targets` are places in the flattened tensor, and `values` broadcast to them."""
    x, y = c.x.reshape(-1), c.y.reshape(-1)
    kept = torch.ones_like(x, dtype=torch.bool)
    kept[targets] = False
    if values.numel() > 1 and kept.count_nonzero() + targets.numel() > x.numel():
        raise UnjudgedError("it writes an element twice, and either value may stay")
    while values.dim() > targets.dim():
        values = values.squeeze(0)
    return [
        Check([expand(values.to(y.dtype), targets.shape)], y[targets]),
        Check([Formula("identity", x[kept])], y[kept]),
    ]


@rule("index_put _index_put_impl _unsafe_index_put")
def index_put(c: Call) -> Meaning:
    if c.accumulate:
        raise UnjudgedError("halfulp has no rule for its accumulate")
    entries = tuple(slice(None) if entry is None else entry for entry in c.indices)
    return written(c, places(c)[entries], c.values)


@rule("scatter")
def scatter(c: Call) -> Meaning:
    if c.reduce:
        raise UnjudgedError("halfulp has no rule for its reduce")
    targets = places(c).gather(c.dim, c.index)
    if c.src is None:
        return written(c, targets, convert(c.value, c.x.dtype))
    return written(c, targets, c.src[tuple(map(slice, c.index.shape[: c.src.dim()]))])


@rule("index_copy index_fill")
def index_copy(c: Call) -> Meaning:
    targets = torch.atleast_1d(places(c)).movedim(c.dim, 0)[c.index.reshape(-1)].movedim(0, c.dim)
    return written(c, targets, convert(c.value if c.source is None else c.source, c.x.dtype))


@rule("slice_scatter select_scatter")
def slice_scatter(c: Call) -> Meaning:
    entry = slice(c.start, c.end, c.step) if c.index is None else c.index
    return written(c, places(c)[(slice(None),) * c.axis(c.dim) + (entry,)], c.src)
