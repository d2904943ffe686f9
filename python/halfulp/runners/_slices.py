"""Slices as Python's own indices."""

from __future__ import annotations

from types import EllipsisType

from halfulp.runners._call import Call, require

Entry = int | slice | EllipsisType | None
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _entry(text: str) -> Entry:
    if text in ("...", "Ellipsis"):
        return ...
    if text == "None" or text.endswith("newaxis"):
        return None
    if ":" not in text:
        return int(text)
    return slice(*(None if bound in ("", "None") else int(bound) for bound in text.split(":")))


def masked_bounds(call: Call) -> tuple[list[int], list[int], list[int], list[int]]:
    """TensorFlow's begin, end, strides and five masks."""
    begin = call.numbers("begin") or []
    strides = call.numbers("strides") or [1] * len(begin)
    masks = [call.text(name) or "0" for name in MASKS]
    bits = [int(mask) if mask.isdigit() else int(mask, 0) for mask in masks]
    return begin, call.numbers("end") or [], strides, bits


def index_of(call: Call) -> tuple[Entry, ...]:
    """What goes between the brackets for strided_slice."""
    text = call.text("index")
    if text is not None:
        return tuple(_entry(item) for item in "".join(text.split()).strip("[]").split(",") if item)
    begin, end, strides, masks = masked_bounds(call)
    index: list[Entry] = []
    for i, (first, last, step) in enumerate(zip(begin, end, strides, strict=True)):
        no_first, no_last, is_ellipsis, is_new, is_single = (mask >> i & 1 for mask in masks)
        if is_ellipsis or is_new:
            index.append(... if is_ellipsis else None)
        elif is_single:
            index.append(first)
        else:
            index.append(slice(None if no_first else first, None if no_last else last, step))
    return tuple(index)


def require_common_clamp(cut: slice, length: int) -> None:
    """Going backward from before the axis, ONNX takes element 0, and Python nothing."""
    differs = (cut.step or 1) < 0 and cut.start is not None and cut.start < -length
    require(not differs, "slice that treats a backward start before the axis in this way")


def index_of_onnx_slice(call: Call) -> tuple[slice, ...]:
    starts, ends = call.numbers("starts") or [], call.numbers("ends") or []
    axes = call.numbers("axes") or range(len(starts))
    steps = call.numbers("steps") or [1] * len(starts)
    index = [slice(None)] * call.rank
    for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
        index[axis] = slice(*bounds)
        require_common_clamp(index[axis], call.shape[axis])
    return tuple(index)
