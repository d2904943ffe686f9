"""Interpolation. Nearest neighbours are a move; the others are a stretch, an axis at a time."""

from __future__ import annotations

import torch

from .._formula import Formula, Term, cast, convert, numbers, reshape, working_type
from .table import Call, Check, Meaning, UnjudgedError, rule


def scales_of(c: Call) -> list[float | None]:
    names = {3: ["scales"], 4: ["scales_h", "scales_w"], 5: ["scales_d", "scales_h", "scales_w"]}
    return [c.arguments[name] for name in names[c.x.dim()]]


def step(c: Call, axis: int, scale: float | None, wide: torch.dtype) -> Term:
    """The distance between two outputs, in the input's elements."""
    length, outputs = c.x.shape[axis], c.y.shape[axis]
    if c.align_corners:
        return Formula("div", convert(length - 1, wide), max(outputs - 1, 1))
    return convert(1 / scale, wide) if scale else Formula("div", convert(length, wide), outputs)


def places(c: Call, axis: int, scale: float | None, wide: torch.dtype, shift: float) -> Formula:
    centres = Formula("add", numbers(range(c.y.shape[axis])).to(wide), shift)
    return centres * step(c, axis, scale, wide)


def take(c: Call, source: Term, axis: int, positions: Formula) -> Formula:
    indices = Formula("clip", cast(positions, torch.int64), 0, c.x.shape[axis] - 1)
    return Formula("gather", source, indices, axis=axis)


@rule("upsample_nearest1d upsample_nearest2d upsample_nearest3d")
@rule("_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d")
def nearest(c: Call) -> Meaning:
    """Kernels differ in whether they heed a given scale where the length stays or doubles, and in
    the type in which they find the places."""
    shift = 0.5 if "exact" in c.name else 0

    def formula(wide: torch.dtype, ratios: tuple[int, ...]) -> Formula:
        result: Term = c.x
        for axis, scale in enumerate(scales_of(c), 2):
            is_plain = c.y.shape[axis] / c.x.shape[axis] in ratios
            found = places(c, axis, None if is_plain else scale, wide, shift)
            result = moved = take(c, result, axis, found)
        return moved

    types = torch.float32, torch.float64
    return Check([formula(wide, ratios) for wide in types for ratios in ((), (1,), (1, 2))])


def cubic_weights(t: Formula) -> dict[int, Formula]:
    """Keys's kernel with a = -0.75."""

    def near(x: Formula) -> Formula:
        return (x * 1.25 - 2.25) * x * x + 1

    def far(x: Formula) -> Formula:
        return ((x * -0.75 + 3.75) * x - 6) * x + 3

    rest = Formula("sub", 1, t)
    return {-1: far(t + 1), 0: near(t), 1: near(rest), 2: far(rest + 1)}


def interpolate(c: Call, keeps_equal_lengths: bool) -> Formula:
    wide = working_type(c.x.dtype)
    shift = 0 if c.align_corners else 0.5
    result = Formula("identity", c.x.to(wide))
    for axis, scale in enumerate(scales_of(c), 2):
        if keeps_equal_lengths and c.x.shape[axis] == c.y.shape[axis]:
            continue
        source = places(c, axis, scale, wide, shift) - shift
        below = Formula("floor", source)
        t = reshape(source - below, [-1] + [1] * (c.x.dim() - 1 - axis))
        weights = cubic_weights(t) if "cubic" in c.name else {0: Formula("sub", 1, t), 1: t}
        taps = [take(c, result, axis, below + tap) * weight for tap, weight in weights.items()]
        result = Formula("sum", *taps)
    return result


@rule("upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d")
def interpolation(c: Call) -> Meaning:
    if not c.x.is_floating_point():
        raise UnjudgedError("PyTorch interpolates integers in fixed point")
    return Check([interpolate(c, True), interpolate(c, False)])
