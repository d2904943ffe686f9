"""One call of an operator, in the form that every runner reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from halfulp._commands import load
from halfulp._errors import UnsupportedError

# The value with which a flag changes nothing, where that is not "false".
_IDLE = {"spatial": "true", "stash_type": "float32"}


class RefusedError(UnsupportedError):
    """The framework has no such call, or would not run it. That is no verdict on it."""

    __module__ = "halfulp.runners"


class MissingFrameworkError(UnsupportedError, ImportError):
    """A runner's framework is not installed."""

    __module__ = "halfulp.runners"


def require(condition: object, what: str) -> None:
    """`what` completes "it has no ..."."""
    if not condition:
        raise RefusedError(f"it has no {what}")


@dataclass
class Call:
    """Flags are text, as on the command line, under their Python keywords.

    A call notes which flags were read, so that one which a runner overlooks ends in a refusal and
    not in a wrong result.
    """

    operator: str
    inputs: list[Any]
    """In the operator's order, with None for one that is left out."""
    input_names: tuple[str, ...]
    flags: dict[str, str]
    outputs: int = 1
    read: set[str] = field(default_factory=set)

    def text(self, name: str) -> str | None:
        self.read.add(name)
        return self.flags.get(name)

    def word(self, name: str) -> str:
        return (self.text(name) or "").strip().lower().replace("-", "_")

    def on(self, name: str) -> bool:
        return self.word(name) in ("true", "1")

    def real(self, name: str) -> float:
        """Real attributes are float32, as in ONNX, whatever the tensors' type."""
        text = (self.text(name) or "").lower()
        with np.errstate(over="ignore"):
            return float(np.float32(float.fromhex(text) if "0x" in text else float(text)))

    def tensor(self, name: str) -> Any:
        return dict(zip(self.input_names, self.inputs, strict=False)).get(name)

    def numbers(self, name: str) -> list[int] | None:
        """A list that may be an input or a flag."""
        text, tensor = self.text(name), self.tensor(name)
        if tensor is not None:
            return [int(number) for number in tensor.reshape(-1).tolist()]
        if text is None:
            return None
        return [int(item) for item in text.strip("[]() ").split(",") if item.strip()]

    def number(self, name: str, default: int = 0) -> int:
        numbers = self.numbers(name)
        return numbers[0] if numbers else default

    def scalar(self, name: str, flag: str) -> Any:
        """A value that may be an input, or else a real flag. None if it is neither."""
        text, tensor = self.text(flag), self.tensor(name)
        if tensor is not None:
            return tensor.item()
        if text is None:
            return None
        if flag == "value":  # an element, rounded once to its type
            return np.asarray(load(f"const({text}):scalar:{self.dtype}")).item()
        return self.real(flag) if self.is_float else int(text, 0)

    def each(self, name: str, count: int) -> list[int]:
        """One number stands for every axis."""
        numbers = self.numbers(name) or []
        return numbers * count if len(numbers) == 1 else numbers

    def reduced_axes(self) -> list[int]:
        axes, noop = self.numbers("axes"), self.on("noop_with_empty_axes")
        return axes or ([] if noop else list(range(self.rank)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.inputs[0].shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> str:
        return str(self.inputs[0].dtype).removeprefix("torch.")

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    def axis(self, default: int = 0) -> int:
        """The flag `axis`, counted from the front."""
        axis = self.number("axis", default)
        return axis + self.rank if axis < 0 else axis

    def refuse_unread(self) -> None:
        for name, value in self.flags.items():
            is_idle = value.lower() == _IDLE.get(name, "false")
            require(name in self.read or is_idle, f"{self.operator} with {name} {value}")
