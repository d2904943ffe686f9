"""The lower precisions that PyTorch's switches permit an operator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from ._formula import is_narrow, type_name

_PRODUCTS = frozenset(("mm", "bmm", "addmm", "baddbmm", "mv", "addmv", "_addmm_activation"))
_FORMATS = {"tf32": "tf32", "bf16": "bfloat16"}


@dataclass
class Permission:
    declared: dict[str, str]  # options of the audit
    note: str


def _float32_switch(is_convolution: bool, device_type: str) -> tuple[str, Any]:
    """The name and the value of the switch that governs float32."""
    backends: Any = torch.backends
    kind = "conv" if is_convolution else "matmul"
    if not hasattr(backends, "fp32_precision"):  # before PyTorch 2.9
        if is_convolution:
            is_on = device_type == "cuda" and backends.cudnn.allow_tf32
            return "torch.backends.cudnn.allow_tf32", "tf32" if is_on else None
        levels = {"high": "tf32", "medium": "tf32" if device_type == "cuda" else "bf16"}
        return "the float32 matmul precision", levels.get(torch.get_float32_matmul_precision())
    library = "mkldnn" if device_type == "cpu" else "cudnn" if is_convolution else "cuda"
    value = getattr(getattr(backends, library), kind).fp32_precision
    return f"torch.backends.{library}.{kind}.fp32_precision", value


def _float32_permission(
    name: str, arguments: dict[str, Any], device_type: str
) -> Permission | None:
    is_convolution = name not in _PRODUCTS
    if arguments.get("allow_tf32") is not None and device_type == "cuda":
        note = "TF32 is permitted by the call's allow_tf32"
        return Permission({"precision": "tf32"}, note) if arguments["allow_tf32"] else None
    # Without cuDNN, a convolution is a matrix product.
    for as_convolution in (True, False) if is_convolution else (False,):
        switch, value = _float32_switch(as_convolution, device_type)
        if value in _FORMATS:
            note = f"{_FORMATS[value]} inputs are permitted by {switch}"
            return Permission({"precision": _FORMATS[value]}, note)
    return None


def _narrow_permission(dtype: torch.dtype) -> Permission | None:
    short = "fp16" if dtype == torch.float16 else "bf16"
    for switch in (f"allow_{short}_accumulation", f"allow_{short}_reduced_precision_reduction"):
        if getattr(torch.backends.cuda.matmul, switch, False):
            note = (
                f"sums in {type_name(dtype)} are permitted by torch.backends.cuda.matmul.{switch}"
            )
            return Permission({"accumulate": type_name(dtype)}, note)
    return None


def permission(
    name: str, arguments: dict[str, Any], dtype: torch.dtype, device_type: str
) -> Permission | None:
    """By the switches as they stand now."""
    if device_type not in ("cpu", "cuda") or not (name in _PRODUCTS or "convolution" in name):
        return None
    if dtype == torch.float32:
        return _float32_permission(name, arguments, device_type)
    if is_narrow(dtype) and device_type == "cuda" and name in _PRODUCTS:
        return _narrow_permission(dtype)
    return None
