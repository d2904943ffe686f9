"""An operator's tensors: what is recorded of them, and their copies on the CPU."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from ._formula import type_name
from ._rules import Items

_TYPES = {"float64", "float32", "float16", "bfloat16", "bool"}
_TYPES |= {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)


def is_wrapper(tensor: Tensor) -> bool:
    """Whether it is of a subclass that turns operators into others."""
    return type(tensor).__torch_dispatch__ is not Tensor.__torch_dispatch__


def is_strided(tensor: Tensor) -> bool:
    return bool(tensor.layout == torch.strided and not tensor.is_nested)


def obstacle(tensor: Tensor) -> str | None:
    """Why halfulp cannot read it."""
    if tensor.layout != torch.strided:
        return f"halfulp does not read {str(tensor.layout).removeprefix('torch.')} tensors"
    if type_name(tensor.dtype) not in _TYPES:
        return f"halfulp lacks the type {type_name(tensor.dtype)}"
    if tensor.is_cuda and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return "a CUDA graph was being captured, so nothing was computed yet"
    return None


def memory_format(tensor: Tensor) -> str:
    """A tensor that is both contiguous and channels_last counts as contiguous."""
    if tensor.is_contiguous():
        return "contiguous"
    for name in ("channels_last", "channels_last_3d"):
        if tensor.is_contiguous(memory_format=getattr(torch, name)):
            return name
    return "strided"


def describe(name: str, tensor: Tensor) -> dict[str, Any]:
    strided = is_strided(tensor)
    return {
        "name": name,
        "dtype": type_name(tensor.dtype),
        "device": str(tensor.device),
        "shape": None if tensor.is_nested else list(tensor.shape),
        "strides": list(tensor.stride()) if strided else None,
        "memory_format": memory_format(tensor) if strided else None,
    }


def memory_of(tensor: Tensor) -> range:
    storage = tensor.untyped_storage()
    return range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())


def on_cpu(value: Any, written: list[Tensor]) -> Any:
    """The value with each tensor on the CPU. One that is there already is copied only if it
    shares memory with one that is about to be written."""
    if isinstance(value, list | tuple):
        return [on_cpu(item, written) for item in value]
    if not isinstance(value, Tensor):
        return value
    if value.is_nested:
        return Items(item.to("cpu", copy=True) for item in value.unbind())
    if value.device.type != "cpu":
        return value.to("cpu")
    mine = memory_of(value)
    others = (memory_of(tensor) for tensor in written if tensor.device.type == "cpu")
    if any(other.start < mine.stop and mine.start < other.stop for other in others):
        return value.clone()
    # An alias, since an operator such as squeeze_ changes its argument's shape.
    return value.resolve_neg().detach()
