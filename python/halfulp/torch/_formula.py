"""Formulas over halfulp's operators. They are written down here, and computed by the library."""

from __future__ import annotations

from typing import Any, Union

import torch
from torch import Tensor

Number = Union[bool, int, float]  # noqa: UP007
Term = Union["Formula", Tensor]
Operand = Union["Formula", Tensor, Number]

_PREDICATES = frozenset(
    {"equal", "less", "less_or_equal", "greater", "greater_or_equal", "is_nan", "is_inf"}
)


def type_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def is_narrow(dtype: torch.dtype) -> bool:
    return dtype in (torch.float16, torch.bfloat16)


def working_type(dtype: torch.dtype) -> torch.dtype:
    """The type in which PyTorch's kernels compute a result of `dtype`."""
    return torch.float32 if is_narrow(dtype) else dtype


def convert(value: Tensor | Number, dtype: torch.dtype) -> Tensor:
    """As PyTorch converts an operand: a Python number is a float64 or an int64 first."""
    if not isinstance(value, Tensor):
        value = torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)
    return value.to(dtype)


def numbers(values: Any) -> Tensor:
    return torch.tensor(list(values), dtype=torch.int64)


class Formula:
    """One operator on tensors and other formulas. A number takes the type of its neighbours.

    Keywords are the operator's flags. `out` is a type to round the result to.
    """

    def __init__(
        self, name: str, *inputs: Operand | None, out: torch.dtype | None = None, **flags: Any
    ) -> None:
        values = inputs[1:] if name == "where" else inputs
        self.dtype: torch.dtype = next(x.dtype for x in values if isinstance(x, Formula | Tensor))
        self.name = name
        self.inputs: list[Term | None] = [
            convert(x, self.dtype) if isinstance(x, bool | int | float) else x for x in inputs
        ]
        self.flags = {name: value for name, value in flags.items() if value is not None}
        if name in _PREDICATES:
            self.dtype = torch.bool
        elif name in ("arg_max", "arg_min"):
            self.dtype = torch.int64
        elif out is not None and name == "cast":
            self.flags["to"] = type_name(out)
            self.dtype = out
        elif out is not None and any(x is not None and x.dtype != out for x in self.inputs):
            self.flags["out_dtype"] = type_name(out)
            self.dtype = out

    def __add__(self, other: Operand) -> Formula:
        return Formula("add", self, other)

    def __sub__(self, other: Operand) -> Formula:
        return Formula("sub", self, other)

    def __mul__(self, other: Operand) -> Formula:
        return Formula("mul", self, other)

    def __truediv__(self, other: Operand) -> Formula:
        return Formula("div", self, other)


class Settled(Formula):
    """A formula whose correctly rounded value is taken as an input, not as part of a stretch."""


def cast(term: Term, dtype: torch.dtype) -> Term:
    return term if term.dtype == dtype else Formula("cast", term, out=dtype)


def where(condition: Term, a: Operand, b: Operand) -> Formula:
    return Formula("where", condition, a, b)


def by_value(move: Formula) -> Formula:
    """For a kernel that computes what the formula only moves: the maximum of one thing is that
    thing, but need not keep a zero's sign or a NaN's payload."""
    return Formula("max", move) if move.dtype.is_floating_point else move


def reshape(term: Term, shape: Any) -> Formula:
    return Formula("reshape", term, numbers(shape))


def expand(term: Term, shape: Any) -> Formula:
    return Formula("expand", term, numbers(shape))
