"""The table of rules, what a rule is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from .._formula import Formula, is_narrow, type_name


class UnjudgedError(Exception):
    """This use of an operator cannot be judged. The message is the reason."""


class Call:
    """One use of an operator. Its arguments are attributes, named as in ATen's schema, with
    every tensor on the CPU and as it was before the call. `x` is the first of them."""

    def __init__(self, name: str, arguments: dict[str, Any], outputs: list[Any]) -> None:
        self.name = name
        self.arguments = arguments
        self.x: Any = next(iter(arguments.values()), None)
        self.outputs = outputs

    def __getattr__(self, name: str) -> Any:
        """Overloads differ in their arguments, so one that is absent is None."""
        return self.arguments.get(name)

    @property
    def y(self) -> Tensor:
        first: Tensor = self.outputs[0]
        return first

    def axis(self, dim: int) -> int:
        return dim % max(int(self.x.dim()), 1)

    def axes(self) -> list[int]:
        """Those that a reduction takes. None means all, as it does to halfulp."""
        dims = [self.dim] if isinstance(self.dim, int) else self.dim
        return [self.axis(dim) for dim in dims or ()] if self.x.dim() else []


@dataclass
class Reading:
    """One honest way to compute an output. `declared` are options of the audit, and `note` says
    why they are granted."""

    formula: Formula
    declared: dict[str, str] = field(default_factory=dict)
    note: str | None = None


@dataclass
class Check:
    """A result that must follow one of the readings. `got` is the first output unless given."""

    readings: Sequence[Formula | Reading]
    got: Tensor | None = None


Meaning = Formula | Check | list[Check]
Rule = Callable[[Call], Meaning]

RULES: dict[str, Rule] = {}


def rule(names: str) -> Callable[[Rule], Rule]:
    """Enters a rule for these operators, with all their overloads and in-place forms."""

    def enter(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), function))
        return function

    return enter


def checks_of(call: Call) -> list[Check]:
    meaning = RULES[call.name](call)
    if isinstance(meaning, Formula):
        return [Check([meaning])]
    return [meaning] if isinstance(meaning, Check) else meaning


def stepwise(formula: Formula, got: Tensor | None = None, steps: Formula | None = None) -> Check:
    """For an operator whose 16-bit kernels are known to round between their steps. A sum needs
    those `steps` written out, since a declared precision is that of its terms."""
    if not is_narrow(formula.dtype):
        return Check([formula], got)
    name = type_name(formula.dtype)
    note = f"PyTorch rounds to {name} between this operator's steps"
    granted = Reading(steps, note=note) if steps else Reading(formula, {"precision": name}, note)
    return Check([formula, granted], got)


def each_axis(values: Sequence[int], rank: int) -> list[int]:
    """ATen lets one number stand for every axis."""
    return list(values) * rank if len(values) == 1 else list(values)
