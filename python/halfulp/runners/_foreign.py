"""Calls a user's own runner, which may write to its inputs or reuse the memory of its results."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from halfulp._arrays import array_of, view_of
from halfulp._binding import is_literal
from halfulp._errors import InvalidError


def copied(result: Any) -> Any:
    if isinstance(result, str | os.PathLike) or is_literal(result):
        return result
    if isinstance(result, Mapping):
        return {name: copied(item) for name, item in result.items()}
    if isinstance(result, list | tuple):
        return [copied(item) for item in result]
    array, code = view_of(result)
    return array_of((array.copy("K"), code))


def result_of(run: Callable[[], Any], label: str, inputs: Iterable[Any] = ()) -> Any:
    """`inputs` are those of the user's own arrays that it gets, for the sake of their strides."""
    before = [(array, view_of(array)[0].tobytes()) for array in inputs if array is not None]
    result = run()
    if any(view_of(array)[0].tobytes() != bits for array, bits in before):
        raise InvalidError(
            f"the runner '{label}' changed an input, which the audit still needs: "
            "have it work on a copy"
        )
    if result is None:
        raise InvalidError(f"the runner '{label}' returned nothing")
    return copied(result)
