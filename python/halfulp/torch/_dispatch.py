"""The dispatch mode, through which PyTorch hands over every operator."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from halfulp._shared import Shared

from ._recorder import Recorder
from ._tensors import is_wrapper, tensors_in
from ._use import Use

_C: Any = torch._C
_COMPOSITE = "CompositeImplicitAutograd"

# The fast paths of MultiheadAttention and TransformerEncoderLayer. Their kernels only call other
# operators.
_OPENED = frozenset(("aten::_native_multi_head_attention", "aten::_transformer_encoder_layer_fwd"))


@contextmanager
def unseen() -> Iterator[None]:
    """The audit's own tensor operations are no business of other modes, nor of autograd."""
    with _disable_current_modes(), _C.DisableTorchFunction(), torch.no_grad():
        yield


# Compiled code runs eagerly under a mode in any case, but Dynamo would then pass over it for good.
eagerly = Shared(lambda: torch.compiler.set_stance("force_eager"))


def _has_kernel(operator: Any, key: str) -> bool:
    return bool(_C._dispatch_has_kernel_for_dispatch_key(operator.name(), key))


def _inner_kernel(operator: Any, tensors: list[Tensor]) -> str | None:
    """The dispatch key of the kernel that PyTorch would run, if that only calls other operators.

    Autograd takes composite operators such as `linear` apart before a mode sees them, but in
    inference mode they come whole.
    """
    if not isinstance(operator, torch._ops.OpOverload) or not _C._dispatch_has_kernel(
        operator.name()
    ):
        return None
    devices = [tensor.device.type for tensor in tensors if tensor.device.type != "cpu"]
    backend = _C._dispatch_key_for_device(devices[0] if devices else "cpu")
    is_nested = any(tensor.is_nested for tensor in tensors)
    key = f"NestedTensor{backend}" if is_nested else backend
    if _has_kernel(operator, key):
        return key if operator.name() in _OPENED else None
    if any(tensor.layout != torch.strided or tensor.is_quantized for tensor in tensors):
        return None
    if is_nested and _has_kernel(operator, f"{_COMPOSITE}NestedTensor"):
        return f"{_COMPOSITE}NestedTensor"
    explicit = "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"
    if any(_has_kernel(operator, name) for name in explicit):
        return None
    return _COMPOSITE if _has_kernel(operator, _COMPOSITE) else None


class Mode(TorchDispatchMode):  # type: ignore[misc,unused-ignore]
    supports_higher_order_operators = True

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    # PyTorch's own methods also save and restore flags of the whole process, which audits that
    # overlap on several threads would leave set.
    def __enter__(self) -> None:
        _C._push_on_torch_dispatch_stack(self)

    def __exit__(self, *exception: object) -> None:
        _C._pop_torch_dispatch_stack(None)

    def _look_inside(self, operator: Any, key: str, args: Any, kwargs: Any) -> Any:
        """Runs the kernel under the mode. PyTorch has turned autocast off on the way here; without
        a mode it would be on still, unless this operator has a rule of its own for it."""
        with ExitStack() as stack:
            stack.enter_context(_C._RestorePythonTLSSnapshot())
            for autocast in ("AutocastCPU", "AutocastCUDA"):
                if _has_kernel(operator, autocast):
                    keys = _C.DispatchKeySet(getattr(_C.DispatchKey, autocast))
                    stack.enter_context(_C._ExcludeDispatchKeyGuard(keys))
            if operator.name() in _OPENED:
                stack.enter_context(_C._AutoDispatchBelowAutograd())
                stack.enter_context(self._recorder.within(str(operator)))
            stack.enter_context(self)
            return operator._op_dk(_C._parse_dispatch_key(key), *args, **kwargs)

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        with unseen():
            tensors = list(tensors_in([args, *kwargs.values()]))
            if any(is_wrapper(tensor) for tensor in tensors):
                # The subclass goes first, and the operators that it calls come back here.
                return NotImplemented
            key = _inner_kernel(operator, tensors)
            use = None if key else Use(operator, args, kwargs)
        if use is None:
            return self._look_inside(operator, str(key), args, kwargs)
        result = operator(*args, **kwargs)
        with unseen():
            self._recorder.record(use, result)
        return result
