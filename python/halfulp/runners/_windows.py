"""The windows of convolutions and pools, in the terms that frameworks take them in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from halfulp.runners._call import Call

_TO_OIHW = {"oihw": (0, 1, 2, 3), "hwio": (3, 2, 0, 1), "ohwi": (0, 3, 1, 2), "hwcm": (2, 3, 0, 1)}


def permuted(tensor: Any, order: Sequence[int]) -> Any:
    return tensor.permute(*order) if hasattr(tensor, "permute") else tensor.transpose(order)


def as_onnx_window(call: Call) -> tuple[Call, bool]:
    """conv2d as conv and avg_pool2d as avg_pool, on views of the same data.

    Also says whether the result must be turned back to channels last.
    """
    if call.operator not in ("conv2d", "avg_pool2d"):
        return call, False
    flags, inputs = dict(call.flags), list(call.inputs)
    is_channels_last = call.word("layout") == "nhwc"
    if is_channels_last:
        inputs[0] = permuted(inputs[0], (0, 3, 1, 2))
    padding = call.word("padding")
    del flags["layout"], flags["padding"]
    if padding in ("same", "same_upper", "same_lower"):
        flags["auto_pad"] = "same_lower" if padding == "same_lower" else "same_upper"
    elif padding != "valid":
        pads = call.each("padding", 2)
        flags["pads"] = ",".join(map(str, pads * (4 // len(pads))))
    if call.operator == "conv2d":
        layout = flags.pop("weight_layout").lower()
        w = permuted(inputs[1], _TO_OIHW[layout])
        if layout == "hwcm":
            flags["groups"] = str(w.shape[0])
            w = w.reshape(w.shape[0] * w.shape[1], 1, *w.shape[2:])
        inputs[1] = w
    renamed = {"stride": "strides", "dilation": "dilations", "groups": "group"}
    renamed["kernel"] = "kernel_shape"
    flags = {renamed.get(name, name): value for name, value in flags.items()}
    operator = call.operator.removesuffix("2d")
    return Call(operator, inputs, call.input_names, flags, call.outputs), is_channels_last


@dataclass(frozen=True)
class Window:
    kernel: list[int]
    strides: list[int]
    dilations: list[int]
    before: list[int]
    after: list[int]
    auto_pad: str
    ceil_mode: bool
    overhangs: bool
    """Ceil mode adds a window that ends past the padding."""
    falls_short: bool
    """SAME windows leave some of the input over."""

    @property
    def rank(self) -> int:
        return len(self.kernel)

    @property
    def is_same(self) -> bool:
        return self.auto_pad.startswith("same")

    @property
    def is_padded(self) -> bool:
        return any(self.before + self.after)

    @property
    def is_dilated(self) -> bool:
        return max(self.dilations) > 1


def window_of(call: Call) -> Window:
    lengths = call.shape[2:]
    rank = len(lengths)
    kernel = call.each("kernel_shape", rank) or list(call.inputs[1].shape[2:])
    strides = kernel if call.word("strides") == "kernel" else call.each("strides", rank)
    dilations = call.each("dilations", rank)
    pads = call.each("pads", 2 * rank) or [0] * 2 * rank
    before, after = pads[:rank], pads[rank:]
    auto_pad = call.word("auto_pad")
    ceil_mode = call.on("ceil_mode") and not auto_pad.startswith("same")
    overhangs = falls_short = False
    for i, (length, stride) in enumerate(zip(lengths, strides, strict=True)):
        span = dilations[i] * (kernel[i] - 1) + 1
        if auto_pad.startswith("same"):
            total = (-(-length // stride) - 1) * stride + span - length
            falls_short |= total < 0
            before[i] = (max(total, 0) + (auto_pad == "same_lower")) // 2
            after[i] = max(total, 0) - before[i]
        overhangs |= ceil_mode and (length + before[i] + after[i] - span) % stride != 0
    return Window(
        kernel, strides, dilations, before, after, auto_pad, ceil_mode, overhangs, falls_short
    )
