"""Views, copies, selections and constants."""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch import Tensor

from .._formula import (
    Formula,
    by_value,
    cast,
    convert,
    expand,
    numbers,
    reshape,
    where,
    working_type,
)
from .sums import reduce
from .table import RULES, Call, Check, Meaning, rule


@rule("clone lift_fresh_copy")
def identity(c: Call) -> Meaning:
    return Formula("identity", c.x)


@rule("view _unsafe_view _reshape_alias")
def view(c: Call) -> Meaning:
    return reshape(c.x, c.size)


@rule("squeeze")
def squeeze(c: Call) -> Meaning:
    dropped = range(c.x.dim()) if c.dim is None else c.axes()
    return reshape(c.x, (n for axis, n in enumerate(c.x.shape) if n != 1 or axis not in dropped))


@rule("unsqueeze")
def unsqueeze(c: Call) -> Meaning:
    return Formula("unsqueeze", c.x, axes=c.dim)


@rule("t transpose permute")
def transpose(c: Call) -> Meaning:
    order = [c.axis(dim) for dim in c.dims or range(c.x.dim())]
    if c.name != "permute" and order:
        first, second = (0, -1) if c.name == "t" else (c.dim0, c.dim1)
        order[first], order[second] = order[second], order[first]
    return Formula("transpose", c.x, perm=order or None)


@rule("expand")
def broadcast(c: Call) -> Meaning:
    return expand(c.x, (1 if length == -1 else length for length in c.size))


def cut(c: Call, entry: Any) -> Formula:
    return Formula("strided_slice", c.x, index=":," * c.axis(c.dim) + str(entry))


@rule("slice")
def slice_(c: Call) -> Meaning:
    return cut(c, ":".join("" if n is None else str(n) for n in (c.start, c.end, c.step)))


@rule("select")
def select(c: Call) -> Meaning:
    return cut(c, c.index)


@rule("unbind")
def unbind(c: Call) -> Meaning:
    return [Check([cut(c, i)], got) for i, got in enumerate(c.outputs)]


@rule("split unsafe_split split_with_sizes unsafe_split_with_sizes")
def split(c: Call) -> Meaning:
    sizes = c.split_sizes or [c.split_size] * len(c.outputs)
    parts = zip(itertools.pairwise([0, *itertools.accumulate(sizes)]), c.outputs, strict=True)
    return [Check([cut(c, f"{start}:{end}")], got) for (start, end), got in parts]


@rule("flip")
def flip(c: Call) -> Meaning:
    flipped = {c.axis(dim) for dim in c.dims}
    index = ",".join("::-1" if axis in flipped else ":" for axis in range(c.x.dim()))
    return Formula("strided_slice", c.x, index=index or "...")


@rule("roll")
def roll(c: Call) -> Meaning:
    result = Formula("identity", c.x) if c.dims else reshape(c.x, [-1])
    for shift, dim in zip(c.shifts, c.dims or [0], strict=True):
        length = c.x.shape[dim] if c.dims else c.x.numel()
        sources = numbers((i - shift) % length for i in range(length))
        result = Formula("gather", result, sources, axis=dim)
    return reshape(result, c.x.shape)


@rule("cat stack")
def concatenate(c: Call) -> Meaning:
    """cat passes over tensors of the shape [0]."""
    parts = [part.to(c.y.dtype) for part in c.tensors]
    if c.name == "stack":
        return Formula("concat", *(part.unsqueeze(c.dim) for part in parts), axis=c.dim)
    return Formula("concat", *(part for part in parts if part.shape != (0,)), axis=c.dim)


@rule("repeat")
def repeat(c: Call) -> Meaning:
    return Formula("tile", c.x[(None,) * (len(c.repeats) - c.x.dim())], numbers(c.repeats))


@rule("constant_pad_nd reflection_pad1d reflection_pad2d reflection_pad3d")
@rule("replication_pad1d replication_pad2d replication_pad3d")
def pad(c: Call) -> Meaning:
    """PyTorch lists the last axis first. It pads and then crops, where ONNX crops first."""
    pairs = list(c.pad if c.padding is None else c.padding)
    pairs += [0] * (2 * c.x.dim() - len(pairs))
    pads = pairs[-2::-2] + pairs[::-2]
    mode = {"con": "constant", "ref": "reflect", "rep": "edge"}[c.name[:3]]
    value = convert(c.value or 0, c.x.dtype)
    padded = Formula("pad", c.x, numbers(max(n, 0) for n in pads), value, mode=mode)
    return Formula("pad", padded, numbers(min(n, 0) for n in pads)) if min(pads) < 0 else padded


@rule("tril triu")
def triangle(c: Call) -> Meaning:
    return Formula("trilu", c.x, upper=c.name == "triu", k=c.diagonal)


@rule("pixel_shuffle pixel_unshuffle")
def pixel_shuffle(c: Call) -> Meaning:
    x, y = (tensor.reshape(-1, *tensor.shape[-3:]) for tensor in (c.x, c.y))
    if c.name == "pixel_shuffle":
        return Check([Formula("depth_to_space", x, blocksize=c.upscale_factor)], y)
    return Check([Formula("depth_to_space", y, blocksize=c.downscale_factor)], x)


@rule("where")
def choose(c: Call) -> Meaning:
    return where(c.condition.bool(), c.self.to(c.y.dtype), c.other.to(c.y.dtype))


@rule("masked_fill")
def masked_fill(c: Call) -> Meaning:
    return where(c.mask, convert(c.value, c.x.dtype), c.x)


@rule("embedding")
def embedding(c: Call) -> Meaning:
    return Formula("gather", c.weight, c.indices)


@rule("index_select")
def index_select(c: Call) -> Meaning:
    x, y = torch.atleast_1d(c.x, c.y)
    return Check([Formula("gather", x, c.index.reshape(-1), axis=c.dim)], y)


@rule("gather")
def gather(c: Call) -> Meaning:
    x, index, y = torch.atleast_1d(c.x, c.index, c.y)
    return Check([Formula("gather_elements", x, index, axis=c.dim)], y)


@rule("index _unsafe_index")
def index(c: Call) -> Meaning:
    """The indices' axes stand in place of those that they index if these are neighbours, and
    otherwise first."""
    by_axis: list[Tensor | None] = []
    for entry in c.indices:
        is_mask = entry is not None and entry.dtype in (torch.bool, torch.uint8)
        by_axis += entry.nonzero(as_tuple=True) if is_mask else [entry]
    used = {axis: entry.long() for axis, entry in enumerate(by_axis) if entry is not None}
    axes = list(used)
    tuples = torch.stack(torch.broadcast_tensors(*used.values()), -1)
    formula = Formula("gather_nd", c.x.movedim(axes, list(range(len(axes)))), tuples)
    first = axes[0] if axes[-1] - axes[0] < len(axes) else 0
    new_axes = list(range(tuples.dim() - 1))
    return Check([formula], c.y.movedim([first + axis for axis in new_axes], new_axes))


def ordered(x: Tensor) -> Tensor:
    return x.to(torch.uint8) if x.dtype == torch.bool else x


@rule("amax amin max min")
def extreme(c: Call) -> Meaning:
    if c.other is not None:
        c.name += "imum"
        return RULES[c.name](c)
    checks = [Check([reduce(c, f"reduce_{c.name[-3:]}", ordered(c.x))])]
    if len(c.outputs) > 1 and c.x.dim():
        y, indices = (t if c.keepdim else t.unsqueeze(c.dim) for t in c.outputs)
        checks.append(Check([by_value(Formula("gather_elements", c.x, indices, axis=c.dim))], y))
    return checks


@rule("argmax argmin")
def place_of_extreme(c: Call) -> Meaning:
    name = f"arg_{c.name[-3:]}"
    if c.dim is None or c.x.dim() == 0:
        return Check([Formula(name, c.x.reshape(-1))], c.y.reshape(()))
    return Formula(name, c.x, axis=c.dim, keepdims=c.keepdim)


@rule("any all")
def quantifier(c: Call) -> Meaning:
    truths = cast(c.x, torch.bool)
    if c.dim is not None and not c.axes():
        return Formula("identity", truths)
    return reduce(c, "reduce_max" if c.name == "any" else "reduce_min", truths)


@rule("zeros zeros_like new_zeros zero ones ones_like new_ones")
@rule("full full_like new_full fill scalar_tensor")
def constant(c: Call) -> Meaning:
    given = (c.fill_value, c.value, c.s, int("ones" in c.name))
    return expand(convert(next(v for v in given if v is not None), c.y.dtype), c.y.shape)


@rule("arange")
def arange(c: Call) -> Meaning:
    start, step = c.start or 0, 1 if c.step is None else c.step
    counts = Formula("range", convert(0, torch.int64), c.y.numel(), 1)
    wide = working_type(c.y.dtype) if c.y.is_floating_point() else torch.int64
    return Formula("mul", cast(counts, wide), step) + start
