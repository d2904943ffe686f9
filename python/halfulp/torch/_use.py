"""One use of an operator, taken down before it runs."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ._rules import NESTED_RULES, RULES, Call, Check, UnjudgedError, checks_of
from ._switches import Permission, permission
from ._tensors import describe, obstacle, on_cpu, tensors_in

_IDLE = {
    "allocation": "empty empty_like empty_strided empty_permuted new_empty new_empty_strided "
    "resize resize_as _efficientzerotensor",
    "randomness": "rand randn randint randperm rand_like randn_like randint_like random uniform "
    "normal bernoulli multinomial exponential geometric cauchy log_normal poisson binomial",
    "metadata": "set detach as_strided _local_scalar_dense _assert_async _assert_tensor_metadata "
    "is_same_size is_pinned _pin_memory record_stream _fused_sdp_choice size stride sym_size "
    "sym_stride sym_numel sym_storage_offset _nested_tensor_size _nested_tensor_strides "
    "_nested_tensor_storage_offsets _nested_tensor_from_mask_left_aligned "
    "_has_compatible_shallow_copy_type",
}
_IDLE_KINDS = {name: kind for kind, names in _IDLE.items() for name in names.split()}

# These take only a shape and a type from their first argument.
_BLIND = frozenset(
    ("copy", "fill", "zero", "new_zeros", "new_ones", "new_full", "zeros_like", "ones_like")
)


def _bind(schema: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    return {
        parameter.name: args[i]
        if i < len(args)
        else kwargs.get(parameter.name, parameter.default_value)
        for i, parameter in enumerate(schema.arguments)
    }


class Use:
    """`idle` is why it computes nothing, if so. Otherwise `checks` says how to judge it."""

    def __init__(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self.label = str(operator)
        self.name = ""
        self.idle: str | None = None
        self._obstacle: str | None = None
        self._is_nested = False
        self._arguments: dict[str, Any] = {}
        self._tensors = list(tensors_in([args, *kwargs.values()]))
        self.inputs: list[dict[str, Any]] = []
        if not isinstance(operator, torch._ops.OpOverload):
            self._obstacle = "it is a higher-order operator, whose inside is not dispatched here"
            return
        given = _bind(operator._schema, args, kwargs)
        parameters = [parameter for parameter in operator._schema.arguments if not parameter.is_out]
        self._arguments = {parameter.name: given[parameter.name] for parameter in parameters}
        self.inputs = [
            describe(name, tensor)
            for name, value in self._arguments.items()
            for tensor in tensors_in(value)
        ]
        self._classify(operator)
        if self.idle is None and self._obstacle is None:
            self._take_inputs(operator._schema, given)

    def _classify(self, operator: Any) -> None:
        if operator.namespace == "aten":
            self.name = operator._schema.name.removeprefix("aten::").removesuffix("_")
        if "view_copy" in str(operator.tags):
            self.name = self.name.removesuffix("_copy")
        self._is_nested = any(tensor.is_nested for tensor in self._tensors)
        self._is_nested |= self.name in NESTED_RULES and self.name not in RULES
        if self.name not in (NESTED_RULES if self._is_nested else RULES):
            on_what = " on nested tensors" if self._is_nested else ""
            self._obstacle = f"halfulp has no rule for this operator{on_what}"
        else:
            self._obstacle = next(filter(None, map(obstacle, self._tensors)), None)
        only_describes = (
            operator.namespace in ("profiler", "prim")
            or self.label in ("aten.view.dtype", "aten.view_copy.dtype")
            or (self._obstacle and self.name and operator.is_view)
            or any(tensor.is_meta for tensor in self._tensors)
        )
        self.idle = _IDLE_KINDS.get(self.name, "metadata" if only_describes else None)

    def _take_inputs(self, schema: Any, given: dict[str, Any]) -> None:
        written = [
            tensor
            for parameter in schema.arguments
            if parameter.alias_info is not None and parameter.alias_info.is_write
            for tensor in tensors_in(given[parameter.name])
        ]
        if self.name == "_nested_tensor_softmax_with_shape":  # in place, though its schema is not
            written.append(given["self"])
        if self.name in _BLIND:
            self._arguments["self"] = None
        try:
            for name, value in self._arguments.items():
                self._arguments[name] = on_cpu(value, written)
        except (RuntimeError, MemoryError) as error:
            self._obstacle = f"its inputs could not be copied: {error}"

    @property
    def device_type(self) -> str:
        types = (str(tensor.device.type) for tensor in self._tensors)
        return next((name for name in types if name != "cpu"), "cpu")

    def checks(self, outputs: list[Tensor]) -> list[tuple[Check, Tensor]]:
        """Each check, with the result that it is about. None where there is no element."""
        # Further outputs may be a kernel's own state, in any type or place.
        reason = self._obstacle or next(filter(None, map(obstacle, outputs[:1])), None)
        if reason:
            raise UnjudgedError(reason)
        if not any(y.numel() for y in outputs):
            return []
        if self._arguments.get("non_blocking"):  # the copy may still be under way
            for device in {tensor.device for tensor in self._tensors} - {torch.device("cpu")}:
                torch.get_device_module(device).synchronize(device)
        results = [None if obstacle(y) or y.is_meta else on_cpu(y, []) for y in outputs]
        call = Call(self.name, {**self._arguments, "device_type": self.device_type}, results)
        found = NESTED_RULES[self.name](call) if self._is_nested else checks_of(call)
        return [(check, call.y if check.got is None else check.got) for check in found]

    def permission(self) -> Permission | None:
        if not self._tensors:
            return None
        return permission(self.name, self._arguments, self._tensors[0].dtype, self.device_type)

    def chief_inputs(self) -> list[dict[str, Any]]:
        """The inputs from the one that holds the data: that of addmm is not its bias."""
        return sorted(self.inputs, key=lambda entry: entry["name"] not in ("mat1", "batch1"))
