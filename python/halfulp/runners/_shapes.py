"""The arguments of moves, where ONNX writes them otherwise than the frameworks do."""

from __future__ import annotations

import math

from halfulp.runners._call import Call, require


def reshaped(call: Call) -> list[int]:
    lengths, is_zero_a_length = call.numbers("shape") or [], call.on("allowzero")
    return [n if n or is_zero_a_length else call.shape[i] for i, n in enumerate(lengths)]


def flattened(call: Call) -> list[int]:
    axis = call.axis()
    return [math.prod(call.shape[:axis]), math.prod(call.shape[axis:])]


def squeezed(call: Call) -> list[int]:
    axes = call.numbers("axes")
    if axes is None:
        return [n for n in call.shape if n != 1]
    return [n for i, n in enumerate(call.shape) if i not in axes and i - call.rank not in axes]


def unsqueezed(call: Call) -> list[int]:
    axes, lengths = call.numbers("axes") or [], list(call.shape)
    for axis in sorted(axis % (call.rank + len(axes)) for axis in axes):
        lengths.insert(axis, 1)
    return lengths


def expanded(call: Call) -> list[int]:
    target = call.numbers("shape") or []
    rank = max(len(target), call.rank)
    ours, theirs = ([1] * (rank - len(shape)) + list(shape) for shape in (call.shape, target))
    return [n if m == 1 else m for n, m in zip(ours, theirs, strict=True)]


def permutation(call: Call) -> list[int]:
    return call.numbers("perm") or list(reversed(range(call.rank)))


def split_lengths(call: Call) -> list[int]:
    lengths, parts = call.numbers("split"), call.number("num_outputs", call.outputs)
    total = call.shape[call.axis()]
    each = -(-total // parts)
    return lengths or [each] * (parts - 1) + [total - each * (parts - 1)]


def pad_widths(call: Call) -> list[tuple[int, int]]:
    pads = call.numbers("pads") or []
    axes = call.numbers("axes") or range(call.rank)
    require(len(pads) == 2 * len(axes), "pad without two widths for each axis")
    require(min(pads, default=0) >= 0, "pad that crops first")
    widths = [(0, 0)] * call.rank
    for i, axis in enumerate(axes):
        widths[axis] = pads[i], pads[len(axes) + i]
    return widths


RESHAPES = {"reshape": reshaped, "flatten": flattened, "squeeze": squeezed, "unsqueeze": unsqueezed}
