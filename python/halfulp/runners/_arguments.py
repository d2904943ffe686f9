"""From the arguments of `halfulp.audit` to what a framework is given."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from halfulp._arrays import BFLOAT16, TYPE_NAMES, array_of, to_numpy, view_of
from halfulp._binding import bind, input_names, is_literal, is_samples, sort_arguments
from halfulp._descriptors import keyword_of, operators, options
from halfulp._job import Job, Path
from halfulp._options import texts_of
from halfulp._report import Record
from halfulp.runners._call import Call, require


@cache
def by_onnx_name() -> dict[str, Record]:
    return {operator.onnx: operator for operator in operators().values() if operator.onnx}


def default_flags(operator: Record, like: str) -> dict[str, str]:
    flags = (flag for flag in operator.flags if like in flag.defaults)
    return {keyword_of(flag.name): flag.defaults[like] for flag in flags}


def _needs_reading(value: object) -> bool:
    return isinstance(value, str | os.PathLike) or is_literal(value)


def _as_read(subject: Path, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Files, generated data and Python's numbers, as the library takes them: by name, in order."""
    own = {name: value for name, value in keywords.items() if name not in options("audit")}
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "inputs.npz")
        bind("eval", subject, inputs, {**own, "save_inputs": path}).job.compute()
        with np.load(path) as archive:
            arrays = dict(archive)
    return {
        name: array_of((array.view(np.uint16), BFLOAT16)) if array.dtype.kind == "V" else array
        for name, array in arrays.items()
    }


def operands_of(operator: str, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """The inputs in the operator's order. Arrays stay the objects that they are."""
    operands, _ = sort_arguments(operator, inputs, keywords)
    repeats = operators()[operator].repeats_input
    names = input_names(operator)
    by_role = {role: value for _, role, value in operands}
    is_plain = repeats or (len(by_role) == len(operands) and set(by_role) <= set(names))
    if not is_plain or any(_needs_reading(value) for _, _, value in operands):
        read = _as_read(operator, inputs, keywords)
        if repeats:
            return list(read.values())
        arrays = {role: v for role, v in by_role.items() if is_plain and not _needs_reading(v)}
        by_role = {**read, **arrays}
    elif repeats:
        return [value for _, _, value in operands]
    ordered = [by_role.get(name) for name in names]
    while ordered and ordered[-1] is None:
        ordered.pop()
    return ordered


def own_flags(operator: str, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that are the operator's flags, and not inputs or options of the audit."""
    _, flags = sort_arguments(operator, inputs, keywords)
    named = {keyword_of(name).lower(): value for name, value in flags.items() if value is not None}
    return {name: value for name, value in named.items() if name in options(operator)}


def call_of(operator: str, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> Call:
    """A mistake in the arguments raises the library's error here, before any framework sees it."""
    outputs = bind("audit", operator, inputs, dict(keywords)).job.shape().outputs
    given = {
        keyword_of(name).lower(): value for name, value in keywords.items() if value is not None
    }
    require("out_dtype" not in given, "way to round straight to another type")
    flags = default_flags(operators()[operator], str(given.get("like", "torch")).lower())
    for name, value in own_flags(operator, inputs, keywords).items():
        flags[name] = texts_of(name, value, may_repeat=False)[0]
    if "to" in flags:
        flags["to"] = outputs[0].dtype
    operands = operands_of(operator, inputs, keywords)
    return Call(operator, operands, input_names(operator), flags, len(outputs))


def feeds_of(model: Path, inputs: Sequence[Any], keywords: Mapping[str, Any]) -> list[Any]:
    """For each sample, a model's inputs as NumPy arrays by name."""
    if len(inputs) == 1 and is_samples(inputs[0]):
        return [feeds_of(model, [sample], {"map": keywords.get("map")})[0] for sample in inputs[0]]
    declared = Job(model).describe().inputs
    types = {item.name: item.dtype for item in declared}
    required = [item.name for item in declared if not item.optional]
    is_by_name = len(inputs) == 1 and isinstance(inputs[0], Mapping)
    feeds = dict(inputs[0]) if is_by_name else dict(zip(required, inputs, strict=False))

    def is_ready(name: str, value: Any) -> bool:
        if _needs_reading(value) or isinstance(value, Mapping):
            return False
        return bool(TYPE_NAMES[view_of(value)[1]] == types.get(name))

    if set(required) <= set(feeds) and all(is_ready(*item) for item in feeds.items()):
        return [{name: to_numpy(value) for name, value in feeds.items()}]
    return [_as_read(model, inputs, keywords)]
